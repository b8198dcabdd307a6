plugin-present = Finished files
plugin-present-summary = Lets the agent hand you the files that you asked for.
tool-present = Present
present-open = Preview { $name }
present-reveal = Show { $name } in its folder
