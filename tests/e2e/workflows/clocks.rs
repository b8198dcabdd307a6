//! What goes by the clock: timers, silent members and the budget of time.

use std::time::Duration;

use coppice_testkit::Gate;

use super::*;

const THINK: &str = "[[steps]]\nid = 'think'\nkind = 'agent'\nrole = 'sage'\nprompt = 'Think'\n";
const ASK: &str = "[[steps]]\nid = 'ask'\nkind = 'gate'\nhuman = 'Go on?'\n";

fn texts_of_mail(run: &Value) -> Vec<String> {
    run["mail"].as_array().unwrap().iter().map(|mail| text_of(&mail["text"])).collect()
}

#[test]
fn a_timer_fires_beside_the_work_and_counts_on_after_a_resume() {
    let rig = Rig::new();
    let timer = "[[triggers]]\nid = 'tick'\nevery_seconds = 1\n\
                 steps = [{ id = 'ring', kind = 'tool', action = 'mail', with = { to = 'sage', text = 'Ring {{round}}' } }]";
    preset(&rig, "timed", &format!("[roles.sage]\n{THINK}{timer}"));
    let gate = Gate::new();
    let held = gate.clone();
    rig.model.respond_with(move |_| Say::text("Done").after(&held));
    let rings = || texts_of_mail(&workflow(&rig, &["status"]));
    let driver = rig.spawn(&["workflow", "start", "timed", "--json"]);
    rig.model.wait_for_requests(1);
    wait_until("it has rung", || !rings().is_empty());
    let run = id(&workflow(&rig, &["status"]));
    rig.json(&["workflow", "pause", &run]);
    let before = texts_of_mail(&Ran::of(driver).json()).len();

    let driver = rig.spawn(&["workflow", "resume", &run, "--json"]);
    wait_until("it has rung again", || rings().len() > before);
    gate.open();
    let done = Ran::of(driver).json();
    assert_status(&done, "complete");
    assert_eq!(texts_of_mail(&done)[..2], ["Ring 1", "Ring 2"]);
}

#[test]
fn a_silent_member_is_probed_twice_then_stopped_and_goes_on_after_a_resume() {
    let rig = Rig::new();
    preset(&rig, "quiet", &format!("[roles.sage]\npatience_seconds = 3\n{THINK}"));
    rig.model.push(Say::text("Hm").stall());
    let driver = rig.spawn(&["workflow", "start", "quiet", "--json"]);
    let failed = Ran::of(driver).json();
    assert_status(&failed, "failed");
    assert_eq!(failed["reason"]["message"], "sage has stalled: it did nothing for 3 seconds.");
    let probes = texts_of_mail(&failed);
    assert!(probes.len() == 2 && probes[1].starts_with("You have been silent for 2 seconds"), "{probes:?}");

    rig.model.push(Say::text("Done"));
    assert_eq!(workflow(&rig, &["resume", &id(&failed)])["result"], "Done");
    assert!(told(&rig.model.last_request()).contains("from host:\n> You have been silent"));
}

#[test]
fn time_stands_still_while_a_gate_waits() {
    let rig = Rig::new();
    preset(&rig, "asks", ASK);
    let started = std::time::Instant::now();
    let waiting = workflow(&rig, &["start", "asks"]);
    let pause = Duration::from_millis(800);
    std::thread::sleep(pause);
    let worked = answer(&rig, &waiting, "approve")["working_ms"].as_u64().unwrap();
    assert!(Duration::from_millis(worked) <= started.elapsed() - pause, "{worked} ms");
}

#[test]
#[ignore = "waits for a minute, the smallest budget of time"]
fn a_spent_budget_of_time_pauses_the_run_and_a_resume_grants_as_much_again() {
    let rig = Rig::new();
    preset(&rig, "slow", &format!("[roles.sage]\n{THINK}"));
    rig.model.push(Say::text("Hm").stall());
    let driver = rig.spawn(&["workflow", "start", "slow", "--minutes", "1", "--json"]);
    std::thread::sleep(Duration::from_secs(58));
    let paused = Ran::of(driver).json();
    assert_eq!(paused["reason"]["message"], "The run has spent its budget of time.");
    assert_eq!(step(&paused, "think")["status"], "interrupted");

    rig.model.push(Say::text("Done"));
    let done = workflow(&rig, &["resume", &id(&paused)]);
    assert_eq!((&done["result"], &done["budget"]["minutes"]), (&json!("Done"), &json!(2)));
}
