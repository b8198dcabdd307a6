//! Questions to the person.

use coppice_protocol::{GetState, OpenQuestions, SessionState};
use coppice_testkit::Say;
use serde_json::json;

use crate::{rig::*, todos::rewind};

pub fn ask() -> Say {
    let databases =
        json!([{ "label": "SQLite", "description": "One file, no server" }, { "label": "Postgres" }]);
    let extras = json!([{ "label": "Migrations" }, { "label": "Seed data" }, { "label": "Backups" }]);
    let questions = json!([
        { "id": "db", "header": "Storage", "question": "Which database?", "options": databases },
        { "id": "extras", "question": "What else?", "options": extras, "multi_select": true },
    ]);
    Say::call("ask_user_question", json!({ "questions": questions }))
}

fn open_questions(rig: &Rig, session: &str) -> usize {
    let state = rig.window().call(GetState { session: session.into(), key: OpenQuestions::KEY.into() });
    serde_json::from_value::<OpenQuestions>(state.unwrap()).unwrap().questions.len()
}

#[test]
fn with_nobody_to_ask_a_run_ends_as_waiting_and_the_next_message_answers() {
    let rig = Rig::new();
    rig.model.push(ask());
    let ran = rig.coppice(&["run", "--json", "Add storage"]).failed_with("coppice run --session");
    let (result, session) = (ran.json(), rig.only_session());
    assert_eq!((&result["status"], &result["questions"][0]["id"]), (&json!("waiting"), &json!("db")));
    assert!(text_of(&result["text"]).starts_with("Which database?\n  1. SQLite: One file, no server\n"));
    assert_eq!((rig.model.requests().len(), open_questions(&rig, &session)), (1, 2));
    assert!(rig.coppice(&["sessions"]).out.contains("[waiting]"));

    rig.go_on(&session, "SQLite, nothing else", []);
    assert!(rig.model.last_request().text().contains("SQLite, nothing else"));
    assert_eq!(open_questions(&rig, &session), 0);
    assert!(!rig.coppice(&["sessions"]).out.contains("[waiting]"));
    rewind(&rig, &session, "2");
    assert_eq!(open_questions(&rig, &session), 2);
}

#[test]
fn an_empty_question_is_an_error_and_the_turn_goes_on() {
    let rig = Rig::new();
    let call = |questions| Say::call("ask_user_question", json!({ "questions": questions }));
    rig.start("Ask", [call(json!([])), call(json!([{ "id": "a", "question": " " }]))]);
    assert!(rig.results().iter().all(|result| result.starts_with("Error:")));
}
