plugin-repeats = Repeated calls
plugin-repeats-summary = Reminds an agent that makes one call again and again.
