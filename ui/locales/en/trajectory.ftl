## The strip and the list

trajectory = Trajectory
trajectory-empty = Nothing recorded yet
trajectory-empty-text = Every message, reply and tool call of this session appears here, in order.
lanes = Records in time
lane-input = Input
lane-model = Model
lane-tools = Tools
by-duration = By duration
fold-turns = Fold turns
fold-calls = Hide calls
search-records = Search records
records = Records
records-totals = { $count } { $count ->
        [one] record
       *[other] records
    } · model { $model } · tools { $tools }
records-none-text = The search looks at names, and at the start of each text and result.
turn-number = Turn { $number }
duration-ms = { $count } ms
record-system = System
record-user = User
record-context = Context
record-assistant = Assistant
record-retry = Retry
record-tool = Tool
record-calls-only = Tool calls only

## One record

record-detail = Details of the record
record-place = Turn { $turn } · Step { $step }
show-in-chat = Show in the chat
record-summary = Summary
record-payload = Payload
record-result = Result
record-schema = Schema
record-timing = Timing
record-thought = Thought
record-nothing = None.
record-more = { $count } { $count ->
        [one] more character
       *[other] more characters
    }
record-source = Source
record-status = Status
record-failed = Failed
record-completed = Done
record-started = Started
record-ended = Ended
record-duration = Duration
record-tokens = Tokens
record-usage = { $input } in ({ $cached } cached), { $output } out
record-first-token = First token
record-writing = Writing
record-speed = Speed
record-speed-value = { $count } tokens/s
schema-none = This tool was not on offer, so the log has no schema for it.
schema-parameters = Parameters
schema-required = required

## The diff of a range

replay = Diff of the records
replay-all = The whole session
replay-range = { $count } { $count ->
        [one] record
       *[other] records
    }
replay-clear = Show the whole session
replay-source = Rebuilt from the write and edit calls
replay-empty = No file was written here
replay-empty-text = Choose a write or an edit, or drag across the lanes to take in more.
replay-notes = { $count } { $count ->
        [one] thing
       *[other] things
    } that the log cannot show
replay-command = What the command “{ $command }” changed
replay-missing-base = The earlier text of { $path }: only the new passages are shown
