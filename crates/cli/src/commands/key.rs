//! The masked prompt of `/key`.

use coppice_protocol::{ChangeSetting, Error, Result, Secret};

use crate::client::Client;

/// Answers with what to tell the person.
pub async fn ask(client: &Client, provider: String, name: &str) -> Result<String> {
    if !client.interactive {
        return Err(Error::invalid(format!("There is no terminal at which to ask for the key for {name}."))
            .with_hint("Run this at a terminal and without --json, or in the window. Nothing was saved."));
    }
    let prompt = format!("Key for {name} (not shown): ");
    let typed =
        tokio::task::spawn_blocking(|| rpassword::prompt_password(prompt)).await.map_err(Error::internal)?;
    let key = Secret(typed.map_err(|cause| Error::io("read", "the terminal".as_ref(), cause))?);
    client.call(ChangeSetting::Key { provider, key }).await?;
    Ok(format!("The key for {name} is saved."))
}
