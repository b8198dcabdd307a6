## Rows

conversation = Conversation
chat-empty = Nothing here yet
chat-empty-text = Send a message to begin.
working = Working…
jump-to-end = Jump to the end
message-from = From { $sender }
take-its-changes-back = Take back its changes
row-not-found = That step is no longer part of this conversation.
steered = Sent mid-turn
context = Context
thought = Think
cut-short = This reply was cut short.
tool-read = Read
tool-write = Write
tool-edit = Edit
tool-bash = Run
tool-glob = Find
tool-grep = Search
call-failed = Failed
call-denied = Not allowed
interrupted = Interrupted
exit-code = Exit { $code }
no-output = No output
no-output-yet = No output yet
retry = Retry { $attempt } of { $of }
retry-in = in { $seconds }s
continue = Continue
continue-message = Continue.
open-settings = Open settings
turn-changed = Changed
tokens = { $input } tokens in, { $output } out

## Composer

message = Message
send = Send
stop = Stop
commands = Commands
placeholder-new = Describe a change, or ask about the code
placeholder = Message the agent, or type / for commands
placeholder-queue = Enter queues a message, { $keys } steers this turn
placeholder-steer = Enter steers this turn, { $keys } queues a message
total-turns = { $count } { $count ->
        [one] turn
       *[other] turns
    }
total-steps = { $count } { $count ->
        [one] step
       *[other] steps
    }
total-times = { $model } in the model, { $tools } in tools
first-token-after = first token { $time }
tokens-a-second = { $count } tokens/s
total-cache = { $percent }% cached
queue = Waiting messages
queue-queued = Queued
queue-steering = Next step
queue-steer = Steer into this turn
queue-send-now = Send now
queue-edit = Edit queued message
queue-remove = Remove from queue
queue-text = Queued text

## Approvals

approval = Waiting for your approval
reject = Reject
allow-lasting = Allow
allow-once = Allow once
approval-read-only = This would change files, and the session is read-only.
approval-outside-workspace = This path is outside the workspace.
approval-not-covered = No checkpoint covers this path.
approval-credentials = This path usually holds credentials.
approval-leave-sandbox = This command would run outside the sandbox.
approval-restore = The agent wants to restore files from checkpoints.
approval-git-write = This changes the git repository.
approval-wider-session = The other session may do more than this one.
approval-flagged = A hook or a rule wants you to look at this first.
approval-lasting = This stays after the session ends, and a rewind does not take it back.
approval-no-sandbox = This machine has no sandbox, so the command would run with all your rights.
approval-no-checkpoint = No checkpoint could be taken first, so this cannot be undone.

## Slash commands, by name

command-help = List the commands
command-model = Choose the model for this session
command-permission = Choose what the agent may do
command-redo = Reverse the last rewind or rollback
command-rewind = Go back to before a message
command-rollback = Roll files back to a checkpoint, or take back one step
command-diff = Show the timeline, or what changed between two points
command-snapshot = Keep the folder as it is now
command-rename = Give this session a title
command-review = Review what changed since the last approval
command-blame = Show which step and prompt wrote each line
command-compact = Give the model a summary in place of the conversation so far
