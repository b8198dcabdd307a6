//! The four mathematics presets, from the command line.

#[cfg(unix)]
pub mod lean;

use coppice_testkit::Say;
use serde_json::{Value, json};

use crate::{
    articles::Turn,
    rig::{Rig, text_of},
    workflows::harness::{answer, assert_status, calls_then, kill_at_each_entry, member, told, workflow},
};

pub const PROBLEM: &str = r"Show that $\sum_{k=1}^{n} (2k-1) = n^2$.";

pub fn claim(title: &str, statement: &str, more: Value) -> Say {
    let mut card =
        json!({ "kind": "claim", "title": title, "statement": statement, "argument": "Expand both sides." });
    card.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    Say::call("vibe_record", card)
}

pub fn lemma() -> Say {
    claim("Step from $n^2$ to $(n+1)^2$", "For every natural $n$, $(n+1)^2 - n^2 = 2n + 1$.", json!({}))
}

pub fn theorem(depends: &[&str]) -> Say {
    let statement = r"For every natural $n$, $$\sum_{k=1}^{n} (2k-1) = n^2.$$";
    let argument = r"By induction. Both sides are $0$ at $n = 0$, and both grow by $2n+1$ from $n$ to $n+1$.";
    claim(
        "Odd numbers sum to $n^2$",
        statement,
        json!({ "problem": "P1", "depends": depends, "argument": argument }),
    )
}

pub fn verify(id: &str) -> Say {
    Say::call("vibe_verify", json!({ "id": id }))
}

pub fn is_vote(prompt: &str) -> bool {
    prompt.contains("Give `value`")
}

/// The first solver, or the first resident in the first round.
pub fn is_prover(member: &str, prompt: &str) -> bool {
    member == "solver-P1-1-1" || member == "r-1" && prompt.contains("Round 1. Your colleagues")
}

fn turn(member: &str, prompt: &str) -> Turn {
    let report = json!({ "done": true, "progress": "Induction works." });
    let method = json!({ "kind": "method", "title": "Compare differences", "statement": "Two sequences that start and grow alike." });
    match member {
        _ if is_vote(prompt) => {
            (Vec::new(), json!({ "value": 1, "reason": format!("{member} checked the step.") }))
        }
        "explorer" => (Vec::new(), json!({ "directions": ["Induct on n."] })),
        "planner" => {
            let first =
                prompt.lines().find_map(|line| Some(line.strip_prefix("- ")?.split_once(" (priority")?.0));
            (Vec::new(), json!({ "order": [first] }))
        }
        "keeper" => (vec![Say::call("vibe_record", method)], json!("Kept.")),
        "r-1" if is_prover(member, prompt) => (vec![theorem(&[]), verify("C1")], report),
        _ if is_prover(member, prompt) => (vec![theorem(&[])], report),
        _ => (Vec::new(), report),
    }
}

/// A rig whose team proves [`PROBLEM`], except where `differently` changes a member's turn.
pub fn rig_for(differently: impl Fn(&str, &str, &mut Turn) + Send + Sync + 'static) -> Rig {
    let rig = Rig::new();
    rig.model.respond_with(move |request| {
        let (member, prompt) = (member(request), told(request));
        let mut turn = turn(&member, &prompt);
        differently(&member, &prompt, &mut turn);
        calls_then(request, turn.0, &turn.1.to_string())
    });
    rig
}

fn start(rig: &Rig, preset: &str, params: &[&str]) -> Value {
    workflow(rig, &[&["start", preset, &format!("problem={PROBLEM}")], params].concat())
}

/// As `C1 agreed`.
fn standings(rig: &Rig, run: &Value) -> Vec<String> {
    let line = |node: &Value| format!("{} {}", text_of(&node["id"]), text_of(&node["standing"]));
    rig.json(&["claims", &text_of(&run["id"])]).as_array().unwrap().iter().map(line).collect()
}

fn path(run: &Value, file: &str) -> String {
    format!("VibeMath/Projects/{}/{file}", text_of(&run["id"]))
}

#[track_caller]
fn vibe(rig: &Rig, line: &str) -> String {
    rig.coppice(&["run", &format!("/vibe {line}")]).succeeded().out
}

/// All that a member's last request held.
fn heard(rig: &Rig, wanted: &str) -> String {
    rig.model.requests().into_iter().rfind(|request| member(request) == wanted).unwrap().text()
}

fn survives_kills(preset: &str, params: &[&str]) -> (Vec<String>, usize) {
    let problem = format!("problem={PROBLEM}");
    let arguments =
        [&["workflow", "start", preset, &problem, "mode=manual", "max_parallel=1"], params].concat();
    let outcome = |rig: &Rig, run: &Value| {
        assert!(rig.read(path(run, "Verified/C1.md")).contains("- status: agreed"));
        assert!(rig.read(path(run, "Problems/conclusion.md")).contains("**C1, agreed.**"));
        let says_lean = |request: &coppice_testkit::Received| request.body.to_string().contains("lean_");
        assert!(!rig.model.requests().iter().any(says_lean), "with Lean off, no member hears of its tools");
        (
            standings(rig, run),
            run["steps"].as_array().unwrap().iter().filter(|step| step["kind"] == "human").count(),
        )
    };
    kill_at_each_entry(|| rig_for(|_, _, _| {}), &arguments, |_| "approve", outcome)
}

#[test]
fn v2_runs_through_kills_and_gates() {
    let (standings, gates) = survives_kills("maths-v2", &["verifier_count=2"]);
    assert_eq!((standings.join(", ").as_str(), gates), ("P1 agreed, C1 agreed", 3));
}

#[test]
fn v3_runs_through_kills_and_gates() {
    let params = ["verifier_count=1", "method_keep_every=1", "method_auto_promote=true"];
    let (standings, gates) = survives_kills("maths-v3", &params);
    assert_eq!((standings.join(", ").as_str(), gates), ("P1 agreed, C1 agreed, M1 open", 4));
}

#[test]
fn v4_runs_through_kills_and_gates() {
    let (standings, gates) = survives_kills("maths-v4", &["resident_count=2"]);
    assert_eq!((standings.join(", ").as_str(), gates), ("P1 agreed, C1 agreed", 2));
}

#[test]
fn v5_runs_through_kills_and_gates() {
    let (standings, gates) = survives_kills("maths-v5", &["researcher_count=1"]);
    assert_eq!((standings.join(", ").as_str(), gates), ("P1 agreed, C1 agreed", 2));
}

#[test]
fn first_votes_are_sealed_and_a_withdrawn_lemma_shakes_what_rests_on_it() {
    let rig = rig_for(|member, prompt, (calls, reply)| {
        if is_prover(member, prompt) {
            *calls = vec![lemma(), theorem(&["c1"])];
        } else if member == "verifier-2" && prompt.contains("# C2") && prompt.contains("Vote on your own") {
            *reply = json!({ "value": 0.4, "reason": "The base case is missing." });
        }
    });
    let misspelt = start(&rig, "maths-v2", &["voter_models=scripted,other"]);
    assert!(text_of(&misspelt["reason"]["message"]).contains("No provider lists"), "it is no abstention");
    rig.model.take_requests();
    let run = start(&rig, "maths-v2", &["voter_models=scripted,environment/other"]);
    assert_status(&run, "complete");
    assert_eq!(standings(&rig, &run), ["P1 agreed", "C1 agreed", "C2 agreed"]);
    let requests = rig.model.requests();
    let (sealed, debated): (Vec<_>, Vec<_>) =
        requests.iter().filter(|it| is_vote(&told(it))).partition(|it| told(it).contains("Vote on your own"));
    assert_eq!((sealed.len(), debated.len()), (6, 3));
    assert!(
        sealed
            .iter()
            .all(|it| !it.text().contains("base case is missing") && !told(it).contains("checked the step"))
    );
    assert!(debated.iter().all(|it| told(it).contains("verifier-2 voted 0.4: The base case is missing.")));
    assert!(sealed.iter().all(|it| (it.body["model"] == "other") == (member(it) == "verifier-2")));
    assert!(told(sealed[5]).contains("C1 (agreed)"), "the lemma is judged first");

    assert!(vibe(&rig, "withdraw C1").contains("C2 (agreed, shaken by C1)"));
    assert_eq!(standings(&rig, &run), ["P1 open", "C1 withdrawn", "C2 agreed"]);
    assert!(!rig.exists(path(&run, "Verified/C1.md")) && !rig.exists(path(&run, "Verified/C2.md")));
    assert_status(&workflow(&rig, &["status"]), "paused");
    assert_eq!(rig.model.requests().len(), requests.len(), "nothing is spent until the person resumes");

    vibe(&rig, "priority P1 never");
    vibe(&rig, "verify C1");
    vibe(&rig, "resume");
    assert_status(&workflow(&rig, &["status"]), "complete");
    assert!(rig.exists(path(&run, "Verified/C2.md")));
}

#[test]
fn an_unsolved_problem_goes_to_the_person_whose_hint_reaches_the_explorer() {
    let rig = rig_for(|member, prompt, (calls, reply)| {
        if is_prover(member, prompt) {
            let conjecture =
                claim("Gnomons", "Each odd number is a gnomon.", json!({ "argument": null, "value": 0.9 }));
            *calls = vec![theorem(&[]), conjecture];
        } else if member == "verifier-1" {
            reply["value"] = json!(0.9);
        }
    });
    let run = start(&rig, "maths-v2", &["max_explorer_retries=1", "debate_max_rounds=2", "verifier_count=2"]);
    assert_eq!(run["gates"][0]["title"], "The problem is not solved", "{run:#}");
    assert_eq!(standings(&rig, &run), ["P1 open", "C1 undecided", "C2 open", "P2 open"]);
    assert!(vibe(&rig, "show C1").contains("- probability: 0.50"));
    let run = workflow(&rig, &["answer", &text_of(&run["id"]), "continue", "-m", "Draw the squares"]);
    assert!(heard(&rig, "explorer").contains("**person:** Draw the squares"));
    let run = answer(&rig, &run, "finish");
    assert_status(&run, "complete");
    assert!(text_of(&run["result"]).contains("Not solved."));
}

#[test]
fn the_person_can_override_a_verdict_and_a_return_to_auto_approves_what_waits() {
    let rig = rig_for(|_, prompt, (_, reply)| {
        if is_vote(prompt) && prompt.contains("# C1") {
            reply["value"] = json!(0);
        }
    });
    let run = answer(&rig, &start(&rig, "maths-v4", &["mode=manual", "resident_count=1"]), "approve");
    assert!(text_of(&run["gates"][0]["text"]).starts_with("The voters hold it false."), "{run:#}");
    vibe(&rig, "claim $1 + 3 = 4$");
    let run = answer(&rig, &run, "true");
    assert_eq!(run["gates"][0]["title"], "Verdict on C2: $1 + 3 = 4$");
    vibe(&rig, "mode auto");
    assert_status(&workflow(&rig, &["status"]), "complete");
    assert_eq!(standings(&rig, &run), ["P1 waived", "C1 waived", "C2 agreed"]);
}

#[test]
fn an_institute_hires_within_its_limits_fires_its_own_temps_and_meets() {
    let hire = || Say::call("vibe_hire", json!({ "task": "Check n up to 10." }));
    let fire = |member: &str| Say::call("vibe_fire", json!({ "member": member }));
    let rig = rig_for(move |member, prompt, (calls, _)| {
        let assignment =
            json!({ "member": "t-1", "subject": "Small cases", "reason": "Cheap", "acceptance": "A table" });
        match member {
            _ if !prompt.contains("Round 1. Your colleagues") => {}
            "acad" => {
                *calls =
                    vec![hire(), hire(), hire(), Say::call("vibe_assign", assignment), fire("t-1"), hire()]
            }
            "r-1" => calls.extend([
                hire(),
                hire(),
                fire("t-2"),
                Say::call("vibe_meeting", json!({ "agenda": "Is it enough?" })),
            ]),
            _ => {}
        }
    });
    let run = start(
        &rig,
        "maths-v5",
        &["researcher_count=1", "max_parallel=1", "max_temp_per_member=2", "max_temp_total=3"],
    );
    assert_status(&run, "complete");
    let line =
        |it: &Value| format!("{}{}", text_of(&it["id"]), if it["fired"] == true { " fired" } else { "" });
    let members: Vec<_> = run["members"].as_array().unwrap().iter().map(line).collect();
    assert_eq!(members, ["acad", "r-1", "t-1 fired", "t-2", "t-3", "t-4"]);
    for boss in ["acad", "r-1"] {
        assert_eq!(heard(&rig, boss).matches("can have 2 temps at a time, and the institute 3").count(), 1);
    }
    assert!(
        heard(&rig, "r-1").contains("t-2 is not a temp of yours")
            && heard(&rig, "r-1").contains("Is it enough?")
    );
    assert_eq!(json!([run["tasks"][0]["subject"], run["tasks"][0]["owner"]]), json!(["Small cases", null]));
    let requests = rig.model.requests();
    assert!(
        requests
            .iter()
            .all(|it| member(it) != "t-1" && !(member(it).starts_with("t-") && is_vote(&told(it))))
    );
    assert!(heard(&rig, "t-2").contains("acad has hired you"));
}

#[test]
fn a_rewind_of_the_projects_files_loses_no_card() {
    let rig = rig_for(|_, _, _| {});
    let before = text_of(&rig.json(&["snapshot"])["checkpoint"]);
    let run = start(&rig, "maths-v2", &["verifier_count=1"]);
    rig.json(&["rollback", &before, "--yes"]);
    assert!(!rig.exists(path(&run, "Verified/C1.md")));
    assert_eq!(standings(&rig, &run), ["P1 agreed", "C1 agreed"]);
    vibe(&rig, "resume");
    assert!(rig.exists(path(&run, "Verified/C1.md")));
}

#[test]
fn a_member_cannot_take_a_meeting_off_the_board() {
    let rig = rig_for(|member, prompt, (calls, _)| {
        if member == "r-1" && prompt.contains("Give `value`") {
            let change = json!({ "task_id": "meet-progress-1", "expected_revision": 1, "action": "delete" });
            calls.push(Say::call("team_task_update", change));
        }
    });
    start(&rig, "maths-v5", &["researcher_count=1", "meeting_keep_every=1"]);
    assert!(heard(&rig, "r-1").contains("The host holds that itself"));
}

#[test]
fn a_claim_on_an_undecided_lemma_is_shaken_and_solves_nothing() {
    let rig = rig_for(|member, prompt, (calls, reply)| {
        if is_prover(member, prompt) {
            *calls = vec![lemma(), theorem(&["C1"])];
        } else if is_vote(prompt) && prompt.contains("# C1") {
            reply["value"] = json!(0.9);
        }
    });
    let run = start(&rig, "maths-v2", &["max_explorer_retries=1", "verifier_count=1"]);
    assert_eq!(standings(&rig, &run)[..3], ["P1 open", "C1 undecided", "C2 agreed"]);
    assert!(vibe(&rig, "show C2").contains("shaken by: C1") && !rig.exists(path(&run, "Verified/C2.md")));
}

/// A team that proves the first problem with C1, and a second with a claim that rests on C1.
pub fn two_problem_team() -> Rig {
    rig_for(|member, _, turn| match member {
        "solver-P2-1-1" => {
            let more = json!({ "problem": "P2", "depends": ["C1"] });
            turn.0 = vec![claim("Even numbers", "The first $n$ even numbers sum to $n^2 + n$.", more)];
        }
        "" => turn.0 = vec![Say::call("vibe_math_new_project", json!({ "name": "素数" }))],
        _ => {}
    })
}

#[test]
fn a_project_hands_its_cards_from_one_run_to_the_next() {
    let rig = two_problem_team();
    let refused =
        |line: &str, words: &str| drop(rig.coppice(&["run", &format!("/vibe {line}")]).failed_with(words));
    assert!(vibe(&rig, "new Sums").contains("New runs go to the project Sums."));
    refused("new sums", "named Sums already");
    refused("v2 project=../up Escape", "up to 64 letters");
    refused("project absent", "no project named absent");

    let first = start(&rig, "maths-v2", &["verifier_count=1", "mode=manual"]);
    refused("v3 Another", "has the unfinished run");
    refused("set project=Other", "cannot be changed");
    vibe(&rig, "mode auto");
    let second = workflow(
        &rig,
        &["start", "maths-v3", "problem=Sum the even numbers", "project=SUMS", "verifier_count=1"],
    );
    assert_status(&second, "complete");
    assert_eq!(standings(&rig, &second), ["P1 agreed", "C1 agreed", "P2 agreed", "C2 agreed"]);
    let conclusion = rig.read("VibeMath/Projects/Sums/Problems/conclusion.md");
    assert!(conclusion.contains("**C1, agreed.**") && conclusion.contains("**C2, agreed.**"), "{conclusion}");
    let withdraw = coppice_protocol::Steering::Withdraw { id: "C1".into() };
    let stale = rig
        .window()
        .try_call(coppice_protocol::SteerStudy { run: text_of(&first["id"]), steering: withdraw });
    assert!(stale.unwrap_err().message.contains("has gone on in the run"));

    rig.json(&["run", "Make a maths project"]);
    refused("status", "素数 has no run yet");
    let apart = start(&rig, "maths-v2", &["verifier_count=1"]);
    assert_eq!(standings(&rig, &apart), ["P1 agreed", "C1 agreed"]);
    assert!(rig.exists("VibeMath/Projects/素数/Verified/C1.md"));
    let listed = workflow(&rig, &["projects", "sums"]);
    assert_eq!((&listed[0]["is_current"], &listed[0]["run"]["id"]), (&json!(true), &second["id"]));
    assert!(vibe(&rig, "status").contains("C2 (agreed)"));

    workflow(&rig, &["delete", &text_of(&second["id"])]);
    let third = start(&rig, "maths-v2", &["verifier_count=1"]);
    assert!(standings(&rig, &third).contains(&"C2 agreed".into()), "the cards outlive a deleted run");
    rig.write("VibeMath/Projects/mine/notes.md", "Mine");
    vibe(&rig, "new mine");
    refused("v2 A fourth", "no run here accounts for");
    vibe(&rig, "project none");
    let alone = start(&rig, "maths-v2", &["verifier_count=1"]);
    assert!(rig.exists(path(&alone, "Verified/C1.md")));
}
