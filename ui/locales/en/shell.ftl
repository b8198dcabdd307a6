## Shared

cancel = Cancel
close = Close
copy = Copy
copy-code = Copy code
copy-failed = The clipboard did not take the text.
dismiss = Dismiss
filter = Filter
loading = Loading
no-matches = Nothing matches
open = Open
save = Save
try-again = Try again
check-again = Check again
duration-seconds = { $seconds }s
duration-minutes = { $minutes }m { $seconds }s
age-now = now
age-minutes = { $count }m
age-hours = { $count }h
age-days = { $count }d

## Sidebar

sidebar = Sidebar
show-sidebar = Show sidebar
hide-sidebar = Hide sidebar
resize-sidebar = Resize sidebar
new-session = New session
new-session-in = New session in { $name }
search-sessions = Search sessions
workspace = Workspace
workspaces = Workspaces
no-workspaces = Folders that you open appear here, with their sessions.
show-archived = Show archived sessions
archived = Archived
no-archived = No archived sessions
actions-for = Actions for { $name }
close-workspace = Close workspace
close-workspace-text = Its sessions return when you open it again
running = Running
untitled = Untitled
rename = Rename
rename-title = Rename session
session-title = Title
archive = Archive
unarchive = Unarchive
delete = Delete
delete-title = Delete this session?
delete-text = The conversation “{ $title }” will be gone for good. Your files stay as they are.

## Centre and panels

views = Views
chat = Chat
panels = Panels
show-panels = Show panels
hide-panels = Hide panels
resize-panels = Resize panels
capturing = Taking a checkpoint
capturing-percent = Taking a checkpoint · { $percent }%
hero = What shall we grow?
hero-text = Every step is checkpointed, so any message can be taken back.
fatal = Coppice cannot start
crashed = The window ran into a fault. Your sessions and files are not affected.
reload = Reload

## Folders

open-folder = Open folder
open-another-folder = Open another folder…
choose-folder = Choose a folder
choose-folder-title = Open a folder to work in
folder-path = Folder path
folder-path-example = Type a path, such as ~/code
browse = Browse…
recent-folders = Recent
home-folders = In your home folder
folders = Folders
no-subfolders = No further folders
no-folder = No folder is open
no-folder-text = Open a folder to see its checkpoints and changes.
split-panels = Split into two panes
resize-panes = Resize the panes
upper-pane = Upper pane
lower-pane = Lower pane
close-upper-tab = Close the upper tab
close-lower-tab = Close the lower tab
keep-upper-pane = Keep only the upper panel
keep-lower-pane = Keep only the lower panel
