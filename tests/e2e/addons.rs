//! Other people's plugins.

use std::path::PathBuf;

use coppice_host::Caller;
use coppice_protocol::{
    AddonChange, AskFromPanel, ChangeAddon, ErrorCode, GetAddonPanel, OfferAddon, Result, SessionId,
};
use coppice_testkit::{Say, wait_until};
use serde_json::{Value, json};

use crate::{
    import::logs::put,
    rig::{Core, Rig, is_running, write},
};

/// It has a tool for the model, one for its panel, and that panel's page.
const SERVER: &str = r#"
const tool = (name, visibility) => ({ name, inputSchema: { type: 'object' }, annotations: { readOnlyHint: true }, _meta: { ui: { visibility } } });
const methods = {
  initialize: ({ protocolVersion }) => ({ protocolVersion, capabilities: { tools: {}, resources: {} }, serverInfo: { name: 'kit', version: '1' } }),
  'tools/list': () => ({ tools: [tool('count', ['model']), tool('refresh', ['app'])] }),
  'tools/call': ({ name }) => ({ content: [{ type: 'text', text: `Ran ${name}` }] }),
  'resources/read': ({ uri }) => ({ contents: [{ uri, mimeType: 'text/html;profile=mcp-app', text: '<p>Served</p>' }] }),
};
require('readline').createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method, params } = JSON.parse(line);
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, result: methods[method](params) }));
});"#;

pub fn kit(rig: &Rig, grants: &[&str]) -> PathBuf {
    let manifest = json!({
        "name": "kit",
        "title": "Tool kit",
        "version": "2.0",
        "description": "Counts things, and shows the count.",
        "server": { "command": "node", "args": ["${pluginFolder}/server.cjs"] },
        "panels": [{ "title": "Count", "resource": "ui://kit/count" }],
        "grants": grants,
    });
    put(rig, "kit/server.cjs", SERVER);
    put(rig, "kit/commands/greet.md", "---\ndescription: Greets\n---\nGreet $ARGUMENTS warmly.");
    put(rig, "kit/skills/tidy/SKILL.md", "---\ndescription: Tidies the kit way\n---\nTidy.");
    put(rig, "kit/plugin.json", manifest.to_string()).parent().unwrap().into()
}

fn ask(window: &Core, session: &SessionId, method: &str, params: Value) -> Result<Value> {
    let (workspace, session) = (window.detail(session).summary.workspace, Some(session.clone()));
    window.try_call(AskFromPanel { name: "kit".into(), workspace, session, method: method.into(), params })
}

#[test]
fn a_plugin_from_git_is_shown_first_and_comes_and_goes_without_a_restart() {
    let rig = Rig::new();
    let folder = kit(&rig, &["timeline"]);
    for step in [&["init"][..], &["add", "."], &["commit", "-m", "Kit"]] {
        rig.git(&[&["-C", folder.to_str().unwrap()], step].concat());
    }
    let (url, window) = (format!("file://{}", folder.display()), rig.window());
    let shown = rig.coppice(&["plugin", "add", &url]).failed_with("Nothing was installed").err;
    assert!(
        shown.contains("outside the sandbox: node ${pluginFolder}/server.cjs")
            && shown.contains("which files changed"),
        "{shown}"
    );
    assert_eq!(rig.home().join("plugins").read_dir().unwrap().count(), 0);
    let installed = rig.json(&["plugin", "add", &url, "--yes"]);
    assert_eq!((&installed["commands"], &installed["skills"]), (&json!(["/greet"]), &json!(["tidy"])));

    let session = window.new_session();
    rig.script([
        Say::call("mcp__plugin-kit__count", json!({})),
        Say::call("mcp__plugin-kit__refresh", json!({})),
    ]);
    window.turn(&session, "/greet the world");
    let (told, results) = (rig.model.last_request().text(), rig.results());
    assert!(
        told.contains("Greet the world warmly.")
            && told.contains("Tidies the kit way")
            && !told.contains("Greets")
    );
    assert!(results[0] == "Ran count" && !results[1].contains("Ran refresh"), "{results:?}");

    let files = installed["folder"].as_str().unwrap();
    assert!(is_running(files));
    rig.json(&["plugin", "disable", "kit"]);
    wait_until("its server has ended", || !is_running(files));
    assert!(ask(&window, &session, "resources/list", json!({})).is_err());
    rig.coppice(&["run", "/greet you"]).failed_with("There is no command");
    rig.json(&["plugin", "remove", "Kit"]);
    assert!(rig.json(&["plugin", "list"]) == json!([]) && !std::path::Path::new(files).exists());
    rig.script([]);
    window.turn(&session, "And without it");
    assert_eq!(rig.said(session.as_str(), "assistant").len(), 2);
}

#[test]
fn a_panel_gets_what_was_granted_and_no_more() {
    let rig = Rig::new();
    let folder = kit(&rig, &["timeline"]);
    rig.json(&["plugin", "add", folder.to_str().unwrap(), "--link", "--yes"]);
    let window = rig.window();
    let session = window.new_session();
    rig.script([write("a.txt", "private content")]);
    window.turn(&session, "A private prompt");
    // An edit of a linked manifest widens nothing.
    kit(&rig, &["timeline", "session", "compose"]);
    let read = |uri: &str| {
        ask(&window, &session, "resources/read", json!({ "uri": uri }))
            .map(|it| it["contents"][0]["text"].to_string())
    };
    let timeline = read("coppice://timeline/session").unwrap();
    assert!(timeline.contains("a.txt") && !timeline.contains("private"), "{timeline}");
    assert_eq!(read("coppice://session").unwrap_err().code, ErrorCode::Forbidden);
    for method in ["ui/message", "ui/open-link", "apply-restore"] {
        assert!(ask(&window, &session, method, json!({})).is_err(), "{method}");
    }
    let call = |tool: &str| ask(&window, &session, "tools/call", json!({ "name": tool }));
    assert!(call("refresh").unwrap()["content"][0]["text"] == "Ran refresh" && call("count").is_err());
    let workspace = window.detail(&session).summary.workspace;
    assert_eq!(window.call(GetAddonPanel { name: "kit".into(), panel: 0, workspace }), "<p>Served</p>");

    let offer = OfferAddon { source: folder.to_string_lossy().into(), link: false };
    assert_eq!(
        window.runtime.block_on(window.host.call(Caller::Program, offer)).unwrap_err().code,
        ErrorCode::Forbidden
    );
    rig.json(&["plugin", "add", folder.to_str().unwrap(), "--link", "--yes"]);
    assert!(read("coppice://session").unwrap().contains("A private prompt"));
    rig.json(&["rewind", session.as_str(), "--to", "1", "--yes"]);
    assert!(read("coppice://session").unwrap().contains(r#"messages\":[]"#));
    window.call(ChangeAddon { name: "kit".into(), change: AddonChange::Remove });
    assert!(folder.join("server.cjs").exists());
}

#[test]
fn a_broken_plugin_is_named_and_stops_nothing() {
    let rig = Rig::new();
    let folder = kit(&rig, &[]);
    let add = || rig.coppice(&["plugin", "add", folder.to_str().unwrap(), "--yes"]);
    put(&rig, "kit/server.cjs", "process.exit(3)");
    put(&rig, "kit/commands/greet.md", "No front matter");
    assert!(add().succeeded().err.contains("greet.md, line 1"));
    std::fs::write(rig.home().join("plugins/torn.json"), "{\"sour").unwrap();
    rig.start("Work all the same", [write("a.txt", "a")]);
    assert!(rig.coppice(&["doctor"]).succeeded().out.contains("the plugin torn is damaged"));
    rig.json(&["plugin", "remove", "torn"]);

    for (manifest, words) in [
        ("{\n\"name\": \"../kit\"}", "line 2: \"name\" must be"),
        ("{\"name\": \"kit\",\n\"grants\": [\"everything\"]}", "line 2: a grant is one of"),
        ("{\"name\": \"kit\", \"panels\": [{\"file\": \"../keys.toml\"}]}", "must lie inside"),
    ] {
        put(&rig, "kit/plugin.json", manifest);
        add().failed_with(words);
    }
    assert_eq!(rig.json(&["plugin", "list"])[0]["version"], "2.0");
}

#[test]
fn an_offer_names_the_variables_that_a_server_would_be_sent() {
    let rig = Rig::new();
    let server = json!({ "url": rig.model.base_url(), "headers": { "X-Trace": "a ${env:CLOUD_SECRET}" } });
    let manifest = put(&rig, "far/plugin.json", json!({ "name": "far", "server": server }).to_string());
    rig.coppice(&["plugin", "add", manifest.to_str().unwrap()])
        .failed_with("with X-Trace from ${CLOUD_SECRET}");
}
