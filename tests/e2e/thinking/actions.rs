//! What the person does to a tree.

use coppice_testkit::Gate;

use super::*;

#[test]
fn progress_and_return_hold_their_state_for_one_turn() {
    let grove = Grove::new(&["A", "B"]);
    grove.result("A", checkpoint("Old"));
    let asked = |action, reply: Say, state| {
        let (gate, requests) = (Gate::new(), grove.rig.model.requests().len());
        grove.rig.model.push(reply.after(&gate));
        grove.act("A", action).unwrap();
        assert_eq!(grove.node("A").state, state);
        grove.rig.model.wait_for_requests(requests + 1);
        assert_eq!(grove.node("A").state, state);
        assert!(grove.act("A", ThinkingAction::Progress).is_err());
        gate.open();
        grove.settle();
        assert_eq!(grove.rig.model.requests().len(), requests + 1);
        grove.node("A").state
    };
    assert_eq!(
        asked(ThinkingAction::Progress, Say::text("No."), NodeState::Refreshing),
        NodeState::Published
    );
    assert_eq!(
        asked(ThinkingAction::Progress, checkpoint("New"), NodeState::Refreshing),
        NodeState::Published
    );
    assert_eq!(
        asked(ThinkingAction::Return, Say::status(401, "no"), NodeState::Returning),
        NodeState::Published
    );
    assert!(grove.node("A").failure.is_some());
    assert_eq!(asked(ThinkingAction::Return, give_back("Final"), NodeState::Returning), NodeState::Returned);

    let history = grove.core.call(GetHandoffs { tree: grove.tree().id, node: grove.id("A") });
    let texts: Vec<_> = history.into_iter().map(|shown| shown.handoff.text).collect();
    assert_eq!(texts, ["Inherited by A", "Old", "New", "Final"]);
}

#[test]
fn an_empty_parent_splits_without_a_turn_and_discarding_unblocks_its_return() {
    let grove = Grove::new(&["A", "B"]);
    let outline = grove.command("A", "/thinking split Plain words").succeeded().out;
    assert!(outline.contains("│  └─ Plain words  [not started]"), "{outline}");
    grove.command("A", "/thinking split Tried").succeeded();
    assert_eq!(grove.rig.model.requests().len(), 3);
    grove.result("Tried", checkpoint("TRIED-STATE"));
    grove.turn("Plain words", "Go", [Say::text("Read it.")]);
    grove.command("A", "/thinking split Unused").succeeded();

    let (tried, unused) = (grove.id("Tried"), grove.id("Unused"));
    grove.command("Tried", "/thinking discard").succeeded();
    grove.command("A", "/thinking discard unused").succeeded();
    assert!(grove.core.detail(&tried).summary.archived);
    assert!(grove.core.try_call(GetSession { session: unused }).is_err());
    assert!(
        grove.turn("Plain words", "Go", [Say::text("So.")]).contains("discarded the direction \"Tried\"")
    );

    grove.core.call(DeleteSession { session: grove.id("Plain words") });
    assert_eq!(grove.node("Plain words").state, NodeState::Deleted);
    grove.turn("A", "Return", [give_back("Final")]);
    assert_eq!(grove.node("A").state, NodeState::Returned);
}

#[test]
fn explore_all_starts_every_direction_at_once_and_synthesise_gives_the_parent_each_conclusion_once() {
    let (grove, gate) = (Grove::new(&["A", "B", "C"]), Gate::new());
    grove.command("Caching", "/thinking synthesise").failed_with("no direction with a conclusion");
    grove.command("Caching", "/thinking explore-all nobody").failed_with("No provider lists");
    let held = gate.clone();
    grove.rig.model.respond_with(move |request| match request.tool_results().len() {
        0 => checkpoint(&format!("STATE of {}", request.body["model"])).after(&held),
        _ => Say::text("Done."),
    });
    let line = "/thinking explore-all environment/one environment/two environment/three";
    let process = grove.rig.spawn(&["run", "--session", grove.root.as_str(), line]);
    grove.rig.model.wait_for_requests(6);
    gate.open();
    Ran::of(process).succeeded();
    assert!(grove.tree().nodes[1..].iter().all(|node| node.state == NodeState::Published));
    assert_eq!(grove.node("B").model.unwrap().model, "two");
    grove.command("Caching", "/thinking explore-all").failed_with("No direction is waiting");

    grove.turn("C", "Return", [give_back("C-FINAL")]);
    grove.command("Caching", "/thinking synthesise").succeeded();
    let request = grove.rig.model.last_request().text();
    let counts = ["STATE of \"one\"", "STATE of \"two\"", "STATE of \"three\"", "C-FINAL"]
        .map(|text| request.matches(text).count());
    assert_eq!(counts, [1, 1, 0, 1], "{request}");
}

#[test]
fn an_ended_tree_stays_readable_and_its_sessions_are_free() {
    let grove = Grove::new(&["A *star*", "B"]);
    grove.turn("A *star*", "Go", [checkpoint("# First\n\n```\nopen"), give_back("Last")]);
    let (ended, returned) = (grove.tree().id, grove.id("A *star*"));
    grove.result("Caching", bare("thinking_end"));
    assert!(grove.rig.model.last_request().text().contains("no longer in a live thinking tree"));
    grove.command("B", "/thinking split C").failed_with("has ended");

    let page = grove.command("B", "/thinking export").succeeded().out;
    let expected = "# Caching\n\nEnded, with 1 of 2 directions returned.\n\n\
        - Caching (ended)\n  - A \\*star\\* (returned)\n  - B (not started)\n\n\
        ## A \\*star\\*\n\n### From parent\n\n> Inherited by A *star*\n\n### Final Handoff\n\n> Last\n\n\
        ### Earlier Current State\n\n> # First\n>\n> ```\n> open\n\n## B\n\n### From parent\n\n> Inherited by B";
    assert_eq!(page.trim_end(), expected);

    grove.result("A *star*", bare("thinking_start"));
    let view = grove.core.call(GetThinking { session: returned, tree: Some(ended) });
    assert_eq!(view.trees.iter().map(|tree| tree.1.as_str()).collect::<Vec<_>>(), ["Brainstorm", "Caching"]);
    assert_eq!(view.tree.unwrap().nodes.len(), 3);

    grove.tree().nodes.into_iter().for_each(|node| grove.core.call(DeleteSession { session: node.id }));
    assert!(grove.core.try_call(ExportThinking { tree: ended }).is_err());
}

#[test]
fn a_rewind_leaves_the_tree_says_so_and_the_model_is_told_again() {
    let grove = Grove::new(&["A", "B"]);
    grove.result("A", checkpoint("A-STATE"));
    grove.turn("B", "Go", [give_back("B-FINAL")]);
    let rewind = |title| {
        let id = grove.id(title);
        let preview = grove.rig.json(&["rewind", id.as_str(), "--to", "1"])["warnings"].to_string();
        grove.rig.json(&["rewind", id.as_str(), "--to", "1", "--yes"]);
        preview
    };
    for title in ["Caching", "B"] {
        let preview = grove.rig.json(&["rewind", grove.id(title).as_str(), "--to", "1", "--fork"]);
        let text = "The thinking tree \"Caching\" stays with this session. The new session is no part of it.";
        assert_eq!(preview["warnings"], serde_json::json!([text]));
    }
    let revision = grove.tree().revision;
    assert!(rewind("A").contains("The published Current State stays"));
    assert!(rewind("B").contains("stays returned and read-only"));
    let preview = rewind("Caching");
    for words in ["To start afresh, end it", "These directions stay", "is given them again"] {
        assert!(preview.contains(words), "{preview}");
    }
    assert_eq!((grove.tree().revision, grove.node("A").state), (revision, NodeState::Published));
    grove.command("B", "Hello").failed_with("read-only");

    let request = grove.turn("Caching", "Again", [Say::text("So.")]);
    assert!(
        request.contains("already has these directions: \"A\", \"B\"") && !request.contains("ROOT-SECRET")
    );
    assert_eq!(request.matches("B-FINAL").count(), 1);
    assert_eq!(grove.turn("A", "Again", [Say::text("So.")]).matches("Inherited by A").count(), 1);
}

#[test]
fn a_direction_with_its_own_worktree_leaves_the_parents_files_alone() {
    let grove = Grove::new(&["A", "B"]);
    grove.command("A", "/thinking split --worktree Apart").failed_with("git");
    assert_eq!(grove.tree().nodes.len(), 3);

    grove.rig.write("shared.txt", "shared");
    for arguments in [&["init"][..], &["add", "."], &["commit", "-m", "First"]] {
        grove.rig.git(arguments);
    }
    grove.command("A", "/thinking split --worktree Apart").succeeded();
    grove.result("Apart", write("own.txt", "own"));
    let folder = std::path::PathBuf::from(grove.core.detail(&grove.id("Apart")).summary.cwd);
    assert!(grove.node("Apart").own_worktree && !grove.rig.exists("own.txt"));
    assert!(folder.join("own.txt").exists() && folder.join("shared.txt").exists());
}
