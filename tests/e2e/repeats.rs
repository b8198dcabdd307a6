//! The reminder on repeated calls.

use coppice_testkit::Say;

use crate::rig::*;

#[test]
fn the_third_fifth_and_eighth_identical_call_draw_a_reminder() {
    let rig = Rig::new();
    let spellings = [r#"{"pattern":"*.rs","path":"."}"#, r#"{ "path": ".", "pattern": "*.rs" }"#];
    let same = (0..9).map(|at| Say::raw_call("glob", spellings[at % 2]));
    let broken_up = ["a", "a", "b", "a", "a"].map(read);
    let session = rig.start("Look", same.chain(broken_up));
    let reminders = rig.said(&session, "context").into_iter();
    let counts: Vec<_> =
        reminders.filter_map(|text| Some(text.split_once(" times in a row")?.0.to_owned())).collect();
    assert_eq!(counts, [3, 5, 8].map(|count| format!("You have made the same glob call {count}")));
}
