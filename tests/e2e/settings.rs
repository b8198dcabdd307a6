//! `config.toml`, saved keys and the environment.

use std::{collections::BTreeMap, os::unix::fs::MetadataExt};

use coppice_host::Options;
use coppice_protocol::*;

use crate::rig::*;

fn configure(rig: &Rig, text: &str) {
    std::fs::write(rig.home().join("config.toml"), text).unwrap();
}

#[test]
fn a_broken_file_is_named_with_its_line_and_never_overwritten() {
    let rig = Rig::new();
    let session = rig.start("First", []);
    for (text, cause) in [
        ("theme = \"dark\"\nnetwork = \n", "config.toml, line 2"),
        ("\n\npermision = \"read-only\"\n", "line 3: unknown field `permision`"),
        ("theme = \"dark\"\nTheme = \"light\"\n", "twice"),
        ("[providers.mine]\nmodels = []\n", "needs a base_url"),
        ("[plugins.pasport]\nread_only = true\n", "no plugin \"pasport\""),
        ("disabled_plugins = ['shel']\n", "no plugin \"shel\""),
        ("[plugins.passport]\nreadonly = true\n", "unknown field `readonly`"),
        ("[plugins.autopilot]\nvaults = 'x'\n", "unknown field `vaults`"),
        ("[plugins.shell]\nnetwork = false\n", "has no settings"),
        ("[plugins.permissions]\ndefault_decision = 'denny'\n", "ask or deny"),
    ] {
        configure(&rig, text);
        rig.coppice(&["run", "--session", &session, "Go"]).failed_with(cause);
        let window = rig.window();
        assert!(window.call(GetSettings).problem.unwrap().message.contains(cause));
        assert_eq!(window.try_call(ChangeSetting::Network(false)).unwrap_err().code, ErrorCode::Config);
        assert_eq!(std::fs::read_to_string(rig.home().join("config.toml")).unwrap(), text);
    }
    assert_eq!(rig.said(&session, "user"), ["First"]);
    configure(&rig, "");
    rig.go_on(&session, "Second", []);
}

#[test]
fn an_untidy_file_means_the_same_and_keeps_its_comments() {
    let rig = Rig::new();
    configure(&rig, "\u{feff}# Mine\r\n\r\nTheme = \"Dark\" # at night\r\nPERMISSION = \"Read-Only\"\r\n");
    let window = rig.window();
    let settings = window.call(GetSettings);
    assert_eq!(
        (settings.theme, settings.permission, settings.problem),
        (Theme::Dark, Permission::ReadOnly, None)
    );

    assert_eq!(window.call(ChangeSetting::Theme(Theme::Light)).theme, Theme::Light);
    let saved = std::fs::read_to_string(rig.home().join("config.toml")).unwrap();
    assert!(saved.contains("# Mine") && saved.contains("Theme = \"light\" # at night"), "{saved}");
}

#[test]
fn a_first_provider_is_checked_saved_and_used_and_its_key_stays_private() {
    for format in [WireFormat::OpenAi, WireFormat::Anthropic] {
        let rig = Rig::new();
        rig.model.demand_key(KEY);
        let window = rig.host(|options| Options { variables: BTreeMap::new(), ..options });
        assert_eq!(window.call(GetSettings).model, None);
        let draft = |key: &str| ProviderDraft {
            id: String::new(),
            name: "My Server".into(),
            format,
            base_url: rig.model.base_url(),
            models: vec!["scripted".into()],
            key: Some(format!(" {key}\n")),
        };
        assert_eq!(window.try_call(CheckProvider(draft("wrong"))).unwrap_err().code, ErrorCode::Auth);
        assert!(!window.call(CheckProvider(draft(KEY))).is_empty());

        let settings = window.call(ChangeSetting::SaveProvider(draft(KEY)));
        assert_eq!(
            (settings.model.as_ref().unwrap().provider.as_str(), &settings.providers[0].key),
            ("my-server", &KeySource::Saved)
        );
        assert!(!serde_json::to_string(&settings).unwrap().contains(KEY));
        assert!(!std::fs::read_to_string(rig.home().join("config.toml")).unwrap().contains(KEY));
        assert_eq!(rig.home().join("keys.toml").metadata().unwrap().mode() & 0o777, 0o600);

        let session = window.new_session();
        rig.script([write("a.txt", "a")]);
        window.turn(&session, "Go");
        assert_eq!(rig.said(session.as_str(), "assistant"), ["Done."]);

        assert_eq!(window.call(ChangeSetting::RemoveProvider("my-server".into())).model, None);
        assert!(!std::fs::read_to_string(rig.home().join("keys.toml")).unwrap().contains(KEY));
    }
}

#[test]
fn a_key_in_the_environment_is_enough_and_goes_only_to_its_own_address() {
    let rig = Rig::new();
    let variables = BTreeMap::from([("DEEPSEEK_API_KEY".to_owned(), KEY.to_owned())]);
    let window = rig.host(|options| Options { variables, ..options });
    let settings = window.call(GetSettings);
    assert_eq!(settings.model.unwrap().provider, "deepseek");
    assert_eq!(settings.providers[0].key, KeySource::Environment { variable: "DEEPSEEK_API_KEY".into() });

    configure(&rig, &format!("[providers.deepseek]\nbase_url = \"{}\"\n", rig.model.base_url()));
    assert_eq!(window.call(GetSettings).providers[0].key, KeySource::None);
}

#[test]
fn a_plugin_that_is_switched_off_offers_nothing() {
    let rig = Rig::new();
    rig.window().call(ChangeSetting::Plugin { id: "shell".into(), enabled: false });
    rig.start("Go", [bash("touch made")]);
    assert!(!rig.model.last_request().tools().contains(&"bash".to_owned()));
    assert!(rig.results()[0].contains("Unknown tool") && !rig.exists("made"));
}
