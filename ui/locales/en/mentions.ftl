plugin-mentions = Mentions
plugin-mentions-summary = Gives the model the files and sessions that you name with @.
command-find = Find files by a few letters of their path
mention-menu = Files and sessions
mention-session = Session · { $age }
mention-looking = Looking through the folder…
mention-nothing = No file or session matches
