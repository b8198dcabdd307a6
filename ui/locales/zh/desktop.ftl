## The tray, notifications and the system's dialogs

desktop-open = 打开 Coppice
desktop-quit = 退出 Coppice
desktop-quit-title = 仍有任务在运行或已定时，确定退出？
desktop-quit-text = 正在运行的智能体及其命令将会停止，定时任务要等 Coppice 再次打开才会运行。对话、检查点和排队中的消息都会保留。
desktop-quit-yes = 停止并退出
desktop-close-title = Coppice 会继续工作
desktop-close-text = 智能体和定时任务会在后台继续运行，完成或需要你时会发出通知。再次启动 Coppice 或点击托盘图标即可返回。
desktop-close-yes = 关闭窗口
desktop-finished = 已完成
desktop-failed = 已失败
desktop-waiting = 等你处理

## Settings: About

about = 关于
about-version = 版本 { $version }
about-diagnostics = 诊断信息
about-diagnostics-text = 用于反馈问题：包含下列检查结果和最近的日志，不含密钥和对话
about-copy = 复制诊断信息
about-logs = 日志
about-open-logs = 查看日志
about-health = 运行状况
about-report = 将复制的内容
about-ok = 正常
about-warning = 警告
about-damaged = 已损坏
about-check = { $name ->
    [store] 会话
    [checkpoints] 检查点
    [folder] 文件夹
    [config] 设置
    [model] 模型
    [disk] 磁盘
    [watcher] 文件监视
    [sandbox] 沙箱
    [skills] 技能
    [hooks] 钩子
    [mcp] MCP 服务器
    [rules] 规则
    [trust] 信任
   *[other] { $name }
}
