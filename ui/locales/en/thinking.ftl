thinking = Thinking
thinking-empty = Think in several directions
thinking-empty-text = Say “let’s brainstorm …” in the chat. Each direction becomes a conversation of its own, and they share only short Handoffs.
thinking-start = Start a tree by hand
thinking-start-new = Start a new tree
thinking-view = View
thinking-tree = Tree
thinking-graph = Thinking tree
thinking-compare = Compare
thinking-legend = Directions by state
thinking-menu = Tree actions
thinking-trees = This session’s trees
thinking-ended = Ended
thinking-here = Here
thinking-detail = Selected direction

thinking-dormant = Not started
thinking-preparing = Preparing inheritance
thinking-exploring = Exploring
thinking-published = Progress published
thinking-refreshing = Refreshing
thinking-returning = Returning
thinking-returned = Returned
thinking-deleted = Session deleted
thinking-running = Running
thinking-waiting = Needs approval
thinking-waiting-text = It waits for your approval. Open the conversation to answer.
thinking-failed = Last turn failed
thinking-failed-text = Its last turn failed. Send a message to go on.
thinking-no-inheritance = The parent stopped before it wrote this direction’s Handoff.
thinking-retry = Retry

thinking-not-ended = This tree has ended.
thinking-not-returned = Returned and read-only.
thinking-not-deleted = Its session was deleted.
thinking-not-preparing = Waiting for its parent’s Handoff.
thinking-not-returning = It is writing its final Handoff.
thinking-not-busy = Wait for its turn to end.
thinking-not-started = Send it a message first.
thinking-not-root = The root has no parent.
thinking-not-open-children = Its own directions must return first, or be discarded.
thinking-not-leaf = It has directions of its own.
thinking-not-concluded = No direction has a conclusion yet.

thinking-enter = Open conversation
thinking-rename = Rename
thinking-name = Name of the direction
thinking-split = Split
thinking-split-help = Add a direction under this one
thinking-split-title = Split off a direction
thinking-split-text = “{ $title }” runs one turn to write the Handoff that it starts from.
thinking-split-empty-text = “{ $title }” has no conversation yet, so the new direction starts blank.
thinking-worktree = Own worktree
thinking-worktree-text = Its edits stay apart until you apply them in the Trajectory Overview. Needs git.
thinking-create = Create
thinking-progress = Progress
thinking-progress-help = Have it publish its Current State to its siblings
thinking-return = Return
thinking-return-help = Have it give its parent a final Handoff. It is then read-only.
thinking-discard = Discard
thinking-discard-help = Discard this direction
thinking-discard-title = Discard this direction?
thinking-discard-text = “{ $title }” and its Handoffs leave the tree. Its conversation is archived, and no file changes.
thinking-discard-unused-text = “{ $title }” was never started. It and its Handoff are removed.
thinking-discard-confirm = Discard direction
thinking-end = End
thinking-end-help = End the whole tree
thinking-end-title = End this tree?
thinking-end-text = Its directions become ordinary sessions and stop sharing Handoffs. You can still read and export the tree, but not reopen it.
thinking-end-confirm = End tree
thinking-export-save = Save as…
thinking-export = Export as Markdown

thinking-explore-all = Explore all
thinking-explore-text = These directions start at once, each from its own Handoff.
thinking-explore-shared = They share one folder, so they are asked to change no files unless their Handoff calls for it.
thinking-explore-start = { $count ->
    [one] Start 1 direction
   *[other] Start { $count } directions
}
thinking-synthesise = Synthesise
thinking-synthesise-help = Have the parent weigh these conclusions
thinking-compare-empty = Nothing to compare yet
thinking-compare-empty-text = Split off some directions, and their conclusions appear here side by side.

thinking-from-parent = From parent
thinking-own = Own conclusion
thinking-siblings = Siblings
thinking-children = Children
thinking-siblings-count = { $count } of { $total } published
thinking-children-count = { $count } of { $total } returned
thinking-current = Current State
thinking-final = Final Handoff
thinking-history = { $count ->
    [one] 1 earlier version
   *[other] { $count } earlier versions
}
thinking-root-inherits = The root has no parent.
thinking-inheritance-coming = Not written yet.
thinking-no-inherited = It started blank.
thinking-no-conclusion = Nothing published yet.
thinking-no-siblings = None
thinking-no-children = None yet.

thinking-input = Message to the direction
thinking-input-to = Write to { $title }
thinking-input-send = Send to this direction
thinking-stop = Stop this direction
thinking-show = Show tree
thinking-strip-root = { $count ->
    [0] No directions yet
    [one] 1 direction, { $returned } returned
   *[other] { $count } directions, { $returned } returned
}
thinking-strip-dormant = Your first message starts this direction.

chain = Sequential thinking
chain-refused = Thought not recorded
chain-revision = Revision
chain-revises = Revises { $number }
chain-revised = Revised in { $number }
chain-branch = Branch “{ $name }” from { $number }

key-command-title = Key for { $name }
key-command-field = API key
key-command-text = It is saved as in Settings, and never enters the conversation.
key-command-saved = The key for { $name } is saved.

command-thinking = Show or steer the thinking tree
command-key = Save a provider’s or an MCP server’s key without sending it to the chat
plugin-thinking = Thinking tree
plugin-thinking-summary = Brainstorms in separate directions that share only their Handoffs.
plugin-sequential = Sequential thinking
plugin-sequential-summary = Numbered thoughts that the agent can revise and branch.
plugin-session-bridge = Session bridge
plugin-session-bridge-summary = Lets an agent create sessions and send them messages.
plugin-key = Key command
plugin-key-summary = Saves a provider’s key from the composer, in a masked field.
tool-thinking_start = Start a thinking tree
tool-thinking_suggest = Suggest directions
tool-thinking_split = Split
tool-thinking_fork_handoff = Hand off
tool-thinking_checkpoint = Publish progress
tool-thinking_return = Return
tool-thinking_end = End the tree
tool-thinking_status = Look at the tree
tool-session_create = Create a session
tool-session_send = Message a session
tool-session_list = List sessions
