plugin-git = Git
plugin-git-summary = 查看状态、差异和历史，并在你批准后提交。
command-commit = 让智能体拟定一次提交，供你批准
tool-git_status = Git 状态
tool-git_diff = Git 差异
tool-git_log = Git 历史
tool-git_commit = 提交
tool-git_branch = Git 分支
