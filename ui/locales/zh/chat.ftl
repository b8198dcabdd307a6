## Rows

conversation = 对话记录
chat-empty = 这里还没有内容
chat-empty-text = 发送一条消息即可开始。
working = 正在处理…
jump-to-end = 跳到末尾
message-from = 来自 { $sender }
take-its-changes-back = 撤回它的改动
row-not-found = 这一步已不在当前对话中。
steered = 中途插话
context = 上下文
thought = 思考
cut-short = 这条回复没有写完。
tool-read = 读取
tool-write = 写入
tool-edit = 编辑
tool-bash = 运行
tool-glob = 查找文件
tool-grep = 搜索
call-failed = 失败
call-denied = 未获允许
interrupted = 已中断
exit-code = 退出码 { $code }
no-output = 没有输出
no-output-yet = 暂无输出
retry = 第 { $attempt }/{ $of } 次重试
retry-in = { $seconds } 秒后
continue = 继续
continue-message = 继续。
open-settings = 打开设置
turn-changed = 已修改
tokens = 输入 { $input }、输出 { $output } token

## Composer

message = 消息
send = 发送
stop = 停止
commands = 命令
placeholder-new = 描述你想做的改动，或就代码提问
placeholder = 给智能体发消息，或输入 / 使用命令
placeholder-queue = Enter 加入队列，{ $keys } 插入本轮
placeholder-steer = Enter 插入本轮，{ $keys } 加入队列
total-turns = { $count } 轮
total-steps = { $count } 步
total-times = 模型用时 { $model }，工具用时 { $tools }
first-token-after = 首 token { $time }
tokens-a-second = 每秒 { $count } token
total-cache = 缓存命中 { $percent }%
queue = 等待发送的消息
queue-queued = 排队中
queue-steering = 下一步送达
queue-steer = 插入本轮
queue-send-now = 立即发送
queue-edit = 编辑排队的消息
queue-remove = 移出队列
queue-text = 排队消息的内容

## Approvals

approval = 等待你的批准
reject = 拒绝
allow-lasting = 允许
allow-once = 允许一次
approval-read-only = 这会修改文件，而当前会话是只读的。
approval-outside-workspace = 这个路径在工作区之外。
approval-not-covered = 这个路径不受检查点保护。
approval-credentials = 这个路径通常存放凭据。
approval-leave-sandbox = 这条命令将在沙箱之外运行。
approval-restore = 智能体想从检查点恢复文件。
approval-git-write = 这会改动 git 仓库。
approval-wider-session = 对方会话的权限比本会话更大。
approval-flagged = 有钩子或规则要求你先过目。
approval-lasting = 会话结束后它仍会保留，回退也不会撤销。
approval-no-sandbox = 这台机器上没有沙箱，命令将以你的全部权限运行。
approval-no-checkpoint = 未能先创建检查点，此操作将无法撤销。

## Slash commands, by name

command-help = 列出所有命令
command-model = 选择本会话的模型
command-permission = 设置智能体的权限
command-redo = 撤销上一次回退或回滚
command-rewind = 回退到某条消息之前
command-rollback = 将文件回滚到某个检查点，或撤回一个步骤
command-diff = 查看时间线，或两个时间点之间的改动
command-snapshot = 为文件夹的当前状态创建快照
command-rename = 重命名本会话
command-review = 审阅上次批准之后的改动
command-blame = 查看每一行出自哪个步骤和提示
command-compact = 用摘要代替此前的对话提供给模型
