//! `rewind`, `redo` and `rollback`: preview, ask, apply.

use std::process::ExitCode;

use coppice_protocol::{
    ApplyRestore, FileAction, FileChoices, PreviewRestore, RestoreReport, RestoreTarget, RestoreWarning,
    Result, RewindScope, RollbackExtent, SkipReason, Stop,
};
use serde_json::{Value, json};

use crate::{
    arguments::{Confirmation, Half, Rewind, Rollback},
    client::Client,
    terminal::{self, count},
};

pub async fn rewind(client: &Client, arguments: Rewind) -> Result<ExitCode> {
    let session = client.host.find_session(&arguments.session).await?;
    let message = client.host.find_message(&session, &arguments.to).await?;
    let scope = match arguments.only {
        None => RewindScope::Both,
        Some(Half::Chat) => RewindScope::Chat,
        Some(Half::Files) => RewindScope::Files,
    };
    let target = RestoreTarget::Rewind { session, message, scope, fork: arguments.fork };
    let choices = FileChoices { options: arguments.with, ..FileChoices::default() };
    restore_and_report(client, target, choices, arguments.confirmation).await
}

pub async fn redo(client: &Client, session: &str, confirmation: Confirmation) -> Result<ExitCode> {
    let target = RestoreTarget::Redo { session: client.host.find_session(session).await? };
    restore_and_report(client, target, FileChoices::default(), confirmation).await
}

pub async fn resume(
    client: &Client,
    session: &str,
    line: &str,
    confirmation: Confirmation,
) -> Result<ExitCode> {
    let session = client.host.find_session(session).await?;
    let target = RestoreTarget::Resume { tip: client.host.find_line(&session, line).await?, session };
    restore_and_report(client, target, FileChoices::default(), confirmation).await
}

pub async fn rollback(client: &Client, arguments: Rollback) -> Result<ExitCode> {
    let workspace = client.workspace().await?;
    let extent = if arguments.step { RollbackExtent::Step } else { RollbackExtent::Folder };
    let target = match arguments.checkpoint {
        Some(name) => RestoreTarget::Rollback {
            checkpoint: client.checkpoint(&workspace, name).await?,
            workspace,
            session: None,
            extent,
        },
        None => RestoreTarget::UndoRollback { workspace },
    };
    restore_and_report(
        client,
        target,
        FileChoices { only: arguments.paths, ..FileChoices::default() },
        arguments.confirmation,
    )
    .await
}

pub async fn restore_and_report(
    client: &Client,
    target: RestoreTarget,
    choices: FileChoices,
    confirmation: Confirmation,
) -> Result<ExitCode> {
    let choices = FileChoices { force: confirmation.force, ..choices };
    let report = restore(client, target.clone(), choices.clone(), confirmation.yes).await?;
    // A terminal has already seen the preview that it declined.
    if report.applied || !client.interactive {
        client.answer(&as_json(&report), || describe(&report, &target, &choices))?;
    }
    if !report.applied && !client.json {
        terminal::note(if client.interactive {
            "Nothing was changed."
        } else {
            "This was a preview. Add --yes to apply it."
        });
    }
    Ok(if has_failures(&report) { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

/// Applies it with `yes` or with a yes at the terminal, and otherwise gives the preview.
pub async fn restore(
    client: &Client,
    target: RestoreTarget,
    choices: FileChoices,
    yes: bool,
) -> Result<RestoreReport> {
    if yes {
        return client.call(ApplyRestore { target, choices, token: None }).await;
    }
    loop {
        let preview =
            client.call(PreviewRestore { target: target.clone(), choices: choices.clone() }).await?;
        if !client.interactive {
            return Ok(preview);
        }
        terminal::note(&describe(&preview, &target, &choices));
        let running = preview.session.clone().filter(|_| preview.warnings.contains(&RestoreWarning::Running));
        if !terminal::confirm(if running.is_some() { "Stop the session?" } else { "Apply?" }).await {
            return Ok(preview);
        }
        match running {
            Some(session) => client.call(Stop { session }).await?,
            None => return client.call(ApplyRestore { target, choices, token: Some(preview.token) }).await,
        }
    }
}

/// A conflict is an outcome that the preview foretold; a file that could not be written is not.
pub fn has_failures(report: &RestoreReport) -> bool {
    report.applied
        && report
            .files
            .iter()
            .any(|file| matches!(file.reason, Some(SkipReason::Failed(_) | SkipReason::Damaged)))
}

pub fn as_json(report: &RestoreReport) -> Value {
    let files = report.files.iter().map(|file| {
        json!({ "path": file.path, "action": file.action, "reason": file.reason.as_ref().map(ToString::to_string) })
    });
    json!({
        "applied": report.applied,
        "session": report.session,
        "files": files.collect::<Vec<_>>(),
        "withdrawn": report.withdrawn,
        "returned": report.returned,
        "draft": report.draft,
        "options": report.options,
        "warnings": report.warnings.iter().map(ToString::to_string).collect::<Vec<_>>(),
    })
}

/// After a restore, the same words may mean another: `latest` has moved on, and a redo goes further back.
fn how_to_force(report: &RestoreReport, target: &RestoreTarget, choices: &FileChoices) -> Option<String> {
    const EFFECT: &str = "overwrites the files that conflict, after saving them.";
    Some(match target {
        _ if !report.applied => format!("--force {EFFECT}"),
        RestoreTarget::Rewind { session, message, .. } if choices.only.is_empty() => {
            format!(
                "Before your next message, `coppice rewind {session} --to {message} --only files --force` {EFFECT}"
            )
        }
        RestoreTarget::Rollback { checkpoint, extent: RollbackExtent::Step, .. } => {
            let paths: String =
                choices.only.iter().map(|path| format!(" {}", shell_words::quote(path))).collect();
            format!("`coppice rollback {checkpoint} --step --force{paths}` {EFFECT}")
        }
        // A warning names the way.
        RestoreTarget::Redo { .. } | RestoreTarget::UndoRollback { .. } => return None,
        _ => format!(
            "`coppice redo {}` reverses this. Doing it again with --force then {EFFECT}",
            report.session.as_ref()?
        ),
    })
}

pub fn describe(report: &RestoreReport, target: &RestoreTarget, choices: &FileChoices) -> String {
    let mut lines: Vec<_> = report.files.iter().map(|file| format!("  {file}")).collect();
    lines.extend(report.warnings.iter().map(|warning| format!("Note: {warning}")));
    for option in report.options.iter().filter(|_| !report.applied) {
        lines.push(format!("Option --with {}: {}.", option.id, option.text));
        lines.extend(option.items.iter().map(|item| format!("  {item}")));
    }
    if report.files.iter().any(|file| {
        matches!(file.reason, Some(SkipReason::Conflict | SkipReason::EditedSince | SkipReason::Unclear))
    }) {
        lines.extend(how_to_force(report, target, choices).map(|way| format!("Note: {way}")));
    }
    let changed = report.files.iter().filter(|file| file.action != FileAction::Skip).count() as u64;
    let parts = [
        (changed, "file", "changed"),
        (report.withdrawn.into(), "message", "taken back"),
        (report.returned.into(), "message", "brought back"),
    ];
    let tense = if report.applied { "" } else { "to be " };
    let parts = parts
        .iter()
        .filter(|part| part.0 > 0)
        .map(|(number, noun, verb)| format!("{} {tense}{verb}", count(*number, noun)));
    let summary = parts.collect::<Vec<_>>().join(", ");
    lines.push(if summary.is_empty() { "Nothing to change.".into() } else { summary + "." });
    match &report.session {
        Some(session) if report.applied => {
            lines.push(format!("Go on with `coppice run --session {session} …`."))
        }
        _ if report.forks => lines.push("The conversation will go on in a new session.".into()),
        _ => lines.extend(
            report.returns_to.iter().map(|title| format!("The conversation will go on in \"{title}\".")),
        ),
    }
    lines.join("\n")
}
