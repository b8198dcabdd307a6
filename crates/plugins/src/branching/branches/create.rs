//! Making a branch. Every id is fixed in the plan, so a recovery adopts what exists and makes nothing twice.

use std::{fs, io::Write, path::Path, sync::Arc};

use coppice_agent::Agent;
use coppice_db::{new_id, now};
use coppice_protocol::{
    Branch, BranchId, BranchNews, BranchStart, BranchState, Checkout, CreateBranch, Delivery, Error, EventId,
    MAX_BRANCH_NAME_CHARS, MAX_BRANCH_NOTES_CHARS, ModelChoice, Operation, OperationKind, Origin, OriginKind,
    Permission, Phase, Progress, Result, StartFiles,
};
use coppice_store::{Mail, NewSession, Session, excerpt};
use serde::{Deserialize, Serialize};

use super::{
    carry::{self, Cargo, Wanted},
    disk,
    git::{commit_of, git},
    journal::{self, Journal, Request},
    places::{self, FOLDER, Kept},
    source,
    worktree::{Worktree, keep},
};

#[derive(Serialize, Deserialize)]
pub struct Plan {
    pub branch: Branch,
    /// `None` when the caller makes the session.
    pub child: Option<Child>,
    wanted: Wanted,
    cargo: Cargo,
}

#[derive(Serialize, Deserialize)]
pub struct Child {
    inherits: Option<EventId>,
    pub model: Option<ModelChoice>,
    permission: Permission,
    /// Waits in its inbox.
    pub prompt: Option<String>,
}

pub async fn create(agent: &Arc<Agent>, call: &CreateBranch) -> Result<Operation> {
    let request = journal::request(call.request.as_ref(), call);
    if let Some(first) = journal::replay(agent, &request).await? {
        return Ok(first);
    }
    if call.notes.chars().count() > MAX_BRANCH_NOTES_CHARS {
        return Err(Error::invalid("The notes are longer than 8,000 characters."));
    }
    let mut plan =
        Plan::new(agent, &agent.store.session(&call.session).await?, &call.name, &call.start).await?;
    plan.branch.notes = call.notes.trim().into();
    plan.begin(agent, request).await
}

impl Plan {
    /// Changes nothing.
    pub async fn new(agent: &Arc<Agent>, source: &Session, name: &str, start: &BranchStart) -> Result<Self> {
        if !(1..=MAX_BRANCH_NAME_CHARS).contains(&name.trim().chars().count()) {
            return Err(Error::invalid("A branch needs a name of 1 to 120 characters."));
        }
        let inherits =
            if start.blank { None } else { Some(source::boundary(agent, source, &start.point).await?) };
        super::guard::admit(agent, source).await?;
        let (worktree, head) = source::checkout(source).await?;
        source::wait_for_index(&worktree).await?;
        let mut wanted = Wanted { uncommitted: true, then: None, ignored: start.ignored };
        let base = match &start.files {
            StartFiles::Today => head,
            StartFiles::Then => {
                let checkpoint = wanted.then.insert(source::checkpoint(agent, source, &start.point).await?);
                let then = agent.workspace(&source.summary.workspace).await?.head_at(checkpoint).await?;
                // Whichever commit it starts from, the files are those of the checkpoint.
                commit_of(&worktree.top, then.as_ref().unwrap_or(&head)).await?.unwrap_or(head)
            }
            StartFiles::Committed => head,
            StartFiles::Commit(revision) => named_commit(&worktree.top, revision).await?,
        };
        wanted.uncommitted = matches!(start.files, StartFiles::Today | StartFiles::Then);

        let (id, repository): (BranchId, _) = (new_id(), worktree.primary().await?);
        // Git cannot have both a branch `coppice` and a branch below `coppice/`.
        let clashes = commit_of(&worktree.top, "refs/heads/coppice").await?.is_some();
        let text = |path: &Path| path.to_string_lossy().into_owned();
        let branch = Branch {
            name: excerpt(name, MAX_BRANCH_NAME_CHARS),
            notes: String::new(),
            state: BranchState::Ready,
            created_at: now(),
            repository: text(&repository),
            git_folder: text(&worktree.git_folder),
            base,
            prefix: worktree.prefix,
            own: Checkout {
                worktree: text(&repository.join(FOLDER).join(id.as_str())),
                git_branch: Some(format!("coppice{}{id}", if clashes { '-' } else { '/' })),
                workspace: "".into(),
                session: new_id(),
            },
            parent: Checkout {
                worktree: text(&worktree.top),
                git_branch: worktree.git_branch,
                workspace: source.summary.workspace.clone(),
                session: source.summary.id.clone(),
            },
            left_behind: Vec::new(),
            race: None,
            applied: None,
            was_merged: false,
            id,
        };
        let child =
            Child { inherits, model: source.model.clone(), permission: source.permission, prompt: None };
        Ok(Self { branch, child: Some(child), wanted, cargo: Cargo::default() })
    }

    pub async fn begin(&self, agent: &Arc<Agent>, request: Request) -> Result<Operation> {
        journal::begin(agent, self.entry()?, request).await
    }

    pub fn entry(&self) -> Result<coppice_store::JournalEntry> {
        journal::entry(OperationKind::Create, &self.branch, self)
    }

    fn announce(&self, agent: &Agent, phase: Phase, progress: Option<Progress>) {
        let (source, name) = (self.branch.parent.session.clone(), self.branch.name.clone());
        agent.publish(&BranchNews::Creating { source, name, phase, progress });
    }
}

async fn named_commit(top: &Path, revision: &str) -> Result<String> {
    // In two steps, since `:/words` would take `^{commit}` for more words.
    let object =
        git(top, &["rev-parse", "--verify", "--quiet", "--end-of-options", revision]).answer().await?;
    // `^HEAD` passes too, and names no object.
    let commit = match object.filter(|id| id.bytes().all(|digit| digit.is_ascii_hexdigit())) {
        Some(id) => commit_of(top, &id).await?,
        None => None,
    };
    commit.ok_or_else(|| {
        Error::not_found(format!("There is no commit \"{revision}\"."))
            .with_hint("Give its id, a branch, a tag or a revision such as HEAD~2.")
    })
}

pub async fn run(journal: &mut Journal) -> Result<()> {
    let mut plan: Plan = journal.plan()?;
    let outcome = advance(journal, &mut plan).await;
    if outcome.is_err() && !journal.midway {
        journal.midway = take_back(&plan.branch).await.is_err();
    }
    outcome
}

async fn advance(journal: &mut Journal, plan: &mut Plan) -> Result<()> {
    let (agent, resumed_at) = (journal.agent.clone(), journal.phase());
    if matches!(resumed_at, Phase::CreateWorktree | Phase::Carry | Phase::CreateSession) {
        // Someone may have worked in the folder since, so a failure must leave it alone.
        journal.midway = !disk::is_bare(Path::new(&plan.branch.own.worktree));
    }
    loop {
        plan.announce(&agent, journal.phase(), None);
        let next = match journal.phase() {
            Phase::Plan => make_room(&plan.branch).map(|()| Phase::Capture)?,
            Phase::Capture => {
                let source = checked(&plan.branch, &plan.branch.parent).await?;
                plan.cargo = carry::capture(&agent, &source, &plan.branch, &plan.wanted).await?;
                Phase::CreateWorktree
            }
            Phase::CreateWorktree => {
                add_worktree(&plan.branch, &|done| plan.announce(&agent, Phase::CreateWorktree, Some(done)))
                    .await?;
                Phase::Carry
            }
            Phase::Carry => {
                if matches!(resumed_at, Phase::CreateWorktree | Phase::Carry) {
                    let worktree = checked(&plan.branch, &plan.branch.own).await?;
                    plan.cargo.check_untouched(&plan.branch, &worktree).await?;
                    disk::remove(&worktree.admin.join("index.lock")).await?;
                }
                plan.cargo.unload(&plan.branch).await?;
                Phase::CreateSession
            }
            _ => return attach(journal, plan).await,
        };
        journal.enter(next, plan).await?;
    }
}

async fn checked(branch: &Branch, side: &Checkout) -> Result<Worktree> {
    let found = Worktree::at(&side.worktree, &branch.git_folder).await?;
    found.filter(|found| found.git_branch == side.git_branch).ok_or_else(|| {
        let expected = side.git_branch.as_deref().unwrap_or("a detached HEAD");
        Error::invalid(format!("{} is no longer this repository's worktree on {expected}.", side.worktree))
    })
}

/// Makes the folder for worktrees, and hides it from git in this clone alone.
fn make_room(branch: &Branch) -> Result<()> {
    let folder = Path::new(&branch.repository).join(FOLDER);
    if folder.symlink_metadata().is_ok_and(|meta| !meta.is_dir()) {
        return Err(Error::invalid(format!("{} is in the way: it is not a folder.", folder.display()))
            .with_hint("Rename it. Worktrees go there."));
    }
    let (info, rule) = (Path::new(&branch.git_folder).join("info"), format!("/{FOLDER}/"));
    let exclude = info.join("exclude");
    if !String::from_utf8_lossy(&fs::read(&exclude).unwrap_or_default()).lines().any(|line| line == rule) {
        disk::create_folder(&info)?;
        let file = fs::File::options().create(true).append(true).open(&exclude);
        file.and_then(|mut file| file.write_all(format!("\n{rule}\n").as_bytes()))
            .map_err(|cause| Error::io("write", &exclude, cause))?;
    }
    disk::create_folder(&folder)
}

/// Registers an empty worktree on the branch's git branch, which is made at `commit` if need be.
pub async fn register(branch: &Branch, commit: &str) -> Result<()> {
    let (repository, name) = (&branch.repository, places::git_branch(branch));
    if commit_of(repository, &places::head_ref(branch)).await?.is_none() {
        git(repository, &["branch", "--no-track", name, commit]).bytes().await?;
    }
    git(repository, &["worktree", "add", "--no-checkout", &branch.own.worktree, name]).bytes().await.map(drop)
}

async fn add_worktree(branch: &Branch, on_progress: &(dyn Fn(Progress) + Sync)) -> Result<()> {
    let (folder, admin) = (Path::new(&branch.own.worktree), places::admin(branch));
    if disk::is_bare(folder) {
        disk::remove(folder).await?;
        disk::remove(&admin).await?;
        register(branch, &branch.base).await?;
    } else {
        checked(branch, &branch.own).await?;
    }
    // Git writes the index once every file is there.
    if !admin.join("index").exists() {
        disk::remove(&admin.join("index.lock")).await?;
        let checkout =
            git(folder, &["checkout", "--force", "--quiet", "--progress", "--no-recurse-submodules"]);
        checkout.reporting(on_progress).bytes().await?;
    }
    Ok(())
}

/// The session, its edge and the branch are stored together with the journal's last entry.
async fn attach(journal: &mut Journal, plan: &mut Plan) -> Result<()> {
    let Plan { branch, child, cargo, .. } = plan;
    let (store, worktree) = (&journal.agent.store, checked(branch, &branch.own).await?);
    if !cargo.is_empty() {
        keep(&worktree.top, &Kept::Start.of(branch), &worktree.fresh_tree().await?, &[&branch.base]).await?;
    }
    disk::remove(&places::carried(branch)).await?;
    let folder = places::workspace(branch);
    disk::create_folder(&folder)?;
    branch.own.workspace = store.open_workspace(&folder.to_string_lossy()).await?.id;
    branch.left_behind.clone_from(&cargo.left);
    if let Some(Child { inherits, model, permission, prompt }) = child.take() {
        let source = branch.parent.session.clone();
        // The history goes when its session is deleted before a recovery.
        let boundary = store.events(inherits.as_slice()).await?.pop();
        journal.effects.session = Some(NewSession {
            id: branch.own.session.clone(),
            title: branch.name.clone(),
            inherits: boundary.map(|event| (source.clone(), event.id)),
            origin: Some(Origin { kind: OriginKind::Branch, session: source }),
            ..NewSession::blank(branch.own.workspace.clone(), model, permission)
        });
        journal.effects.mail = prompt.map(|text| Mail::new(text, Delivery::Queue));
    }
    journal.effects.branches.push(branch.clone());
    Ok(())
}

/// Removes what a failed creation made. All of it is a copy of what the source still has.
async fn take_back(branch: &Branch) -> Result<()> {
    for made in [branch.own.worktree.clone().into(), places::admin(branch), places::carried(branch)] {
        disk::remove(&made).await?;
    }
    let _ = fs::remove_dir(Path::new(&branch.repository).join(FOLDER));
    // Refused, rightly, if someone has committed on it.
    let _ =
        git(&branch.repository, &["update-ref", "-d", &places::head_ref(branch), &branch.base]).run().await;
    let _ = git(&branch.repository, &["update-ref", "-d", &Kept::Start.of(branch)]).run().await;
    Ok(())
}
