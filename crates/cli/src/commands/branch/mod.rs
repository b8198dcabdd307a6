//! `branch` and its subcommands.

mod arguments;
mod create;
mod listing;
mod operations;
mod race;

use std::{
    io::IsTerminal,
    process::{Command, ExitCode},
};

use coppice_protocol::{Branch, BranchAction, BranchId, BranchNews, ListBranches, Result, Side};

pub use self::arguments::BranchCommand;
use self::{
    arguments::Target,
    create::create,
    listing::{list, status},
    operations::{act, offer_purge, operations, preview, recover},
    race::{pick, race, race_of, standings},
};
use crate::client::Client;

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
