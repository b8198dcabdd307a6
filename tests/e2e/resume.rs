//! An earlier line comes back with the files that it had when it was left.

use std::collections::HashMap;

use coppice_protocol::*;

use crate::rig::*;

#[test]
fn whatever_was_rewound_before_and_after() {
    for seed in 0..6 {
        let (rig, mut random) = (Rig::new(), fastrand::Rng::with_seed(seed));
        rig.write("shared.txt", "start\n");
        let core = rig.window();
        let session = core.new_session();
        let (mut left, mut story) = (HashMap::new(), Vec::new());
        for turn in 0..30 {
            let (detail, before) = (core.detail(&session), rig.tree());
            let prompts = core.call(ListPrompts { session: session.clone() });
            let target = match (random.usize(..5), random.choice(&prompts), random.choice(&detail.lines)) {
                (0 | 1, Some(prompt), _) => RestoreTarget::Rewind {
                    session: session.clone(),
                    message: prompt.id.clone(),
                    scope: random.choice([RewindScope::Both, RewindScope::Chat, RewindScope::Files]).unwrap(),
                    fork: false,
                },
                (2, _, Some(line)) => {
                    RestoreTarget::Resume { session: session.clone(), tip: line.tip.clone() }
                }
                _ => {
                    rig.script([bash(&format!("echo {turn} | tee {turn}.txt > shared.txt"))]);
                    core.send(&session, &format!("Turn {turn}"), Delivery::Queue);
                    core.wait_until_idle(&session);
                    story.push(format!("Turn {turn}"));
                    continue;
                }
            };
            story.push(format!("{target:?}"));
            core.call(ApplyRestore { target: target.clone(), choices: FileChoices::default(), token: None });
            if let RestoreTarget::Resume { tip, .. } = &target {
                assert_eq!(rig.tree(), left[tip], "seed {seed}: {story:#?}");
            }
            if core.detail(&session).head != detail.head {
                left.insert(detail.head, before);
            }
        }
    }
}

#[test]
fn what_the_files_alone_had_lost_stays_out_and_what_the_chat_alone_had_lost_comes_back() {
    for (half, has_two) in [("files", false), ("chat", true)] {
        let rig = Rig::new();
        let session = rig.start("One", [write("one.txt", "1")]);
        rig.go_on(&session, "Two", [write("two.txt", "2")]);
        rig.json(&["rewind", &session, "--to", "2", "--only", half, "--yes"]);
        rig.go_on(&session, "Three", [write("three.txt", "3")]);
        let left = rig.tree();
        rig.json(&["rewind", &session, "--to", "1", "--yes"]);
        let line = rig.window().detail(&SessionId(session.clone())).lines.pop().unwrap();
        rig.json(&["resume", &session, line.tip.as_str(), "--yes"]);
        assert_eq!((rig.tree(), rig.exists("two.txt")), (left, has_two));
    }
}

#[test]
fn a_resume_that_skipped_a_file_can_be_reversed_and_forced() {
    let rig = Rig::new();
    let session = rig.start("One", [write("a.txt", "agent"), write("b.txt", "b")]);
    let left = rig.tree();
    rig.json(&["rewind", &session, "--to", "1", "--yes"]);
    rig.write("a.txt", "mine");
    let tip = rig.window().detail(&SessionId(session.clone())).lines.pop().unwrap().tip;
    let resume = ["resume", &session, tip.as_str(), "--yes"];
    assert!(rig.coppice(&resume).succeeded().out.contains("`coppice redo "));
    rig.json(&["redo", &session, "--yes"]);
    rig.json(&[&resume[..], &["--force"]].concat());
    assert_eq!(rig.tree(), left);
}
