//! `branch` and its subcommands.

use std::{
    io::IsTerminal,
    process::{Command, ExitCode},
};

use clap::{Args, Subcommand};
use coppice_protocol::{
    ActOnBranch, ApplyWinner, Branch, BranchAction, BranchId, BranchNews, BranchStart, CreateBranch, Entrant,
    Error, FileAction, ForkConversation, GetBranchStatus, GetSession, GetStandings, InspectSource,
    ListBranches, ModelChoice, Operation, OperationKind, OperationState, PreviewBranchAction, RaceId,
    RecoverOperation, Result, SessionId, Side, StartFiles, StartPoint, StartRace, TurnStatus,
};
use serde_json::{Value, json};

use crate::{client::Client, terminal};

#[derive(Subcommand)]
pub enum BranchCommand {
    /// Make a worktree, with a session that inherits the conversation
    Create(Create),
    /// List the branches of all repositories
    List {
        /// Removed ones too
        #[arg(long)]
        all: bool,
    },
    /// Show how a branch stands against its parent
    Status { branch: String },
    /// Merge its commits into its parent
    Merge(Target),
    /// Write its changes, committed or not, into its parent's folder
    Apply {
        #[command(flatten)]
        target: Target,
        /// Replace each file that conflicts, whole, with the branch's
        #[arg(long)]
        force: bool,
        /// Take the last apply back
        #[arg(long, conflicts_with = "force")]
        undo: bool,
    },
    /// Merge its parent's commits into it
    Sync(Target),
    /// Commit all its uncommitted files, or finish a merge
    Commit {
        #[command(flatten)]
        target: Target,
        #[arg(long, short, default_value = "")]
        message: String,
        /// Commit in its parent instead
        #[arg(long)]
        parent: bool,
    },
    /// Give up a merge that has conflicts
    Abort(Target),
    /// Verify its worktree, and mark it ready
    Check(Target),
    /// Remove a branch that is committed and merged
    Remove(Target),
    /// Remove a branch with whatever it holds; it can be restored
    Discard(Target),
    /// Bring back a removed or deleted worktree
    Restore(Target),
    /// Delete for good what was saved of a removed branch
    Purge {
        /// Its id or its name
        branch: String,
        /// Only show what would be deleted
        #[arg(long)]
        preview: bool,
        /// Delete without asking
        #[arg(long, short)]
        yes: bool,
    },
    /// Finish the operations that were cut short
    Recover,
    /// List the journal, newest first
    Operations,
    /// Run one prompt in two to four worktrees, and compare the results
    Race(Race),
    /// Compare a race's results again
    Standings {
        /// The race's id, or that of one of its branches
        race: String,
    },
    /// Apply a race's winner and discard the other entrants
    Pick {
        branch: String,
        /// Replace each file that conflicts, whole, with the winner's
        #[arg(long)]
        force: bool,
    },
}

#[derive(Args)]
pub struct Target {
    /// Its id or its name
    branch: String,
    /// Only show what would happen
    #[arg(long)]
    preview: bool,
    #[arg(long, short, hide = true)]
    yes: bool,
}

#[derive(Args)]
pub struct Create {
    session: String,
    #[arg(long)]
    name: Option<String>,
    /// For people; the model does not see them
    #[arg(long, default_value = "")]
    notes: String,
    /// Inherit up to the end of this message's turn
    #[arg(long, value_name = "MESSAGE")]
    from: Option<String>,
    /// Take the uncommitted files along
    #[arg(long)]
    carry: bool,
    /// Take the files as they were at that message
    #[arg(long, requires = "from", conflicts_with = "carry")]
    then: bool,
    /// Start from this commit
    #[arg(long, value_name = "COMMIT", conflicts_with_all = ["carry", "then"])]
    base: Option<String>,
    /// Also copy ignored files, such as .env
    #[arg(long)]
    ignored: bool,
    /// Inherit no conversation
    #[arg(long)]
    blank: bool,
    /// Make no worktree: the new session shares the folder
    #[arg(long, conflicts_with_all = ["carry", "then", "base", "ignored", "blank"])]
    chat_only: bool,
}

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

pub async fn run(client: &Client, command: BranchCommand) -> Result<ExitCode> {
    use BranchCommand::*;
    let (target, action) = match command {
        Create(arguments) => return create(client, arguments).await,
        List { all } => return list(client, all).await,
        Status { branch } => return status(client, find(client, &branch).await?).await,
        Recover => return recover(client).await,
        Operations => return operations(client, &client.call(ListBranches).await?.operations),
        Race(arguments) => return race(client, arguments).await,
        Standings { race } => return standings(client, race_of(client, race).await?).await,
        Pick { branch, force } => return pick(client, find(client, &branch).await?, force).await,
        Purge { branch, preview: false, yes: false } => {
            return offer_purge(client, find(client, &branch).await?).await;
        }
        Merge(target) => (target, BranchAction::Merge),
        Apply { target, undo: true, .. } => (target, BranchAction::UndoApply),
        Apply { target, force, .. } => (target, BranchAction::Apply { force }),
        Sync(target) => (target, BranchAction::Sync),
        Commit { target, message, parent } => {
            (target, BranchAction::Commit { side: if parent { Side::Parent } else { Side::Branch }, message })
        }
        Abort(target) => (target, BranchAction::AbortMerge),
        Check(target) => (target, BranchAction::Check),
        Remove(target) => (target, BranchAction::Remove),
        Discard(target) => (target, BranchAction::Discard),
        Restore(target) => (target, BranchAction::Restore),
        Purge { branch, preview, yes } => (Target { branch, preview, yes }, BranchAction::Purge),
    };
    let branch = find(client, &target.branch).await?;
    if target.preview { preview(client, branch, action).await } else { act(client, branch, action).await }
}

/// A name counts only in the current folder's repository.
async fn find(client: &Client, key: &str) -> Result<BranchId> {
    let branches = client.call(ListBranches).await?.branches;
    if branches.iter().all(|branch| branch.name != key) {
        return Ok(key.into());
    }
    let asked =
        Command::new("git").args(["rev-parse", "--path-format=absolute", "--git-common-dir"]).output();
    let git_folder = asked.map(|output| output.stdout).unwrap_or_default();
    Branch::id_among(&branches, String::from_utf8_lossy(&git_folder).trim_end_matches('\n'), key)
}

async fn act(client: &Client, branch: BranchId, action: BranchAction) -> Result<ExitCode> {
    report(client, &client.call(ActOnBranch { branch, action, token: None, request: None }).await?)
}

async fn offer_purge(client: &Client, id: BranchId) -> Result<ExitCode> {
    let status = client.call(GetBranchStatus { branch: id.clone() }).await?;
    let Branch { name, repository, state, .. } = &status.branch;
    if !status.offers(&BranchAction::Purge) {
        return Err(Error::invalid(format!(
            "Only a removed branch can be purged, and \"{name}\" is {}.",
            state.name()
        )));
    }
    preview(client, id.clone(), BranchAction::Purge).await?;
    let subject = format!("what was saved of \"{name}\" in {repository}");
    if client.interactive && terminal::confirm(&format!("Delete for good {subject}?")).await {
        return act(client, id, BranchAction::Purge).await;
    }
    terminal::note(&format!("Nothing was deleted. Add --yes to delete for good {subject}."));
    Ok(ExitCode::SUCCESS)
}

async fn pick(client: &Client, branch: BranchId, force: bool) -> Result<ExitCode> {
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

fn entry(branch: &Branch) -> Value {
    let Branch { id, name, state, own, parent, left_behind, race, .. } = branch;
    json!({
        "branch": id, "session": own.session, "worktree": own.worktree, "name": name, "state": state,
        "git_branch": own.git_branch, "parent": parent.worktree, "left_behind": left_behind, "race": race,
    })
}

fn line(branch: &Branch) -> String {
    format!("{}  {:<10}  {}  {}", branch.id, branch.state.name(), branch.own.worktree, branch.name)
}

fn lines(lines: impl Iterator<Item = String>) -> String {
    lines.collect::<Vec<_>>().join("\n")
}

/// Shows on a terminal how far the checkout has come.
async fn with_progress<T>(client: &Client, work: impl Future<Output = T>) -> T {
    let mut updates = client.host.subscribe(None);
    let show = async {
        loop {
            for numbered in updates.next().await {
                if let Some(BranchNews::Creating { progress, .. }) = numbered.update.news() {
                    let text = progress
                        .map(|progress| format!("· worktree: {} of {} files", progress.done, progress.total));
                    eprint!("{:<50}\r", text.unwrap_or_default());
                }
            }
        }
    };
    tokio::select! {
        outcome = work => outcome,
        never = show, if std::io::stderr().is_terminal() => never,
    }
}

async fn create(client: &Client, arguments: Create) -> Result<ExitCode> {
    let Create { name, notes, from, carry, then, base, ignored, blank, chat_only, .. } = arguments;
    let session = client.host.find_session(&arguments.session).await?;
    let point = from.map_or(StartPoint::Latest, |message| StartPoint::After(message.into()));
    if chat_only {
        let fork = client.call(ForkConversation { session, name: name.unwrap_or_default(), point }).await?;
        return client
            .answer(&json!({ "branch": null, "session": fork, "worktree": null }), || fork.to_string());
    }
    let files = match base {
        Some(commit) => StartFiles::Commit(commit),
        None if then => StartFiles::Then,
        None if carry => StartFiles::Today,
        None => StartFiles::Committed,
    };
    let name = match name {
        Some(name) => name,
        None => format!("Branch {}", client.call(ListBranches).await?.branches.len() + 1),
    };
    let (stays, start) = (files == StartFiles::Committed, BranchStart { point, blank, files, ignored });
    let call = CreateBranch { session: session.clone(), name, notes, start, request: None };
    let branch = with_progress(client, client.call(call)).await?;
    for left in &branch.left_behind {
        terminal::note(&format!("left behind: {} ({})", left.path, left.reason.name()));
    }
    if stays && !client.json && client.call(InspectSource { session }).await?.uncommitted > 0 {
        terminal::note("The uncommitted files stayed behind. --carry takes them along.");
    }
    client.answer(&entry(&branch), || {
        format!(
            "branch    {}\nsession   {}\nworktree  {}",
            branch.id, branch.own.session, branch.own.worktree
        )
    })
}

async fn list(client: &Client, all: bool) -> Result<ExitCode> {
    let mut list = client.call(ListBranches).await?;
    list.branches.retain(|branch| all || !branch.is_removed());
    if list.operations.iter().any(|operation| operation.state == OperationState::RecoveryRequired) {
        terminal::note("An operation was cut short. `coppice branch recover` finishes it.");
    }
    client.answer(&list.branches.iter().map(entry).collect::<Vec<_>>(), || {
        lines(list.branches.iter().map(line))
    })
}

async fn status(client: &Client, branch: BranchId) -> Result<ExitCode> {
    let status = client.call(GetBranchStatus { branch }).await?;
    let mut answer = entry(&status.branch);
    (answer["ahead"], answer["behind"]) = (json!(status.ahead), json!(status.behind));
    answer["obstacles"] = json!(status.obstacles);
    let heading = format!("{}\n{} ahead, {} behind", line(&status.branch), status.ahead, status.behind);
    let obstacles = status.obstacles.iter().map(|obstacle| obstacle.error(&status.branch).message);
    client.answer(&answer, || lines([heading].into_iter().chain(obstacles)))
}

async fn preview(client: &Client, branch: BranchId, action: BranchAction) -> Result<ExitCode> {
    let left = if action.kind() == OperationKind::Apply { "skip" } else { "ignored" };
    let preview = client.call(PreviewBranchAction { branch: branch.clone(), action }).await?;
    if let Some(obstacle) = preview.obstacles.first() {
        return Err(obstacle.error(&client.call(GetBranchStatus { branch }).await?.branch));
    }
    let commits = preview.commits.iter().map(|commit| format!("commit    {} {}", commit.id, commit.subject));
    let files = preview
        .changes
        .files
        .iter()
        .map(|file| format!("file      {} +{} -{}", file.path, file.added, file.removed));
    let conflicts = preview.conflicts.iter().map(|path| format!("conflict  {path}"));
    let ignored = preview.ignored.iter().map(|path| format!("{left:<10}{path}"));
    client.answer(&preview, || lines(commits.chain(files).chain(conflicts).chain(ignored)))
}

fn report(client: &Client, operation: &Operation) -> Result<ExitCode> {
    let Operation { branch, kind, name, conflicts, files, .. } = operation;
    let heading = format!("{} of \"{name}\": {}", kind.name(), operation.state.name());
    let file = |file: &coppice_protocol::RestoredFile| match (file.action, &file.reason) {
        (FileAction::Skip, None) => format!("{file}  (ignored, a repository or written by the check)"),
        _ => file.to_string().replacen("recover ", "add     ", 1).replacen("restore ", "write   ", 1),
    };
    client.answer(operation, || lines([heading].into_iter().chain(files.iter().map(file))))?;
    let way_out = match kind {
        OperationKind::Merge => format!("Settle them and run `coppice branch commit {branch} --parent`, or `coppice branch abort {branch}`. If both sides committed files that were carried, abort and use `coppice branch apply {branch}`."),
        OperationKind::Sync => format!("Settle them and run `coppice branch commit {branch}`, or `coppice branch abort {branch}`."),
        OperationKind::Apply => "Those were left as they were. --force replaces them, whole, with the branch's, and --undo takes the rest back.".into(),
        OperationKind::Remove | OperationKind::Discard => format!("`coppice branch restore {branch}` brings it back."),
        _ => "Those were left as they were.".into(),
    };
    if !conflicts.is_empty() {
        return Err(
            Error::invalid(format!("There are conflicts in {}.", conflicts.join(", "))).with_hint(way_out)
        );
    }
    if matches!(kind, OperationKind::Remove | OperationKind::Discard) && !client.json {
        terminal::note(&way_out);
    }
    Ok(ExitCode::SUCCESS)
}

fn operations(client: &Client, operations: &[Operation]) -> Result<ExitCode> {
    let line = |it: &Operation| {
        let error = it
            .error
            .iter()
            .map(|error| format!("  (in {}: {})", it.phase.name(), error.message))
            .collect::<String>();
        format!(
            "{}  {}  {:<11}  {:<10}  {}{error}",
            it.id,
            terminal::time(it.time),
            it.kind.name(),
            it.state.name(),
            it.name
        )
    };
    client.answer(&operations, || lines(operations.iter().map(line)))
}

async fn recover(client: &Client) -> Result<ExitCode> {
    let (mut recovered, mut code) = (Vec::new(), ExitCode::SUCCESS);
    let journal = client.call(ListBranches).await?.operations;
    for operation in journal.into_iter().rev().filter(Operation::is_unfinished) {
        match with_progress(client, client.call(RecoverOperation { operation: operation.id })).await {
            Ok(operation) => recovered.push(operation),
            Err(error) => {
                terminal::report(&error);
                code = ExitCode::FAILURE;
            }
        }
    }
    if recovered.is_empty() && code == ExitCode::SUCCESS {
        terminal::note("Nothing needs recovery.");
    }
    // A recovered race starts to run.
    super::follow::outlast_other_work(client).await;
    operations(client, &recovered).map(|_| code)
}

async fn models(client: &Client, session: &SessionId, arguments: &Race) -> Result<Vec<Option<ModelChoice>>> {
    let own = client.call(GetSession { session: session.clone() }).await?.model;
    let providers = client.call(coppice_protocol::GetSettings).await?.providers;
    let choice = |name: &String| {
        // A model's own name may hold a colon too.
        let named =
            name.split_once(':').filter(|(provider, _)| providers.iter().any(|known| known.id == *provider));
        let (provider, model) = named.or_else(|| Some((&own.as_ref()?.provider, name)))?;
        Some(ModelChoice { provider: provider.into(), model: model.into(), effort: None })
    };
    let mut models: Vec<_> = arguments.models.iter().map(choice).collect();
    models.resize(models.len().max(arguments.count.into()), None);
    Ok(models)
}

async fn race(client: &Client, arguments: Race) -> Result<ExitCode> {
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
    let finished = super::follow::outlast_other_work(client).await;
    standings(client, race.id).await.map(|code| if finished { code } else { ExitCode::FAILURE })
}

async fn race_of(client: &Client, key: String) -> Result<RaceId> {
    let branches = client.call(ListBranches).await?.branches;
    let mut named = branches.into_iter().filter(|branch| branch.id.as_str().starts_with(&key));
    let entrant = named.next().filter(|_| named.next().is_none());
    Ok(entrant.and_then(|branch| branch.race).unwrap_or(key.into()))
}

async fn standings(client: &Client, race: RaceId) -> Result<ExitCode> {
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
            "{}  {result:<12}  {files} +{added} -{removed}  {seconds:.1} s  {} tokens  {model}",
            it.branch.id,
            it.tokens()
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
