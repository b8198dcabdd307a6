//! Searching all sessions, and marking them.

use coppice_testkit::Say;
use serde_json::Value;

use crate::rig::{Rig, bash, text_of, write};

fn hits(rig: &Rig, text: &str) -> Vec<Value> {
    let found = rig.coppice(&["search", "--json", "--", text]).succeeded().json();
    found.as_array().unwrap().clone()
}

fn snippets(rig: &Rig, text: &str) -> Vec<String> {
    hits(rig, text).iter().map(|hit| text_of(&hit["snippet"])).collect()
}

#[test]
fn words_phrases_and_chinese_are_found_and_a_search_stays_text() {
    let rig = Rig::new();
    let (chinese, english) = ("请修复数据库的连接", "Fix applyDiscount in cart.js");
    let first = rig.start(chinese, []);
    assert_eq!(snippets(&rig, "库"), [chinese]);
    rig.model.push(write("cart.js", "x"));
    rig.model.push(Say::text("The Café is NOT near."));
    rig.json(&["run", english]);

    for text in ["请", "接", "数据", "修复数据库", "连接 修复"] {
        assert_eq!(snippets(&rig, text), [chinese], "{text}");
    }
    for text in ["FIX", "applydiscount", "discount", "cart fix", "appl", "\"in cart\""] {
        assert_eq!(snippets(&rig, text), [english], "{text}");
    }
    for text in ["库数", "\"cart in\"", "fix OR 库", "words:fix", "*", "\"", "'; DROP TABLE events; --"] {
        assert_eq!(snippets(&rig, text), [""; 0], "{text}");
    }
    assert_eq!(snippets(&rig, "cafe NOT NEAR("), ["The Café is NOT near."]);
    let roles: Vec<_> = hits(&rig, "cart.js").iter().map(|hit| text_of(&hit["role"])).collect();
    assert_eq!(roles, ["user", "tool"]);

    let hit = &hits(&rig, "数据库")[0];
    assert_eq!(hit["session"], first);
    assert_eq!(hit["message"], rig.json(&["show", &first])["messages"][0]["id"]);
    assert_eq!(rig.json(&["search", "--limit", "1", "cart"]).as_array().unwrap().len(), 1);
    assert!(rig.coppice(&["run", "--session", &first, "/search 连接"]).succeeded().out.contains(chinese));
    rig.coppice(&["search", " "]).failed_with("empty");
    rig.coppice(&["search", &"long ".repeat(300)]).failed_with("1,000 characters");
}

#[test]
fn json_from_a_tool_is_found_and_shown_as_text() {
    let rig = Rig::new();
    rig.write("order.json", r#"{"notes": ["ripe\nplums", 3]}"#);
    rig.start("look", [bash("cat order.json")]);
    let found = snippets(&rig, "plums");
    assert!(matches!(&found[..], [only] if only.ends_with("notes: ripe plums · 3")), "{found:?}");
}

#[test]
fn a_reply_is_shown_without_its_markdown_marks() {
    let rig = Rig::new();
    rig.model.push(Say::text(
        "# Plums\n\nAre **ripe**, see `a*b` in [docs](https://orchard.test).\n- one\n  - two",
    ));
    rig.json(&["run", "Is 2 **3 eight?"]);
    assert_eq!(snippets(&rig, "ripe"), ["Plums Are ripe, see a*b in docs. one two"]);
    assert!(snippets(&rig, "orchard")[0].contains("https://orchard.test"));
    assert_eq!(snippets(&rig, "eight"), ["Is 2 **3 eight?"]);
}

#[test]
fn what_a_fork_left_behind_is_listed_last() {
    let rig = Rig::new();
    let session = rig.start("red apples", []);
    rig.go_on(&session, "green apples", []);
    rig.json(&["rewind", &session, "--to", "2", "--fork", "--yes"]);
    let titles = || hits(&rig, "apples").iter().map(|hit| text_of(&hit["title"])).collect::<Vec<_>>();
    assert_eq!(titles(), ["red apples", "↩ red apples"]);

    let (name, point) = ("Later idea".into(), coppice_protocol::StartPoint::Latest);
    rig.window().call(coppice_protocol::ForkConversation { session: session.into(), name, point });
    assert_eq!(titles(), ["Later idea", "red apples"]);
}

#[test]
fn a_hit_leads_to_whatever_still_holds_the_message() {
    let rig = Rig::new();
    let session = rig.start("apples", []);
    rig.go_on(&session, "pears", []);
    let fork = text_of(&rig.json(&["rewind", &session, "--to", "latest", "--fork", "--yes"])["session"]);
    rig.json(&["rewind", &session, "--to", "latest", "--yes"]);
    let place = |text| {
        let place = |hit: &Value| (text_of(&hit["session"]), hit["line"].is_string());
        hits(&rig, text).iter().map(place).collect::<Vec<_>>()
    };
    assert_eq!(place("apples"), [(fork.clone(), false)]);
    assert_eq!(place("pears"), [(session.clone(), true)]);
    rig.json(&["redo", &session, "--yes"]);
    assert_eq!(place("pears"), [(session.clone(), false)]);

    rig.json(&["delete", &session, "--yes"]);
    assert_eq!(place("apples"), [(fork.clone(), false)]);
    assert_eq!(place("pears"), []);
    rig.json(&["delete", &fork, "--yes"]);
    let indexed: i64 = tokio::runtime::Runtime::new().unwrap().block_on(async {
        let options = sqlx::sqlite::SqliteConnectOptions::new().filename(rig.home().join("sessions.db"));
        let mut connection = sqlx::ConnectOptions::connect(&options).await.unwrap();
        let query = "SELECT count(*) FROM search_index WHERE search_index MATCH 'apples OR pears OR done'";
        sqlx::query_scalar(query).fetch_one(&mut connection).await.unwrap()
    });
    assert_eq!(indexed, 0);
}

#[test]
fn a_message_that_forks_share_is_one_hit_that_names_them_all() {
    let rig = Rig::new();
    let session = rig.start("apples", []);
    rig.go_on(&session, "pears", []);
    rig.go_on(&session, "plums", []);
    let fork = |to| text_of(&rig.json(&["rewind", &session, "--to", to, "--fork", "--yes"])["session"]);
    let (early, late) = (fork("2"), fork("3"));
    rig.go_on(&early, "figs", []);
    let places = |text| {
        let [hit] = &hits(&rig, text)[..] else { panic!("{text} is not one hit") };
        let others = hit["also_in"].as_array().unwrap().iter();
        [hit].into_iter().chain(others).map(|it| text_of(&it["session"])).collect::<Vec<_>>()
    };
    assert_eq!(places("apples"), [&*early, &late, &session]);
    assert_eq!(places("pears"), [&*late, &session]);
    assert_eq!([places("plums"), places("figs")], [[&*session], [&*early]]);
    assert!(rig.coppice(&["search", "pears"]).out.contains(&format!("also in {session}")));

    rig.json(&["rewind", &late, "--to", "2", "--yes"]);
    rig.json(&["delete", &session, "--yes"]);
    assert_eq!(places("pears"), [&*late]);
    assert_eq!(places("apples"), [&*early, &late]);
}

#[test]
fn marks_are_set_by_commands_and_outlast_a_rewind() {
    let rig = Rig::new();
    let session = rig.start("apples", []);
    let marks = || ["pinned", "unread", "archived"].map(|mark| rig.json(&["sessions"])[0][mark] == true);
    for command in ["/pin", "/unread", "/archive", "/archive OFF"] {
        rig.json(&["run", "--session", &session, command]);
    }
    rig.json(&["rewind", &session, "--to", "latest", "--yes"]);
    assert_eq!(marks(), [true, true, false]);
    rig.coppice(&["run", "--session", &session, "/pin maybe"]).failed_with("takes nothing");
}

#[test]
fn a_phrase_of_the_commonest_words_is_found_only_where_they_are_neighbours() {
    let rig = Rig::new();
    let session = rig.start("It is in the cart", []);
    rig.go_on(&session, "It is in stock, in the shop", []);
    let count = |text| hits(&rig, text).len();
    assert_eq!([r#""IS in the""#, r#""is in""#, r#""in the" shop"#, r#""in is""#].map(count), [1, 2, 1, 0]);
}
