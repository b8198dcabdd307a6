//! `bisect`.

use std::process::ExitCode;

use coppice_protocol::{
    BisectOutcome, Bisection, CancelBisect, Error, ErrorCode, FileChoices, GetBisect, RestoreTarget, Result,
    RollbackExtent, StartBisect, Verdict,
};
use serde_json::json;

use super::restore::restore_and_report;
use crate::{arguments::Confirmation, client::Client, terminal};

/// One word is a shell command as it stands; several are a program and its arguments.
fn shell_command(words: &[String]) -> String {
    let quoted = |word: &String| format!("'{}'", word.replace('\'', r"'\''"));
    match words {
        [command] => command.clone(),
        _ => words.iter().map(quoted).collect::<Vec<_>>().join(" "),
    }
}

pub async fn bisect(client: &Client, good: Option<String>, command: &[String]) -> Result<ExitCode> {
    let workspace = client.workspace().await?;
    let named_good = good.is_some();
    let good = match good {
        Some(name) => Some(client.checkpoint(&workspace, name).await?),
        None => None,
    };
    let state =
        follow(client, StartBisect { workspace: workspace.clone(), command: shell_command(command), good })
            .await?;
    let (node, cause) = match state.outcome {
        Some(BisectOutcome::Found { node, cause }) => (node, cause),
        other => {
            if client.json {
                terminal::json(&json!({ "checkpoint": null }));
            }
            return Err(match other {
                Some(BisectOutcome::Failed { error }) => error,
                Some(BisectOutcome::PassesNow) => {
                    Error::not_found("The command passes now, so no step has broken it.")
                }
                Some(BisectOutcome::NeverPassed) => {
                    state.trials.iter().take(1).for_each(|trial| terminal::note(&trial.output));
                    let oldest = if named_good { "the one named with --good" } else { "the oldest" };
                    Error::not_found(format!(
                        "The command fails at every checkpoint tried, {oldest} among them."
                    ))
                    .with_hint("Check the command, or name a checkpoint at which it passed with --good.")
                }
                _ => Error::new(ErrorCode::Cancelled, "Stopped."),
            });
        }
    };
    let prompt = cause.map(|cause| cause.text);
    let answer = json!({ "checkpoint": node.checkpoint, "session": node.session, "label": node.label, "prompt": prompt, "trials": state.trials.len() });
    client.answer(&answer, || {
        node.to_string() + &prompt.iter().map(|text| format!("\nIt answered \"{text}\".")).collect::<String>()
    })?;
    if client.interactive {
        terminal::note("To take that step back:");
        let target = RestoreTarget::Rollback {
            workspace,
            session: None,
            checkpoint: node.checkpoint,
            extent: RollbackExtent::Step,
        };
        return restore_and_report(
            client,
            target,
            FileChoices::default(),
            Confirmation { force: false, yes: false },
        )
        .await;
    }
    if !client.json {
        terminal::note(&format!("Take it back with `coppice rollback {} --step`.", node.checkpoint));
    }
    Ok(ExitCode::SUCCESS)
}

async fn follow(client: &Client, start: StartBisect) -> Result<Bisection> {
    let (mut updates, mut interruption) =
        (client.host.subscribe(None), std::pin::pin!(terminal::interruption()));
    let (workspace, mut shown, mut cancelled) = (start.workspace.clone(), 0, false);
    let mut state = client.call(start).await?;
    while state.outcome.is_none() {
        tokio::select! {
            _ = updates.next() => {}
            () = &mut interruption, if !cancelled => {
                cancelled = true;
                client.call(CancelBisect { workspace: workspace.clone() }).await?;
            }
        }
        state = client.call(GetBisect { workspace: workspace.clone() }).await?.unwrap_or(state);
        while let Some((trial, verdict)) =
            state.trials.get(shown).and_then(|trial| Some((trial, trial.verdict?)))
        {
            let verdict = match verdict {
                Verdict::Passes => "passes",
                Verdict::Fails => "fails",
                Verdict::Skipped => "skipped",
            };
            terminal::note(&format!("· {verdict:<8}{}  {}", trial.checkpoint, trial.label));
            shown += 1;
        }
    }
    Ok(state)
}
