//! What MCP servers, hooks and skills have in common: files that a person writes, and programs
//! that those files name.
