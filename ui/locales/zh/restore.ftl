## The preview

rewind-to-here = 回退到这里
pick-message = 回退到哪条消息之前？
rewind-title = 回到这条消息之前
redo-title = 撤销上一次回退
resume-title = 回到这条对话线
rewind = 回退
redo = 重做
resume = 恢复
stop-and-rewind = 停止并回退
stop-and-redo = 停止并重做
stop-and-resume = 停止并恢复
rewind-reversible = 回退之后仍可撤销。
restore-saves-first = 会先为文件创建检查点。
scope = 回退范围
scope-both = 对话和文件
scope-chat = 仅对话
scope-files = 仅文件
rewind-chat-only = 仅回退对话
place = 在哪里继续
place-here = 在本会话
place-fork = 另开会话
preview-outdated = 上次预览之后情况有变，因此未做任何改动。以下是新的预览。
restore-withdrawn = 将撤回 { $count } 条消息。
restore-returned = 将恢复 { $count } 条消息。
restore-forks = 对话将在新会话中继续，当前会话保持不变。
restore-draft = 你的原文会回到输入框。
restore-returns-to = 你将回到“{ $title }”继续，那里仍保留着这些消息。当前会话保持不变。
restore-chat-stays = 对话保持不变。
restore-files = 将改动 { $count } 个文件。
restore-files-stay = 文件保持不变。
restore-files-pending = 正在运行的命令所做的改动，会在它停止后列出。
restore-file = 包含 { $path }
overwrite-conflicts = 覆盖有冲突的文件
overwrite-conflicts-text = 会先为它们的当前内容创建检查点。
action-restore = 还原
action-recover = 找回
action-delete = 删除
action-merge = 还原并保留其他改动
action-skip = 跳过：{ $reason }
skip-conflict = 相同的行被他人改过
skip-edited-since = 此后又被修改过
skip-unclear = 无法确定是谁改的
skip-unticked = 未勾选
skip-not-covered = 不在检查点中
skip-blocked = 路径被其他内容占用
skip-damaged = 保存的内容已损坏
skip-failed = 无法写入（{ $cause }）
warning-running = 智能体仍在工作，会先将其停止。
warning-other-session = “{ $title }”正在同一文件夹中运行。
warning-head-moved = Git 的 HEAD 已从 { $from } 移到 { $to }，提交不会被撤回。
warning-long-command = “{ $label }”运行了一段时间。恰在它开始或结束时保存的内容会被算作它的改动，请取消勾选这些文件。
warning-killed-step = Coppice 在“{ $label }”期间退出，紧随其后的改动可能被算作这一步的。
warning-merge-later = 之后可用 /rollback { $checkpoint } --step 把跳过的文件与你的修改合并。
warning-newer-stay = 回退之后发送的消息留在本会话中，它们对文件的改动也会保留。
warning-imported = 导入的轮次没有检查点，因此它们改动过的文件保持不变。
warning-commands = 命令在此文件夹之外造成的影响不会撤回。
warning-commands-except = 命令在此文件夹之外以及 { $paths } 中造成的影响不会撤回。

## Afterwards

skipped = 跳过了 { $count } 个文件：
skipped-file = { $path }：{ $reason }
rewound-messages = 已回退 { $messages } 条消息
rewound-files = 已回退 { $files } 个文件
rewound-both = 已回退 { $messages } 条消息和 { $files } 个文件
rewound-earlier = 之前的回退仍可撤销

## Earlier lines

line = 先前的对话线
line-open = 查看先前的对话线：{ $text }
line-messages = { $count } 条消息
line-text = 这是回退时留下的对话。恢复后，它的消息和文件都会回来。
line-resume = 恢复这条对话线

## Rollbacks

rollback-title = 回滚文件
undo-rollback-title = 撤销上一次恢复
roll-back = 回滚
stop-and-roll-back = 停止并回滚
take-back-title = 撤回改动
take-back = 撤回
stop-and-take-back = 停止并撤回
