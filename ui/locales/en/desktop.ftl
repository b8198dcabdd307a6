## The tray, notifications and the system’s dialogs

desktop-open = Open Coppice
desktop-quit = Quit Coppice
desktop-quit-title = Quit while work is running or scheduled?
desktop-quit-text = Running agents and their commands will stop, and scheduled tasks wait until Coppice is open again. Conversations, checkpoints and queued messages are kept.
desktop-quit-yes = Stop and quit
desktop-close-title = Coppice keeps working
desktop-close-text = Running agents and scheduled tasks go on in the background, and a notification tells you when one finishes or needs you. To come back, start Coppice again or click its tray icon.
desktop-close-yes = Close window
desktop-finished = Finished
desktop-failed = Failed
desktop-waiting = Needs you

## Settings: About

about = About
about-version = Version { $version }
about-diagnostics = Diagnostics
about-diagnostics-text = For a bug report: the checks below and the end of the log, without keys or conversations
about-copy = Copy diagnostics
about-logs = Logs
about-open-logs = Show logs
about-health = Health
about-report = What gets copied
about-ok = In order
about-warning = Warning
about-damaged = Damaged
about-check = { $name ->
    [store] Sessions
    [checkpoints] Checkpoints
    [folder] Folder
    [config] Settings
    [model] Model
    [disk] Disk
    [watcher] File watcher
    [sandbox] Sandbox
    [skills] Skills
    [hooks] Hooks
    [mcp] MCP servers
    [rules] Rules
    [trust] Trust
   *[other] { $name }
}
