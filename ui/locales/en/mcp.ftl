plugin-mcp = MCP servers
plugin-mcp-summary = Gives the agent the tools of the MCP servers that you add.
command-mcp = Show the MCP servers and their health
mcp-call = MCP
mcp-none = No servers yet
mcp-none-text = Add one by its command or address, or paste the mcpServers block from its README.
mcp-add = Add a server
mcp-add-text = A server runs with your rights, outside the sandbox. Add only those that you trust.
mcp-awaiting-trust = This folder’s servers start once you trust it.
mcp-connecting = Connecting
mcp-connected = Connected · { $count ->
    [one] 1 tool
   *[other] { $count } tools
}
mcp-failed = Not connected
mcp-broken = Not started
mcp-off = Off
mcp-switch = Use { $name }
mcp-reconnect = Reconnect
mcp-remove = Remove
mcp-remove-really = Remove it and its keys
mcp-log = The server’s log
mcp-read-only = Read-only
mcp-way = How to add it
mcp-by-fields = Fill in
mcp-by-block = Paste JSON
mcp-block = An mcpServers block
mcp-name = Name
mcp-target = Command or URL
mcp-target-example = npx -y some-server, or https://example.com/mcp
mcp-variables = Environment variables, one a line
mcp-headers = Headers, one a line
mcp-taken = You already have { $names }. Replacing drops the old entry and its keys.
mcp-replace = Replace
