settings = 设置
settings-pages = 设置页面
settings-group-agent = 智能体
settings-group-connections = 连接
settings-general = 通用
settings-models = 模型
settings-plugins = 插件
settings-storage = 存储
open-config = 打开配置文件
welcome = 欢迎使用 Coppice
welcome-text = 连接一个模型即可开始。密钥保存在本机，只会发送给对应的服务商。

## General

appearance = 外观
theme-light = 浅色
theme-dark = 深色
follow-system = 跟随系统
language = 语言
language-en = English
language-zh = 中文
default-permission = 默认权限
default-permission-text = 智能体在新会话中可以做什么
busy-enter = 智能体工作时按 Enter
busy-enter-text = { $keys } 执行另一种操作
busy-queue = 加入队列
busy-steer = 插入本轮
network = 沙箱联网
network-text = 允许命令下载依赖、访问服务器
no-sandbox = 没有可用的沙箱，因此每条命令都会先征求同意。

## Pickers

permission = 权限
permission-read-only = 只读
permission-read-only-text = 任何改动都先询问
permission-write = 可写工作区
permission-write-text = 可在此文件夹内自由操作，越界时询问
permission-full = 完全访问
permission-full-text = 不使用沙箱，别处的改动无法回退
model = 模型
no-model = 未选择模型
manage-models = 管理模型…
effort = 思考强度
effort-auto = 自动
effort-off = 关闭
effort-low = 低
effort-high = 高
effort-max = 最高

## Providers

default-model = 默认模型
default-model-text = 用于新会话
provider = 服务商
providers = 服务商
no-providers = 还没有服务商
no-providers-text = 添加服务商后，智能体才有模型可用。
add-provider = 添加服务商
edit-provider = 编辑 { $name }
remove-provider = 移除 { $name }
remove-with-key = 连同密钥一起移除
model-count = { $count } 个模型
key-none = 无密钥
key-saved = 已保存密钥
key-environment = 密钥来自 { $variable }
custom-provider = 自定义
provider-name = 名称
format = 接口格式
format-openai = OpenAI 格式
format-anthropic = Anthropic 格式
base-url = 接口地址
api-key = API 密钥
key-paste = 粘贴你的密钥
key-optional = 服务器不需要密钥时可留空
key-keep = 留空则沿用现有密钥
key-refused = 请在上方填入该服务商的有效密钥，然后重新检查。
model-name = 模型名称
choose-model = 从服务商的模型中选择
check-connection = 检查连接
connected = 连接成功

## Plugins, by id

plugin-files = 文件
plugin-files-summary = 读取、写入和编辑文件。
plugin-shell = 命令行
plugin-shell-summary = 运行命令，未经你允许不会离开沙箱。
plugin-search = 搜索
plugin-search-summary = 按名称和内容查找文件。
plugin-instructions = 项目说明
plugin-instructions-summary = 把 AGENTS.md 和 CLAUDE.md 提供给智能体。
plugin-history = 历史
plugin-history-summary = 在输入框中回退、回滚和比较。
plugin-restore-tools = 恢复工具
plugin-restore-tools-summary = 让智能体比较检查点，并在你同意后恢复文件。
plugin-session = 会话命令
plugin-session-summary = 在输入框中设置模型、权限和标题。
plugin-review = 审阅
plugin-review-summary = 列出上次批准之后的改动。
plugin-bisect = 二分排查
plugin-bisect-summary = 找出让测试等命令开始失败的步骤。
plugin-trace = 轨迹
plugin-trace-summary = 按时间排列会话的每条记录，并从调用推出差异。
plugin-blame = 逐行追溯
plugin-blame-summary = 显示每一行出自哪个步骤和提示。

## Storage

history-limit = 每个工作区的历史上限
history-limit-text = 超出后，会清理最早的检查点
prune = 立即清理
pruned = 已释放 { $size }
prune-all = 删除所有检查点
prune-all-text = 文件的历史版本、快照和审阅批准记录都将被永久删除，文件本身不受影响。
