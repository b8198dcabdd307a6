//! The model's own clearing of its context, pins, and the inspector.

use coppice_protocol::{
    CompactSpan, ContextBlock, ContextBlockKind as Kind, ErrorCode, GetContextBlock, InspectContext,
    PinInContext, SessionId, SurfaceSpan, UndoSummary,
};
use coppice_testkit::{Say, wait_until};
use serde_json::{Value, json};
use sqlx::{AssertSqlSafe, ConnectOptions, sqlite::SqliteConnectOptions};

use crate::{
    compaction::{configure, filler, window_of, work},
    rig::{Core, Rig, read, write},
};

fn clear(start: impl Into<Value>, end: impl Into<Value>, notes: &str) -> Say {
    Say::call(
        "clear_mind",
        json!({ "start": start.into(), "end": end.into(), "notes": format!("{notes} {}", "and so on ".repeat(20)) }),
    )
}

/// Two turns, which read ALFA and BETA.
fn two_turns(rig: &Rig) -> String {
    rig.write("a.txt", format!("ALFA\n{}", filler(1500)));
    rig.write("b.txt", format!("BETA\n{}", filler(1500)));
    let session = rig.start("Never touch the lockfile", [read("a.txt")]);
    rig.go_on(&session, "Second", [read("b.txt")]);
    session
}

fn sent(rig: &Rig, session: &str) -> String {
    rig.go_on(session, "Next", []);
    rig.model.last_request().text()
}

fn inspect(core: &Core, session: &SessionId) -> Vec<ContextBlock> {
    core.call(InspectContext { session: session.clone() })
}

fn span(blocks: &[ContextBlock]) -> SurfaceSpan {
    let (start, end) = (blocks[0].event.clone(), blocks[blocks.len() - 1].event.clone());
    SurfaceSpan { start, end, blocks: blocks.len(), tokens: blocks.iter().map(|block| block.size).sum() }
}

#[test]
fn a_clear_replaces_its_span_every_call_collapses_and_a_rewind_takes_it_back() {
    let rig = Rig::new();
    let session = two_turns(&rig);
    let core = rig.window();
    let blocks = inspect(&core, &session.as_str().into());
    let result = blocks.iter().find(|block| block.kind == Kind::Result).unwrap();
    core.call(PinInContext {
        session: session.as_str().into(),
        message: blocks[2].event.clone(),
        pinned: true,
    });
    rig.model.take_requests();

    let map = Say::call("mind_map", json!({})).and_call("glob", json!({ "pattern": "b.*" }));
    rig.go_on(
        &session,
        "Third",
        [map, clear(result.number, "latest", "REFUSED"), clear("first", "latest", "MY-NOTES"), read("b.txt")],
    );
    let requests = rig.model.take_requests();
    let [map, refusal, cleared] = [1, 2, 3].map(|at| requests[at].tool_results());
    assert!(
        map[2].contains(&format!("{:>5}  ◂ ", result.number)) && map[2].contains("dead ends"),
        "{}",
        map[2]
    );
    assert!(
        refusal[4].contains(&format!("ids: {}, ", result.number - 1)) && refusal[2] == map[2],
        "{refusal:?}"
    );
    let report: Value = serde_json::from_str(cleared.last().unwrap()).unwrap();
    assert!(report["surfaceTokensAfter"].as_u64() < report["surfaceTokensBefore"].as_u64());

    let last = requests[4].body["messages"].to_string();
    assert_eq!(last.matches("MY-NOTES").count(), 1);
    assert!(!last.contains("ALFA") && !last.contains("REFUSED") && !last.contains("clearedNodes"), "{last}");
    assert!(
        last.contains("Never touch the lockfile")
            && last.contains("Workspace: ")
            && last.contains("you replaced")
    );
    let summary = inspect(&core, &session.as_str().into())
        .into_iter()
        .find(|block| block.kind == Kind::Summary)
        .unwrap();
    assert_eq!(json!(summary.number), report["checkpointSeq"]);

    rig.json(&["rewind", &session, "--to", "2", "--yes"]);
    let seen =
        |kind| inspect(&core, &session.as_str().into()).iter().filter(|block| block.kind == kind).count();
    assert_eq!([seen(Kind::Summary), seen(Kind::Result)], [0, 1]);
    rig.json(&["redo", &session, "--yes"]);
    let text = sent(&rig, &session);
    assert!(text.contains("MY-NOTES") && !text.contains("ALFA"));
    rig.json(&["run", "--session", &session, "/uncompact"]);
    assert!(sent(&rig, &session).contains("ALFA"));
}

#[test]
fn a_call_beside_others_collapses_alone_and_small_clears_are_refused() {
    let rig = Rig::new();
    rig.write("a.txt", "ALFA");
    let short = Say::call("clear_mind", json!({ "start": "first", "end": "latest", "notes": "Short" }));
    rig.start(
        "Go",
        [
            Say::call("mind_map", json!({})).and_call("read", json!({ "file_path": "a.txt" })),
            short,
            clear("first", "latest", "N"),
            read("a.txt"),
        ],
    );
    let requests = rig.model.requests();
    let refusals = requests[requests.len() - 2].tool_results();
    assert!(
        refusals[2].contains("need 200 to 16000") && refusals[3].contains("not worth clearing"),
        "{refusals:?}"
    );
    assert!(rig.results().len() == 2 && rig.results().iter().all(|result| result.contains("ALFA")));
    assert_eq!(rig.model.last_request().text().matches("source=\"tombstone\"").count(), 3);
}

/// A trigger holds the process inside the transaction of each event in turn, and there it is killed.
#[test]
fn a_process_that_is_killed_at_any_write_of_a_clear_leaves_a_session_that_goes_on() {
    let rig = Rig::new();
    let session = two_turns(&rig);
    rig.model.respond_with(|request| match request.last_text().as_str() {
        "Third" => clear("first", "latest", "MY-NOTES"),
        _ => Say::text("Done."),
    });
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let options = SqliteConnectOptions::new().filename(rig.home().join("sessions.db"));
    let mut database = runtime.block_on(options.connect()).unwrap();
    let mut sql = |text: String| {
        runtime
            .block_on(sqlx::query_scalar::<_, i64>(AssertSqlSafe(text)).fetch_all(&mut database))
            .unwrap()
            .pop()
    };
    let mut outcomes = Vec::new();
    for writes in 1.. {
        let start = sql("SELECT max(seq) FROM events".into()).unwrap();
        sql(format!(
            "CREATE TRIGGER hold AFTER INSERT ON events WHEN NEW.seq > {start} + {writes} BEGIN
             SELECT (WITH RECURSIVE forever(n) AS (SELECT 1 UNION ALL SELECT n FROM forever) SELECT count(*) FROM forever);
             END"
        ));
        let mut logged = |pattern: &str| {
            sql(format!("SELECT count(*) FROM events WHERE seq > {start} AND body LIKE '{pattern}'")).unwrap()
        };
        let mut process = rig.spawn(&["run", "--session", &session, "Third"]);
        wait_until("the write is reached", || logged("%") == writes);
        _ = (process.kill(), process.wait());
        let (was_answered, has_ended) =
            (logged(r#"{"type":"tool-result"%"#) > 0, logged(r#"{"type":"turn-end"%"#) > 0);
        sql("DROP TRIGGER hold".into());

        rig.json(&["run", "--session", &session, "Next"]);
        let text = rig.model.last_request().text();
        let has_notes = text.contains("MY-NOTES");
        assert!(text.contains("ALFA") != has_notes && has_notes == was_answered, "{writes}: {text}");
        outcomes.push(has_notes);
        if has_ended {
            break;
        }
        rig.json(&["rewind", &session, "--to", "3", "--yes"]);
    }
    assert!(outcomes.len() >= 6 && outcomes.is_sorted() && !outcomes[0] && outcomes[5], "{outcomes:?}");
    rig.coppice(&["doctor"]).succeeded();
}

#[test]
fn any_span_is_either_refused_or_replaced_whole_and_the_inspector_shows_what_is_sent() {
    let rig = Rig::new();
    let core = rig.window();
    let (session, mut seed, mut replaced) = (core.new_session(), 7usize, 0);
    let mut below = |bound: usize| {
        seed = (seed * 1_103_515_245 + 12_345) % (1 << 31);
        (seed >> 8) % bound
    };
    for round in 0..30 {
        let calls = (0..=below(3)).fold(Say::default(), |say, call| {
            rig.write(format!("{round}-{call}"), format!("<{round}-{call}>\n{}", filler(100)));
            say.and_call("read", json!({ "file_path": format!("{round}-{call}") }))
        });
        rig.script([calls]);
        core.turn(&session, &format!("<{round}>"));
        let blocks = inspect(&core, &session);
        let text = |block: &ContextBlock| {
            core.call(GetContextBlock {
                session: session.clone(),
                event: block.event.clone(),
                kind: block.kind,
            })
        };
        let shown: Vec<_> = blocks
            .iter()
            .filter(|block| !matches!(block.kind, Kind::Tools | Kind::Assistant))
            .map(text)
            .collect();
        let request = rig.model.last_request();
        let sent = request.messages().iter().filter(|message| message["role"] != "assistant");
        assert_eq!(shown, sent.map(|message| message["content"].as_str().unwrap()).collect::<Vec<_>>());

        let start = 2 + below(blocks.len() - 2);
        let chosen = &blocks[start..=start + below(blocks.len() - start)];
        let compact =
            CompactSpan { session: session.clone(), span: Some(span(chosen)), notes: format!("N{round}") };
        let outcome = core.try_call(compact.clone());
        let after = inspect(&core, &session);
        if let Err(error) = outcome {
            let is_valid = chosen[0].may_start && chosen[chosen.len() - 1].may_end;
            assert!(
                after == blocks && error.message.contains(if is_valid { "no shorter" } else { "separates" }),
                "{error}"
            );
            continue;
        }
        replaced += 1;
        assert_eq!(
            (after.len(), &after[start].preview),
            (blocks.len() - chosen.len() + 1, &format!("N{round}"))
        );
        assert_eq!(core.try_call(compact).unwrap_err().code, ErrorCode::StalePreview);
        if below(3) == 0 {
            core.call(UndoSummary { session: session.clone(), summary: Some(after[start].event.clone()) });
            assert_eq!(inspect(&core, &session), blocks);
        }
    }
    assert!(replaced >= 5, "{replaced}");
}

#[test]
fn what_stays_outside_a_span_is_not_said_again_and_a_covered_edit_makes_an_older_read_stale() {
    let rig = Rig::new();
    rig.write("AGENTS.md", "Use tabs.");
    let session = two_turns(&rig);
    rig.go_on(&session, "Third", [write("a.txt", &filler(300))]);
    let listing = rig.coppice(&["run", "--session", &session, "/context"]).succeeded().out;
    let third = listing
        .lines()
        .find(|line| line.ends_with("user: Third"))
        .unwrap()
        .split_whitespace()
        .next()
        .unwrap();
    rig.json(&["run", "--session", &session, &format!("/context clear {third} latest It was rewritten.")]);
    let text = sent(&rig, &session);
    assert_eq!(
        ["Use tabs.", "Workspace: ", "It was rewritten.", "Third"].map(|it| text.matches(it).count()),
        [1, 1, 1, 0]
    );
    assert!(text.contains("differ from what you last saw") && text.contains("- a.txt"), "{text}");
    assert!(rig.coppice(&["run", "--session", &session, &format!("/context {third}")]).out.contains("Third"));
}

#[test]
fn the_reminder_comes_at_seven_tenths_and_then_waits() {
    let rig = Rig::new();
    configure(
        &rig,
        &(window_of(32_000)
            + "[plugins.compaction]\nmode = \"overflow\"\n[plugins.mind]\nreminder_interval = 5"),
    );
    work(&rig, 26, 1000, usize::MAX, |_| Say::text("Unused."));
    rig.json(&["run", "Read"]);
    let steps: Vec<_> =
        rig.model.requests().into_iter().filter(|request| !request.tools().is_empty()).collect();
    let reminded: Vec<_> =
        (0..steps.len()).filter(|&at| steps[at].last_text().contains("call mind_map")).collect();
    assert!(steps[reminded[0] - 1].size / 4 < 22_500 && steps[reminded[0]].size / 4 > 22_000);
    assert_eq!(reminded[1] - reminded[0], 5);
}
