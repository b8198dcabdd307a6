jobs-running = { $count } running
jobs-kill = Kill { $name }
plugin-jobs = Background jobs
plugin-jobs-summary = Servers and long commands run while the agent goes on.
tool-job_list = List jobs
tool-job_output = Job output
tool-job_kill = Kill job
