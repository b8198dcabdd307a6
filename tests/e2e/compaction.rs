//! Summaries: when they come, who writes them, and what survives.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering},
};

use coppice_protocol::{Delivery, GetCompactionReport, PinInContext, SendMessage, Stop, SummaryAuthor};
use coppice_testkit::{Gate, Received, Say};
use serde_json::json;

use crate::rig::{Rig, read, text_of};

pub fn configure(rig: &Rig, text: &str) {
    std::fs::create_dir_all(rig.home()).unwrap();
    std::fs::write(rig.home().join("config.toml"), text).unwrap();
}

pub fn window_of(tokens: u64) -> String {
    format!("[models.scripted]\ncontext_window = {tokens}\n")
}

pub fn is_summary(request: &Received) -> bool {
    request.tools().is_empty() && request.text().contains("<transcript>")
}

/// Lines of no interest, about `tokens` long.
pub fn filler(tokens: usize) -> String {
    "a b c d e f g h i j k l m n o p q r s t\n".repeat(tokens / 10)
}

fn too_long() -> Say {
    Say::status(400, json!({"error": {"message": "This model's maximum context length was exceeded"}}))
}

fn path(step: usize) -> String {
    format!("src/part{step}/unit_{step}.rs")
}

/// A model that refuses more than `limit` tokens, and reads one new file at each of `steps` steps.
pub fn work(
    rig: &Rig,
    steps: usize,
    tokens: usize,
    limit: usize,
    summary: impl Fn(&Received) -> Say + Send + Sync + 'static,
) {
    (0..steps)
        .for_each(|step| rig.write(path(step), format!("fn planted_{step}_name()\n{}", filler(tokens))));
    let next = Arc::new(AtomicUsize::new(0));
    rig.model.respond_with(move |request| match request {
        _ if request.size / 4 > limit => too_long(),
        _ if is_summary(request) => summary(request),
        _ => Some(next.fetch_add(1, Ordering::Relaxed))
            .filter(|step| *step < steps)
            .map_or(Say::text("Done."), |step| read(&path(step))),
    });
}

fn run(rig: &Rig, prompt: &str) -> String {
    text_of(&rig.json(&["run", prompt])["session"])
}

fn summaries(rig: &Rig) -> Vec<Received> {
    rig.model.requests().into_iter().filter(is_summary).collect()
}

#[test]
fn a_long_turn_never_overflows_only_grows_between_summaries_and_loses_no_name() {
    let rig = Rig::new();
    rig.write("AGENTS.md", "Use tabs.");
    configure(&rig, &(window_of(32_000) + "[plugins.compaction]\nmode = \"ladder\"\n"));
    work(&rig, 100, 1200, 32_000, |_| Say::text("Nothing."));
    let session = run(&rig, "Read them all, and never touch the lockfile");

    let (mut last, mut compactions) = (None::<Received>, 0);
    for request in rig.model.take_requests() {
        assert!(request.size / 4 <= 32_000);
        if is_summary(&request) {
            (last, compactions) = (None, compactions + 1);
        } else if !request.tools().is_empty() {
            let text = request.text();
            assert_eq!([text.matches("Use tabs.").count(), text.matches("Workspace: ").count()], [1, 1]);
            assert!(text.contains("Read them all, and never touch the lockfile"));
            if let Some(last) = last.replace(request.clone()) {
                assert!(
                    request.messages().starts_with(last.messages())
                        && request.body["tools"] == last.body["tools"]
                );
            }
        }
    }
    assert!(compactions >= 20, "{compactions}");
    let (_, index) = last
        .unwrap()
        .text()
        .split_once("## Keyword Index")
        .map(|(a, b)| (a.to_owned(), b.to_owned()))
        .unwrap();
    assert!(index.lines().nth(1).unwrap().matches("src/part").count() == 24, "{index}");

    let names: Vec<_> = (0..90).flat_map(|step| [path(step), format!("planted_{step}_name")]).collect();
    configure(&rig, "");
    let recall = names
        .iter()
        .fold(Say::default(), |say, name| say.and_call("context_recall", json!({ "query": name })));
    rig.go_on(&session, "Recall", [recall]);
    let found = rig.model.requests().last().unwrap().tool_results();
    for (name, found) in names.iter().zip(&found[found.len() - names.len()..]) {
        assert!(found.contains(name), "{name}: {found}");
    }
}

#[test]
fn huge_instructions_and_pins_leave_room_for_the_work() {
    let rig = Rig::new();
    let rules = format!("Use tabs.\n{}\n## Releases\nTag first.", filler(40_000));
    ["AGENTS.md", "CLAUDE.md"].into_iter().for_each(|name| rig.write(name, &rules));
    configure(&rig, &window_of(24_000));
    work(&rig, 20, 500, 24_000, |_| Say::text("Gist."));
    let session = run(&rig, "Read them all");
    assert!(summaries(&rig).len() <= 1, "{}", summaries(&rig).len());
    let sent = rig.model.requests().into_iter().rfind(|it| !it.tools().is_empty()).unwrap().text();
    assert!(sent.matches("Use tabs.").count() == 1 && sent.contains("for the rest.\n## Releases]"));

    let core = rig.window();
    let session = session.as_str().into();
    core.turn(&session, &filler(6500));
    let messages = rig.json(&["show", session.as_str()])["messages"].take();
    let long = messages.as_array().unwrap().iter().rfind(|it| it["role"] == "user").unwrap();
    let pin = PinInContext { session, message: text_of(&long["id"]).into(), pinned: true };
    assert_eq!(core.try_call(pin).unwrap_err().message, "Pinned messages can hold 23 KiB in all.");
}

#[test]
fn by_default_nothing_changes_below_four_fifths_of_the_window() {
    let requests = |config: &str| {
        let rig = Rig::new();
        configure(&rig, &format!("{config}\n{}", window_of(32_000)));
        work(&rig, 24, 1000, usize::MAX, |_| Say::text("Gist."));
        run(&rig, "Read");
        rig.model
            .requests()
            .into_iter()
            .filter(|it| is_summary(it) || !it.tools().is_empty())
            .collect::<Vec<_>>()
    };
    let (on, off) = (requests(""), requests("disabled_plugins = [\"compaction\"]"));
    let first = on.iter().position(is_summary).unwrap();
    assert!((24_000..25_700).contains(&(on[first - 1].size / 4)), "{}", on[first - 1].size);
    assert_eq!(on[first - 1].tool_results(), off[first - 1].tool_results());
    assert!(!off.iter().any(is_summary) && on[first + 1].size < on[first - 1].size / 2);
}

#[test]
fn routes_are_tried_in_order_and_a_failure_changes_nothing() {
    let rig = Rig::new();
    let session = rig.start(&format!("Remember this\n{}", filler(500)), []);
    let core = rig.window();
    let provider = core.detail(&session.as_str().into()).model.unwrap().provider;
    let routes = ["limited", "slow", "empty", "cut"]
        .map(|name| format!("{{ provider = {provider:?}, model = {name:?} }}"));
    configure(&rig, &format!("[plugins.compaction]\ntimeout_seconds = 2\nmodels = [{}]", routes.join(", ")));
    let answer = |own: Say| {
        let failures = [
            Say::status(429, "{}"),
            Say::text("Ha").stall(),
            Say::text(" "),
            Say::text("Half").finish("length"),
        ];
        failures.into_iter().chain([own]).for_each(|say| rig.model.push(say));
        rig.coppice(&["run", "--session", &session, "/compact the colours"])
    };
    let before = rig.json(&["show", &session]);
    answer(Say::text("Half a gist").cut()).failed_with("the conversation is as it was");
    assert_eq!(rig.json(&["show", &session]), before);
    let asked: Vec<_> = summaries(&rig).iter().map(|request| text_of(&request.body["model"])).collect();
    assert_eq!(asked, ["limited", "slow", "empty", "cut", "scripted"]);

    answer(Say::text("The gist.")).succeeded();
    assert!(rig.model.last_request().text().contains("The user adds: the colours"));
    let report = core.call(GetCompactionReport { session: session.as_str().into() });
    let working: Vec<_> = report.routes.iter().map(|route| route.last.as_ref().unwrap().is_ok()).collect();
    assert_eq!(working, [false, false, false, false, true]);
    assert!(rig.coppice(&["run", "--session", &session, "/compaction"]).out.contains("Summaries: 1,"));

    rig.json(&["run", "--session", &session, "/uncompact"]);
    rig.go_on(&session, "On", []);
    let sent = rig.model.last_request().text();
    assert!(sent.contains("Remember this") && !sent.contains("The gist."));
    rig.coppice(&["run", "--session", &session, "/uncompact"]).failed_with("no such summary");
}

#[test]
fn with_every_route_down_a_digest_comes_only_when_the_session_would_die() {
    let rig = Rig::new();
    configure(&rig, &window_of(32_000));
    work(&rig, 40, 700, 32_000, |_| Say::status(500, "{}"));
    let session = run(&rig, "Read, and keep the API stable");
    let steps: Vec<_> = rig.model.requests().into_iter().filter(|it| !it.tools().is_empty()).collect();
    let first = steps.iter().position(|it| it.text().contains("put together mechanically")).unwrap();
    assert!((28_000..32_000).contains(&(steps[first - 1].size / 4)), "{}", steps[first - 1].size);
    assert!(steps[first].text().contains("keep the API stable") && summaries(&rig).len() >= 2);
    let report = rig.window().call(GetCompactionReport { session: session.as_str().into() });
    let digest = json!(report.summaries[0].reshape)["change"]["author"].clone();
    assert_eq!(digest, json!(SummaryAuthor::Digest));
}

#[test]
fn a_history_too_long_for_the_summariser_is_summarised_in_parts() {
    let rig = Rig::new();
    work(&rig, 40, 1500, usize::MAX, |_| Say::text("Unused."));
    let session = run(&rig, "Read");
    // The person changes to a model with a far smaller window, which Coppice does not know.
    work(&rig, 0, 0, 12_000, |request| {
        let text = request.text();
        let seen: Vec<_> =
            (0..40).map(|step| format!("planted_{step}_name")).filter(|name| text.contains(name)).collect();
        Say::text(seen.join(" "))
    });
    rig.json(&["run", "--session", &session, "And now?"]);
    let sent = rig.model.last_request();
    assert!(sent.size / 4 <= 12_000 && sent.text().contains("And now?"));
    assert!((0..40).all(|step| sent.text().contains(&format!("planted_{step}_name"))));
    assert_eq!(rig.said(&session, "tool").len(), 40);
}

#[test]
fn results_that_overflow_by_themselves_are_trimmed_and_stay_paired() {
    let rig = Rig::new();
    work(&rig, 0, 0, 12_000, |_| Say::text("Gist."));
    (0..3).for_each(|file| {
        rig.write(format!("{file}.txt"), format!("HEAD{file}\n{0}MIDDLE{file}\n{0}", filler(4000)))
    });
    rig.model.push((0..3).fold(Say::default(), |say, file| {
        say.and_call("read", json!({ "file_path": format!("{file}.txt") }))
    }));
    let session = run(&rig, "Read three");
    let results = rig.results();
    assert!(
        results.len() == 3 && results[2].contains("HEAD2") && results[2].contains("was trimmed"),
        "{results:?}"
    );
    rig.go_on(&session, "Look", [Say::call("context_recall", json!({ "query": "middle1" }))]);
    assert!(rig.results().last().unwrap().contains("MIDDLE1"));
}

#[test]
fn a_message_larger_than_the_window_fails_and_the_next_one_goes_through() {
    let rig = Rig::new();
    configure(&rig, &window_of(16_000));
    work(&rig, 1, 1000, 16_000, |_| Say::text("Gist."));
    let session = run(&rig, "Read");
    rig.coppice(&["run", "--session", &session, &filler(20_000)]).failed_with("context window");
    assert!(summaries(&rig).is_empty());
    rig.json(&["run", "--session", &session, "Never mind"]);
}

#[test]
fn stop_ends_a_compaction_and_a_running_session_compacts_at_its_next_step() {
    let rig = Rig::new();
    rig.write("a.txt", filler(500));
    let core = rig.window();
    let session = core.new_session();
    rig.script([read("a.txt")]);
    core.turn(&session, "First");
    let (head, asked) = (core.detail(&session).head, rig.model.requests().len());
    rig.model.push(Say::text("Half").stall());
    std::thread::scope(|scope| {
        let compact =
            SendMessage { session: session.clone(), text: "/compact".into(), delivery: Delivery::Queue };
        let compacting = scope.spawn(|| core.try_call(compact));
        rig.model.wait_for_requests(asked + 1);
        core.call(Stop { session: session.clone() });
        assert!(compacting.join().unwrap().is_err());
    });
    assert_eq!(core.detail(&session).head, head);

    let gate = Gate::new();
    rig.script([read("a.txt").after(&gate), Say::text("The gist.")]);
    core.send(&session, "Second", Delivery::Queue);
    rig.model.wait_for_requests(asked + 2);
    core.send(&session, "/compact", Delivery::Queue);
    gate.open();
    core.wait_until_idle(&session);
    let sent = rig.model.last_request().text();
    assert!(sent.contains("The gist.") && sent.contains("Second") && !sent.contains("First"), "{sent}");
}

#[test]
fn the_provider_is_told_a_summarys_cap_where_it_is_known_to_fit() {
    for (config, cap) in [
        (window_of(32_000), json!(8000)),
        (window_of(1_000_000), json!(32_192)),
        (String::new(), json!(null)),
    ] {
        let rig = Rig::new();
        configure(&rig, &config);
        rig.go_on(&rig.start(&filler(500), []), "/compact", []);
        assert_eq!(rig.model.last_request().body["max_tokens"], cap);
    }
}

#[test]
fn a_ladder_that_makes_no_sense_is_refused_by_name() {
    let rig = Rig::new();
    let tier = |ratio, keep| format!("{{ ratio = {ratio}, retainRatio = {keep}, law = \"gentle\" }}");
    for (tiers, fault) in [
        ([tier(0.5, 0.1), tier(0.4, 0.1)], "above the one before"),
        ([tier(0.2, 0.3), tier(0.4, 0.1)], "less than its threshold"),
    ] {
        configure(&rig, &format!("[plugins.compaction]\ntiers = [{}]", tiers.join(", ")));
        rig.coppice(&["run", "Hello"]).failed_with(fault);
    }
}

#[cfg(unix)]
#[test]
fn ctrl_c_ends_a_compaction_on_the_command_line() {
    let rig = Rig::new();
    let session = rig.start(&filler(500), []);
    rig.model.push(Say::text("Half").stall());
    let child = rig.spawn(&["run", "--session", &session, "/compact"]);
    rig.model.wait_for_requests(2);
    assert!(
        std::process::Command::new("kill")
            .args(["-INT", &child.id().to_string()])
            .status()
            .unwrap()
            .success()
    );
    assert_eq!(crate::rig::Ran::of(child).code, 1);
    assert!(!rig.said(&session, "context").concat().contains("Half"));
}
