plugin-outside = 外部智能体
plugin-outside-summary = 把 Claude Code 和 Codex 的步骤记入时间线，并通过 MCP 共享工具。
outside-text = 继续在终端里使用 Claude Code 或 Codex。在它们的设置中加入 Coppice 的钩子后，每一步都会记入时间线，并且可以撤销。
outside-in-folder = 此文件夹中的 { $agent }
outside-everywhere = 所有文件夹中的 { $agent }
outside-codex-trust = { $path } · Codex 会请你在 /hooks 中信任新的钩子
outside-file = 文件
outside-mcp = 供任何 MCP 客户端使用的工具
outside-mcp-text = 检查点、工作状态、任务护照、记忆和顺序思考。把这条命令作为服务器添加到客户端即可。
outside-serve = API，以及浏览器中的此窗口
outside-serve-text = 供脚本使用，也可通过 SSH 隧道操作远程机器。

## In a browser

browser-sign-in = 登录 Coppice
browser-sign-in-text = 请在运行 Coppice 服务的机器上执行这条命令，再打开它给出的链接。链接只能用一次，十分钟内有效。
browser-sign-in-tunnel = 通过隧道访问时，请把链接中的端口改为本地端口。
browser-offline = 无法连接到 Coppice。
browser-offline-hint = 请确认服务和隧道仍在运行。页面会自动重连。
browser-link-refused = Coppice 只打开 http、https 和 mailto 链接。
browser-desktop-only = 此功能只能在桌面应用中使用。
browser-config = 配置文件
browser-config-text = 请在运行 Coppice 服务的机器上编辑它。保存后立即生效。
