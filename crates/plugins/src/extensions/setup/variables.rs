//! Which variables of Coppice's own environment a program does not get.

use std::path::Path;

use coppice_agent::{Agent, Config, is_token};
use coppice_protocol::AITELIER_TOKEN_VARIABLE;

fn names_where(holds: impl Fn(&str, &str) -> bool) -> Vec<String> {
    let chosen = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
        name.into_string().ok().filter(|name| holds(name, &value.to_string_lossy()))
    };
    std::env::vars_os().filter_map(chosen).collect()
}

/// Whether a variable holds one of Coppice's keys.
pub fn is_withheld(config: &Config, name: &str, value: &str) -> bool {
    config.key_variables.iter().any(|known| known == name) || config.holds_key(value)
}

/// From every program: the variables that hold a key, under whatever name.
pub fn withheld(config: &Config) -> Vec<String> {
    names_where(|name, value| is_withheld(config, name, value))
}

/// The variables that are named like credentials, but for those that the person passes on.
pub fn ambient_tokens(config: &Config) -> Vec<String> {
    names_where(|name, value| is_token(name, value) && !config.passes(name))
}

/// From a command of the agent's: also the tokens that Coppice's settings name, and in the sandbox all others.
pub async fn withheld_from_command(
    agent: &Agent,
    config: &Config,
    folder: &Path,
    sandboxed: bool,
) -> Vec<String> {
    let mut names = crate::mcp::token_variables(agent, folder).await;
    names.push(AITELIER_TOKEN_VARIABLE.into());
    names.retain(|name| !config.passes(name));
    names.extend(withheld(config));
    if sandboxed {
        names.extend(ambient_tokens(config));
    }
    names
}
