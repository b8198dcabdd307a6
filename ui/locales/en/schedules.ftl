plugin-schedules = Scheduled tasks
plugin-schedules-summary = Runs a prompt at a set time, or again and again.
command-schedule = Show the scheduled tasks
tool-schedule_task = Schedule
schedules-none = Nothing is scheduled
schedules-none-text = Have a prompt run at a set time, or again and again, while Coppice is open. Each run is a session of its own.
schedules-while-open = Tasks run while Coppice is open.
schedules-new = New task
schedules-new-title = New scheduled task
schedules-folder = Runs in { $folder }
schedules-prompt = Prompt
schedules-prompt-hint = Each run is a new session that sees only this
schedules-title = Title
schedules-title-hint = Optional
schedules-when = When
schedules-once = Once
schedules-repeating = At an interval
schedules-by-cron = By cron
schedules-time = Time
schedules-time-hint = Local time, such as 09:00, 2030-01-31 09:00 or in 20m
schedules-interval = Interval
schedules-interval-hint = Such as 30m, 2h or 1d. A new interval counts from now
schedules-cron = Cron line
schedules-cron-hint = Minute, hour, day, month and weekday, in local time
schedules-save = Schedule
schedules-minutes = { $count ->
    [1] Every minute
   *[other] Every { $count } minutes
}
schedules-hours = { $count ->
    [1] Every hour
   *[other] Every { $count } hours
}
schedules-days = { $count ->
    [1] Every day
   *[other] Every { $count } days
}
schedules-next = Next: { $time }
schedules-due = Due now
schedules-paused = Paused
schedules-over = No more runs
schedules-running = Running
schedules-refused = A call was refused
schedules-gone = No result
schedules-open = Open this run’s session
schedules-run = Run now
schedules-pause = Pause
schedules-resume = Resume
schedules-edit = Edit task
schedules-edit-title = Edit scheduled task
schedules-delete = Delete task
schedules-delete-now = Delete
