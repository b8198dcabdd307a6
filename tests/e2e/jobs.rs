//! Background jobs.

use coppice_protocol::*;
use coppice_testkit::{Say, wait_until};
use serde_json::json;

use crate::rig::*;

pub fn job(command: &str) -> Say {
    Say::call("bash", json!({ "command": command, "description": "Dev server", "run_in_background": true }))
}

/// Ends once the file is there.
fn until(file: &str) -> String {
    format!("until [ -e {file} ]; do sleep 0.02; done")
}

fn output(id: &str) -> Say {
    Say::call("job_output", json!({ "job_id": id, "wait": true }))
}

#[test]
fn output_is_read_once_and_a_killed_job_leaves_no_process() {
    let rig = Rig::new();
    rig.start(
        "Run them",
        [
            job("echo built; exit 3"),
            output("bash-1"),
            output("bash-1"),
            job("sleep 70101 & sleep 70101"),
            Say::call("job_list", json!({})),
            Say::call("job_kill", json!({ "job_id": "bash-2" })),
            output("bash-9"),
        ],
    );
    let results = rig.results();
    assert_eq!(results[1], "built\n[bash-1 (Dev server) ended with exit code 3]");
    assert!(
        results[2].starts_with("[No new output.]") && results[4].ends_with("bash-2 (Dev server) is running")
    );
    assert!(results[5].ends_with("was killed]") && results[6].contains("no such job"));
    wait_until("its processes are gone", || !is_running("sleep 70101"));
    assert!(!rig.model.requests()[0].tools().contains(&"job_output".into()));
}

#[test]
fn a_job_that_ends_wakes_the_agent_three_times_in_a_row_at_most() {
    let rig = Rig::new();
    let core = rig.window();
    let session = core.new_session();
    let ended =
        || core.call(ListJobs { session: session.clone() }).iter().filter(|job| job.end.is_some()).count();
    (0..4).for_each(|number| rig.script([job(&until(&format!("go{number}")))]));
    core.send(&session, "Build", Delivery::Queue);
    for number in 0..4 {
        rig.model.wait_for_requests(2 * (number + 1));
        core.wait_until_idle(&session);
        rig.write(format!("go{number}"), "");
        wait_until("the job has ended", || ended() > number);
    }
    core.runtime.block_on(core.host.settled());
    assert_eq!(rig.model.requests().len(), 8);
    rig.script([]);
    core.turn(&session, "And now?");
    assert!(rig.model.last_request().text().contains("bash-4 (Dev server) ended with exit code 0"));
}

#[test]
fn stop_leaves_a_job_and_a_rewind_ends_it_with_its_changes_unticked() {
    let rig = Rig::new();
    let core = rig.window();
    let session = core.new_session();
    rig.script([job(&format!("{}; echo log > out.txt; sleep 70102", until("go")))]);
    core.turn(&session, "Serve");
    core.call(Stop { session: session.clone() });
    rig.write("go", "");
    wait_until("the job has written", || rig.exists("out.txt"));

    let message = core.call(ListPrompts { session: session.clone() }).remove(0).id;
    let target = RestoreTarget::Rewind { session, message, scope: RewindScope::default(), fork: false };
    let report = core.call(ApplyRestore { target, choices: FileChoices::default(), token: None });
    let reasons: Vec<_> = report.files.iter().map(|file| (file.path.as_str(), file.reason.clone())).collect();
    assert_eq!(reasons, [("go", Some(SkipReason::Unclear)), ("out.txt", Some(SkipReason::Unclear))]);
    wait_until("its processes are gone", || !is_running("sleep 70102"));
}

#[test]
fn no_job_outlives_its_process_however_that_ends() {
    let rig = Rig::new();
    rig.script([job("sleep 70103")]);
    rig.coppice(&["run", "Serve"]).succeeded();
    wait_until("the job has ended with the command", || !is_running("sleep 70103"));

    for permission in ["workspace-write", "danger-full-access"] {
        rig.model.push(job(&format!("touch {permission}; sleep 70104")));
        rig.model.push(Say::text("Serving").stall());
        let asked = rig.model.requests().len();
        let mut child = rig.spawn(&["run", "--permission", permission, "Serve"]);
        rig.model.wait_for_requests(asked + 2);
        wait_until("the job runs", || rig.exists(permission));
        child.kill().unwrap();
        child.wait().unwrap();
        wait_until("the job has ended with the process", || !is_running("sleep 70104"));
    }
}
