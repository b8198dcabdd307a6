plugin-compaction = Compaction
plugin-compaction-summary = Replaces older messages with a summary, for the model only.
command-uncompact = Bring back the messages under the newest summary
command-compaction = Show how full the context is, and what summaries have cost

compaction-by-model = Summary
compaction-by-digest = Digest, made without a model
compaction-by-agent = The agent’s notes
compaction-by-person = Your notes
compaction-covers = { $count ->
    [one] 1 message
   *[other] { $count } messages
}
compaction-shrinkage = { $before } → { $after } tokens
compaction-row-text = The model sees this in place of the messages it covers. They stay in the chat.
compaction-undo = Undo summary
compaction-undone = Summary undone
compaction-failed = No summary could be written
compaction-unchanged = The conversation is as it was
compaction-trimmed = { $count ->
    [one] Trimmed a long result for the model
   *[other] Trimmed { $count } long results for the model
}
compaction-paths = Paths
compaction-terms = Terms
compaction-versions = Versions

compaction-ring = Context usage
compaction-fullness = { $tokens } of { $window } tokens ({ $percent }%)
compaction-tokens = { $tokens } tokens
compaction-under-way = Summarising earlier messages…
compaction-empty = No summaries yet
compaction-empty-text = When the context fills up, a summary takes the place of older messages for the model. You still see all of them.
compaction-no-window = This model’s window is not known, so the first summary comes when the provider refuses a request.
compaction-now = Compact now
compaction-settings = Compaction settings
compaction-summaries = Summaries
compaction-spent = Tokens spent
compaction-cache-lost = Cache lost
compaction-routes = Models that summarise
compaction-routes-text = Tried in order. The conversation’s own model is the last resort.
compaction-route-untried = Not tried
compaction-route-working = Working
compaction-cause-asked = On request
compaction-cause-tier = At { $percent }%
compaction-cause-overflow = After an overflow
compaction-law-gentle = Gentle
compaction-law-standard = Standard
compaction-law-consolidating = Consolidating
compaction-law-maximum = Maximum
compaction-when = When to compact
compaction-when-text = Each summary loses detail and the provider’s cache. The ladder keeps requests small, with several times as many summaries.
compaction-mode-late = At 80%
compaction-mode-ladder = Ladder
compaction-mode-overflow = On overflow
compaction-tier-at = Starts at (%)
compaction-tier-keep = Keeps (%)
compaction-tier-law = Summary
compaction-add-tier = Add a tier
compaction-reset-tiers = Restore defaults
compaction-remove-tier = Remove tier { $number }
compaction-add-model = Add a model
compaction-remove-model = Remove model { $number }
