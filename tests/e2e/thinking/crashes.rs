//! `kill -9` in the middle of a split and of a return.

use std::time::Duration;

use coppice_testkit::Gate;

use super::*;

impl Grove {
    /// Kills `coppice run` this long after the model got its request.
    fn kill(&self, title: &str, line: &str, reply: Say, after: Duration) {
        let requests = self.rig.model.requests().len();
        let gate = Gate::new();
        self.rig.model.push(reply.after(&gate));
        let mut process = self.rig.spawn(&["run", "--session", self.id(title).as_str(), line]);
        self.rig.model.wait_for_requests(requests + 1);
        gate.open();
        std::thread::sleep(after);
        process.kill().unwrap();
        process.wait().unwrap();
        self.rig.json(&["sessions"]);
        self.settle();
    }
}

#[test]
fn a_killed_split_stays_pending_until_it_is_retried() {
    let grove = Grove::new(&["A", "B"]);
    grove.kill("Caching", "/thinking split C", Say::text("Writing").stall(), Duration::ZERO);
    let child = grove.node("C");
    assert_eq!(child.state, NodeState::Preparing);
    grove.command("C", "Hello").failed_with("split-retry");

    grove
        .rig
        .model
        .push(Say::call("thinking_fork_handoff", json!({ "childId": child.id, "handoff": "For C" })));
    grove.command("Caching", &format!("/thinking split-retry {}", child.id)).succeeded();
    assert_eq!((grove.node("C").state, grove.tree().nodes.len()), (NodeState::Dormant, 4));
    assert!(grove.turn("C", "Go", [Say::text("So.")]).contains("For C"));
}

#[test]
fn a_killed_return_leaves_no_lock_and_an_unannounced_one_is_announced_at_the_next_start() {
    let grove = Grove::new(&["A", "B"]);
    grove.turn("A", "Go", [Say::text("So.")]);
    grove.kill("A", "/thinking return", Say::text("Writing").stall(), Duration::ZERO);
    assert_eq!(grove.node("A").state, NodeState::Exploring);

    // With the parent's lock held, the return is stored but its notice is not: as after a kill between the two.
    let lock = std::fs::File::open(grove.rig.home().join("locks").join(grove.root.as_str())).unwrap();
    lock.lock().unwrap();
    grove.rig.model.push(give_back("Final"));
    grove.command("A", "/thinking return").succeeded();
    assert_eq!((grove.node("A").state, grove.notices("Caching")), (NodeState::Returned, 0));
    lock.unlock().unwrap();
    for _ in 0..2 {
        grove.rig.json(&["sessions"]);
        assert_eq!(grove.notices("Caching"), 1);
    }
}

#[test]
fn a_kill_at_any_moment_leaves_a_split_or_a_return_whole_or_absent() {
    let grove = Grove::new(&["A", "B"]);
    std::fs::write(grove.rig.home().join("config.toml"), "[plugins.thinking]\nmax_branches = 40\n").unwrap();
    grove.rig.model.respond_with(|_| Say::text("Done."));
    for round in 0..12 {
        let (title, after) = (format!("Round {round}"), Duration::from_micros(round * round * 250));
        grove.kill("A", "Split", split(&title), after);
        let tree = grove.tree();
        assert!(tree.children(&grove.node("A")).all(|node| node.inherited.is_some()));
        assert_eq!(grove.core.call(ListSessions).sessions.len(), tree.nodes.len());

        let title = format!("Leaf {round}");
        grove.result("B", split(&title));
        grove.kill(&title, "Return", give_back("Final"), after);
        let returned = grove.tree().nodes.iter().filter(|node| node.state == NodeState::Returned).count();
        assert_eq!(grove.notices("B"), returned);
    }
    grove.rig.coppice(&["doctor"]).succeeded();
}
