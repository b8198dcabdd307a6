//! `/passport`.

use coppice_agent::{CommandContext, blocking};
use coppice_protocol::{
    CommandOutcome, Error, LandPack, PackPassport, PassportSummary, PassportVersion, RecordAuthor, Result,
};
use serde_json::{Map, json};

use super::{
    ID, bag, compiled, conformance, fields, landing,
    ledger::{Ledger, written},
    packing,
};
use crate::notes::{self, confirmed, verb};

const USAGE: &str = "\
/passport [ID]
/passport new GOAL
/passport set ID title|goal|current_state|verification TEXT
/passport add ID fact|decision|next|artifact TEXT
/passport history ID
/passport revert ID VERSION
/passport pack|receipt ID FILE [confirm]
/passport land FILE [confirm]
/passport check FILE";

fn first_word(text: &str) -> (&str, &str) {
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim()))
}

fn misuse(command: &CommandContext<'_>) -> Error {
    Error::invalid(format!("/passport does not understand \"{}\".", command.arguments)).with_hint(USAGE)
}

pub async fn run(command: &CommandContext<'_>) -> Result<CommandOutcome> {
    let (ledger, summary) = (Ledger::open(command.agent)?, &command.session.summary);
    let (verb, rest) = verb(command.arguments);
    let in_panel = |text| Ok(CommandOutcome::Panel { panel: ID.into(), focus: None, text });
    let ((id, more), workspace) = (first_word(rest), summary.workspace.clone());
    let text = match verb.as_str() {
        "" | "list" if rest.is_empty() => {
            let list = ledger.list().await?;
            let line = |it: &PassportSummary| {
                format!("{}  v{}  {}  {}", it.passport_id, it.state_version, it.updated_at, it.title)
            };
            let lines: Vec<_> = list.passports.iter().map(line).chain(list.skipped).collect();
            return in_panel(if lines.is_empty() {
                format!("There are no passports in {}.\n{USAGE}", list.folder)
            } else {
                lines.join("\n")
            });
        }
        "new" | "set" | "add" | "history" | "revert" | "pack" | "receipt" | "land" | "check"
            if rest.is_empty() =>
        {
            return Err(misuse(command));
        }
        "new" => {
            let content = fields::of([
                ("title", json!(coppice_store::excerpt(rest, 60))),
                ("goal", json!(rest)),
                ("scope", json!(summary.cwd)),
            ]);
            let passport = ledger.create(content, &RecordAuthor::PERSON).await?;
            format!("Made the passport {}.", passport.id())
        }
        "set" | "add" => change(command, &ledger, id, verb == "add", more).await?,
        "history" => {
            let line = |it: &PassportVersion| {
                format!("v{}  {}  {}  {}", it.version, it.updated_at, it.harness, it.changed.join(", "))
            };
            ledger
                .view(ledger.find(rest).await?.id())
                .await?
                .history
                .iter()
                .map(line)
                .collect::<Vec<_>>()
                .join("\n")
        }
        "revert" => {
            let to = more.trim_start_matches('v').parse().map_err(|_| misuse(command))?;
            format!(
                "Version {} has the content of version {to}.",
                ledger.revert(ledger.find(id).await?.id(), to).await?.version()
            )
        }
        "pack" | "receipt" => {
            let (out, is_confirmed) = confirmed(more);
            let out = if out.is_empty() { format!("{id}.taskpack") } else { out.to_owned() };
            let (note, files, receipt) = (String::new(), Vec::new(), verb == "receipt");
            let request = PackPassport { workspace, id: id.into(), out, note, files, receipt, token: None };
            let preview = packing::for_person(&ledger, request.clone()).await?;
            if !is_confirmed {
                return Ok(previewed(
                    command,
                    format!("{}\n\n{}", packing::summary(&preview), compiled::context(&preview.passport)),
                ));
            }
            format!(
                "Packed {}.",
                packing::for_person(&ledger, PackPassport { token: Some(preview.token), ..request })
                    .await?
                    .path
            )
        }
        "land" => {
            let (path, is_confirmed) = confirmed(rest);
            let request = LandPack { workspace, path: path.into(), token: None };
            let preview = landing::for_person(&ledger, request.clone()).await?;
            let files = if preview.files.is_empty() {
                String::new()
            } else {
                format!("\nIts files go into {}.", preview.path)
            };
            if !is_confirmed {
                return Ok(previewed(
                    command,
                    format!(
                        "{}{files}\n\n{}",
                        packing::summary(&preview),
                        compiled::context(&preview.passport)
                    ),
                ));
            }
            let landed =
                landing::for_person(&ledger, LandPack { token: Some(preview.token), ..request }).await?;
            format!("Landed as {}.{files}", landed.passport.id())
        }
        "check" => {
            let path = notes::resolve(summary.cwd.as_ref(), rest)?;
            match blocking(move || conformance::report(&notes::read_bytes(&path, bag::MAX_BYTES)?)).await? {
                (text, true) => text,
                (text, false) => return Err(Error::invalid(text)),
            }
        }
        _ => {
            compiled::context(
                &ledger.find(command.arguments).await.map_err(|error| Error {
                    hint: error
                        .hint
                        .or((error.code == coppice_protocol::ErrorCode::NotFound).then(|| USAGE.into())),
                    ..error
                })?,
            )
        }
    };
    Ok(CommandOutcome::Notice { text })
}

fn previewed(command: &CommandContext<'_>, text: String) -> CommandOutcome {
    CommandOutcome::Notice {
        text: format!("{text}\n\nThis was a preview. To go ahead: /passport {} confirm", command.arguments),
    }
}

async fn change(
    command: &CommandContext<'_>,
    ledger: &Ledger<'_>,
    id: &str,
    adds: bool,
    arguments: &str,
) -> Result<String> {
    let (field, text) = verb(arguments);
    let adding = |list, element| (Map::new(), fields::of([(list, json!([element]))]));
    let (patch, append) = match (adds, field.as_str()) {
        (false, field) if fields::TEXTS.contains(&field) => (fields::of([(field, json!(text))]), Map::new()),
        (true, "fact") => adding("facts", json!({ "claim": text, "verified": false })),
        (true, "decision") => adding("decisions", json!({ "what": text })),
        (true, "next") => adding("next_steps", json!(text)),
        (true, "artifact") => adding("artifacts", json!(text)),
        _ => return Err(misuse(command)),
    };
    let read = ledger.find(id).await?;
    let saved = ledger.save(read.id(), read.version(), patch, append, &RecordAuthor::PERSON).await?;
    Ok(format!("Saved version {}.", written(saved, read.version())?.0.version()))
}
