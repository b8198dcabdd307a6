//! Masked prompts.

use std::io::IsTerminal;

use coppice_protocol::{ChangeSetting, Error, KeyHolder, Result, Secret, SetMcpKey};

use crate::client::Client;

/// Typed at the terminal, or else standard input without its last line break.
pub fn secret(what: &str) -> Result<Secret> {
    let typed = match std::io::stdin().is_terminal() {
        true => rpassword::prompt_password(format!("{what} (not shown): ")),
        false => Ok(crate::terminal::read_input()?),
    };
    let typed = typed.map_err(|cause| Error::io("read", "the key".as_ref(), cause))?;
    Ok(Secret(typed.trim_end_matches(['\r', '\n']).into()))
}

/// Answers with what to tell the person.
pub async fn ask(client: &Client, holder: KeyHolder, name: &str) -> Result<String> {
    if !client.interactive {
        return Err(Error::invalid(format!("There is no terminal at which to ask for the key for {name}."))
            .with_hint("Run this at a terminal and without --json, or in the window. Nothing was saved."));
    }
    let prompt = format!("Key for {name} (not shown): ");
    let typed =
        tokio::task::spawn_blocking(|| rpassword::prompt_password(prompt)).await.map_err(Error::internal)?;
    let key = Secret(typed.map_err(|cause| Error::io("read", "the terminal".as_ref(), cause))?);
    match holder {
        KeyHolder::Provider(provider) => _ = client.call(ChangeSetting::Key { provider, key }).await?,
        KeyHolder::Server { server, slot } => client.call(SetMcpKey { server, slot, key }).await?,
    }
    Ok(format!("The key for {name} is saved."))
}
