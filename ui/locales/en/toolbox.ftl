plugin-toolbox = Toolbox
plugin-toolbox-summary = Lets the agent find and load rare tools, so that they cost nothing until they are needed.
tool-toolbox = Find tools
