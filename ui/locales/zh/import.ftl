plugin-import = 导入与导出
plugin-import-summary = 导入 DSH、Claude Code 和 Codex 的会话，并把会话保存为文件。
command-import = 导入其他智能体的会话
command-export = 将此会话保存为文件
import = 导入
import-text = 搜索、阅读并继续你在别处的会话。原有日志只会被读取。
import-offer = 导入你的会话
import-offer-text = 在本机找到：{ $names }
import-none = 在默认位置没有找到 DSH、Claude Code 或 Codex 的日志。
import-logs = { $count } 份日志
import-from = 从 { $name } 导入
import-setup = 同时导入 DSH 的服务商、技能和 MCP 服务器
import-setup-text = 密钥会一并导入。你在这里已有的设置保持不变。
import-path = 其他日志或文件夹
import-this = 导入此路径
import-running = 正在导入…
import-stop = 停止导入
import-stopped = 已提前停止。再次导入即可补上其余部分
import-done = { $count ->
    [0] 没有新的会话
   *[other] 已导入 { $count } 个会话
}
import-updated = { $count } 个已更新
import-unchanged = { $count } 个已存在
import-providers = 服务商：{ $names }
import-skills = 技能：{ $names }
import-servers = MCP 服务器：{ $names }
import-show = 打开最新的会话
import-problems = { $count } 个文件未能导入
import-warnings = 请留意
import-missing = 这些文件夹不在本机，因此其中的会话只能阅读
import-folder = 用于继续这些会话的文件夹
import-move = 移到这里
export-markdown = 导出为 Markdown…
export-whole = 导出为 JSON Lines…
