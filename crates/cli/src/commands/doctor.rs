//! `doctor`, `repair` and `diagnostics`.

use std::{io::IsTerminal, process::ExitCode};

use coppice_host::Options;
use coppice_protocol::{Check, Error, GetDiagnostics, Health, Repair, Result, RunDoctor};
use serde_json::json;

use crate::{client::Client, terminal};

pub async fn check(client: &Client) -> Result<ExitCode> {
    Ok(print(&client.call(RunDoctor { folder: Some(".".into()) }).await?, client.json))
}

pub async fn repair(json: bool) -> Result<ExitCode> {
    let repairs = coppice_host::repair(&Options::from_env()?.data).await?;
    match json {
        true => terminal::json(&repairs),
        false if repairs.is_empty() => terminal::line("No database is damaged."),
        false => repairs.iter().flat_map(Repair::lines).for_each(|line| terminal::line(&line)),
    }
    Ok(ExitCode::SUCCESS)
}

pub async fn diagnostics(client: &Client) -> Result<ExitCode> {
    let text = client.call(GetDiagnostics).await?.text;
    match client.json {
        true => terminal::json(&json!({ "text": text })),
        false => terminal::line(&text),
    }
    Ok(ExitCode::SUCCESS)
}

/// The store did not open, which is the finding.
pub fn unopened(error: &Error, json: bool) -> Result<ExitCode> {
    let status =
        print(&[Check { name: "store".into(), health: Health::Damaged, detail: error.to_string() }], json);
    // Someone who watches has just read it.
    if std::io::stdout().is_terminal() { Ok(status) } else { Err(error.clone()) }
}

fn print(checks: &[Check], json: bool) -> ExitCode {
    let sound = checks.iter().all(|check| check.health != Health::Damaged);
    if json {
        terminal::json(&json!({ "ok": sound, "checks": checks }));
    }
    for check in checks.iter().filter(|_| !json) {
        let health = match check.health {
            Health::Ok => "ok",
            Health::Warning => "warning",
            Health::Damaged => "FAILED",
        };
        terminal::line(&format!(
            "{health:<9}{:<13}{}",
            check.name,
            check.detail.replace('\n', &format!("\n{:22}", ""))
        ));
    }
    if sound { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
