//! Several providers, their lists of models, and what is known of each model.

use std::collections::BTreeMap;

use coppice_host::Options;
use coppice_protocol::{
    ChangeSetting, CheckProvider, EditSession, GetSettings, ListModels, ModelChoice, ProviderDraft,
    SessionEdit, WireFormat,
};
use coppice_testkit::{Say, ScriptedModel};
use serde_json::json;

use crate::rig::{Ran, Rig, write};

#[test]
fn a_session_moves_between_providers_of_different_formats() {
    let (rig, other) = (Rig::new(), ScriptedModel::start());
    let core = rig.host(|options| Options { variables: BTreeMap::new(), ..options });
    for (name, format, server) in
        [("one", WireFormat::Responses, &rig.model), ("two", WireFormat::Anthropic, &other)]
    {
        let (id, base_url, key) = (String::new(), server.base_url(), Some(format!("key-of-{name}")));
        server.demand_key(key.as_ref().unwrap());
        let mut draft = ProviderDraft { id, name: name.into(), format, base_url, models: Vec::new(), key };
        draft.models = core.call(CheckProvider(draft.clone()));
        core.call(ChangeSetting::SaveProvider(draft));
    }
    let session = core.new_session();
    rig.script([Say::think("Hm").and_call("glob", json!({"pattern": "*"})), write("a.txt", "a")]);
    core.turn(&session, "Go");
    let model = ModelChoice { provider: "two".into(), model: "scripted-pro".into(), effort: None };
    core.call(EditSession { session: session.clone(), edit: SessionEdit::Model(model) });
    other.push(Say::text("Mine now."));
    core.turn(&session, "Go on");
    assert_eq!(rig.said(session.as_str(), "assistant"), ["Done.", "Mine now."]);
    assert!(
        other.last_request().tool_results().len() == 2
            && !other.last_request().body.to_string().contains("sealed")
    );

    other.list(json!([{"id": "new"}]));
    let providers = core.call(ChangeSetting::FetchModels("two".into())).providers;
    assert_eq!(
        [&providers[0].models[..], &providers[1].models],
        [["scripted", "scripted-pro"], ["scripted", "new"]]
    );
}

#[test]
fn facts_come_from_the_list_then_the_file_then_the_environment() {
    let rig = Rig::new();
    rig.model.list(json!([
        {"id": "scripted", "context_length": 64_000, "architecture": {"input_modalities": ["text"]},
            "pricing": {"prompt": "0.0000003", "completion": "0.0000012"}},
        {"id": "router", "pricing": {"prompt": "-1", "completion": "-1"}},
        {"id": "text-embedding-3"},
    ]));
    let models = rig.json(&["models", "--fetch"]);
    assert_eq!((models.as_array().unwrap().len(), &models[1]["prices"]), (2, &json!(null)));
    let facts = |model: &serde_json::Value| {
        json!([model["context_window"], model["vision"], model["prices"]["input"], model["prices"]["output"]])
    };
    assert_eq!(facts(&models[0]), json!([64_000, false, 0.3, 1.2]));

    std::fs::write(rig.home().join("config.toml"), "[models.Scripted]\nvision = true\noutput_price = 2\n")
        .unwrap();
    let with_window = |tokens| {
        Ran::of(rig.command(&["models", "--json"]).env("COPPICE_CONTEXT_WINDOW", tokens).spawn().unwrap())
    };
    assert_eq!(facts(&with_window("8000").succeeded().json()[0]), json!([8000, true, 0.3, 2.0]));
    with_window("lots").failed_with("COPPICE_CONTEXT_WINDOW");

    rig.model.demand_key("another");
    assert!(rig.coppice(&["models", "--fetch"]).failed_with("rejected the API key").out.contains("router"));
}

#[test]
fn openai_speaks_responses_at_its_own_address_and_every_preset_model_of_a_maker_has_prices() {
    let rig = Rig::new();
    let keys =
        ["OPENAI", "ANTHROPIC", "DEEPSEEK"].map(|maker| (format!("{maker}_API_KEY"), "unused".to_owned()));
    let format = |more: Option<(String, String)>| {
        let core =
            rig.host(|options| Options { variables: keys.iter().cloned().chain(more).collect(), ..options });
        assert!(core.call(ListModels).iter().all(|model| model.facts.prices.is_some()));
        core.call(GetSettings).providers.iter().find(|provider| provider.id == "openai").unwrap().format
    };
    assert_eq!(format(None), WireFormat::Responses);
    assert_eq!(format(Some(("OPENAI_BASE_URL".into(), rig.model.base_url()))), WireFormat::OpenAi);
}

#[test]
fn a_context_window_from_the_environment_is_no_edit_of_the_persons() {
    let rig = Rig::new();
    let core = rig.host(|mut options| {
        options.variables.insert("COPPICE_CONTEXT_WINDOW".into(), "64000".into());
        options
    });
    let model = core.call(ListModels).into_iter().find(|model| model.choice.model == "scripted").unwrap();
    assert_eq!((model.facts.context_window, model.entry), (Some(64_000), Default::default()));
}
