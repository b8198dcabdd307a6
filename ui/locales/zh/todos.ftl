todos = 待办
todos-pending = 未开始
todos-in-progress = 进行中
todos-completed = 已完成
plugin-todos = 待办
plugin-todos-summary = 智能体在输入框上方列出它的步骤。
command-todos = 显示智能体的待办列表
tool-todo_write = 待办
