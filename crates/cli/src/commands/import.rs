//! `import` and `export`.

use std::{path::PathBuf, process::ExitCode};

use clap::Args;
use coppice_protocol::{
    Error, ErrorCode, ExportSession, FindImports, ImportLogs, ImportProgress, ImportReport, Result,
    StopImport,
};

use crate::{client::Client, terminal};

#[derive(Args)]
pub struct Import {
    /// Logs, or folders that hold them [default: the homes of DSH, Claude Code and Codex]
    #[arg(value_name = "PATH")]
    paths: Vec<String>,
    /// The folder for sessions whose own is not on this machine
    #[arg(long)]
    folder: Option<String>,
    /// Leave out DSH's providers, skills and MCP servers
    #[arg(long)]
    sessions_only: bool,
}

#[derive(Args)]
pub struct Export {
    session: String,
    /// jsonl is whole and imports again, as with --json [default: by the file's ending, or markdown]
    #[arg(long, ignore_case = true, value_parser = ["markdown", "md", "jsonl"])]
    format: Option<String>,
    /// Write this new file instead of standard output
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub async fn import(
    client: &Client,
    Import { mut paths, folder, sessions_only }: Import,
) -> Result<ExitCode> {
    if paths.is_empty() {
        paths = client.call(FindImports).await?.into_iter().map(|source| source.path).collect();
    }
    if paths.is_empty() {
        return Err(Error::not_found(
            "No logs of DSH, Claude Code or Codex were found in their usual places.",
        )
        .with_hint("Name a log or a folder: `coppice import PATH`."));
    }
    let mut updates = client.host.subscribe(None);
    let mut work = std::pin::pin!(client.call(ImportLogs { paths, folder, sessions_only }));
    let mut interrupted_twice = std::pin::pin!(async {
        terminal::interruption().await;
        _ = client.call(StopImport).await;
        terminal::interruption().await;
    });
    let report = loop {
        tokio::select! {
            biased;
            report = &mut work => break report,
            () = &mut interrupted_twice => break Err(Error::new(ErrorCode::Cancelled, "The import was stopped.")),
            batch = updates.next() => {
                if let Some(ImportProgress(Some(now))) = batch.iter().rev().find_map(|it| it.update.news()) {
                    terminal::status(&format!("· importing: {} of {} MB", now.done / 1_000_000, now.total / 1_000_000));
                }
            }
        }
    };
    terminal::status("");
    let report = report?;
    report.warnings.iter().for_each(|warning| terminal::note(&format!("warning: {warning}")));
    for folder in &report.missing_folders {
        terminal::note(&format!(
            "warning: {folder} is not on this machine. To go on in its sessions, import again with --folder."
        ));
    }
    report.problems.iter().for_each(|problem| terminal::note(&format!("error: {problem}")));
    client.answer(&report, || summary(&report))?;
    Ok(if report.problems.is_empty() && !report.stopped { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn summary(report: &ImportReport) -> String {
    let mut text = format!("Imported {}.", terminal::count(report.sessions.len() as u64, "session"));
    for (count, what) in [(report.updated.len() as u64, "Updated"), (report.unchanged, "Here already")] {
        text.extend((count > 0).then(|| format!(" {what}: {count}.")));
    }
    for (names, what) in
        [(&report.providers, "Providers"), (&report.skills, "Skills"), (&report.servers, "MCP servers")]
    {
        text.extend((!names.is_empty()).then(|| format!("\n{what}: {}", names.join(", "))));
    }
    text.extend(report.stopped.then_some("\nThe import was stopped. Import again for the rest."));
    text
}

pub async fn export(client: &Client, Export { session, format, output }: Export) -> Result<ExitCode> {
    let ending = output.as_ref().and_then(|file| file.extension()?.to_str());
    let whole = match format {
        Some(format) => format.eq_ignore_ascii_case("jsonl"),
        None => client.json || ending.is_some_and(|ending| ending.eq_ignore_ascii_case("jsonl")),
    };
    let text =
        client.call(ExportSession { session: client.host.find_session(&session).await?, whole }).await?;
    terminal::export(&text, output.as_deref(), whole).map(|()| ExitCode::SUCCESS)
}
