## The strip and the list

trajectory = 轨迹
trajectory-empty = 还没有记录
trajectory-empty-text = 本会话的每条消息、回复和工具调用都会按顺序显示在这里。
lanes = 按时间排列的记录
lane-input = 输入
lane-model = 模型
lane-tools = 工具
by-duration = 按耗时
fold-turns = 折叠轮次
fold-calls = 隐藏调用
search-records = 搜索记录
records = 记录
records-totals = { $count } 条记录 · 模型 { $model } · 工具 { $tools }
records-none-text = 搜索范围是名称，以及每段文本和结果的开头。
turn-number = 第 { $number } 轮
duration-ms = { $count } 毫秒
record-system = 系统
record-user = 用户
record-context = 上下文
record-assistant = 助手
record-retry = 重试
record-tool = 工具
record-calls-only = 仅调用工具

## One record

record-detail = 记录详情
record-place = 第 { $turn } 轮 · 第 { $step } 步
show-in-chat = 在对话中查看
record-summary = 概要
record-payload = 输入内容
record-result = 结果
record-schema = 参数定义
record-timing = 耗时
record-thought = 思考
record-nothing = 无。
record-more = 还有 { $count } 个字符
record-source = 来源
record-status = 状态
record-failed = 失败
record-completed = 已完成
record-started = 开始
record-ended = 结束
record-duration = 用时
record-tokens = Token
record-usage = 输入 { $input }（缓存 { $cached }），输出 { $output }
record-first-token = 首个 token
record-writing = 生成
record-speed = 速度
record-speed-value = { $count } token/秒
schema-none = 此工具当时未提供给模型，日志中没有它的参数定义。
schema-parameters = 参数
schema-required = 必填

## The diff of a range

replay = 所选记录的差异
replay-all = 整个会话
replay-range = { $count } 条记录
replay-clear = 显示整个会话
replay-source = 根据 write 和 edit 调用重建
replay-empty = 这里没有写入文件
replay-empty-text = 选择一次 write 或 edit，或在泳道上拖动以扩大范围。
replay-notes = 有 { $count } 处无法从日志还原
replay-command = 命令“{ $command }”所做的改动
replay-missing-base = { $path } 原有的内容：只显示新写入的片段
