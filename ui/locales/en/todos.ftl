todos = Todos
todos-pending = To do
todos-in-progress = In progress
todos-completed = Done
plugin-todos = Todos
plugin-todos-summary = The agent keeps a list of its steps above the composer.
command-todos = Show the agent’s todo list
tool-todo_write = Todos
