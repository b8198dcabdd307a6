plugin-git = Git
plugin-git-summary = Status, diffs and history, and commits that you approve.
command-commit = Have the agent propose one commit for you to approve
tool-git_status = Git status
tool-git_diff = Git diff
tool-git_log = Git log
tool-git_commit = Commit
tool-git_branch = Git branch
