//! A refusal says what to do, and changes nothing.

use super::*;

impl Grove {
    #[track_caller]
    fn refuses(&self, title: &str, call: Say, cause: &str, advice: &str) {
        let state =
            || (self.tree().revision, self.tree().nodes.len(), self.core.call(ListSessions).sessions.len());
        let (before, result) = (state(), self.result(title, call));
        assert!(result.starts_with("Error") && result.contains(cause) && result.contains(advice), "{result}");
        assert_eq!(state(), before);
    }
}

#[test]
fn depth_branches_and_nodes_stop_at_their_defaults() {
    let grove = Grove::new(&["A", "B"]);
    let fill = |title: &str, count: usize| {
        let splits = (1..=count).map(|number| split(&format!("{title}{number}")));
        grove.turn(title, "Split", splits.chain([Say::text("Done.")]));
    };
    for title in ["A", "A1", "A11"] {
        fill(title, 6);
    }
    grove.refuses("A111", split("Deeper"), "at most 4 levels", "max_depth");
    grove.refuses("A", split("Wider"), "at most 6 directions", "Discard one");
    for title in ["B", "B1", "B2"] {
        fill(title, 6);
    }
    fill("B3", 1);
    assert_eq!(grove.tree().nodes.len(), 40);
    grove.refuses("B3", split("More"), "at most 40 nodes", "max_nodes");
    let refusal =
        grove.act("B3", ThinkingAction::Split { title: "More".into(), worktree: false }).unwrap_err();
    assert_eq!(refusal.code, ErrorCode::TooLarge);

    grove.act("B31", ThinkingAction::Discard).unwrap();
    assert_eq!(parsed(&grove.result("B3", split("More")))["sessionId"], json!(grove.id("More")));
}

#[test]
fn titles_and_handoffs_follow_one_rule_everywhere() {
    let grove = Grove::new(&["  Éclair \n and   more ", "B"]);
    grove.refuses(
        "Caching",
        split("éCLAIR and more"),
        "already a direction called \"Éclair and more\"",
        "Choose",
    );
    grove.refuses("Caching", split(" \t"), "blank", "Name");
    grove.refuses("Caching", split(&"想".repeat(81)), "limit is 80", "few words");
    grove.refuses("B", checkpoint(" \n"), "blank", "Write");
    grove.refuses("B", checkpoint(&"想".repeat(8001)), "limit is 8000", "Shorten");
    grove.command("B", "/thinking rename ÉCLAIR AND MORE").failed_with("already a direction");

    assert_eq!(parsed(&grove.result("B", checkpoint(&"想".repeat(8000))))["ok"], true);
    grove.command("B", "/thinking rename b").succeeded();
    assert_eq!(grove.core.detail(&grove.id("b")).summary.title, "b");
}

#[test]
fn suggesting_makes_all_directions_or_none() {
    let grove = Grove::new(&["Alone"]);
    grove.refuses("Caching", suggest(&["A", "B", "C", "D", "E"]), "2 to 4", "thinking_split");
    grove.refuses("Caching", suggest(&["A", "B", "a"]), "already a direction", "Choose");
    let configure = |text| std::fs::write(grove.rig.home().join("config.toml"), text).unwrap();
    configure("[plugins.thinking]\nmax_branches = 2\n");
    grove.refuses("Caching", suggest(&["A", "B", "C"]), "at most 2 directions", "config.toml");
    configure("[plugins.thinking]\nmaxHandoffChars = 5\n");
    grove.refuses("Caching", suggest(&["A", "B"]), "limit is 5", "Shorten");
    configure("");
    assert_eq!(grove.tree().nodes.len(), 1);

    grove.result("Caching", suggest(&["A", "B"]));
    grove.refuses("Caching", suggest(&["C", "D"]), "already has directions", "thinking_split");
    grove.refuses("A", suggest(&["C", "D"]), "Only the root", "thinking_split");
}

#[test]
fn a_node_does_only_what_its_place_allows() {
    let grove = Grove::new(&["A", "B"]);
    let inherit =
        |title| Say::call("thinking_fork_handoff", json!({ "childId": grove.id(title), "handoff": "New" }));
    grove.command("A", "/thinking return").failed_with("no conversation");
    grove.result("A", split("A1"));
    grove.refuses("Caching", give_back("Final"), "is the root", "End the tree");
    grove.refuses("A", give_back("Final"), "have not returned: \"A1\"", "discard");
    grove.refuses("B", inherit("A1"), "not a child", "thinking_status");
    grove.refuses("A", inherit("A1"), "never changes", "thinking_status");
    grove.command("Caching", "/thinking discard a").failed_with("Only a leaf");
    assert!(grove.result("A", bare("thinking_start")).contains("already in the thinking tree"));

    grove.rig.start("Elsewhere", [split("Lost")]);
    assert!(grove.rig.results()[0].contains("not in a thinking tree"));
    let end = ChangeThinking { session: grove.root.clone(), action: ThinkingAction::End };
    let by_program = grove.core.runtime.block_on(grove.core.host.call(Caller::Program, end));
    assert_eq!(by_program.unwrap_err().code, ErrorCode::Forbidden);
}
