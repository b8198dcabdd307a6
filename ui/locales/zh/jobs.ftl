jobs-running = { $count } 个运行中
jobs-kill = 终止 { $name }
plugin-jobs = 后台任务
plugin-jobs-summary = 服务器和耗时命令在后台运行，智能体继续工作。
tool-job_list = 列出任务
tool-job_output = 任务输出
tool-job_kill = 终止任务
