## The preview

rewind-to-here = Rewind to here
pick-message = Go back to before which message?
rewind-title = Go back to before this message
redo-title = Reverse the last rewind
resume-title = Go back to this line
rewind = Rewind
redo = Redo
resume = Resume
stop-and-rewind = Stop and rewind
stop-and-redo = Stop and redo
stop-and-resume = Stop and resume
rewind-reversible = You can reverse this afterwards.
restore-saves-first = The files are checkpointed first.
scope = What goes back
scope-both = Chat and files
scope-chat = Chat only
scope-files = Files only
rewind-chat-only = Rewind the chat only
place = Where to go on
place-here = In place
place-fork = As a fork
preview-outdated = Things changed after the last preview, so nothing was applied. This is the new one.
restore-withdrawn = { $count } { $count ->
        [one] message leaves
       *[other] messages leave
    } the conversation.
restore-returned = { $count } { $count ->
        [one] message comes
       *[other] messages come
    } back.
restore-forks = The conversation goes on in a new session, and this one stays.
restore-draft = Your text returns to the composer.
restore-returns-to = You go on in “{ $title }”, which still has the messages. This session stays.
restore-chat-stays = The conversation stays as it is.
restore-files = { $count } { $count ->
        [one] file changes
       *[other] files change
    }.
restore-files-stay = The files stay as they are.
restore-files-pending = A running command’s changes are listed once it stops.
restore-file = Include { $path }
overwrite-conflicts = Overwrite conflicting files
overwrite-conflicts-text = What is in them now is checkpointed first.
action-restore = Restore
action-recover = Bring back
action-delete = Delete
action-merge = Restore, keeping other edits
action-skip = Skip: { $reason }
skip-conflict = someone else changed the same lines
skip-edited-since = edited since
skip-unclear = unclear who changed it
skip-unticked = left out
skip-not-covered = not in a checkpoint
skip-blocked = something stands in its way
skip-damaged = its saved content is damaged
skip-failed = cannot be written ({ $cause })
warning-running = The agent is still working, and will be stopped first.
warning-other-session = “{ $title }” is running in the same folder.
warning-head-moved = Git’s HEAD has moved from { $from } to { $to }. Commits are not taken back.
warning-long-command = “{ $label }” ran for a while. What you saved just as it began or ended counts as its change, so untick those files.
warning-killed-step = Coppice ended during “{ $label }”, so edits made just after may count as that step’s.
warning-merge-later = After the redo, /rollback { $checkpoint } --step merges the skipped files with your edits.
warning-newer-stay = The messages since the rewind stay in this session, and so do their changes to files.
warning-imported = Imported turns have no checkpoints, so the files that they changed stay as they are.
warning-commands = Anything that commands did outside this folder is not taken back.
warning-commands-except = Anything that commands did outside this folder, or in { $paths }, is not taken back.

## Afterwards

skipped = { $count } { $count ->
        [one] file was
       *[other] files were
    } skipped:
skipped-file = { $path }: { $reason }
rewound-messages = Took back { $messages } { $messages ->
        [one] message
       *[other] messages
    }
rewound-files = Took back { $files } { $files ->
        [one] file
       *[other] files
    }
rewound-both = Took back { $messages } { $messages ->
        [one] message
       *[other] messages
    } and { $files } { $files ->
        [one] file
       *[other] files
    }
rewound-earlier = An earlier rewind can still be reversed

## Earlier lines

line = Earlier line
line-open = Open the earlier line: { $text }
line-messages = { $count } { $count ->
        [one] message
       *[other] messages
    }
line-text = A rewind left this behind. Resuming brings back its messages and files.
line-resume = Resume this line

## Rollbacks

rollback-title = Roll back files
undo-rollback-title = Undo the last restore
roll-back = Roll back
stop-and-roll-back = Stop and roll back
take-back-title = Take back changes
take-back = Take back
stop-and-take-back = Stop and take back
