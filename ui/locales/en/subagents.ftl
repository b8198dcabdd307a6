subagents-parents = Parent sessions
subagents-waiting = Needs approval
subagents-review = Review its request
subagents-done = Done
subagents-starting = Starting…
subagents-facts = { $steps ->
    [one] 1 step
   *[other] { $steps } steps
  } · { $tokens } tokens
subagents-stop = Stop { $name }
subagents-open = Open { $name }
plugin-subagents = Subagents
plugin-subagents-summary = The agent hands tasks to others that work side by side.
tool-subagent = Subagent
tool-subagent_fork = Subagent
tool-send_message = Message subagent
tool-interrupt_agent = Stop subagent
tool-list_agents = List subagents
