//! One import. A thread reads the logs, while the load before is being stored.

use std::{
    collections::{HashMap, HashSet},
    mem::take,
    path::{Path, PathBuf},
    sync::Arc,
};

use coppice_agent::{Agent, Config, Signal, blocking};
use coppice_db::FileLock;
use coppice_protocol::{
    Error, ErrorCode, ImportLogs, ImportProgress, ImportReport, ModelChoice, Origin, OriginKind, Permission,
    Result, SessionId, Update,
};
use coppice_store::imports::{Adoption, Earlier, Intake, Portable, Written};
use rayon::prelude::*;
use tokio::sync::mpsc::Receiver;
use tokio_util::sync::CancellationToken;

use super::{
    conveyor::{Conveyor, Load, Parcel},
    dsh, dsh_home,
    find::{self, Log},
    reading::{self, Known},
};
use crate::setup::local_path;

struct Run<'a> {
    agent: &'a Arc<Agent>,
    permission: Permission,
    config: Arc<Config>,
    folder: Option<String>,
    /// By DSH home.
    archived: HashMap<PathBuf, HashSet<SessionId>>,
    arrival: Option<Arrival>,
    /// The rest of the present log is passed over.
    has_failed: bool,
    /// Of the sessions whose heads the open transaction has moved.
    locks: HashMap<SessionId, FileLock>,
    /// Events to take back before another log can come to share them.
    unwanted: Written,
    /// Sessions that were here already.
    kept: Vec<SessionId>,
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
    stop: CancellationToken,
) -> Result<ImportReport> {
    let folder = call.folder.as_ref().map(|folder| {
        canonical(&local_path(folder))
            .ok_or_else(|| Error::not_found(format!("There is no folder {folder}.")))
    });
    let (folder, paths) = (folder.transpose()?, call.paths.clone());
    let lock_path = agent.lock_path("importing");
    let Some(_lock) = stop.run_until_cancelled(FileLock::acquire(&lock_path)).await.transpose()? else {
        return Ok(ImportReport { stopped: true, ..report });
    };
    let halt = stop.clone();
    let (logs, report) = blocking(move || survey(&paths, report, &halt)).await?;
    let stamps = if folder.is_some() { HashMap::new() } else { agent.store.import_stamps().await? };
    let known = Known { stamps, recordings: agent.store.recordings().await? };
    agent.store.make_room_for_import(true).await?;
    let (conveyor, loads) = Conveyor::new(agent, stop, logs.iter().map(|log| log.bytes).sum());
    let mut run = Run {
        agent,
        permission,
        config: conveyor.config.clone(),
        folder,
        archived: HashMap::new(),
        arrival: None,
        has_failed: false,
        locks: HashMap::new(),
        unwanted: Written::default(),
        kept: Vec::new(),
        report,
    };
    let reader = tokio::task::spawn_blocking(move || reading::read_all(logs, &known, conveyor));
    run.store_all(loads).await;
    run.report.stopped = !reader.await.unwrap_or(false);
    // What was imported must be told, whatever the store's state.
    _ = agent.store.make_room_for_import(false).await;
    agent.publish(&ImportProgress(None));
    agent.signal(Signal::Publish(Update::Resync));
    if agent.has_window() {
        let agent = agent.clone();
        // Not tracked: a search catches up on whatever is left.
        tokio::spawn(async move { agent.store.update_search_index().await });
    }
    Ok(run.report)
}

fn survey(
    paths: &[String],
    mut report: ImportReport,
    stop: &CancellationToken,
) -> Result<(Vec<Log>, ImportReport)> {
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
        let files = files.into_par_iter().filter(|_| !stop.is_cancelled());
        for (found, file) in files.map(|file| (find::identify(&file), file)).collect::<Vec<_>>() {
            match found {
                Ok(log) => logs.extend(log),
                Err(error) => report.problems.push(named(&file, &error.message)),
            }
        }
    }
    logs.sort_by_key(|log| log.age);
    Ok((logs, report))
}

impl Run<'_> {
    /// A failure of the store, such as a full disk, ends it: that would fail the other logs too.
    async fn store_all(&mut self, mut loads: Receiver<Load>) {
        while let Some(mut load) = loads.recv().await {
            while let Some(log) = load.front().map(|(log, _)| log.clone()) {
                if let Err(error) = self.store_some(&mut load).await {
                    return self.report.problems.push(named(&log.path, &error.message));
                }
            }
        }
    }

    async fn store_some(&mut self, load: &mut Load) -> Result<()> {
        let agent = self.agent;
        let (report, written) = (self.report.clone(), self.arrival.as_ref().map(|it| it.written.clone()));
        let stored = self.transaction(load).await;
        self.locks.clear();
        if stored.is_err() {
            self.report = report;
            _ = agent.store.discard_import(written.unwrap_or_default()).await;
            return stored;
        }
        agent.store.discard_import(take(&mut self.unwanted)).await?;
        for id in take(&mut self.kept) {
            self.keep(id).await?;
        }
        Ok(())
    }

    async fn transaction(&mut self, load: &mut Load) -> Result<()> {
        let agent = self.agent;
        let mut writer = agent.store.import_writer().await;
        let mut intake = writer.begin().await?;
        while self.unwanted.is_empty()
            && let Some((log, parcel)) = load.pop_front()
        {
            if let Err(error) = self.receive(&mut intake, parcel, &log).await {
                if matches!(error.code, ErrorCode::Storage | ErrorCode::Damaged) {
                    return Err(error);
                }
                self.report.problems.push(named(&log.path, &error.message));
                self.has_failed = true;
                self.abandon();
            }
        }
        intake.commit().await
    }

    fn abandon(&mut self) {
        self.unwanted = self.arrival.take().map(|arrival| arrival.written).unwrap_or_default();
    }

    async fn receive(&mut self, intake: &mut Intake<'_>, parcel: Parcel, log: &Log) -> Result<()> {
        match parcel {
            Parcel::Known => self.report.unchanged += 1,
            Parcel::Done(_) if self.has_failed => self.has_failed = false,
            Parcel::Done(outcome) => {
                self.abandon();
                match outcome {
                    Ok(warnings) => {
                        self.report.warnings.extend(warnings.iter().map(|it| named(&log.path, it)))
                    }
                    Err(error) if error.code == ErrorCode::Cancelled => {}
                    Err(error) => self.report.problems.push(named(&log.path, &error.message)),
                }
            }
            _ if self.has_failed => {}
            Parcel::Begin(source) => {
                let earlier = intake.earlier(&source).await?;
                let id = match &earlier {
                    None => source.clone(),
                    Some(earlier) if earlier.untouched => earlier.session.as_str().into(),
                    // It went on both here and there, and neither may be lost.
                    Some(_) => coppice_db::new_id(),
                };
                self.arrival = Some(Arrival { source, id, earlier, written: Written::default() });
            }
            Parcel::Events(batch) => {
                if let Some(arrival) = &mut self.arrival {
                    intake.add(&arrival.id, batch, &mut arrival.written).await?;
                }
            }
            Parcel::End(session, entries) => {
                let Some(arrival) = self.arrival.take() else { return Ok(()) };
                let has_grown =
                    |it: &Earlier| entries > it.entries && (it.untouched || !arrival.written.is_empty());
                if let Some(earlier) = arrival.earlier.as_ref().filter(|earlier| !has_grown(earlier)) {
                    self.kept.push(earlier.session.as_str().into());
                    self.unwanted = arrival.written;
                } else if let Err(error) = self.adopt(intake, *session, entries, &arrival, log).await {
                    self.arrival = Some(arrival);
                    return Err(error);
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
        intake: &mut Intake<'_>,
        mut session: Portable,
        entries: i64,
        arrival: &Arrival,
        log: &Log,
    ) -> Result<()> {
        let Arrival { source, id, earlier, written } = arrival;
        let is_update = earlier.as_ref().is_some_and(|earlier| earlier.untouched);
        if is_update && !self.locks.contains_key(id) {
            let lock = FileLock::try_acquire(&self.agent.lock_path(id.as_str()))?;
            let is_untouched = intake.earlier(source).await?.is_some_and(|now| now.untouched);
            let busy = || Error::new(ErrorCode::Busy, "Its session is in use. Import it again later.");
            self.locks.insert(id.clone(), lock.filter(|_| is_untouched).ok_or_else(busy)?);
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
        intake.adopt(Adoption { source, session: &session, permission, written, entries, stamp }).await?;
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
        self.config
            .providers
            .iter()
            .any(|(id, _, models)| *id == choice.provider && models.contains(&choice.model))
    }
}
