//! The claims of a mathematics run.

use coppice_testkit::window::{Window, css, named};
use serde_json::json;

use super::{open, send, shot};
use crate::{
    maths::{
        claim, is_prover, is_vote,
        lean::{WITH_STAND_IN, install_stand_in, proof, stating},
        lemma, rig_for, theorem, two_problem_team, verify,
    },
    rig::Rig,
    workflows::harness::workflow,
};

/// Kills the window, and opens it again at the Runs tab alone.
pub fn crash_and_return(window: &mut Window) {
    window.kill();
    window.restart();
    window.click(named("Runs").within(".header"));
    // Whether the sidebar was remembered depends on when the page last saved.
    if window.count("Hide panels") > 0 {
        window.click("Hide panels");
        window.wait_until_gone("Hide panels");
    }
}

/// One claim has a Lean proof, one is agreed after a debate, and one is refuted.
fn busy_team() -> Rig {
    let rig = rig_for(|member, prompt, (calls, reply)| {
        if is_prover(member, prompt) {
            let guess = claim("Each sum is odd", "Every such sum is odd.", json!({}));
            let checked = proof("C1", &stating("∀ (n : Nat), (n + 1) ^ 2 - n ^ 2 = 2 * n + 1", &["propext"]));
            *calls = vec![lemma(), checked, guess, theorem(&["C1"])];
            calls.extend(["C2", "C3"].map(verify).into_iter().filter(|_| member == "r-1"));
        } else if is_vote(prompt) && prompt.contains("# C2") {
            *reply = json!({ "value": 0, "reason": "At $n = 2$ the sum is $4$." });
        } else if member.ends_with("-2") && prompt.contains("# C3") && prompt.contains("Vote on your own") {
            *reply = json!({ "value": 0.6, "reason": r"Is the empty sum $\sum_{k=1}^{0}$ meant to be $0$?" });
        }
    });
    install_stand_in(&rig);
    rig
}

#[test]
fn each_preset_runs_through_a_kill_and_a_gate_and_its_claims_are_drawn() {
    let (rig, presets) = (busy_team(), ["v5", "v4", "v3", "v2"]);
    let mut window = open(&rig);
    let params = ["mode=manual", "formal_verify=encourage", WITH_STAND_IN];
    // Typing is slow, so only the last is started in the window.
    for (preset, team) in
        presets.into_iter().zip(["researcher_count=1", "resident_count=1", "verifier_count=1"])
    {
        let (id, problem) =
            (format!("maths-{preset}"), format!("problem=Sum the first $n$ odd numbers ({preset})"));
        workflow(&rig, &[&["start", id.as_str(), problem.as_str(), team][..], &params[..]].concat());
    }
    send(&window, &format!("/vibe v2 {} Sum the first $n$ odd numbers (v2)", params.join(" ")));
    window.wait_for(css(".runs-gate"));
    shot(&window, "claims-side");
    crash_and_return(&mut window);
    for preset in presets {
        window.click(format!("Open Sum the first n odd numbers ({preset})").as_str());
        window.wait_for(css(".runs-gate"));
        let run = rig.json(&["workflow", "list"])["runs"].take();
        let run =
            run.as_array().unwrap().iter().find(|run| run["preset"] == format!("maths-{preset}")).unwrap();
        window.click(css(".runs-gate .button.primary"));
        rig.json(&["workflow", "set", run["id"].as_str().unwrap(), "mode=auto"]);
        window.wait_until("it is complete", || window.text_of(css(".runs-head .badge")) == "Complete");
        for count in ["Machine-checked 1", "Agreed 1", "Waived 0", "Refuted 1"] {
            window.wait_for_text(count);
        }
        if preset != "v2" {
            window.click(css(".runs-head .icon-button"));
        }
    }

    window.click("C3 Odd numbers sum to $n^2$: Agreed");
    window.wait_for(css(".claims-card math[display=block]"));
    window.wait_for_text("Debate, round 2");
    shot(&window, "claims");
    window.click(named("C1").within(".claims-card"));
    window.wait_for_text("What Lean proved");
    shot(&window, "claims-lean");
    window.click("Actions for this card");
    window.click("Withdraw");
    window.click("C3 Odd numbers sum to $n^2$: Shaken");
    window.wait_for_text("It rests on C1, which is not established.");
    shot(&window, "claims-shaken");
}

#[test]
fn projects_are_listed_made_and_chosen_among_the_runs() {
    let rig = two_problem_team();
    for problem in ["problem=Sum the odd numbers", "problem=Sum the even numbers"] {
        workflow(&rig, &["start", "maths-v2", problem, "project=Sums", "verifier_count=1"]);
    }
    let window = open(&rig);
    window.click(named("Runs").within(".header"));
    window.click("New project");
    window.fill("Name of the project", "Twin primes");
    window.click("Create");
    window.wait_for_text("up to 64 letters");
    shot(&window, "projects-new");
    window.fill("Name of the project", "Twin-primes");
    window.press("Enter");
    window.wait_for("Actions for the project Twin-primes");
    shot(&window, "projects");
    window.click("Actions for the project Sums");
    window.click("Use for new runs");
    window.wait_until("Sums is current", || workflow(&rig, &["projects"])[0]["is_current"] == true);

    window.click("Open Sum the odd numbers");
    window.wait_for_text("Project Sums");
    window.wait_for_text("Agreed 1");
    shot(&window, "projects-earlier");
    window.click("Show its later run");
    window.wait_for_text("Agreed 2");
}
