//! Searching a million messages, and the paths of a large tree.

use std::{fs, path::Path, time::Duration};

use anyhow::{Result, ensure};
use coppice_host::{Caller, Host, Options};
use coppice_protocol::{
    CreateSession, EventBody, FindFiles, OpenWorkspace, RefreshFiles, SearchMessages, SessionId, UserMessage,
};
use sqlx::{ConnectOptions, sqlite::SqliteConnectOptions};
use tokio::runtime::Runtime;

use crate::{
    measure::{median_of, output, progress, timed},
    path_setting,
    subject::Coppice,
    table::{Amount, Table, Target},
};

const MESSAGES: usize = 1_000_000;
const SESSIONS: usize = 1000;
const RUNS: usize = 9;
const LIMIT: Duration = Duration::from_millis(50);

const SEARCHES: [(&str, &str); 9] = [
    ("a word in one message", "quince"),
    ("the commonest word", "the"),
    ("two common words", "the function"),
    ("a rare word and a common one", "quince function"),
    ("half of a common word", "funct"),
    ("a phrase of common words", "\"the function\""),
    ("the commonest Chinese character", "一"),
    ("two common Chinese characters", "一丁"),
    ("Chinese in one message", "榅桲果酱"),
];

/// Seeded text whose words follow Zipf's law, as real ones do.
struct Prose(u64);

impl Prose {
    fn rank(&mut self, vocabulary: f64) -> u32 {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        vocabulary.powf((self.0 >> 11) as f64 / (1_u64 << 53) as f64) as u32 - 1
    }

    fn word(&mut self) -> String {
        let rank = self.rank(100_000.0);
        let letter = |place| char::from(b'a' + ((rank * 7919) / 26_u32.pow(place) % 26) as u8);
        match ["the", "to", "and", "of", "function"].get(rank as usize) {
            Some(common) => common.to_string(),
            None => (0..3 + rank.ilog10()).map(letter).collect(),
        }
    }

    /// Every fourth is Chinese.
    fn message(&mut self, number: usize) -> String {
        match number {
            0 => "the quince function 榅桲果酱".into(),
            _ if number % 4 == 1 => {
                (0..50).filter_map(|_| char::from_u32(0x4e00 + self.rank(3500.0))).collect()
            }
            _ => (0..25).map(|_| self.word()).collect::<Vec<_>>().join(" "),
        }
    }
}

/// Straight into the log, since a million turns would take an hour.
async fn fill(database: &Path, sessions: &[SessionId], count: usize) -> Result<()> {
    let mut connection = SqliteConnectOptions::new().filename(database).connect().await?;
    let (mut prose, each) = (Prose(1), count / sessions.len());
    for (index, session) in sessions.iter().enumerate() {
        let body = |number| {
            let text = prose.message(index * each + number);
            serde_json::from_value::<UserMessage>(serde_json::json!({ "text": text, "steered": false }))
                .map(EventBody::User)
        };
        let bodies = (0..each).map(body).collect::<Result<Vec<_>, _>>()?;
        let query = "INSERT INTO events (id, parent, tree, session, time, is_user, body)
             SELECT ?1 || key, iif(key = 0, head, (SELECT max(seq) FROM events) + key), ?1, ?1, updated_at, 1, value
             FROM sessions s, json_each(?2) WHERE s.id = ?1;
             UPDATE sessions SET title = 'Prose', head = (SELECT max(seq) FROM events) WHERE id = ?1";
        sqlx::query(query)
            .bind(session.as_str())
            .bind(serde_json::to_string(&bodies)?)
            .execute(&mut connection)
            .await?;
    }
    Ok(())
}

fn add(table: &mut Table, what: &str, time: Duration) {
    table.add(what, Amount::Time(time), Some(("limit", Amount::Time(LIMIT))), Target::AtMostTimes(1.0));
}

pub fn measure(table: &mut Table) -> Result<()> {
    let (coppice, runtime) = (Coppice::new()?, Runtime::new()?);
    let host = runtime.block_on(Host::open(Options::in_folder(coppice.home.path().into())))?;
    messages(table, &coppice, &runtime, &host)?;
    match path_setting("COPPICE_BENCH_TREE")? {
        Some(tree) => paths(table, &tree, &runtime, &host)?,
        None => table.note("Paths were not measured. Set COPPICE_BENCH_TREE to a large source tree."),
    }
    runtime.block_on(host.shutdown());
    Ok(())
}

fn messages(table: &mut Table, coppice: &Coppice, runtime: &Runtime, host: &Host) -> Result<()> {
    let count = std::env::var("COPPICE_BENCH_MESSAGES").map_or(Ok(MESSAGES), |count| count.parse())?;
    let (folder, database) = (crate::scratch()?, coppice.home.path().join("sessions.db"));
    progress(&format!("writing {count} messages"));
    runtime.block_on(async {
        let path = folder.path().to_string_lossy().into();
        let (workspace, mut sessions) =
            (host.call(Caller::Person, OpenWorkspace { path }).await?.id, Vec::new());
        for _ in 0..SESSIONS {
            let request =
                serde_json::from_value::<CreateSession>(serde_json::json!({ "workspace": workspace }))?;
            sessions.push(host.call(Caller::Person, request).await?.summary.id);
        }
        fill(&database, &sessions, count).await
    })?;
    let search = |text: &str| {
        timed(|| {
            Ok(runtime
                .block_on(host.call(Caller::Person, SearchMessages { text: text.into(), limit: 50 }))?)
        })
    };
    progress("indexing them");
    let before = fs::metadata(&database)?.len();
    table.add(&format!("Indexing {count} messages at once"), Amount::Time(search("")?.0), None, Target::None);
    let size = Amount::Bytes(fs::metadata(&database)?.len() - before);
    table.add("The index on disk", size, Some(("the messages", Amount::Bytes(before))), Target::None);
    for (what, text) in SEARCHES {
        ensure!(!search(text)?.1.is_empty(), "nothing was found for {text:?}");
        add(table, &format!("Search: {what}"), median_of(RUNS, |_| Ok(search(text)?.0))?);
    }
    let whole =
        median_of(
            RUNS,
            |_| Ok(timed(|| output(&mut coppice.command(folder.path(), &["search", "the"])))?.0),
        )?;
    add(table, "`coppice search the`, from start to exit", whole);
    table.note("The messages are generated: 25 words or 50 Chinese characters each, by Zipf's law, in 1,000 sessions.");
    Ok(())
}

fn paths(table: &mut Table, tree: &Path, runtime: &Runtime, host: &Host) -> Result<()> {
    let path = tree.to_string_lossy().into();
    let workspace = runtime.block_on(host.call(Caller::Person, OpenWorkspace { path }))?.id;
    let walk = median_of(3, |_| {
        let request = RefreshFiles { workspace: workspace.clone() };
        Ok(timed(|| Ok(runtime.block_on(host.call(Caller::Person, request))?))?.0)
    })?;
    table.add("Listing the tree for `@`, in the background", Amount::Time(walk), None, Target::None);
    let any = FindFiles { workspace: workspace.clone(), text: String::new(), limit: 1 };
    ensure!(!runtime.block_on(host.call(Caller::Person, any))?.is_empty(), "no path was listed in {tree:?}");
    for text in ["", "e", "sched", "drvnetintel"] {
        let time = median_of(RUNS, |_| {
            let request = FindFiles { workspace: workspace.clone(), text: text.into(), limit: 30 };
            Ok(timed(|| Ok(runtime.block_on(host.call(Caller::Person, request))?))?.0)
        })?;
        add(table, &format!("Paths for `@{text}`"), time);
    }
    Ok(())
}
