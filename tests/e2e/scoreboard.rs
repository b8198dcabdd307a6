//! The progress scoreboard: writes, evidence, milestones, the person's actions and play mode.

use std::process::Command;

use coppice_protocol::{
    ActOnTrack, ChangeSet, Delivery,
    EvidenceState::{Checked, Claimed, Stale},
    GetScoreboard, ListChanges, ListTracks, PlayEnd, PlayState, ScoreboardView, SessionId, Stop, TrackAction,
};
use coppice_testkit::{Gate, Say, wait_until};
use serde_json::{Value, json};

use crate::{
    compaction::configure,
    rig::{Core, Rig, bash, read, text_of, write},
};

pub fn row(id: &str, percent: u32, evidence: &str) -> Value {
    json!({ "id": id, "label": id.to_uppercase(), "percent": percent, "evidence": evidence })
}

fn board(rows: impl IntoIterator<Item = Value>) -> Say {
    Say::call("tracking_write", json!({ "rows": Vec::from_iter(rows) }))
}

fn raise(id: &str, percent: u32) -> Say {
    Say::call(
        "tracking_write",
        json!({ "merge": true, "rows": [{ "id": id, "percent": percent, "evidence": "so" }] }),
    )
}

fn milestone() -> Say {
    Say::call("tracking_checkpoint", json!({ "label": "Here" }))
}

fn view(core: &Core, session: &str) -> ScoreboardView {
    core.call(GetScoreboard { session: session.into() })
}

fn git(rig: &Rig, line: &str) -> String {
    let mut git = Command::new("git");
    git.args(["-c", "user.name=T", "-c", "user.email=t@example.com", "-c", "commit.gpgsign=false"])
        .args(line.split(' '));
    let output = git.current_dir(rig.root()).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap().trim().into()
}

#[test]
fn track_offers_the_tools_and_the_board_follows_rewind_redo_and_fork() {
    let rig = Rig::new();
    let session = rig.start("Hello", []);
    assert!(!rig.model.last_request().tools().contains(&"tracking_write".into()));
    rig.go_on(
        &session,
        "/track the port",
        [board([row("api", 5, "")]), board([row("api", 40, "seen"), row("ui", 0, "")])],
    );
    assert!(rig.model.last_request().tools().contains(&"tracking_write".into()));
    assert!(
        rig.results()[0].contains("needs evidence")
            && rig.results()[1].starts_with("Revision 1: 20% overall.")
    );
    rig.go_on(&session, "On", [raise("ui", 100), board([row("ui", 100, "so")])]);
    assert!(rig.model.last_request().text().contains("- API (api): 40%, active, evidence claimed"));
    assert!(rig.results()[2].contains("70% overall") && rig.results()[3].contains("shown: API"));

    let shown = |session: &str| rig.coppice(&["run", "--session", session, "/track show"]).succeeded().out;
    assert!(shown(&session).contains("Removed at 40%: API"));
    let fork = text_of(&rig.json(&["rewind", &session, "--to", "3", "--fork", "--yes"])["session"]);
    rig.go_on(&fork, "/track pursue api", [raise("api", 60)]);
    assert!(shown(&fork).contains("30% overall") && shown(&session).contains("100% overall"));
    rig.json(&["rewind", &session, "--to", "3", "--yes"]);
    assert!(shown(&session).contains("20% overall"));
    rig.json(&["redo", &session, "--yes"]);
    assert!(shown(&session).contains("100% overall"));
    assert_eq!(rig.window().call(ListTracks).len(), 2);
    assert_eq!(std::fs::read_dir(rig.root()).unwrap().count(), 0);
}

#[test]
fn evidence_is_checked_and_goes_stale() {
    let rig = Rig::new();
    rig.write("src/a.rs", "one");
    for line in ["init -q", "add .", "commit -qm One"] {
        git(&rig, line);
    }
    let rows = [
        row("file", 50, "see src/a.rs:1"),
        row("commit", 50, &format!("in {}.", git(&rig, "rev-parse --short=12 HEAD"))),
        row("passed", 50, "`test -f src/a.rs` passes"),
        row("failed", 50, "`test -f nope` passes"),
        row("piped", 50, "`test -d nope` passes"),
        row("missing", 50, "src/a.rs and src/b.rs"),
        row("outside", 50, "../home/sessions.db"),
        row("words", 50, "3/4 done, e.g. the parser"),
    ];
    let session = rig.start(
        "Go",
        [
            bash("cd . && test -f src/a.rs"),
            bash("test -f nope"),
            bash("test -d nope | cat"),
            board(rows.clone()),
        ],
    );
    let core = rig.window();
    let states = || {
        view(&core, &session).board.rows.iter().map(|row| row.evidence_state().unwrap()).collect::<Vec<_>>()
    };
    assert_eq!(states(), [Checked, Checked, Checked, Claimed, Claimed, Claimed, Claimed, Claimed]);

    git(&rig, "commit -q --amend -m Two");
    rig.go_on(&session, "On", [read("src/a.rs"), write("src/a.rs", "two")]);
    assert_eq!(states()[..3], [Stale; 3]);
    rig.go_on(&session, "Again", [board(rows.clone())]);
    assert_eq!([states()[0], states()[2]], [Stale; 2]);
    let recheck = Say::call("tracking_write", json!({ "merge": true, "rows": [rows[0], rows[2]] }));
    rig.go_on(&session, "Align", [bash("test -f src/a.rs"), recheck]);
    assert_eq!([states()[0], states()[2]], [Checked; 2]);
}

#[test]
fn a_milestone_records_git_in_any_state_and_links_to_its_diff() {
    let rig = Rig::new();
    rig.write("a b.txt", "one\n");
    let session = rig.start("No git", [board([row("api", 10, "so"), row("ui", 0, "")]), milestone()]);
    git(&rig, "init -q -b trunk");
    rig.go_on(&session, "Unborn", [milestone()]);
    for line in ["add .", "commit -qm One", "checkout -q --detach"] {
        git(&rig, line);
    }
    rig.write("a b.txt", "two\n");
    let head = git(&rig, "rev-parse HEAD");
    rig.go_on(&session, "Detached", [milestone(), write("new.txt", "x\n"), raise("ui", 50)]);
    assert_eq!(git(&rig, "rev-parse HEAD"), head);
    git(&rig, "commit -qam Two");

    let core = rig.window();
    let milestones = view(&core, &session).board.milestones;
    let facts: Vec<_> =
        milestones.iter().map(|it| (it.branch.as_deref(), it.head.as_ref(), it.dirty.join(","))).collect();
    assert_eq!(
        facts,
        [
            (None, None, "".into()),
            (Some("trunk"), None, "a b.txt".into()),
            (None, Some(&head), "a b.txt".into())
        ]
    );
    let of = ChangeSet::Between { from: milestones[2].checkpoint.clone(), to: None };
    let workspace = core.detail(&session.as_str().into()).summary.workspace;
    let changes = core.call(ListChanges { workspace, of, offset: 0, limit: 9 });
    assert_eq!(changes.files.iter().map(|file| &file.path).collect::<Vec<_>>(), ["new.txt"]);
    let shown = rig.coppice(&["run", "--session", &session, "/track show"]).out;
    assert!(shown.contains("Since cp-3: +25 points, 1 commits, ui +50."), "{shown}");
}

#[test]
fn each_action_reaches_the_model_once() {
    let rig = Rig::new();
    rig.write("a", "a");
    let session = rig.start("Go", [board([row("api", 10, "so"), row("ui", 0, "")])]);
    let (core, id) = (rig.window(), SessionId::from(session.as_str()));
    let act = |action| core.try_call(ActOnTrack { session: id.clone(), action });
    let count = |words| rig.model.last_request().text().matches(words).count();
    for (action, words) in [
        (TrackAction::Pursue("ui".into()), "Work on the scoreboard row \"UI\""),
        (TrackAction::Align, "Check each row"),
        (TrackAction::CheckpointRequest, "record a milestone"),
    ] {
        rig.script([]);
        act(action).unwrap();
        core.wait_until_idle(&id);
        assert_eq!(count(words), 1);
    }
    let (gate, turns, asked) = (Gate::new(), core.detail(&id).totals.turns, rig.model.requests().len());
    rig.script([read("a").after(&gate)].into_iter().chain(vec![read("a"); 18]));
    core.send(&id, "Long", Delivery::Queue);
    rig.model.wait_for_requests(asked + 1);
    for action in [TrackAction::Scout, TrackAction::DismissRow("ui".into())] {
        act(action).unwrap();
    }
    gate.open();
    core.wait_until_idle(&id);
    assert_eq!(
        ["Research the open", "dismissed the row \"ui\"", "If a row of the scoreboard"].map(count),
        [1; 3]
    );
    assert_eq!(core.detail(&id).totals.turns, turns + 1);

    assert!(act(TrackAction::Dismiss { force: false }).unwrap_err().message.contains("open rows"));
    act(TrackAction::Dismiss { force: true }).unwrap();
    assert!(view(&core, &session).board.dismissed);
    rig.go_on(&session, "On", [raise("api", 20)]);
    assert!(!view(&core, &session).board.dismissed);
}

#[test]
fn play_mode_ends_when_done_without_progress_or_at_its_budget() {
    for (turns, expected) in [
        (vec![vec![raise("ui", 100)], vec![raise("api", 100)]], PlayEnd::NothingOpen),
        (
            vec![vec![raise("ui", 60)], vec![], vec![raise("ui", 55)], vec![raise("ui", 60)]],
            PlayEnd::NoProgress,
        ),
        ((51..56).map(|percent| vec![raise("ui", percent)]).collect(), PlayEnd::Budget),
    ] {
        let rig = Rig::new();
        configure(&rig, "[plugins.scoreboard]\nplay_delay_ms = 0\nplay_turns = 5");
        let blocked = json!({ "id": "db", "label": "DB", "percent": 90, "evidence": "so", "status": "blocked", "note": "No key" });
        let session = rig.start("Go", [board([row("api", 0, ""), row("ui", 50, "so"), blocked])]);
        let (core, count) = (rig.window(), turns.len());
        turns.into_iter().for_each(|steps| rig.script(steps));
        core.send(&session.as_str().into(), "/track play", Delivery::Queue);
        wait_until("play mode has ended", || matches!(view(&core, &session).play, PlayState::Ended { .. }));
        assert_eq!(view(&core, &session).play, PlayState::Ended { why: expected });
        let said = rig.said(&session, "user");
        assert!(said.len() == count + 1 && said[1].contains("(ui)"), "{said:?}");
    }
}

#[test]
fn pause_stop_and_rewind_switch_play_mode_off() {
    let rig = Rig::new();
    configure(&rig, "[plugins.scoreboard]\nplay_delay_ms = 3600000");
    // A session each: in one that is still letting go of a turn, play would wait out the delay.
    let start = || {
        let session = rig.start("Go", [board([row("api", 0, "")])]);
        (SessionId::from(session.as_str()), session)
    };
    let core = rig.window();
    for off in ["/track pause", "/rewind 2"] {
        let (id, session) = start();
        rig.script([]);
        core.turn(&id, "/track play");
        assert_eq!(view(&core, &session).play, PlayState::Playing { turns: 1, of: 10 });
        let sent = core.call(coppice_protocol::SendMessage {
            session: id.clone(),
            text: off.into(),
            delivery: Delivery::Queue,
        });
        if let coppice_protocol::Sent::Command(coppice_protocol::CommandOutcome::Restore {
            target,
            choices,
            ..
        }) = sent
        {
            core.call(coppice_protocol::PreviewRestore { target, choices });
        }
        assert_eq!(view(&core, &session).play, PlayState::Off);
    }
    let (id, session) = start();
    let asked = rig.model.requests().len();
    rig.model.push(Say::text("Hm").stall());
    core.send(&id, "/track play", Delivery::Queue);
    rig.model.wait_for_requests(asked + 1);
    core.call(Stop { session: id.clone() });
    assert_eq!(view(&core, &session).play, PlayState::Ended { why: PlayEnd::Interrupted });
}

#[test]
fn a_delegated_row_goes_to_a_subagent_whose_changes_follow_the_rewind() {
    let rig = Rig::new();
    let session = rig.start("The password is quince", [board([row("api", 0, "")])]);
    rig.go_on(
        &session,
        "/track delegate api",
        [write("api.rs", ""), Say::text("Wrote api.rs"), raise("api", 100)],
    );
    let requests = rig.model.requests();
    let (task, report) = (requests[2].text(), requests[4].text());
    assert!(
        ["quince", "You are a subagent", "Do the work of this"].iter().all(|words| task.contains(words)),
        "{task}"
    );
    assert!(report.contains("Wrote api.rs\n\n[The user gave the scoreboard row api"), "{report}");
    rig.json(&["rewind", &session, "--to", "1", "--yes"]);
    assert!(!rig.exists("api.rs"));
}

#[test]
fn play_mode_is_seen_and_paused_from_another_process_and_ends_with_its_own() {
    let rig = Rig::new();
    configure(&rig, "[plugins.scoreboard]\nplay_delay_ms = 3600000");
    let session = rig.start("Go", [board([row("api", 0, "")])]);
    let core = rig.window();
    for is_killed in [false, true] {
        rig.script([]);
        let mut playing = rig.spawn(&["run", "--session", &session, "/track play"]);
        wait_until("it plays", || view(&core, &session).play == PlayState::Playing { turns: 1, of: 10 });
        if is_killed {
            playing.kill().unwrap();
        } else {
            core.call(ActOnTrack { session: session.as_str().into(), action: TrackAction::Pause });
        }
        assert_eq!(playing.wait().unwrap().success(), !is_killed);
        assert!(!matches!(view(&core, &session).play, PlayState::Playing { .. }));
    }
}
