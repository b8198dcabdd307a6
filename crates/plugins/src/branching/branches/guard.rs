//! Keeping a branch's agent in its worktree, though the history that it inherited names another folder.

use std::path::{Path, PathBuf};

use coppice_agent::{Access, Agent, Fold, StepContext};
use coppice_protocol::{Branch, Context, Error, ErrorCode, Event, EventBody, Obstacle, Result, Side};
use coppice_store::Session;
use serde_json::Value;

use super::{
    ID,
    places::{self, FOLDER},
};

const NAMED_LEFT: usize = 20;

/// The branch whose worktree the session works in. Any other session costs no query.
pub async fn branch_around(agent: &Agent, session: &Session) -> Result<Option<Branch>> {
    if session.summary.cwd.contains(FOLDER) {
        agent.store.branch_in(&session.summary.workspace).await
    } else {
        Ok(None)
    }
}

/// Without its `.git`, git would take the folder for a part of the main checkout.
fn check_present(branch: &Branch) -> Result<()> {
    if branch.is_removed() {
        return Err(Obstacle::Removed.error(branch));
    }
    if Path::new(&branch.own.worktree).join(".git").exists() {
        return Ok(());
    }
    Err(Obstacle::Missing { side: Side::Branch, path: branch.own.worktree.clone() }.error(branch))
}

pub async fn admit(agent: &Agent, session: &Session) -> Result<()> {
    branch_around(agent, session).await?.as_ref().map_or(Ok(()), check_present)
}

pub async fn guard(agent: &Agent, session: &Session, access: &Access) -> Result<()> {
    let (Access::Read(path) | Access::Write(path) | Access::Command { folder: path, .. }) = access else {
        return Ok(());
    };
    let Some(branch) = branch_around(agent, session).await? else { return Ok(()) };
    check_present(&branch)?;
    // What the worktree lacks, such as dependencies, may be read where it is.
    let own = counterpart(&branch, path)
        .filter(|own| !matches!(access, Access::Read(_)) || own.canonicalize().is_ok_and(|own| own != *path));
    own.filter(|_| !path.starts_with(agent.scratch(session.summary.id.as_str()))).map_or(Ok(()), |own| {
        let message = format!(
            "{} is in another checkout. This session works in the worktree {}.",
            path.display(),
            branch.own.worktree
        );
        Err(Error::new(ErrorCode::Forbidden, message).with_hint(format!("Use {} instead.", own.display())))
    })
}

/// The same file in the branch's worktree, for a path into another worktree of the repository.
fn counterpart(branch: &Branch, path: &Path) -> Option<PathBuf> {
    let own = Path::new(&branch.own.worktree);
    let in_sibling = path
        .strip_prefix(Path::new(&branch.repository).join(FOLDER))
        .map(|rest| rest.iter().skip(1).collect());
    let within = |top: &String| path.strip_prefix(top).map(Path::to_owned);
    let rest = in_sibling
        .or_else(|_| within(&branch.parent.worktree))
        .or_else(|_| within(&branch.repository))
        .ok()?;
    (!path.starts_with(own)).then(|| own.join(rest).components().collect())
}

/// The id of the branch that the model was last told of.
#[derive(Default)]
struct Told(Value);

impl Fold for Told {
    const ENDS_AT_SUMMARY: bool = true;

    fn apply(&mut self, event: &Event) {
        if let EventBody::Context(context) = &event.body
            && context.source == ID
            && !context.data.is_null()
        {
            self.0.clone_from(&context.data);
        }
    }
}

pub async fn briefing(step: &StepContext<'_>) -> Result<Option<Context>> {
    let branch = if step.starts_afresh() { branch_around(step.agent, step.session).await? } else { None };
    let Some(branch) = branch.filter(|branch| step.conversation.fold(|told: &Told| told.0 != branch.id.0))
    else {
        return Ok(None);
    };
    let mut text = format!(
        "You now work in {}, in a git worktree of your own on the git branch {} (branch id {}). \
         Earlier messages may name paths under {}. Leave that checkout alone and use the same paths in your worktree.",
        places::workspace(&branch).display(),
        places::git_branch(&branch),
        branch.id,
        branch.parent.worktree,
    );
    if !branch.left_behind.is_empty() {
        let left = branch
            .left_behind
            .iter()
            .take(NAMED_LEFT)
            .map(|left| format!("{} ({})", left.path, left.reason.name()));
        text += &format!("\nThese were not copied into it: {}.", left.collect::<Vec<_>>().join(", "));
    }
    Ok(Some(Context { source: ID.into(), label: "Worktree".into(), text, data: branch.id.0.into() }))
}
