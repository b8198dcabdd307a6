plugin-branches = Branches
plugin-branches-summary = Tries ideas in git worktrees, alone or in a race.
branch-new = New branch
branch-new-text = Try an idea in a git worktree of its own. This folder and this conversation stay as they are.
branch-from-here = Branch from here
branch-name = Name
branch-name-hint = What will you try?
branch-notes = Handoff notes
branch-notes-hint = Optional. For people only: the model never sees them.
branch-history = Conversation
branch-history-inherit = Inherit
branch-history-blank = Start blank
branch-files = Files
branch-files-today = As they are now
branch-files-then = As they were then
branch-files-committed = Last commit
branch-files-then-text = From the checkpoint at that message.
branch-files-clean = Everything is committed.
branch-files-carried = { $count } uncommitted { $count ->
        [one] file comes
       *[other] files come
    } along.
branch-files-staying = { $count } uncommitted { $count ->
        [one] file stays
       *[other] files stay
    } behind.
branch-copy-ignored = Also copy ignored files
branch-create = Create and open
branch-fork = Fork the conversation only
branch-progress = Checking out { $done } of { $total } files
branch-of = Branch of “{ $parent }”
branch-left-short = Not copied: { $paths }
branch-manage = Manage
branch-kind-session = Session
branch-kind-branch = Branch
branch-kind-fork = Fork
branch-kind-thinking = Thinking
branch-kind-bridge = Bridged
branch-state-applied = Applied
branch-state-conflicted = Conflicts
branch-state-recovery = Needs recovery
branch-state-missing = Folder missing
branch-state-removed = Removed
branch-state-discarded = Discarded
branch-state-purged = Deleted
branch-state-merged = Merged
branch-state-running = Running
branch-state-done = Done
branch-state-failed = Failed
branch-do-create = Create
branch-do-merge = Merge
branch-do-sync = Sync
branch-do-apply = Apply
branch-do-undo-apply = Undo apply
branch-do-commit = Commit
branch-do-abort = Abort merge
branch-do-check = Check worktree
branch-do-remove = Remove
branch-do-discard = Discard
branch-do-restore = Restore
branch-do-purge = Delete for good
branch-about-merge = Merges its commits into the parent.
branch-about-sync = Merges the parent’s commits into it.
branch-about-apply = Writes its changes into the parent’s folder, with no commit.
branch-about-undo-apply = Takes the last apply out of the parent’s folder.
branch-about-commit = Commits all of these files.
branch-about-abort = Returns the files to how they were before the merge. A checkpoint is taken first.
branch-about-check = Verifies it and marks it ready.
branch-about-remove = Removes the merged worktree. The conversation stays.
branch-about-discard = Puts it away with all it holds. You can restore it.
branch-about-restore = Brings the worktree back.
branch-about-purge = Deletes what was saved. This cannot be undone.
branch-phase-plan = Preparing
branch-phase-capture = Copying uncommitted files
branch-phase-worktree = Making the worktree
branch-phase-carry = Carrying files over
branch-phase-session = Starting the session
branch-phase-save = Saving the files
branch-phase-write = Writing
branch-phase-finish = Finishing
branch-left-ignored = ignored
branch-left-link = link
branch-left-repository = repository
branch-left-not-covered = in no checkpoint
branch-side-own = The branch
branch-side-parent = The parent
branch-why-interrupted = An operation was cut short.
branch-why-removed = The branch has been put away.
branch-why-missing = { $side }’s folder is gone.
branch-why-foreign = { $side }’s folder is no longer a worktree of this repository.
branch-why-other = { $side } is on { $found }. Switch it back to { $expected }.
branch-why-running = { $side }’s agent is working.
branch-why-locked = Git is busy. If no git command is running, delete { $path }.
branch-why-merging = { $side } has an unfinished merge.
branch-why-conflicts = { $side } has conflicts in { $files }.
branch-why-uncommitted = { $side } has { $count } uncommitted { $count ->
        [one] file
       *[other] files
    }: { $files }
branch-why-unmerged = { $count } { $count ->
        [one] commit is
       *[other] commits are
    } not in the parent yet.
branch-why-unchecked = Its last merge had conflicts.
branch-ask-agent = Ask the agent
branch-stop-agent = Stop the agent
branch-recover = Continue recovery
branch-commit-message = Commit message
branch-overwrite = Replace conflicting files whole with the branch’s
branch-nothing = Nothing to bring over
branch-nothing-text = The other side already has all of it.
branch-will-conflict = The merge will stop on conflicts in { $files }.
branch-will-skip = These conflict, and stay as they are in the parent: { $files }.
branch-commits = { $count } { $count ->
        [one] commit
       *[other] commits
    }
branch-left-out = Left in the branch: ignored files, repositories and what the check wrote
branch-ignored-kept = Ignored files, saved with it
