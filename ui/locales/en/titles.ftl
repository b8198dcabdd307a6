plugin-titles = Titles
plugin-titles-summary = Has the model name a session after its first turn.
command-title = Have the model write a new title
