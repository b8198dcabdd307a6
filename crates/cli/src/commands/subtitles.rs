//! `subtitles`.

use std::process::ExitCode;

use clap::Args;
use coppice_protocol::{GetSubtitles, Result, RunStatus, StartWorkflow, SubtitleJob, SubtitleSheet};
use serde_json::json;

use crate::{client::Client, commands::workflow, terminal};

#[derive(Args)]
pub struct Subtitles {
    /// SRT or WebVTT files, or folders of them
    #[arg(value_name = "FILE", required = true)]
    files: Vec<String>,
    /// A tag or a name; several, with commas between
    #[arg(long, value_name = "LANGUAGE", required = true)]
    to: Vec<String>,
    /// The language that they are in
    #[arg(long, value_name = "LANGUAGE")]
    from: Option<String>,
    /// Keep the original, above its translation
    #[arg(long)]
    bilingual: bool,
    /// interleaved gives each language a cue of its own
    #[arg(long, value_parser = ["translation", "stacked", "interleaved"])]
    layout: Option<String>,
    /// A file, whose ending chooses the format, or a folder [default: beside each source]
    #[arg(long, short, value_name = "OUT")]
    output: Option<String>,
    /// A JSON file of terms
    #[arg(long, value_name = "FILE")]
    glossary: Option<String>,
    /// As /model takes it
    #[arg(long)]
    model: Option<String>,
    /// Of files that are not Unicode, such as gbk or windows-1252
    #[arg(long)]
    encoding: Option<String>,
    /// Characters of subtitles in one request [default: 3500]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=20_000))]
    chunk_chars: Option<u32>,
    /// Requests at once [default: 4]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=64))]
    concurrency: Option<u32>,
    /// Accept cues that come back unchanged, as in a file that is partly in that language
    #[arg(long)]
    allow_unchanged: bool,
    /// Replace an output that Coppice did not write
    #[arg(long)]
    force: bool,
    /// Check the files and say what is left to do, without asking a model
    #[arg(long)]
    estimate: bool,
    /// With --json, list every cue and not only those with a fault
    #[arg(long)]
    cues: bool,
}

pub async fn run(client: &Client, arguments: Subtitles) -> Result<ExitCode> {
    let job = SubtitleJob {
        files: arguments.files,
        to: arguments.to,
        from: arguments.from.unwrap_or_default(),
        layout: arguments.layout.or(arguments.bilingual.then(|| "stacked".into())).unwrap_or_default(),
        output: arguments.output.unwrap_or_default(),
        glossary: arguments.glossary.unwrap_or_default(),
        model: arguments.model.unwrap_or_default(),
        encoding: arguments.encoding.unwrap_or_default(),
        chunk_chars: arguments.chunk_chars.unwrap_or_default(),
        allow_unchanged: arguments.allow_unchanged,
        force: arguments.force,
    };
    let (workspace, mut params) = (client.open_workspace().await?, job.params());
    let look = GetSubtitles { workspace: workspace.clone(), job, all_cues: arguments.cues };
    let told =
        |sheets: &[SubtitleSheet]| sheets.iter().map(SubtitleSheet::summary).collect::<Vec<_>>().join("\n");
    if arguments.estimate {
        let sheets = client.call(look).await?;
        return client.answer(&json!({ "files": sheets }), || told(&sheets));
    }
    params["concurrency"] = json!(arguments.concurrency);
    let started = client.call(StartWorkflow::new("subtitles", workspace, None, params)).await?;
    let run = workflow::follow(client, &started.id).await?;
    let (sheets, status) = (client.call(look).await?, run.summary.status);
    run.reason.iter().for_each(terminal::report);
    client.answer(&json!({ "run": started.id, "status": status, "files": sheets }), || told(&sheets))?;
    Ok(if status == RunStatus::Complete { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
