//! Named projects: a folder of results that one run hands on to the next, with all its cards.
//!
//! The cards stay in the journal of the project's last run, and only that run may write to the folder.

mod tool;

use std::{path::Path, sync::Arc};

use coppice_agent::Agent;
use coppice_protocol::{
    Error, ErrorCode, ListRuns, MathsProject, RecordAuthor, Result, RunChanged, WorkspaceId,
};
use coppice_store::records::RecordKey;
use serde::{Deserialize, Serialize};

pub use self::tool::ProjectTool;
use super::study::{CARDS, Study};
use crate::{Draft, Run};

/// By a project's name in small letters, since some file systems would mix two such folders.
const PROJECTS: &str = "maths-project";
/// The name of the one that new runs go to.
const CURRENT: &str = "maths-current";
/// By the id of a project's last run, if that was deleted.
const LEFT_CARDS: &str = "maths-left-cards";
/// In place of a name, for no project.
const NONE: &str = "none";
const PARAM: &str = "project";
const MAX_NAME_CHARS: usize = 64;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Project {
    name: String,
    run: Option<String>,
}

type Cards = Vec<(String, serde_json::Value)>;

#[derive(Clone, Copy)]
pub struct Projects<'a> {
    pub agent: &'a Arc<Agent>,
    pub workspace: &'a WorkspaceId,
}

fn is_none(name: &str) -> bool {
    name.is_empty() || name.eq_ignore_ascii_case(NONE)
}

fn check(name: &str) -> Result<()> {
    let is_plain = name.chars().all(|it| it.is_alphanumeric() || matches!(it, '-' | '_'));
    match is_plain && !is_none(name) && name.chars().count() <= MAX_NAME_CHARS {
        true => Ok(()),
        false => Err(Error::invalid(
            "A project's name has up to 64 letters, digits, - and _, and is not \"none\".",
        )),
    }
}

impl<'a> Projects<'a> {
    pub fn of(run: &'a Run) -> Self {
        Self { agent: &run.agent, workspace: run.workspace() }
    }

    fn key(self, kind: &'a str, id: &'a str) -> RecordKey<'a> {
        RecordKey { kind, scope: self.workspace.as_str(), id }
    }

    async fn find(self, name: &str) -> Result<Option<Project>> {
        Ok(self.agent.store.record(self.key(PROJECTS, &name.to_lowercase())).await?.map(|it| it.value))
    }

    async fn change(self, name: &str, change: impl Fn(&mut Project) -> Result<()>) -> Result<()> {
        self.agent
            .store
            .change_record(self.key(PROJECTS, &name.to_lowercase()), &RecordAuthor::OTHER, change)
            .await
    }

    async fn current(self) -> Result<String> {
        self.agent.store.record_value(self.key(CURRENT, "")).await
    }

    pub async fn list(self) -> Result<Vec<MathsProject>> {
        let projects = self.agent.store.records::<Project>(PROJECTS, self.workspace.as_str()).await?;
        if projects.is_empty() {
            return Ok(Vec::new());
        }
        let filter = ListRuns { workspace: Some(self.workspace.clone()), ..ListRuns::default() };
        let (runs, current) = (crate::list(self.agent, &filter).await?, self.current().await?);
        let listed = |Project { name, run }| MathsProject {
            run: runs.iter().find(|summary| Some(&summary.id) == run.as_ref()).cloned(),
            is_current: name == current,
            name,
        };
        Ok(projects.into_iter().map(|record| listed(record.value)).collect())
    }

    /// Makes it the one that new runs go to, and answers with all of them.
    pub async fn choose(self, name: &str, is_new: bool) -> Result<Vec<MathsProject>> {
        let name = name.trim();
        if is_new {
            check(name)?;
            let create = |project: &mut Project| match std::mem::replace(&mut project.name, name.into()) {
                taken if taken.is_empty() => Ok(()),
                taken => Err(Error::invalid(format!("There is a project named {taken} already."))),
            };
            self.change(name, create).await?;
        }
        let name = match self.find(name).await? {
            Some(project) => project.name,
            None if is_none(name) => String::new(),
            None => {
                return Err(Error::not_found(format!("This folder has no project named {name}."))
                    .with_hint("/vibe projects lists them, and /vibe new NAME makes one."));
            }
        };
        let set = |current: &mut String| {
            current.clone_from(&name);
            Ok(())
        };
        self.agent.store.change_record(self.key(CURRENT, ""), &RecordAuthor::OTHER, set).await?;
        self.agent.publish(&RunChanged(String::new()));
        self.list().await
    }

    /// The run that `/vibe` steers: the latest, unless the person has turned to a project since it began.
    pub async fn steered(self, latest: Arc<Run>) -> Result<Arc<Run>> {
        let chosen = self.agent.store.record::<String>(self.key(CURRENT, "")).await?;
        let chosen = chosen.filter(|it| it.time > latest.summary().started_at).map(|it| it.value);
        match self.find(&chosen.unwrap_or_default()).await? {
            None => Ok(latest),
            Some(Project { run: Some(run), .. }) => Run::open(self.agent, &run).await,
            Some(Project { name, .. }) => {
                Err(Error::not_found(format!("The project {name} has no run yet."))
                    .with_hint(super::command::HOW_TO_START))
            }
        }
    }

    /// The cards that the next run takes over. `folder` is the project's.
    async fn handing_on(self, project: &Project, folder: &Path) -> Result<Cards> {
        let (name, last) = (&project.name, project.run.as_deref());
        let last = match last {
            Some(id) => Run::open(self.agent, id)
                .await
                .map(Some)
                .or_else(|error| if error.code == ErrorCode::NotFound { Ok(None) } else { Err(error) })?,
            None => None,
        };
        match last {
            Some(run) if !run.status().is_over() => Err(Error::new(
                ErrorCode::Busy,
                format!("The project {name} has the unfinished run {}.", run.id),
            )
            .with_hint("Add the problem to it with /vibe problem, cancel it, or choose another project.")),
            Some(run) => Ok(run.records(CARDS)),
            None if folder.read_dir().is_ok_and(|mut files| files.next().is_some()) => {
                let key = self.key(LEFT_CARDS, project.run.as_deref().unwrap_or_default());
                // New cards would be numbered from 1, and written over those pages.
                self.agent.store.record(key).await?.map(|left| left.value).ok_or_else(|| {
                    Error::invalid(format!(
                        "The folder of the project {name} holds files that no run here accounts for."
                    ))
                    .with_hint("Move them away, or choose another project.")
                })
            }
            None => Ok(Cards::new()),
        }
    }
}

/// Names a new run's project: the one given, or the current one, or else the run's own id.
pub async fn place(agent: &Arc<Agent>, draft: &mut Draft<'_>) -> Result<()> {
    let Draft { summary: run, params, .. } = draft;
    let Some(given) = params.get(PARAM) else { return Ok(()) };
    let projects = Projects { agent, workspace: &run.workspace };
    let name = match given.as_str().unwrap_or_default() {
        "" => projects.current().await?,
        given => given.to_owned(),
    };
    if is_none(&name) {
        params[PARAM] = run.id.as_str().into();
        return Ok(());
    }
    check(&name)?;
    let project = projects.find(&name).await?.unwrap_or(Project { name, run: None });
    params[PARAM] = project.name.as_str().into();
    projects.handing_on(&project, &draft.folder()).await.map(drop)
}

impl Study<'_> {
    /// `None` for a run that has a folder of its own.
    fn project(self) -> Option<String> {
        self.0.params()[PARAM].as_str().filter(|name| *name != self.0.id).map(String::from)
    }

    /// Copies the project's cards, and then becomes its last run. It can be done again.
    pub async fn take_over(self) -> Result<()> {
        let (run, projects) = (self.0, Projects::of(self.0));
        let Some(name) = self.project() else { return Ok(()) };
        let before = projects.find(&name).await?.unwrap_or(Project { name: name.clone(), run: None });
        if before.run.as_ref() == Some(&run.id) {
            return Ok(());
        }
        for (id, card) in projects.handing_on(&before, &run.cwd().join(run.folder())).await? {
            run.put(CARDS, &id, card).await?;
        }
        let succeed = |project: &mut Project| {
            if project.run == before.run {
                *project = Project { name: name.clone(), run: Some(run.id.clone()) };
            }
            Ok(())
        };
        projects.change(&name, succeed).await
    }

    /// Keeps the project's cards beyond this run's journal, if it is the last.
    pub async fn leave_cards(self) -> Result<()> {
        let (run, projects) = (self.0, Projects::of(self.0));
        let Some(name) = self.project() else { return Ok(()) };
        if projects.find(&name).await?.is_none_or(|project| project.run.as_ref() != Some(&run.id)) {
            return Ok(());
        }
        let keep = |cards: &mut Option<Cards>| {
            *cards = Some(run.records(CARDS));
            Ok(())
        };
        run.agent.store.change_record(projects.key(LEFT_CARDS, &run.id), &RecordAuthor::OTHER, keep).await
    }

    /// Fails once a later run has taken its project over.
    pub async fn must_hold_project(self) -> Result<()> {
        let Some(name) = self.project() else { return Ok(()) };
        match Projects::of(self.0).find(&name).await?.and_then(|project| project.run) {
            Some(last) if last != self.0.id => {
                Err(Error::invalid(format!("The project {name} has gone on in the run {last}.")))
            }
            _ => Ok(()),
        }
    }
}
