//! Coppice for other programs: HTTP, MCP, ACP and hooks.
