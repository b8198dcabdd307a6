//! Tokens and cost.

use coppice_protocol::{ChangeSetting, GetSpent, ModelChoice, ModelEntry};
use coppice_testkit::Say;
use serde_json::{Value, json};

use crate::rig::Rig;

/// A reply that counts a million tokens in, a quarter of them cached, and 100,000 out.
pub fn costly() -> Say {
    let usage =
        json!({"prompt_tokens": 1_000_000, "prompt_cache_hit_tokens": 250_000, "completion_tokens": 100_000});
    Say::status(200, json!({"choices": [{"message": {"content": "Done."}}], "usage": usage}))
}

fn costs(lines: &Value) -> Vec<Option<f64>> {
    lines.as_array().unwrap().iter().map(|line| line["cost"].as_f64()).collect()
}

#[test]
fn cost_is_unknown_until_a_price_is_set_and_outlives_rewind_and_deletion() {
    let rig = Rig::new();
    assert!(rig.coppice(&["usage"]).succeeded().out.contains("No tokens"));
    rig.model.respond_with(|_| costly());
    rig.json(&["run", "One"]);
    let session = rig.only_session();
    rig.json(&["run", "--session", &session, "Two"]);
    let total = &rig.json(&["usage"])["total"];
    assert_eq!(
        (&total["cost"], &total["unpriced"], &total["usage"]["cached"]),
        (&Value::Null, &json!(2), &json!(500_000))
    );
    let table = rig.coppice(&["usage"]).succeeded().out;
    assert!(table.contains("unknown") && !table.contains('$'), "{table}");

    let core = rig.window();
    let model = ModelChoice { provider: "environment".into(), model: "scripted".into(), effort: None };
    let entry = ModelEntry {
        input_price: Some(4.0),
        cached_price: Some(2.0),
        output_price: Some(10.0),
        ..Default::default()
    };
    core.call(ChangeSetting::ModelEntry { model, entry });
    let report = rig.json(&["usage", "--session", &session]);
    assert_eq!((costs(&report["turns"]), costs(&report["sessions"])), (vec![Some(4.5); 2], vec![Some(9.0)]));
    assert_eq!(costs(&report["days"]).into_iter().flatten().sum::<f64>(), 9.0);

    rig.json(&["run", "--session", &session, "/retry environment/unpriced"]);
    assert_eq!(core.call(GetSpent::Session(session.as_str().into())).money().unwrap(), "$9.00+");
    rig.json(&["delete", &session, "--yes"]);
    assert_eq!(costs(&rig.json(&["usage"])["models"]), [Some(9.0), None]);
    rig.coppice(&["usage", "--days", "0"]).failed_with("1 to 3660 days");
}

#[test]
fn a_bad_price_is_named_with_its_line() {
    let rig = Rig::new();
    std::fs::create_dir_all(rig.home()).unwrap();
    for (line, cause) in [
        ("input_price = -1", "a price is from 0"),
        ("input_price = nan", "a price is from 0"),
        ("context_window = 5", "at least 1000"),
        ("prise = 1", "prise"),
    ] {
        std::fs::write(rig.home().join("config.toml"), format!("[models.scripted]\n{line}\n")).unwrap();
        rig.coppice(&["usage"]).failed_with("line 2").failed_with(cause);
    }
}
