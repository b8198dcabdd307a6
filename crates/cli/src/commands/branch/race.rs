//! Starting a race, comparing its entrants and picking the winner.

use std::process::ExitCode;

use clap::Args;
use coppice_protocol::{
    ApplyWinner, BranchId, BranchStart, Entrant, Error, FileAction, GetSession, GetStandings, ListBranches,
    ModelChoice, RaceId, Result, SessionId, StartFiles, StartPoint, StartRace, TurnStatus,
};

use super::{lines, operations::report, with_progress};
use crate::{client::Client, commands::follow, terminal};

#[derive(Args)]
pub struct Race {
    session: String,
    #[arg(required_unless_present = "again")]
    prompt: Vec<String>,
    /// Run one of your messages again, with the files as they were then
    #[arg(long, value_name = "MESSAGE")]
    again: Option<String>,
    /// Start after this message's turn
    #[arg(long, value_name = "MESSAGE", conflicts_with = "again")]
    from: Option<String>,
    /// The model of the next entrant; the rest use the session's
    #[arg(long = "model", value_name = "[PROVIDER:]MODEL")]
    models: Vec<String>,
    /// How many entrants
    #[arg(long, short = 'n', default_value_t = 2, value_parser = clap::value_parser!(u8).range(2..=4))]
    count: u8,
    /// Run in each worktree when its turn ends
    #[arg(long, value_name = "COMMAND")]
    check: Option<String>,
    /// Also copy ignored files, such as .env
    #[arg(long)]
    ignored: bool,
}

async fn models(client: &Client, session: &SessionId, arguments: &Race) -> Result<Vec<Option<ModelChoice>>> {
    let own = client.call(GetSession { session: session.clone() }).await?.model;
    let providers = client.call(coppice_protocol::GetSettings).await?.providers;
    let choice = |name: &String| {
        // A model's own name may hold a colon too.
        let named = name.split_once(':').filter(|(provider, _)| {
            *provider == coppice_protocol::GUEST_PROVIDER
                || providers.iter().any(|known| known.id == *provider)
        });
        let (provider, model) = named.or_else(|| Some((&own.as_ref()?.provider, name)))?;
        Some(ModelChoice { provider: provider.into(), model: model.into(), effort: None })
    };
    let mut models: Vec<_> = arguments.models.iter().map(choice).collect();
    models.resize(models.len().max(arguments.count.into()), None);
    Ok(models)
}

pub async fn race(client: &Client, arguments: Race) -> Result<ExitCode> {
    let session = client.host.find_session(&arguments.session).await?;
    let models = models(client, &session, &arguments).await?;
    let (point, files) = match (arguments.again, arguments.from) {
        (Some(message), _) => (StartPoint::Before(message.into()), StartFiles::Then),
        (_, Some(message)) => (StartPoint::After(message.into()), StartFiles::Today),
        _ => (StartPoint::Latest, StartFiles::Today),
    };
    let start = BranchStart { point, blank: false, files, ignored: arguments.ignored };
    let call =
        StartRace { session, prompt: arguments.prompt.join(" "), start, models, check: arguments.check };
    let race = with_progress(client, client.call(call)).await?;
    terminal::note(&format!("· race {} is running", race.id));
    let finished = follow::outlast_other_work(client).await;
    standings(client, race.id).await.map(|code| if finished { code } else { ExitCode::FAILURE })
}

pub async fn race_of(client: &Client, key: String) -> Result<RaceId> {
    let branches = client.call(ListBranches).await?.branches;
    let mut named = branches.into_iter().filter(|branch| branch.id.as_str().starts_with(&key));
    let entrant = named.next().filter(|_| named.next().is_none());
    Ok(entrant.and_then(|branch| branch.race).unwrap_or(key.into()))
}

pub async fn standings(client: &Client, race: RaceId) -> Result<ExitCode> {
    let standings = client.call(GetStandings { race }).await?;
    let line = |it: &Entrant| {
        let result = match (it.status, it.check.as_ref().and_then(|check| check.exit_code)) {
            (None, _) => "unfinished",
            (Some(TurnStatus::Completed), None) => "done",
            (Some(TurnStatus::Completed), Some(0)) => "check passed",
            (Some(TurnStatus::Completed), Some(_)) => "check failed",
            (Some(TurnStatus::Failed), _) => "failed",
            (Some(TurnStatus::Interrupted), _) => "stopped",
        };
        let (model, (added, removed)) = (it.model.as_ref().map_or("", |choice| &choice.model), it.lines());
        let (files, seconds) = (terminal::count(it.changes.total, "file"), it.time_ms() as f64 / 1000.0);
        format!(
            "{}  {result:<12}  {files} +{added} -{removed}  {seconds:.1} s  {} tokens  {model}  {}",
            it.branch.id,
            it.tokens(),
            it.branch.name
        )
    };
    client.answer(&standings, || lines(standings.entrants.iter().map(line)))?;
    if standings.entrants.iter().all(|it| it.status == Some(TurnStatus::Failed))
        && let Some(error) = standings.entrants.iter().find_map(|it| it.error.clone())
    {
        return Err(Error { message: format!("Every entrant failed. {}", error.message), ..error });
    }
    terminal::note("`coppice branch pick BRANCH` applies one and discards the others.");
    Ok(ExitCode::SUCCESS)
}

pub async fn pick(client: &Client, branch: BranchId, force: bool) -> Result<ExitCode> {
    let applied = client.call(ApplyWinner { branch, force }).await?;
    if applied.conflicts.is_empty() {
        for other in client.call(ListBranches).await?.operations {
            if let Some(error) = other.error.as_ref().filter(|_| other.after.as_ref() == Some(&applied.id)) {
                terminal::note(&format!("{} was not discarded: {}", other.branch, error.message));
            }
        }
    }
    let is_refused = !force && applied.files.iter().all(|file| file.action == FileAction::Skip);
    report(client, &applied).map_err(|error| match is_refused {
        true => {
            error.with_hint("Nothing was changed. --force replaces those files, whole, with the winner's.")
        }
        false => error.with_hint("Those were left as they were, so the other entrants stay."),
    })
}
