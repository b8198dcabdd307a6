//! `guests` and `acp`: the Agent Client Protocol in its two directions.

use std::process::ExitCode;

use coppice_host::{Host, Options};
use coppice_protocol::{CheckGuest, Error, GuestInfo, ListGuests, ModelChoice, Result};
use serde_json::json;

use crate::{client::Client, terminal};

pub async fn list(client: &Client, check: Option<String>) -> Result<ExitCode> {
    if let Some(id) = check {
        let agent = client.call(CheckGuest { id: id.clone() }).await?;
        return client.answer(&json!({ "id": id, "agent": agent }), || format!("{agent} answered."));
    }
    let guests = client.call(ListGuests).await?;
    client.answer(&guests, || guests.iter().map(GuestInfo::summary).collect::<Vec<_>>().join("\n"))
}

/// Before a session is given to it, so that a slip changes nothing.
pub async fn choice(client: &Client, name: &str) -> Result<ModelChoice> {
    let (guests, choice) = (client.call(ListGuests).await?, ModelChoice::guest(name));
    if guests.iter().any(|guest| guest.id == choice.model) {
        return Ok(choice);
    }
    let ids = guests.iter().map(|guest| guest.id.as_str()).collect::<Vec<_>>().join(", ");
    Err(Error::not_found(format!("There is no guest agent \"{name}\"."))
        .with_hint(format!("Choose one of: {ids}.")))
}

pub async fn serve_editor() -> Result<ExitCode> {
    let host = Host::open(Options { can_ask: true, ..Options::from_env()? }).await?;
    coppice_serve::acp::serve(host, terminal::interruption()).await?;
    Ok(ExitCode::SUCCESS)
}
