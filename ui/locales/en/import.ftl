plugin-import = Import and export
plugin-import-summary = Brings in the sessions of DSH, Claude Code and Codex, and saves a session as a file.
command-import = Bring in the sessions of other agents
command-export = Save this session as a file
import = Import
import-text = Search, read and continue the sessions that you have elsewhere. Their logs are only read.
import-offer = Bring your sessions
import-offer-text = Found on this machine: { $names }
import-none = No logs of DSH, Claude Code or Codex were found in their usual places.
import-logs = { $count ->
    [one] 1 log
   *[other] { $count } logs
}
import-from = Import from { $name }
import-setup = With DSH’s providers, skills and MCP servers
import-setup-text = Keys come along. Whatever you have set up here stays as it is.
import-path = Another log or folder
import-this = Import this path
import-running = Importing…
import-stop = Stop importing
import-stopped = Stopped early. Import again for the rest
import-done = { $count ->
    [0] No new sessions
    [one] 1 session imported
   *[other] { $count } sessions imported
}
import-updated = { $count } updated
import-unchanged = { $count } here already
import-providers = Providers: { $names }
import-skills = Skills: { $names }
import-servers = MCP servers: { $names }
import-show = Open the newest
import-problems = { $count ->
    [one] 1 file was not imported
   *[other] { $count } files were not imported
}
import-warnings = Worth a look
import-missing = These folders are not on this machine, so their sessions can only be read
import-folder = A folder to continue them in
import-move = Move them
export-markdown = Export as Markdown…
export-whole = Export as JSON Lines…
