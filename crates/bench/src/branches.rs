//! Making a branch beside `git worktree add`, forking a long conversation, and the Trajectory Overview.

use std::{fs, path::Path, time::Duration};

use anyhow::{Context, Result};
use coppice_host::{Caller, Host, Options};
use coppice_protocol::{
    Call, FindWorkspace, ForkConversation, ListSessions, SessionId, StartPoint, TakeSnapshot,
};
use coppice_testkit::{Say, window::css};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use crate::{
    measure::{median, median_of, output, progress, settle, size_of_folder, timed},
    path_setting, scratch,
    subject::Coppice,
    table::{
        Amount::{Bytes, Time},
        Table, Target,
    },
    timeline::{open, time},
    tree::{Tree, git},
    turn,
};

const CREATIONS: usize = 3;
const REPLIES: usize = 50;
const CALLS: usize = 100;
const FORKS: usize = 21;
const OPENINGS: usize = 5;

/// The core in this process, as the window has it.
struct Core(Host, Runtime);

impl Core {
    fn open(coppice: &Coppice) -> Result<Self> {
        let runtime = Runtime::new()?;
        Ok(Self(runtime.block_on(Host::open(Options::in_folder(coppice.home.path().to_owned())))?, runtime))
    }

    fn call<C: Call>(&self, call: C) -> Result<C::Answer> {
        Ok(self.1.block_on(self.0.call(Caller::Person, call))?)
    }

    fn newest_session(&self) -> Result<SessionId> {
        Ok(self.call(ListSessions)?.sessions.into_iter().next().context("there is no session")?.id)
    }

    fn fork(&self, session: &SessionId, name: String) -> Result<SessionId> {
        self.call(ForkConversation { session: session.clone(), name, point: StartPoint::Latest })
    }
}

pub fn measure(table: &mut Table) -> Result<()> {
    match (path_setting("COPPICE_BENCH_REPOSITORY")?, path_setting("COPPICE_BENCH_TREE")?) {
        (Some(repository), _) => creation(table, &repository)?,
        (_, Some(source)) => creation(table, &Tree::cut(&source, "large", usize::MAX)?.root)?,
        _ => table.note("Making a branch was not measured. Set COPPICE_BENCH_TREE, or COPPICE_BENCH_REPOSITORY to any git repository."),
    }
    fork(table)?;
    overview(table)
}

fn creation(table: &mut Table, repository: &Path) -> Result<()> {
    progress("making branches, and bare worktrees in turn");
    let (coppice, folder) = (Coppice::new()?, scratch()?);
    let (root, bare) = (folder.path().join("clone"), folder.path().join("bare"));
    output(git(folder.path()).args(["clone", "--quiet"]).args([repository, &root]))?;
    fs::write(root.join("uncommitted.txt"), "carried\n")?;
    std::thread::sleep(Duration::from_millis(1100));
    output(git(&root).args(["update-index", "--refresh", "--force-write-index"]))?;
    turn::run(&coppice, &root, Vec::new())?;
    let core = Core::open(&coppice)?;
    let (session, mut ours, mut theirs, mut read) = (core.newest_session()?, Vec::new(), Vec::new(), 0);
    for _ in 0..CREATIONS {
        settle()?;
        theirs.push(
            timed(|| output(git(&root).args(["worktree", "add", "--quiet", "--detach"]).arg(&bare)))?.0,
        );
        output(git(&root).args(["worktree", "remove"]).arg(&bare))?;
        settle()?;
        let (time, made) = timed(|| {
            output(&mut coppice.command(&root, &["branch", "create", session.as_str(), "--carry"]))
        })?;
        ours.push(time);
        let path =
            serde_json::from_str::<Value>(&made)?["worktree"].as_str().context("no worktree")?.to_owned();
        let workspace = core.call(FindWorkspace { path: path.clone() })?.context("no workspace")?.id;
        let before = bytes_read()?;
        core.call(TakeSnapshot { workspace, session: None, label: String::new() })?;
        read = read.max(bytes_read()? - before);
        fs::remove_dir_all(path)?;
    }
    let beside = Some(("git worktree add", Time(median(theirs))));
    table.add(
        "Making a branch, with an uncommitted file",
        Time(median(ours)),
        beside,
        Target::AtMostTimes(1.2),
    );
    let tree = Some(("the tree", Bytes(size_of_folder(&root)?)));
    table.add("Read by its first checkpoint, git's index included", Bytes(read), tree, Target::None);
    Ok(())
}

fn bytes_read() -> Result<u64> {
    let counters = fs::read_to_string("/proc/self/io")?;
    Ok(counters
        .lines()
        .find_map(|line| line.strip_prefix("rchar: "))
        .context("no count of bytes read")?
        .parse()?)
}

fn fork(table: &mut Table) -> Result<()> {
    progress("a conversation of 5,000 steps");
    let (coppice, folder) = (Coppice::new()?, scratch()?);
    fs::write(folder.path().join("a.txt"), "a\n")?;
    let reads = |_| {
        (0..CALLS).fold(Say::think("Next."), |say, _| say.and_call("read", json!({ "file_path": "a.txt" })))
    };
    turn::run(&coppice, folder.path(), (0..REPLIES).map(reads).collect())?;
    let core = Core::open(&coppice)?;
    let session = core.newest_session()?;
    let time = median_of(FORKS, |_| Ok(timed(|| core.fork(&session, String::new()))?.0))?;
    table.within("Forking a conversation of 5,000 tool calls", time, 10);
    Ok(())
}

fn overview(table: &mut Table) -> Result<()> {
    let (coppice, folder) = (Coppice::new()?, scratch()?);
    let mut sessions = Vec::new();
    for _ in 0..100 {
        turn::run(&coppice, folder.path(), Vec::new())?;
    }
    let core = Core::open(&coppice)?;
    sessions.extend(core.call(ListSessions)?.sessions.into_iter().map(|session| session.id));
    for count in [1000, 10_000] {
        progress(&format!("the Overview of {count} sessions in 100 trees"));
        for number in sessions.len()..count {
            sessions.push(core.fork(&sessions[number / 3], format!("Idea {number}"))?);
        }
        let window = coppice.window().open();
        let opening = median_of(OPENINGS, |run| {
            if run > 0 {
                window.click("Close");
                window.wait_until_gone(css(".overview"));
            }
            window.wait_for("Trajectory Overview");
            let button = "[...document.querySelectorAll('nav button')].find((it) => it.innerText == 'Trajectory Overview')";
            open(&window, button, ".overview .graph-card")
        })?;
        let what = format!("The Overview of {count} sessions: from the click to the picture");
        if count == 1000 {
            table.within(&what, opening, 100);
        } else {
            table.add(&what, Time(opening), None, Target::None);
        }
        let what = format!("The Overview of {count} sessions: a frame while panning, 95th percentile");
        table.add(&what, Time(time(window.script(PAN))?), None, Target::None);
    }
    table.note("The window draws without a GPU, on a virtual display. A frame at 60 Hz lasts 16.7 ms.");
    Ok(())
}

/// Pans by one key press a frame, there and back.
const PAN: &str = "
    const view = document.querySelector('.graph-view'), times = [];
    return new Promise((done) => {
      const frame = () => {
        view.dispatchEvent(new KeyboardEvent('keydown', { key: times.length % 20 < 10 ? 'ArrowDown' : 'ArrowUp', bubbles: true }));
        if (times.push(performance.now()) <= 100) return requestAnimationFrame(frame);
        done(times.slice(1).map((time, index) => time - times[index]).sort((a, b) => a - b)[94]);
      };
      requestAnimationFrame(frame);
    });";
