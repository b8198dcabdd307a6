//! A swarm's worktrees and commits. The person's branches, index and HEAD are never touched.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use coppice_agent::Access;
use coppice_plugins::worktrees::{Worktree, commit_of, git, is_ancestor, point, record, records};
use coppice_protocol::{Error, GateFinding, Result};
use coppice_workspace::Reach;

use crate::{Run, Verdict};

/// The kind of the records that hold commits.
const COMMITS: &str = "commits";
/// The person's files when the run began.
const START: &str = ":start";
/// All accepted work.
const TIP: &str = ":tip";
/// What the person's folder has of it.
const APPLIED: &str = ":applied";

pub struct Trees {
    run: Arc<Run>,
    source: Worktree,
    /// Holds the worktrees. Within the repository, so that a lane finds its `node_modules`.
    home: PathBuf,
    /// A `git worktree add` fails if it finds another half done.
    adding: tokio::sync::Mutex<()>,
}

/// Two commits as one tree, with conflict markers in `conflicts`.
pub struct Merged {
    pub tree: String,
    pub conflicts: Vec<String>,
}

impl Trees {
    pub async fn open(run: &Arc<Run>) -> Result<Self> {
        let needs_git = || {
            Error::invalid("A swarm needs a git repository with at least one commit.")
                .with_hint("Run `git init` and commit the files, then resume the run.")
        };
        let source = Worktree::around(run.cwd()).await?.ok_or_else(needs_git)?;
        let home = source.primary().await?.join(".branches").join(format!("swarm-{}", run.id));
        let trees = Self { run: run.clone(), source, home, adding: Default::default() };
        if trees.commit(TIP).is_empty() {
            let head = commit_of(run.cwd(), "HEAD").await?.ok_or_else(needs_git)?;
            let tree = trees.source.present_tree().await?;
            let is_clean = git(run.cwd(), &["rev-parse", "HEAD^{tree}"]).text().await? == tree;
            let start =
                if is_clean { head } else { record(run.cwd(), "Uncommitted work", &tree, &[&head]).await? };
            trees.set(START, &start).await?;
            trees.advance(&start).await?;
        }
        Ok(trees)
    }

    /// Empty if there is none. A lane's id names the commit that its worktree started from.
    fn commit(&self, name: &str) -> String {
        self.run.record(COMMITS, name).as_ref().map(crate::preset::plain).unwrap_or_default()
    }

    async fn set(&self, name: &str, commit: &str) -> Result<()> {
        self.run.put(COMMITS, name, commit.into()).await
    }

    pub fn start(&self) -> String {
        self.commit(START)
    }

    pub fn tip(&self) -> String {
        self.commit(TIP)
    }

    /// Keeps a commit from git's garbage collection.
    async fn keep(&self, name: &str, commit: &str) -> Result<()> {
        point(&self.source.top, &format!("refs/coppice/swarm-{}/{name}", self.run.id), Some(commit)).await
    }

    pub async fn advance(&self, commit: &str) -> Result<()> {
        self.keep("merged", commit).await?;
        self.set(TIP, commit).await
    }

    pub async fn has_accepted(&self, commit: &str) -> Result<bool> {
        is_ancestor(&self.source.top, commit, &self.tip()).await
    }

    /// Whether the accepted work has this file of the workspace, with something in it.
    pub async fn has_file(&self, path: &str) -> Result<bool> {
        let listed = git(
            self.run.cwd(),
            &["ls-tree", "--format=%(objecttype) %(objectsize)", &self.tip(), "--", path],
        );
        Ok(listed.text().await?.strip_prefix("blob ").is_some_and(|size| size != "0"))
    }

    /// The lane's counterpart of the workspace.
    pub fn folder(&self, lane: &str) -> PathBuf {
        self.home.join(lane).join(&self.source.prefix).components().collect()
    }

    /// Gives the lane a worktree that holds the accepted work.
    pub async fn check_out(&self, lane: &str) -> Result<()> {
        let (top, tip) = (self.home.join(lane), self.tip());
        let prepare = || {
            fs::create_dir_all(&self.home)?;
            fs::write(self.home.join(".gitignore"), "*\n")
        };
        prepare().map_err(|cause| Error::io("write in", &self.home, cause))?;
        if !top.join(".git").exists() {
            let _alone = self.adding.lock().await;
            let arguments = [
                "worktree",
                "add",
                "--force",
                "--force",
                "--detach",
                "--no-checkout",
                &top.to_string_lossy(),
                &tip,
            ];
            git(&self.source.top, &arguments).bytes().await?;
        }
        self.show(lane, &tip, &tip).await
    }

    /// Without its own `.git`, git would take the folder for a part of the person's checkout.
    async fn worktree(&self, lane: &str) -> Result<Worktree> {
        let top = self.home.join(lane);
        let found = Worktree::at(&top.to_string_lossy(), &self.source.git_folder.to_string_lossy()).await?;
        found.ok_or_else(|| Error::not_found(format!("The folder {} no longer exists.", top.display())))
    }

    /// Makes the lane's files those of `commit`, as uncommitted changes to `base`. Ignored files stay.
    pub async fn show(&self, lane: &str, commit: &str, base: &str) -> Result<()> {
        let worktree = self.worktree(lane).await?;
        // Only this run uses that index, so a lock is what a killed git left.
        worktree.held_lock().map(fs::remove_file);
        git(&worktree.top, &["checkout", "--quiet", "--force", "--detach", commit]).bytes().await?;
        git(&worktree.top, &["clean", "--quiet", "--force", "-d"]).bytes().await?;
        if commit != base {
            git(&worktree.top, &["reset", "--quiet", base]).bytes().await?;
        }
        let folder = self.folder(lane);
        fs::create_dir_all(&folder).map_err(|cause| Error::io("create", &folder, cause))?;
        self.set(lane, base).await
    }

    /// The lane's files as a commit on what it started from.
    pub async fn snapshot(&self, lane: &str, subject: &str) -> Result<String> {
        let tree = self.worktree(lane).await?.present_tree().await?;
        let commit = record(&self.source.top, subject, &tree, &[&self.commit(lane)]).await?;
        self.keep(&format!("lanes/{lane}"), &commit).await.map(|()| commit)
    }

    /// What a snapshot changes, from the workspace. `filter` holds options of `git diff-tree`.
    pub async fn changed(&self, snapshot: &str, filter: &[&str]) -> Result<Vec<String>> {
        let listing =
            ["diff-tree", "-r", "-z", "--name-only", "--no-commit-id", "--no-renames", "--relative"];
        Ok(records(&git(self.run.cwd(), &[&listing, filter, &[snapshot]].concat()).bytes().await?).collect())
    }

    pub async fn merge(&self, ours: &str, theirs: &str) -> Result<Merged> {
        let arguments = ["merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", ours, theirs];
        let ran = git(&self.source.top, &arguments).run().await?;
        let mut lines = records(&ran.out);
        match (ran.code, lines.next()) {
            (Some(0 | 1), Some(tree)) => Ok(Merged { tree, conflicts: lines.collect() }),
            _ => Err(ran.error()),
        }
    }

    /// Of a merge's conflicts, those that the lane's files do not show, such as in a binary or a deleted file.
    pub fn unmarked(&self, lane: &str, conflicts: &[String]) -> Vec<String> {
        let is_marked = |file: PathBuf| {
            file.is_file()
                && fs::read(&file).is_ok_and(|it| String::from_utf8_lossy(&it).contains("<<<<<<< "))
        };
        conflicts.iter().filter(|path| !is_marked(self.home.join(lane).join(path))).cloned().collect()
    }

    pub async fn record(&self, subject: &str, tree: &str, parents: &[&str]) -> Result<String> {
        record(&self.source.top, subject, tree, parents).await
    }

    /// The changes that a deny or an ask rule covers. Models made them, whoever started the run.
    async fn forbidden(&self, from: &str, to: &str) -> Result<Vec<GateFinding>> {
        let (agent, top) = (&self.run.agent, &self.source.top);
        let places = agent.places(&self.run.session().await?.summary)?;
        let listed =
            git(top, &["diff-tree", "-r", "-z", "--name-only", "--no-renames", from, to]).bytes().await?;
        let (paths, mut findings): (Vec<String>, _) = (records(&listed).collect(), Vec::new());
        for path in paths {
            if let Err(error) = agent.obey_rules(&places, Access::Write(top.join(&path))).await {
                findings.push(Verdict::finding("GATE_RULE", format!("{path}: {}", error.message)));
            }
        }
        Ok(findings)
    }

    /// Merges the accepted work into the person's files, under a checkpoint. If any file conflicts or a rule
    /// covers it, it changes nothing, and answers with those files.
    pub async fn apply(&self) -> Result<Vec<GateFinding>> {
        let (top, tip): (&Path, _) = (&self.source.top, self.tip());
        let base =
            Some(self.commit(APPLIED)).filter(|commit| !commit.is_empty()).unwrap_or_else(|| self.start());
        let present = self.record("The folder", &self.source.present_tree().await?, &[&base]).await?;
        let Merged { tree, conflicts } = self.merge(&present, &tip).await?;
        let obstacles: Vec<GateFinding> = match conflicts.is_empty() {
            true => self.forbidden(&present, &tree).await?,
            false => {
                conflicts.into_iter().map(|path| Verdict::finding("GATE_MERGE_CONFLICT", path)).collect()
            }
        };
        if obstacles.is_empty() {
            let patch =
                git(top, &["diff-tree", "-r", "--patch", "--binary", "--no-renames", &present, &tree])
                    .bytes()
                    .await?;
            if !patch.is_empty() {
                let top = top.to_owned();
                // In a task of its own: a pause must not end git between two files.
                let write = async move {
                    let apply =
                        async move { git(top, &["apply", "--whitespace=nowarn"]).input(patch).bytes().await };
                    tokio::spawn(apply).await.map_err(Error::internal)?
                };
                self.run.under_checkpoint("Apply the swarm's work", Reach::Anything, write).await?;
            }
            self.set(APPLIED, &tip).await?;
        }
        Ok(obstacles)
    }

    /// Leaves the accepted work on a git branch, and answers with its name.
    pub async fn branch(&self) -> Result<String> {
        let name = format!("coppice/swarm-{}", self.run.id);
        point(&self.source.top, &format!("refs/heads/{name}"), Some(&self.tip())).await.map(|()| name)
    }

    /// For a lane whose work is accepted, so that nothing goes with it.
    pub async fn remove(&self, lane: &str) -> Result<()> {
        let top = self.home.join(lane);
        if top.join(".git").exists() {
            git(&self.source.top, &["worktree", "remove", "--force", &top.to_string_lossy()]).bytes().await?;
        }
        if fs::read_dir(&self.home).is_ok_and(|entries| entries.count() == 1) {
            _ = fs::remove_file(self.home.join(".gitignore")).and_then(|()| fs::remove_dir(&self.home));
            _ = self.home.parent().map(fs::remove_dir);
        }
        Ok(())
    }
}
