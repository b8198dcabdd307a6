plugin-outside = Outside agents
plugin-outside-summary = Puts the steps of Claude Code and Codex on the timeline, and shares tools over MCP.
outside-text = Keep using Claude Code or Codex in your terminal. With Coppice’s hooks in their settings, each of their steps lands on the timeline and can be undone.
outside-in-folder = { $agent } in this folder
outside-everywhere = { $agent } in every folder
outside-codex-trust = { $path } · Codex asks you to trust new hooks in /hooks
outside-file = File
outside-mcp = Tools for any MCP client
outside-mcp-text = Checkpoints, work state, task passports, memory and sequential thinking. Add this command to the client as a server.
outside-serve = The API, and this window in a browser
outside-serve-text = For scripts, and for a remote machine through an SSH tunnel.

## In a browser

browser-sign-in = Sign in to Coppice
browser-sign-in-text = Run this on the machine that serves Coppice, and open the link that it prints. A link works once, for ten minutes.
browser-sign-in-tunnel = Through a tunnel, put your local port in the link.
browser-offline = Coppice cannot be reached.
browser-offline-hint = Check that the server and your tunnel are running. The page reconnects by itself.
browser-link-refused = Coppice opens only http, https and mailto links.
browser-desktop-only = That works only in the desktop app.
browser-config = Configuration file
browser-config-text = Edit it on the machine that serves Coppice. Changes apply as soon as you save.
