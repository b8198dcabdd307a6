//! One import. Each log is read on a thread of its own, while the batch before is being stored.

use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, Instant},
};

use coppice_agent::{Agent, Signal, blocking};
use coppice_db::FileLock;
use coppice_protocol::{
    Error, ErrorCode, ImportLogs, ImportProgress, ImportReport, ModelChoice, Origin, OriginKind, Permission,
    Progress, Result, SessionId, Totals, Update,
};
use coppice_store::imports::{Adoption, Earlier, Portable, Written};
use tokio::sync::mpsc;

use super::{
    dsh, dsh_home,
    find::{self, Log},
    outlet::{Outlet, Parcel},
    scribe::Scribe,
};
use crate::setup::local_path;

const NEWS_EVERY: Duration = Duration::from_millis(100);

struct Run<'a> {
    agent: &'a Arc<Agent>,
    permission: Permission,
    folder: Option<String>,
    /// By DSH home.
    archived: HashMap<PathBuf, HashSet<SessionId>>,
    progress: Progress,
    told: Instant,
    report: ImportReport,
}

/// A session whose events are being stored.
struct Arrival {
    source: SessionId,
    id: SessionId,
    earlier: Option<Earlier>,
    written: Written,
}

fn canonical(folder: &Path) -> Option<String> {
    dunce::canonicalize(folder).ok().filter(|folder| folder.is_dir())?.into_os_string().into_string().ok()
}

fn named(path: &Path, text: &str) -> String {
    format!("{}: {text}", path.display())
}

/// Adds to `report`. The sessions get `permission`, whatever they had elsewhere.
pub async fn import(
    agent: &Arc<Agent>,
    call: &ImportLogs,
    permission: Permission,
    report: ImportReport,
) -> Result<ImportReport> {
    let folder = call.folder.as_ref().map(|folder| {
        canonical(&local_path(folder))
            .ok_or_else(|| Error::not_found(format!("There is no folder {folder}.")))
    });
    let (folder, paths) = (folder.transpose()?, call.paths.clone());
    let _lock = FileLock::acquire(&agent.lock_path("importing")).await?;
    let (logs, report) = blocking(move || survey(&paths, report)).await?;
    let progress = Progress { done: 0, total: logs.iter().map(|log| log.bytes).sum() };
    let mut run =
        Run { agent, permission, folder, archived: HashMap::new(), progress, told: Instant::now(), report };
    agent.publish(&ImportProgress(Some(progress)));
    for log in &logs {
        if let Err(error) = run.log(log).await {
            run.report.problems.push(named(&log.path, &error.message));
            // A full disk would fail the others too.
            if error.code == ErrorCode::Storage {
                break;
            }
        }
        run.progress.done += log.bytes;
        run.tell(0);
    }
    agent.publish(&ImportProgress(None));
    agent.signal(Signal::Publish(Update::Resync));
    if agent.has_window() {
        let agent = agent.clone();
        // Not tracked: a search catches up on whatever is left.
        tokio::spawn(async move { agent.store.update_search_index().await });
    }
    Ok(run.report)
}

fn survey(paths: &[String], mut report: ImportReport) -> Result<(Vec<Log>, ImportReport)> {
    let mut logs = Vec::new();
    for path in paths {
        let path = local_path(path);
        let path = dunce::canonicalize(&path).map_err(|cause| Error::io("open", &path, cause))?;
        let files = find::files(&path, &mut report.problems);
        if files.is_empty() && !dsh_home::is_one(&path) {
            return Err(Error::not_found(format!("There are no logs in {}.", path.display())).with_hint(
                "Name a log of DSH, Claude Code, Codex or Coppice, or a folder that holds some.",
            ));
        }
        for file in files {
            match find::identify(&file) {
                Ok(log) => logs.extend(log),
                Err(error) => report.problems.push(named(&file, &error.message)),
            }
        }
    }
    logs.sort_by_key(|log| log.age);
    Ok((logs, report))
}

impl Run<'_> {
    fn tell(&mut self, more: u64) {
        if self.told.elapsed() > NEWS_EVERY {
            self.told = Instant::now();
            let done = (self.progress.done + more).min(self.progress.total);
            self.agent.publish(&ImportProgress(Some(Progress { done, ..self.progress })));
        }
    }

    async fn arrival(&self, source: SessionId) -> Result<Arrival> {
        let earlier = self.agent.store.earlier_import(&source).await?;
        let id = match &earlier {
            None => source.clone(),
            Some(earlier) if earlier.untouched => earlier.session.as_str().into(),
            // It went on both here and there, and neither may be lost.
            Some(_) => coppice_db::new_id(),
        };
        Ok(Arrival { source, id, earlier, written: Written::default() })
    }

    async fn log(&mut self, log: &Log) -> Result<()> {
        let mut arrival = self.arrival(log.opening.id.clone()).await?;
        if self.folder.is_none() && arrival.earlier.as_ref().is_some_and(|earlier| earlier.stamp == log.stamp)
        {
            self.report.unchanged += 1;
            return Ok(());
        }
        let (sender, mut parcels) = mpsc::channel(2);
        let session = Portable {
            id: log.opening.id.clone(),
            title: String::new(),
            cwd: log.opening.cwd.clone(),
            head: "".into(),
            updated_at: 0,
            origin: log.opening.origin.clone(),
            model: None,
            archived: false,
            pinned: false,
            totals: Totals::default(),
            lines: Vec::new(),
        };
        let mut scribe = Scribe::new(Outlet::new(self.agent.clone(), sender), session);
        let (path, read) = (log.path.clone(), log.opening.read);
        let reader = tokio::task::spawn_blocking(move || read(&path, &mut scribe).map(|()| scribe.finish()));
        let mut stored = Ok(());
        while stored.is_ok()
            && let Some(parcel) = parcels.recv().await
        {
            stored = self.receive(parcel, &mut arrival, log).await;
        }
        drop(parcels);
        let warnings = reader.await.map_err(Error::internal);
        self.agent.store.discard_import(arrival.written).await?;
        stored?;
        self.report.warnings.extend(warnings??.iter().map(|warning| named(&log.path, warning)));
        Ok(())
    }

    async fn receive(&mut self, parcel: Parcel, arrival: &mut Arrival, log: &Log) -> Result<()> {
        match parcel {
            Parcel::Begin(source) => *arrival = self.arrival(source).await?,
            Parcel::Events(batch, share) => {
                self.agent.store.import_batch(&arrival.id, batch, &mut arrival.written).await?;
                self.tell((log.bytes as f64 * share) as u64);
            }
            Parcel::End(session, entries) => {
                let has_grown =
                    |it: &Earlier| entries > it.entries && (it.untouched || !arrival.written.is_empty());
                match arrival.earlier.as_ref().filter(|earlier| !has_grown(earlier)) {
                    Some(earlier) => {
                        self.keep(earlier.session.as_str().into()).await?;
                        self.agent.store.discard_import(std::mem::take(&mut arrival.written)).await?;
                    }
                    None => {
                        self.adopt(*session, entries, arrival, log).await?;
                        arrival.written = Written::default();
                    }
                }
            }
        }
        Ok(())
    }

    /// A session that is here already changes only if it lacks a folder and one was given.
    async fn keep(&mut self, id: SessionId) -> Result<()> {
        let cwd = self.agent.store.session(&id).await?.summary.cwd;
        match self.folder.as_ref().filter(|_| !Path::new(&cwd).is_dir()) {
            Some(folder) => {
                self.agent.store.move_import(&id, folder).await?;
                self.report.updated.push(id);
            }
            None => self.report.unchanged += 1,
        }
        Ok(())
    }

    async fn adopt(
        &mut self,
        mut session: Portable,
        entries: i64,
        arrival: &Arrival,
        log: &Log,
    ) -> Result<()> {
        let Arrival { source, id, earlier, written } = arrival;
        let busy = || Error::new(ErrorCode::Busy, "Its session is in use. Import it again later.");
        let _lock = FileLock::try_acquire(&self.agent.lock_path(id.as_str()))?.ok_or_else(busy)?;
        let is_update = earlier.as_ref().is_some_and(|earlier| earlier.untouched);
        if is_update && !self.agent.store.earlier_import(source).await?.is_some_and(|now| now.untouched) {
            return Err(busy());
        }
        let parent = match earlier.as_ref().filter(|_| !is_update) {
            Some(earlier) => Some(earlier.session.as_str().into()),
            None => written.shared.clone().filter(|_| log.opening.hides_forks).map(|(_, other)| other),
        };
        if let Some(parent) =
            parent.filter(|_| session.origin.as_ref().is_none_or(|it| it.kind != OriginKind::Subagent))
        {
            session.origin = Some(Origin { kind: OriginKind::Fork, session: parent });
        }
        let home = dsh::home_of(&log.path);
        let archived = self.archived.entry(home.into()).or_insert_with(|| dsh_home::archived(home));
        session.archived |= archived.contains(source);
        session.cwd = self.place(session.cwd);
        session.model = session.model.filter(|model| self.is_set_up(model));
        session.id = id.clone();
        let (permission, stamp) = (self.permission, log.stamp.as_str());
        self.agent
            .store
            .adopt_import(Adoption { source, session: &session, permission, written, entries, stamp })
            .await?;
        if is_update {
            self.report.updated.push(session.id)
        } else {
            self.report.sessions.push(session.id)
        }
        Ok(())
    }

    fn place(&mut self, cwd: String) -> String {
        let is_relative = cwd.is_empty() || Path::new(&cwd).is_relative() && Path::new(&cwd).is_dir();
        let own = if is_relative { None } else { canonical(cwd.as_ref()) };
        let home = || canonical(&std::env::home_dir().filter(|_| is_relative)?);
        own.or_else(|| self.folder.clone()).or_else(home).unwrap_or_else(|| {
            if !self.report.missing_folders.contains(&cwd) {
                self.report.missing_folders.push(cwd.clone());
            }
            cwd
        })
    }

    /// Any other model gives way to the person's default.
    fn is_set_up(&self, choice: &ModelChoice) -> bool {
        let config = self.agent.config().unwrap_or_default();
        config
            .providers
            .iter()
            .any(|(id, _, models)| *id == choice.provider && models.contains(&choice.model))
    }
}
