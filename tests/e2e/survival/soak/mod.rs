//! Random `kill -9`s, while another process works in the same store and folder.

mod oracle;
mod window;

use std::{
    collections::BTreeMap,
    time::{Duration, Instant},
};

use coppice_testkit::{Received, Say, wait_until};

use self::{
    oracle::{Thread, Told, steps},
    window::WindowCore,
};
use crate::{
    branches::{Made, commit, status},
    compaction::is_summary,
    rig::*,
    workflows::harness::{assert_status, calls_then, preset, told, workflow},
};

const PAIR: &str = r#"
title = "Pair {{params.round}}"
params = [{ name = "round", required = true }]
[roles.writer]
tools = ["read", "write"]
writes = ["runs/*"]
[[steps]]
id = "name"
kind = "side_call"
role = "writer"
prompt = "Name it"
[[steps]]
id = "draft"
kind = "agent"
role = "writer"
prompt = "Draft <{{params.round}}>"
[[steps]]
id = "index"
kind = "tool"
action = "write"
with = { path = "runs/{{params.round}}.index", text = "{{steps.name}} {{steps.draft}}" }
"#;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Work {
    Turn,
    WindowTurn,
    Restore,
    Merge,
    Compaction,
    Workflow,
}

const ALL_WORK: [Work; 6] =
    [Work::Turn, Work::WindowTurn, Work::Restore, Work::Merge, Work::Compaction, Work::Workflow];

fn answer(request: &Received) -> Say {
    if is_summary(request) {
        return Say::text("The gist.");
    }
    if let Some((_, round)) = told(request).rsplit_once("Draft <") {
        let round = round.split('>').next().unwrap();
        return calls_then(request, [write(&format!("runs/{round}.draft"), round)], "Drafted");
    }
    let mut results = 0;
    for message in request.messages().iter().rev() {
        results += usize::from(message["role"] == "tool");
        let text = message["content"].as_str().filter(|_| message["role"] == "user").unwrap_or_default();
        if let Some((name, number)) =
            text.lines().rev().find_map(|line| line.strip_prefix("Turn ")?.split_once(' '))
        {
            return steps(name, number.parse().unwrap())
                .into_iter()
                .nth(results)
                .unwrap_or(Say::text("Done."));
        }
    }
    Say::text("Fine")
}

struct Soak {
    window: Option<WindowCore>,
    rig: Rig,
    random: fastrand::Rng,
    round: usize,
    /// A repository of its own, since a merge needs a folder in which no agent works.
    repository: String,
    branch: Made,
    /// How long each kind of work takes, which a kill must fall within.
    spans: BTreeMap<Work, Duration>,
    kills: BTreeMap<Work, usize>,
}

impl Soak {
    fn new(seed: u64) -> Self {
        let rig = Rig::new();
        rig.model.respond_with(answer);
        preset(&rig, "pair", PAIR);
        let repository = rig.path().join("repository").display().to_string();
        rig.write(format!("{repository}/.gitignore"), ".env\n");
        rig.git(&["-C", &repository, "init", "-q"]);
        commit(&rig, &repository);
        let first = rig.command(&["run", "--json", "Hello"]).current_dir(&repository).spawn().unwrap();
        let branch = Made::from(&rig, &text_of(&Ran::of(first).succeeded().json()["session"]), &[]);
        let (spans, kills, random) = (BTreeMap::new(), BTreeMap::new(), fastrand::Rng::with_seed(seed));
        Self { window: None, rig, random, round: 0, repository, branch, spans, kills }
    }

    /// Waits for a random moment of the work. False if the work was over first.
    fn await_kill(&mut self, work: Work, mut is_over: impl FnMut(&Self) -> bool) -> bool {
        let (started, span) =
            (Instant::now(), self.spans.get(&work).copied().unwrap_or(Duration::from_millis(150)));
        let moment = span.mul_f64(self.random.f64().sqrt());
        while !is_over(self) {
            if started.elapsed() > moment {
                self.spans.insert(work, span.mul_f64(1.15));
                *self.kills.entry(work).or_default() += 1;
                return true;
            }
            std::thread::sleep(Duration::from_millis(1));
        }
        self.spans.insert(work, (started.elapsed() + span) / 2);
        false
    }

    /// The exit status is -1 if it was killed.
    fn kill(&mut self, work: Work, arguments: &[&str]) -> Ran {
        let mut process = self.rig.command(arguments).arg("--json").spawn().unwrap();
        self.await_kill(work, |_| process.try_wait().unwrap().is_some());
        let _ = process.kill();
        let ran = Ran::of(process);
        eprintln!("  {arguments:?}: {}", ran.code);
        ran
    }

    fn round(&mut self, work: Work, victim: &mut Thread, bystander: &mut Thread) {
        self.round += 1;
        eprintln!("round {}: {work:?} in {}", self.round, victim.name);
        victim.edit_as_person(&self.rig);
        let (window, prompt) =
            (self.window.get_or_insert_with(|| WindowCore::start(&self.rig)), bystander.prompt(self.round));
        let command = if work == Work::WindowTurn || self.random.bool() {
            Some(self.rig.spawn(&["run", "--json", "--session", &bystander.id, &prompt]))
        } else {
            window.send(&bystander.id, &prompt);
            None
        };
        match work {
            Work::Turn => self.turn(victim),
            Work::WindowTurn => self.window_turn(victim),
            Work::Restore => self.restore(victim),
            Work::Merge => self.merge(),
            Work::Compaction => self.compaction(victim),
            Work::Workflow => self.workflow(),
        }
        let told =
            command.map(|command| Told::by_command(&Ran::of(command).succeeded())).unwrap_or_else(|| {
                wait_until("the window's turn ends", || self.window_told().end.is_some());
                self.window_told()
            });
        bystander.settle_turn(&self.rig, self.round, told);
        self.rig.model.take_requests();
    }

    fn window_told(&self) -> Told {
        self.window.as_ref().unwrap().told()
    }

    fn turn(&mut self, thread: &mut Thread) {
        let ran = self.kill(Work::Turn, &["run", "--session", &thread.id, &thread.prompt(self.round)]);
        thread.settle_turn(&self.rig, self.round, Told::by_command(&ran));
    }

    fn window_turn(&mut self, thread: &mut Thread) {
        self.window.as_mut().unwrap().send(&thread.id, &thread.prompt(self.round));
        let is_due = self.await_kill(Work::WindowTurn, |soak| soak.window_told().end.is_some());
        let mut killed = self.window.take_if(|_| is_due);
        killed.iter_mut().for_each(WindowCore::kill);
        thread.settle_turn(
            &self.rig,
            self.round,
            killed.map_or_else(|| self.window_told(), |core| core.told()),
        );
    }

    /// A rewind of the last few turns, or its redo. Conversation and files are both before it or both after it.
    fn restore(&mut self, thread: &mut Thread) {
        let mut other = thread.clone();
        other.turns.truncate(thread.turns.len().saturating_sub(self.random.usize(1..=4)));
        if thread.turns.is_empty() {
            return;
        }
        let (id, message) = (thread.id.clone(), (other.turns.len() + 2).to_string());
        let rewind = ["rewind", &id, "--to", &message, "--yes"];
        let ran = if self.random.bool() {
            self.kill(Work::Restore, &rewind)
        } else {
            self.rig.json(&rewind);
            std::mem::swap(thread, &mut other);
            self.kill(Work::Restore, &["redo", &id, "--yes"])
        };
        assert!(ran.code <= 0, "{ran:?}");
        let shown = thread.shown(&self.rig);
        if !ran.out.is_empty() || other.is_shown_in(&shown) {
            *thread = other;
        }
        thread.check_against(&self.rig, &shown);
    }

    fn merge(&mut self) {
        let (round, parent, folder) =
            (self.round.to_string(), self.repository.clone(), self.branch.folder.clone());
        for (side, name) in [(&parent, "ours"), (&folder, "theirs")] {
            self.rig.write(format!("{side}/{name}-{round}"), &round);
            commit(&self.rig, side);
        }
        let (verb, id) = (["merge", "sync", "apply"][self.random.usize(..3)], self.branch.id.clone());
        let ran = self.kill(Work::Merge, &["branch", verb, &id]);
        assert!(ran.code <= 0, "{ran:?}");
        let rig = &self.rig;
        let (receiver, brought) = if verb == "sync" { (&folder, "ours") } else { (&parent, "theirs") };
        let (brought, mine) = (format!("{receiver}/{brought}-{round}"), format!("{receiver}/.env"));
        rig.write(&mine, &round);
        // One that died before its first entry in the journal has done nothing, and is asked for again.
        if rig.json(&["branch", "recover"])[0].is_null() && ran.out.is_empty() && !rig.exists(&brought) {
            self.branch.run(rig, verb).succeeded();
        }
        assert_eq!([rig.read(brought), rig.read(mine)], [round.as_str(); 2]);
        if verb == "apply" {
            commit(rig, &parent);
        }
        assert_eq!(status(rig, &parent) + &status(rig, &folder), "");
    }

    fn compaction(&mut self, thread: &Thread) {
        let summaries = |shown: &serde_json::Value| shown.to_string().matches(r#""label":"Summary""#).count();
        let before = summaries(&thread.shown(&self.rig));
        let ran = self.kill(Work::Compaction, &["run", "--session", &thread.id, "/compact"]);
        assert!(ran.code <= 0 || ran.err.contains("to compact"), "{ran:?}");
        let shown = thread.shown(&self.rig);
        let added = summaries(&shown) - before;
        assert!(added == 1 || added == 0 && ran.code != 0, "{added} summaries: {ran:?}");
        thread.check_against(&self.rig, &shown);
    }

    fn workflow(&mut self) {
        let round = self.round;
        let ran = self.kill(Work::Workflow, &["workflow", "start", "pair", &format!("round={round}")]);
        assert!(ran.code <= 0, "{ran:?}");
        let (rig, title) = (&self.rig, format!("Pair {round}"));
        let runs = workflow(rig, &["list"]);
        let Some(run) = runs["runs"].as_array().unwrap().iter().find(|run| run["title"] == title) else {
            return assert!(
                ran.out.is_empty() && !rig.exists(format!("runs/{round}.draft")),
                "the run is lost"
            );
        };
        if run["status"] != "complete" {
            assert_status(&workflow(rig, &["resume", &text_of(&run["id"])]), "complete");
        }
        let files = ["draft", "index"].map(|kind| rig.read(format!("runs/{round}.{kind}")));
        assert_eq!(files, [round.to_string(), "Fine Drafted".into()]);
    }
}

/// The seed fixes the order of the work and the moments' places in it. The machine's pace does the rest.
fn soak(kills: usize, seed: u64) {
    eprintln!("COPPICE_SOAK_SEED={seed}");
    let mut soak = Soak::new(seed);
    let [mut victim, mut bystander] = ["oak", "ash"].map(|name| Thread::new(&soak.rig, name));
    let mut due = Vec::new();
    while soak.kills.values().sum::<usize>() < kills {
        if due.is_empty() {
            soak.rig.coppice(&["doctor"]).succeeded();
            due.extend(ALL_WORK);
            soak.random.shuffle(&mut due);
        }
        if soak.random.bool() {
            std::mem::swap(&mut victim, &mut bystander);
        }
        soak.round(due.pop().unwrap(), &mut victim, &mut bystander);
    }
    // Every step that landed is in a checkpoint: all of them can be taken back, and the person's edits stay.
    for mut thread in [victim, bystander].into_iter().filter(|thread| !thread.turns.is_empty()) {
        thread.check_against(&soak.rig, &thread.shown(&soak.rig));
        soak.rig.json(&["rewind", &thread.id, "--to", "2", "--yes"]);
        thread.turns.clear();
        thread.check_against(&soak.rig, &thread.shown(&soak.rig));
    }
    soak.rig.coppice(&["doctor"]).succeeded();
    eprintln!("{} rounds, kills: {:?}", soak.round, soak.kills);
}

#[test]
fn a_few_random_kills_lose_nothing() {
    soak(5, 1);
}

#[test]
#[ignore = "takes minutes"]
fn two_hundred_random_kills_lose_nothing() {
    let number = |name| std::env::var(name).ok().map(|number| number.parse::<u64>().expect(name));
    soak(
        number("COPPICE_SOAK_KILLS").unwrap_or(200) as usize,
        number("COPPICE_SOAK_SEED").unwrap_or_else(|| fastrand::u64(..)),
    );
}
