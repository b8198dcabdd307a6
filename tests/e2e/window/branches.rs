//! Branches, the Trajectory Overview and a race, in the window.

use coppice_testkit::window::{Window, css, named};

use super::{PAINTED, reopen, send, shot, wait_for_turns};
use crate::{
    branches::{Made, commit, crashes::kill, race::rivals, repository, repository_asked, worktrees},
    rig::*,
};

fn confirm(window: &Window, action: &str) {
    window.click(named(action).within(".branch-sheet + footer"));
    // Its effects show behind the sheet before it closes.
    window.wait_until_gone(css(".branch-sheet"));
}

#[test]
fn a_branch_is_made_committed_merged_through_a_conflict_and_discarded() {
    let (rig, _) = repository();
    rig.write("notes.txt", "uncommitted\n");
    rig.write(".env", "SECRET=1\n");
    let window = reopen(&rig);
    window.click("New branch");
    window.wait_for_text("1 uncommitted file comes along.");
    window.type_into("Name", "Shout the numbers");
    window.type_into("Handoff notes", "See whether capitals read better.");
    shot(&window, "create");
    window.click("Create and open");
    window.wait_for_text("Not copied: .env");
    rig.script([bash("sed -i s/one/ONE/ a.txt")]);
    send(&window, "Use capitals");
    wait_for_turns(&window, 2);
    shot(&window, "chat");

    rig.write("a.txt", "uno\n");
    commit(&rig, ".");
    window.click("Trajectory Overview");
    window.wait_for_text("The branch has 2 uncommitted files");
    shot(&window, "blocked");
    window.click("Commit");
    confirm(&window, "Commit");
    window.wait_for_text("1 ahead, 1 behind");
    window.click("Merge");
    window.wait_for_text("The merge will stop on conflicts in a.txt.");
    shot(&window, "merge");
    confirm(&window, "Merge");
    window.wait_for("Ask the agent");
    shot(&window, "conflict");
    window.click("Abort merge");
    confirm(&window, "Abort merge");
    window.wait_until_gone("Ask the agent");
    assert_eq!(rig.read("a.txt"), "uno\n");

    rig.git(&["reset", "-q", "--hard", "HEAD^"]);
    window.click("Merge");
    confirm(&window, "Merge");
    let shows = |state| window.wait_until(state, || window.text_of(css(".branch-strip .badge")) == state);
    shows("Merged");
    shot(&window, "merged");

    window.click("Discard");
    confirm(&window, "Discard");
    window.wait_for("Restore");
    shows("Discarded");
    assert_eq!(worktrees(&rig), 0);
    window.click("List");
    shot(&window, "list");
    window.click("Operations");
    window.wait_until("six operations are listed", || window.count(css(".overview-journal li")) == 6);
    shot(&window, "journal");
    window.press("Escape");
    window.wait_until_gone(css(".overview"));
    shot(&window, "removed");
}

#[test]
fn a_race_is_compared_and_its_winner_applied() {
    let (rig, _) = repository();
    rivals(&rig);
    let window = reopen(&rig);
    window.type_into("Message", "Write down the answer");
    window.click("New race");
    window.click("Add an entrant");
    window.type_into("Check command", "grep 41 answer.txt");
    shot(&window, "race-form");
    window.click("Start the race");
    window.wait_until("every check has passed", || window.count(css(".race-check.passed")) == 3);
    shot(&window, "race");
    window.click(named("Apply as winner").nth(1));
    window.wait_until("the others are discarded", || window.count("Restore") == 2);
    assert_eq!((rig.read("answer.txt"), worktrees(&rig)), ("41\n".into(), 1));
    shot(&window, "race-won");
    window.click("Undo apply");
    window.wait_for("Apply as winner");
    assert!(!rig.exists("answer.txt"));
}

#[test]
fn a_folder_without_a_repository_offers_a_fork_which_the_overview_finds() {
    let rig = Rig::new();
    rig.start("Hello", []);
    let window = reopen(&rig);
    window.click(named("Branch from here").last());
    window.wait_for_text("is not in a git repository");
    window.type_into("Name", "Second thoughts");
    window.click("Fork the conversation only");
    window.wait_until_gone(css(".dialog"));
    window.click("Trajectory Overview");
    let cards =
        |count| window.wait_until("the cards are shown", || window.count(css(".graph-card")) == count);
    cards(2);
    rig.json(&["run", "/help"]);
    rig.start("From another process", []);
    window.wait_until("it has a card", || window.text_of(css(".dialog")).contains("From another"));
    cards(3);
    window.type_into("Search titles, paths and notes", "SECOND");
    cards(2);
}

#[test]
fn the_overview_pages_and_filters_and_a_failed_check_is_shown() {
    let (rig, session) = repository_asked("The race");
    rivals(&rig);
    rig.json(&[
        "branch",
        "race",
        &session,
        "Answer",
        "--model",
        "scripted-pro",
        "-n",
        "2",
        "--check",
        "cat answer.txt; grep -q 42 answer.txt",
    ]);
    let other = rig.start("The forks", []);
    let core = rig.window();
    for number in 0..90 {
        core.call(coppice_protocol::ForkConversation {
            session: other.as_str().into(),
            name: format!("Idea {number}"),
            point: coppice_protocol::StartPoint::Latest,
        });
    }
    let window = reopen(&rig);
    window.click("Trajectory Overview");
    window.wait_for_text("80 of 94");
    shot(&window, "paged");
    window.click("Show more");
    window.wait_until_gone("Show more");
    window.click(css(".overview-toolbar .picker").last());
    shot(&window, "filter");
    window.click(named("The race").within(".menu"));
    window.wait_until("one tree is left", || window.count(css(".graph-card")) == 3);
    window.click(css(".graph-card").last());
    window.click("Compare");
    window.wait_until("one check has failed", || window.count(css(".race-check.failed")) == 1);
    shot(&window, "failed-check");
}

#[test]
fn an_interrupted_creation_is_recovered_and_applied_in_chinese() {
    let (rig, session) = repository();
    kill(
        &rig,
        &["branch", "create", &session, "--name", "试试新算法"],
        ("checkout --force", ":", "create-worktree"),
    );
    rig.write(rig.home().join("config.toml"), "language = \"zh\"\n");
    let window = reopen(&rig);
    window.click("轨迹总览");
    window.wait_for("继续恢复");
    shot(&window, "recover");
    window.click("继续恢复");
    window.click(named("试试新算法").within(".graph"));
    rig.write(Made::of(&rig.json(&["branch", "list"])[0]).file("新.txt"), "新\n");
    window.click("应用");
    window.wait_for_text("新.txt");
    shot(&window, "apply");
    confirm(&window, "应用");
    window.wait_for("撤销应用");
    assert_eq!((rig.read("新.txt"), worktrees(&rig)), ("新\n".into(), 1));
}

#[test]
#[ignore = "writes docs/images/overview.png"]
fn overview_picture() {
    let (rig, other) = repository_asked("Add a second way to pay");
    let session = rig.start("Speed up the checkout page", []);
    let branch =
        |from: &str, name: &str, notes: &str| Made::from(&rig, from, &["--name", name, "--notes", notes]);
    let cache = branch(&session, "Cache the price list", "");
    branch(&cache.session, "Expire after a minute", "");
    branch(&cache.session, "Expire on each price change", "").run(&rig, "discard").succeeded();
    rig.json(&["branch", "create", &session, "--chat-only", "--name", "What does the profile say?"]);
    branch(&other, "Try the new payment form", "");
    let chosen =
        branch(&session, "Load images lazily", "Only below the fold. Measure on a slow connection first.");
    rig.write(chosen.file("src/images.js"), "lazy\n");
    commit(&rig, &chosen.folder);
    rig.go_on(&chosen.session, "Add a placeholder", [write("src/placeholder.js", "grey\n")]);
    let window = reopen(&rig);
    window.resize(1440, 860);
    window.click("Trajectory Overview");
    window.wait_for_text("1 ahead, 0 behind");
    std::thread::sleep(PAINTED);
    window.screenshot(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/images/overview.png"));
}
