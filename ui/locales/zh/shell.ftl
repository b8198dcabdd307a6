## Shared

cancel = 取消
close = 关闭
copy = 复制
copy-code = 复制代码
copy-failed = 无法写入剪贴板。
dismiss = 关闭提示
filter = 筛选
loading = 加载中
no-matches = 没有匹配项
open = 打开
save = 保存
try-again = 重试
check-again = 重新检查
duration-seconds = { $seconds } 秒
duration-minutes = { $minutes } 分 { $seconds } 秒
age-now = 刚刚
age-minutes = { $count } 分钟
age-hours = { $count } 小时
age-days = { $count } 天

## Sidebar

sidebar = 侧边栏
show-sidebar = 展开侧边栏
hide-sidebar = 收起侧边栏
resize-sidebar = 调整侧边栏宽度
new-session = 新建会话
new-session-in = 在 { $name } 中新建会话
search-sessions = 搜索会话
workspace = 工作区
workspaces = 工作区
no-workspaces = 打开过的文件夹及其会话会显示在这里。
show-archived = 查看已归档的会话
archived = 已归档
no-archived = 没有已归档的会话
actions-for = “{ $name }”的操作
close-workspace = 关闭工作区
close-workspace-text = 再次打开时，会话仍在
running = 运行中
untitled = 未命名
rename = 重命名
rename-title = 重命名会话
session-title = 标题
archive = 归档
unarchive = 取消归档
delete = 删除
delete-title = 删除这个会话？
delete-text = 对话“{ $title }”将被永久删除，你的文件不受影响。

## Centre and panels

views = 视图
chat = 对话
panels = 面板
show-panels = 显示面板
hide-panels = 隐藏面板
resize-panels = 调整面板宽度
capturing = 正在创建检查点
capturing-percent = 正在创建检查点 · { $percent }%
hero = 今天想做点什么？
hero-text = 每一步都有检查点，任何一条消息都可以回退。
fatal = Coppice 无法启动
crashed = 窗口出现故障，你的会话和文件不受影响。
reload = 重新加载

## Folders

open-folder = 打开文件夹
open-another-folder = 打开其他文件夹…
choose-folder = 选择文件夹
choose-folder-title = 打开要处理的文件夹
folder-path = 文件夹路径
folder-path-example = 输入路径，例如 ~/code
browse = 浏览…
recent-folders = 最近使用
home-folders = 主目录
folders = 文件夹
no-subfolders = 没有更多文件夹
no-folder = 尚未打开文件夹
no-folder-text = 打开文件夹后，即可查看它的检查点和改动。
split-panels = 拆分为两个窗格
resize-panes = 调整窗格高度
upper-pane = 上方窗格
lower-pane = 下方窗格
close-upper-tab = 关闭上方的标签
close-lower-tab = 关闭下方的标签
keep-upper-pane = 只保留上方面板
keep-lower-pane = 只保留下方面板
