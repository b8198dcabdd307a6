## The panel

timeline = Timeline
source = Whose history
source-session = Session
source-project = Project
source-trace = Trace
filter-by-path = Filter by path
timeline-empty = No changes yet
timeline-empty-session = Each step of this session that changes a file appears here, to compare or to take back.
timeline-empty-project = History begins when the agent starts work in this folder, or when you take a snapshot.
timeline-no-path = No step changed a path with “{ $part }” in it.
scrubber = Scrub through the history
checkpoints = Checkpoints
checkpoint-count = { $count } { $count ->
        [one] checkpoint
       *[other] checkpoints
    }
selected-changes = Selected changes
changed-files = Changed files
tally = { $added } added, { $modified } modified, { $deleted } deleted
tally-with-renamed = { $others }, { $renamed } renamed
deleted-session = From a deleted session
no-differences = No differences
no-differences-text = The files in question are the same before and after.
keys-step = step
keys-change = change
keys-range = range
back-to-timeline = Back to the timeline

## Nodes

author-baseline = First checkpoint
author-agent = Agent
author-person = You
author-unclear = Unclear who
author-restore = Restore
author-manual = Snapshot
author-review = Approval
author-pruned = Pruned
node-baseline = Start of history
node-pruned = Older steps, merged
node-person = You changed { $count } { $count ->
        [one] file
       *[other] files
    }
node-person-file = You changed { $name }
node-approved = Approved { $path }
node-approved-files = Approved { $count } files
node-resumed = Resumed an earlier line
node-applied = Applied “{ $name }”
node-merged = Merged “{ $name }”
node-synced = Synced “{ $name }” with its parent
node-redo = Redo
node-returned = Rolled back to “{ $name }”
node-took-back = Took back “{ $name }”
node-took-part = Took back part of “{ $name }”
node-latest = Latest
node-files = { $count ->
    [one] 1 file
   *[other] { $count } files
}
node-undone = Undone
node-partly-undone = Partly undone
node-abandoned = Abandoned
node-marker-text = It changed nothing itself. It marks a state of the folder, to compare with or to roll back to.
node-review-text = These files were approved as they stood at this point.
see-changes-since = See what changed since

## Ranges and the ways back

range-from = From
range-to = To
range-now = Now
range-before = Before { $name }
range-clear = Clear the range
compare-with-now = Compare with now
go-to-message = Go to the message
step-actions = More for this step
file-actions = More for this file
take-step-back = Take this step back
take-file-back = Take back this file’s changes
take-hunk-back = Take back
return-folder-here = Roll the folder back to this point
return-folder-before = Roll the folder back to just before it
return-folder-from = Roll back this range
return-file-here = Roll this file back to this point
return-file-from = Roll back this file
ask-take-back = Take back “{ $name }”, and keep later changes
ask-take-part = Take back one change of “{ $name }”
ask-return = Roll back to just after “{ $name }”, whoever made changes since
file-history = History of this file
undo-restore = Undo restore
snapshot = Snapshot
snapshot-title = Take a snapshot
snapshot-note = Note (optional)
snapshot-save = Save snapshot
snapshot-text = Keeps the folder as it is now, to compare with or to return to. A snapshot is never pruned.

## Blame

blame = Blame
blame-file = Blame this file
blame-path = Path of a file
blame-show = Show
blame-of = Blame of { $path }
blame-empty = Who wrote this line?
blame-empty-text = Name a file to see the step and the prompt behind each of its lines.
blame-no-lines = No lines
blame-hint = Choose a line to see the step and the prompt that wrote it.
blame-older = Already there
blame-older-text = This line is older than the first checkpoint.
show-step = Show this step

## Bisect

bisect = Bisect
bisect-command = Command that fails
bisect-placeholder = A command that fails now, such as cargo test
bisect-start = Find the step
bisect-stop = Stop the search
bisect-empty = Which step broke it?
bisect-empty-text = Give a command that fails now. Coppice runs it at earlier checkpoints, in a scratch copy of the folder, until it finds where it began to fail.
bisect-trials = Trials
bisect-result = Result of the search
bisect-running = Searching
bisect-suspects = { $count ->
        [0] Making the scratch copy.
        [one] 1 checkpoint could still be the one.
       *[other] { $count } checkpoints could still be the one.
    }
bisect-found = The command began to fail at this step.
bisect-passes = It passes now
bisect-passes-text = The command succeeds on the files as they are, so there is nothing to find.
bisect-never = It never passed
bisect-never-text = It fails at the oldest checkpoint too. Open a trial to see what it printed.
bisect-stopped = Stopped
bisect-stopped-text = The search ended before it found the step.
trial-running = Running
trial-passes = Passes
trial-fails = Fails
trial-skipped = Skipped
trial-no-output = No output.
