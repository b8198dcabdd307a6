//! Noticing what other processes do to the store, the checkpoints and the settings. There is no daemon to tell us.

use std::{collections::HashMap, time::Duration};

use coppice_agent::Signal;
use coppice_protocol::{NotesChanged, Result, SessionId, Settings, Update, WorkspaceId, WorkspaceSummary};

use crate::Host;

const POLL: Duration = Duration::from_millis(100);
/// A killed process, an edited `config.toml` and a change to checkpoints write nothing to the store.
const POLLS_PER_ROUND: u32 = 10;

struct Known {
    data_version: i64,
    revisions: HashMap<SessionId, i64>,
    workspaces: Vec<WorkspaceSummary>,
    /// The data version of each workspace's log.
    logs: HashMap<WorkspaceId, i64>,
    settings: Option<Settings>,
    records: (i64, i64, i64),
}

pub(crate) async fn watch_other_processes(host: Host) -> Result<()> {
    let store = &host.agent.store;
    let mut known = Known {
        data_version: store.data_version().await?,
        revisions: store.revisions().await?.into_iter().collect(),
        workspaces: Vec::new(),
        logs: HashMap::new(),
        settings: None,
        records: (0, 0, 0),
    };
    tokio::spawn(host.feed.closed.clone().run_until_cancelled_owned(async move {
        for poll in 1.. {
            tokio::time::sleep(POLL).await;
            if let Err(error) = known.catch_up(&host, poll % POLLS_PER_ROUND == 0).await {
                tracing::debug!(%error, "polling the store failed");
            }
        }
    }));
    Ok(())
}

impl Known {
    async fn catch_up(&mut self, host: &Host, full_round: bool) -> Result<()> {
        let store = &host.agent.store;
        let data_version = store.data_version().await?;
        let written = data_version != self.data_version;
        if written {
            let workspaces = store.workspaces(false).await?;
            if workspaces != self.workspaces {
                host.feed.publish(Update::Workspaces(workspaces.clone()));
            }
            let revisions: HashMap<_, _> = store.revisions().await?.into_iter().collect();
            let changed = revisions.iter().filter(|(id, revision)| self.revisions.get(id) != Some(revision));
            let deleted = self.revisions.iter().filter(|(id, _)| !revisions.contains_key(id));
            changed.chain(deleted).for_each(|(id, _)| host.agent.signal(Signal::Changed(id.clone())));
            (self.data_version, self.revisions, self.workspaces) = (data_version, revisions, workspaces);
        }
        let wrote_records = store.take_records_written();
        if host.graphical && (written || wrote_records) {
            let records = store.records_stamp().await?;
            if std::mem::replace(&mut self.records, records) != records || wrote_records {
                host.agent.publish(&NotesChanged);
            }
        }
        if written || full_round {
            host.agent.tend().await?;
        }
        if full_round && host.graphical {
            let settings = host.settings_view().await;
            if self.settings.replace(settings.clone()).as_ref() != Some(&settings) {
                host.feed.publish(Update::Settings(Box::new(settings)));
            }
            for (id, workspace) in host.agent.used_workspaces() {
                let version = workspace.data_version().await.unwrap_or_default();
                if self.logs.insert(id.clone(), version) != Some(version) {
                    host.agent.signal(Signal::Files(id));
                }
            }
        }
        Ok(())
    }
}
