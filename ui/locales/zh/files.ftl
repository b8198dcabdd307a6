## Files and diffs

files = { $count } 个文件
files-changed = { $count } 个文件有改动
files-more = 还有 { $count } 个
file-added = 新增
file-deleted = 已删除
file-renamed = 原为 { $from }
diff-of = { $path } 的差异
diff-previous = 上一处改动
diff-next = 下一处改动
diff-split = 并排显示
diff-gap = { $count } 行未改动
diff-no-newline = 无换行符
diff-same = 内容没有变化。
diff-empty = 文件为空。
diff-binary = 二进制文件，{ $size }
diff-before = 修改前
diff-after = 修改后
diff-unknown = 其中一个版本不在检查点中。
diff-pruned = 此版本已被清理。
diff-mode = 权限从 { $from } 变为 { $to }。
diff-link = 符号链接。
diff-folder = 文件夹。

## Panels

changes = 改动
changes-empty = 还没有改动
changes-empty-text = 智能体在本会话中对文件的改动会汇总在这里。
coverage = 保护范围
coverage-empty = 还没有检查点
coverage-empty-text = 智能体在此文件夹开始工作时，会创建第一个检查点。
coverage-files = 受保护的文件
coverage-checkpoints = 检查点
coverage-size = 占用空间
coverage-uncovered = 不受保护
coverage-uncovered-text = 回退无法恢复以下内容。
coverage-complete = 没有。整个文件夹都受检查点保护。
uncovered-rebuildable = 已忽略，可通过构建重新生成
uncovered-over-budget = 已忽略，且过大
uncovered-too-large = 文件过大
uncovered-excluded = 被 .coppiceignore 排除
uncovered-unreadable = 无法读取
uncovered-special = 不是文件、链接或文件夹
uncovered-reserved = Git 或 Coppice 自己的数据
