//! `feedback`.

use std::process::ExitCode;

use coppice_host::feedback_listing;
use coppice_protocol::{DeleteFeedback, ListFeedback, Result};

use crate::client::Client;

pub async fn run(client: &Client, delete: Option<i64>) -> Result<ExitCode> {
    if let Some(id) = delete {
        client.call(DeleteFeedback { id }).await?;
    }
    let all = client.call(ListFeedback).await?;
    client.answer(&all, || feedback_listing(&all))
}
