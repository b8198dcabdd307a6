//! Searching a million messages, and the paths of a large tree.

use std::{fs, path::Path, time::Duration};

use anyhow::{Result, ensure};
use coppice_host::{Caller, Host, Options};
use coppice_protocol::{
    CreateSession, EventBody, FindFiles, OpenWorkspace, RefreshFiles, SessionId, UserMessage,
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

const SEARCHES: [(&str, &str); 10] = [
    ("a word in one message", "quince"),
    ("the commonest word", "the"),
    ("two common words", "the function"),
    ("a rare word and a common one", "quince function"),
    ("half of a common word", "funct"),
    ("a phrase of common words", "\"the function\""),
    ("a phrase of the commonest words that few messages hold", "\"to and of the\""),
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
            0 => "to and of the quince function 榅桲果酱".into(),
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
    messages(table, &coppice, &runtime)?;
    let host = runtime.block_on(Host::open(Options::in_folder(coppice.home.path().into())))?;
    match path_setting("COPPICE_BENCH_TREE")? {
        Some(tree) => paths(table, &tree, &runtime, &host)?,
        None => table.note("Paths were not measured. Set COPPICE_BENCH_TREE to a large source tree."),
    }
    runtime.block_on(host.shutdown());
    Ok(())
}

/// Fills a data folder with sessions.
async fn write_corpus(home: &Path, count: usize) -> Result<()> {
    let (host, folder) = (Host::open(Options::in_folder(home.into())).await?, crate::scratch()?);
    let path = folder.path().to_string_lossy().into();
    let (workspace, mut sessions) = (host.call(Caller::Person, OpenWorkspace { path }).await?.id, Vec::new());
    for _ in 0..SESSIONS {
        let request = CreateSession { workspace: workspace.clone(), model: None, permission: None };
        sessions.push(host.call(Caller::Person, request).await?.summary.id);
    }
    host.shutdown().await;
    fill(&home.join("sessions.db"), &sessions, count).await
}

fn messages(table: &mut Table, coppice: &Coppice, runtime: &Runtime) -> Result<()> {
    let count = std::env::var("COPPICE_BENCH_MESSAGES").map_or(Ok(MESSAGES), |count| count.parse())?;
    // Kept between runs, since it takes minutes to make.
    let home = crate::work_folder()?.join(format!("messages-{count}"));
    let (database, ready) = (home.join("sessions.db"), home.join("ready"));
    let search = |text: &str| {
        let mut command = coppice.command(coppice.home.path(), &["search", text]);
        timed(|| output(command.env("COPPICE_HOME", &home)))
    };
    if !ready.exists() {
        progress(&format!("writing {count} messages, once, in {}", home.display()));
        _ = fs::remove_dir_all(&home);
        runtime.block_on(write_corpus(&home, count))?;
        progress("indexing them");
        let before = fs::metadata(&database)?.len();
        table.add(
            &format!("Indexing {count} messages at once"),
            Amount::Time(search("quince")?.0),
            None,
            Target::None,
        );
        let size = Amount::Bytes(fs::metadata(&database)?.len() - before);
        table.add("The index on disk", size, Some(("the messages", Amount::Bytes(before))), Target::None);
        fs::write(ready, "")?;
    }
    for (what, text) in SEARCHES {
        ensure!(search(text)?.1.contains("Prose"), "nothing was found for {text:?}");
        add(table, &format!("Search: {what}"), median_of(RUNS, |_| Ok(search(text)?.0))?);
    }
    table.note(format!(
        "A search is `coppice search`, from start to exit. The {count} messages are generated: 25 words or 50 Chinese \
         characters each, by Zipf's law, in 1,000 sessions."
    ));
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
