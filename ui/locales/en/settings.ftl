settings = Settings
settings-pages = Pages of the settings
settings-group-agent = Agent
settings-group-connections = Connections
settings-general = General
settings-models = Models
settings-plugins = Plugins
settings-storage = Storage
open-config = Open configuration file
welcome = Welcome to Coppice
welcome-text = Connect a model to begin. The key is kept on this machine and sent only to its provider.

## General

appearance = Appearance
theme-light = Light
theme-dark = Dark
follow-system = System
language = Language
language-en = English
language-zh = 中文
default-permission = Default permission
default-permission-text = What the agent may do in a new session
busy-enter = Enter while the agent works
busy-enter-text = { $keys } does the other
busy-queue = Queue
busy-steer = Steer
network = Network in the sandbox
network-text = Lets commands download packages and reach servers
no-sandbox = There is no sandbox, so each command asks first.

## Pickers

permission = Permission
permission-read-only = Read-only
permission-read-only-text = Asks before any change
permission-write = Workspace write
permission-write-text = Works freely in this folder, and asks to go beyond
permission-full = Full access
permission-full-text = No sandbox. Changes elsewhere cannot be rewound
model = Model
no-model = No model
manage-models = Manage models…
effort = Thinking effort
effort-auto = Auto
effort-off = Off
effort-low = Low
effort-high = High
effort-max = Max

## Providers

default-model = Default model
default-model-text = For new sessions
provider = Provider
providers = Providers
no-providers = No provider yet
no-providers-text = Add one to give the agent a model.
add-provider = Add provider
edit-provider = Edit { $name }
remove-provider = Remove { $name }
remove-with-key = Remove, with its key
model-count = { $count } { $count ->
        [one] model
       *[other] models
    }
key-none = no key
key-saved = key saved
key-environment = key from { $variable }
custom-provider = Custom
provider-name = Name
format = API format
format-openai = OpenAI style
format-anthropic = Anthropic style
base-url = Base URL
api-key = API key
key-paste = Paste your key
key-optional = Leave empty if the server needs none
key-keep = Leave empty to keep the present key
key-refused = Enter a key for this provider above, then check again.
model-name = Model name
choose-model = Choose from the provider’s models
check-connection = Check connection
connected = Connected

## Plugins, by id

plugin-files = Files
plugin-files-summary = Reads, writes and edits files.
plugin-shell = Shell
plugin-shell-summary = Runs commands, in a sandbox unless you allow more.
plugin-search = Search
plugin-search-summary = Finds files by name and by content.
plugin-instructions = Instructions
plugin-instructions-summary = Gives the agent your AGENTS.md and CLAUDE.md files.
plugin-history = History
plugin-history-summary = Rewind, roll back and compare from the composer.
plugin-restore-tools = Restore tools
plugin-restore-tools-summary = Lets the agent compare checkpoints and, if you agree, restore files.
plugin-session = Session commands
plugin-session-summary = Model, permission and title from the composer.
plugin-review = Review
plugin-review-summary = A queue of what changed since you last approved it.
plugin-bisect = Bisect
plugin-bisect-summary = Finds the step that broke a command such as your tests.
plugin-trace = Trajectory
plugin-trace-summary = Every record of a session in time, and the diffs that its calls imply.
plugin-blame = Blame
plugin-blame-summary = Shows the step and the prompt that wrote each line.

## Storage

history-limit = History for each workspace
history-limit-text = Past this size, the oldest checkpoints go
prune = Prune now
pruned = Freed { $size }
prune-all = Delete all checkpoints
prune-all-text = Earlier versions of the files will be gone for good, and so will snapshots and review approvals. The files themselves stay.
