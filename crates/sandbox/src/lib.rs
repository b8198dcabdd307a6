//! Shell commands, confined by the operating system.
