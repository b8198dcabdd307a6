## The panel

timeline = 时间线
source = 历史范围
source-session = 本会话
source-project = 整个项目
source-trace = 调用记录
filter-by-path = 按路径筛选
timeline-empty = 还没有改动
timeline-empty-session = 本会话中每个改动文件的步骤都会出现在这里，可以对比，也可以撤回。
timeline-empty-project = 智能体开始在此文件夹工作，或你创建快照后，就会有历史记录。
timeline-no-path = 没有步骤改动过包含“{ $part }”的路径。
scrubber = 拖动浏览历史
checkpoints = 检查点
checkpoint-count = { $count } 个检查点
selected-changes = 所选改动
changed-files = 改动的文件
tally = 新增 { $added }，修改 { $modified }，删除 { $deleted }
tally-with-renamed = { $others }，重命名 { $renamed }
deleted-session = 来自已删除的会话
no-differences = 没有差异
no-differences-text = 相关文件前后完全一致。
keys-step = 步骤
keys-change = 改动
keys-range = 范围
back-to-timeline = 返回时间线

## Nodes

author-baseline = 首个检查点
author-agent = 智能体
author-person = 你
author-unclear = 无法确定是谁
author-restore = 恢复
author-manual = 快照
author-review = 批准
author-pruned = 已清理
node-baseline = 历史起点
node-pruned = 已合并的较早步骤
node-person = 你改动了 { $count } 个文件
node-person-file = 你改动了 { $name }
node-approved = 已批准 { $path }
node-approved-files = 已批准 { $count } 个文件
node-resumed = 回到了先前的对话线
node-applied = 应用了“{ $name }”
node-merged = 合并了“{ $name }”
node-synced = 将“{ $name }”与其父级同步
node-redo = 重做
node-returned = 回滚到“{ $name }”
node-took-back = 撤回了“{ $name }”
node-took-part = 撤回了“{ $name }”的一部分
node-latest = 最新
node-files = { $count } 个文件
node-undone = 已撤回
node-partly-undone = 部分撤回
node-abandoned = 已放弃
node-marker-text = 它本身没有改动文件，只记录了文件夹当时的状态，可用于对比或恢复。
node-review-text = 文件在此时的状态已获批准。
see-changes-since = 查看此后的改动

## Ranges and the ways back

range-from = 从
range-to = 到
range-now = 现在
range-before = { $name } 之前
range-clear = 清除范围
compare-with-now = 与现在对比
go-to-message = 跳到对应消息
step-actions = 此步骤的更多操作
file-actions = 此文件的更多操作
take-step-back = 撤回此步骤
take-file-back = 撤回此文件的改动
take-hunk-back = 撤回此处
return-folder-here = 将文件夹回滚到此处
return-folder-before = 将文件夹回滚到此前一刻
return-folder-from = 回滚此范围
return-file-here = 将此文件回滚到此处
return-file-from = 回滚此文件
ask-take-back = 撤回“{ $name }”，保留之后的改动
ask-take-part = 撤回“{ $name }”中的一处改动
ask-return = 回滚到“{ $name }”之后的状态，此后任何人的改动都会回滚
file-history = 此文件的历史
undo-restore = 撤销恢复
snapshot = 快照
snapshot-title = 创建快照
snapshot-note = 备注（可选）
snapshot-save = 保存快照
snapshot-text = 保存文件夹现在的状态，供日后对比或恢复。快照不会被自动清理。

## Blame

blame = 逐行追溯
blame-file = 逐行追溯此文件
blame-path = 文件路径
blame-show = 查看
blame-of = { $path } 的逐行追溯
blame-empty = 这一行是谁写的？
blame-empty-text = 输入一个文件，即可看到每一行出自哪个步骤、哪条消息。
blame-no-lines = 没有内容
blame-hint = 选择一行，查看写下它的步骤和消息。
blame-older = 原有内容
blame-older-text = 这一行早于首个检查点。
show-step = 查看此步骤

## Bisect

bisect = 二分排查
bisect-command = 失败的命令
bisect-placeholder = 现在会失败的命令，例如 cargo test
bisect-start = 开始排查
bisect-stop = 停止排查
bisect-empty = 是哪一步弄坏的？
bisect-empty-text = 给出一条现在会失败的命令。Coppice 会在文件夹的临时副本中，对较早的检查点逐个运行它，直到找出从哪一步开始失败。
bisect-trials = 试运行
bisect-result = 排查结果
bisect-running = 正在排查
bisect-suspects = { $count ->
        [0] 正在创建临时副本。
       *[other] 还剩 { $count } 个可疑的检查点。
    }
bisect-found = 命令从这一步开始失败。
bisect-passes = 命令现在可以通过
bisect-passes-text = 命令在当前文件上运行成功，无需排查。
bisect-never = 命令从未通过
bisect-never-text = 它在最早的检查点上也失败。展开一次试运行可以查看输出。
bisect-stopped = 已停止
bisect-stopped-text = 排查在找到那一步之前已停止。
trial-running = 运行中
trial-passes = 通过
trial-fails = 失败
trial-skipped = 跳过
trial-no-output = 没有输出。
