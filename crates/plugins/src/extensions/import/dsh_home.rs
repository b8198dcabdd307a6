//! What a DSH home holds besides its sessions: providers, skills and MCP servers.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
    sync::{Arc, LazyLock},
};

use coppice_agent::{Agent, read_text};
use coppice_protocol::{
    AddMcpServers, Error, ImportReport, McpAdded, ProviderDraft, Result, Secret, SessionId, WireFormat,
};
use regex::{Captures, Regex};
use reqwest::Url;
use serde_json::{Value, json};

use super::{Loose, dsh, find, session_of};
use crate::setup::{copy_folder, local_path};

const PATCH: &str = "cordis.patch.yml";
const MCP_CLIENT: &str = "@deepseek-ai/dsh-mcp-client";
/// Stands for a value that only running its code could give.
const CODE: &str = "<javascript>";
const SKILLS_OFF: &str = "skills-off";
const MAX_SKILL_MIB: u64 = 64;

pub fn is_one(folder: &Path) -> bool {
    let marks = ["settings.yaml", ".credentials.yaml", PATCH, "storages/workspace.json"];
    let is_project =
        |path: &PathBuf| path.file_name().is_some_and(|name| name.to_string_lossy().starts_with("--"));
    marks.iter().any(|name| folder.join(name).is_file())
        || listed(&folder.join("sessions")).iter().any(is_project)
        || listed(&folder.join("profiles")).iter().any(|profile| profile.join(PATCH).is_file())
}

fn listed(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = folder.read_dir().into_iter().flatten().flatten().map(|it| it.path()).collect();
    paths.sort();
    paths
}

pub fn archived(home: &Path) -> HashSet<SessionId> {
    let text = read_text(&home.join("storages/workspace.json")).ok().flatten().unwrap_or_default();
    let storage: Value = serde_json::from_str(&text).unwrap_or_default();
    storage["global"]["archivedSessionIds"]
        .items()
        .iter()
        .map(|id| session_of(dsh::PROGRAM, id.text()))
        .collect()
}

/// Adds the skills and servers whose names are free, and answers with the providers for the host to add.
pub async fn import(agent: &Arc<Agent>, paths: &[String], report: &mut ImportReport) -> Vec<ProviderDraft> {
    let mut drafts = Vec::new();
    for path in paths {
        let home = local_path(path);
        if !is_one(&home) {
            continue;
        }
        let (settings, servers) = read_settings(&home, report);
        let keys = yaml(&home.join(".credentials.yaml"), report);
        // Reading someone's logs must not run their command, send them prompts or show the model their skills.
        let is_own = find::dsh_home().and_then(|own| own.canonicalize().ok()) == home.canonicalize().ok();
        for draft in providers(&settings, keys.get("refs").unwrap_or(&keys), report) {
            if is_own || is_familiar(&draft.base_url) {
                drafts.push(draft);
            } else {
                report.warnings.push(format!(
                    "The provider {} was left out, since it would send your prompts to {}. If that is yours, import again with DSH_HOME set to this folder.",
                    draft.id,
                    host_of(&draft.base_url)
                ));
            }
        }
        copy_skills(&home, &crate::skills::own_folder(agent), is_own, report);
        for server in servers {
            match add_server(agent, &server, is_own).await {
                Ok(McpAdded::Saved(names)) => {
                    if !is_own {
                        let name = names.join(", ");
                        report.warnings.push(format!(
                            "The MCP server {name} is switched off until you have looked at it."
                        ));
                    }
                    report.servers.extend(names);
                }
                Ok(McpAdded::Taken(_)) => {}
                Err(error) => {
                    let name = server["config"]["serverName"].text();
                    report.warnings.push(format!("The MCP server {name} was left out. {}", error.message));
                }
            }
        }
    }
    drafts
}

fn host_of(address: &str) -> String {
    Url::parse(address).ok().and_then(|url| url.host_str().map(String::from)).unwrap_or_default()
}

/// On this machine, or at a ready provider. One that is no URL is refused when it is saved.
fn is_familiar(address: &str) -> bool {
    let host = host_of(address);
    ["", "localhost", "127.0.0.1", "[::1]"].contains(&host.as_str())
        || coppice_llm::presets().iter().any(|preset| host_of(&preset.base_url) == host)
}

/// By plugin, its settings with the patches applied; and the rows of MCP servers.
fn read_settings(home: &Path, report: &mut ImportReport) -> (Value, Vec<Value>) {
    let mut settings = yaml(&home.join("settings.yaml"), report).as_object().cloned().unwrap_or_default();
    let mut servers: Vec<Value> = Vec::new();
    for folder in listed(&home.join("profiles")).into_iter().chain([home.to_owned()]) {
        for patch in yaml(&folder.join(PATCH), report).items() {
            for row in patch["insert"].items().iter().chain([patch]) {
                let known = servers.iter_mut().find(|it| row["id"].is_string() && it["id"] == row["id"]);
                match (known, row.as_object()) {
                    (Some(known), Some(row)) => {
                        row.iter().for_each(|(key, value)| known[key] = value.clone())
                    }
                    _ if row["name"] == MCP_CLIENT => servers.push(row.clone()),
                    _ => overlay(settings.entry(row["id"].text()).or_insert(Value::Null), &row["config"]),
                }
            }
        }
    }
    (settings.into(), servers)
}

/// What `under` sets already stays.
fn overlay(under: &mut Value, more: &Value) {
    match (under, more) {
        (Value::Object(under), Value::Object(more)) => {
            more.iter().for_each(|(key, value)| overlay(under.entry(key).or_insert(Value::Null), value));
        }
        (under @ Value::Null, more) => *under = more.clone(),
        _ => {}
    }
}

fn yaml(path: &Path, report: &mut ImportReport) -> Value {
    let parse = |text: Option<String>| {
        let text = without_code(&text.unwrap_or_default());
        // The cause could quote a key.
        serde_saphyr::from_str::<Option<Value>>(&text).map_err(|cause| {
            let line = cause.location().map_or(1, |at| at.line() as usize);
            crate::setup::problem(path, line, "this is not valid YAML")
        })
    };
    let value = read_text(path).map_err(|error| error.message).and_then(parse);
    value.map_err(|problem| report.problems.push(problem)).ok().flatten().unwrap_or_default()
}

/// Values tagged `!!js` are never run. One that only reads variables becomes `${NAME}`.
fn without_code(text: &str) -> String {
    static TAGGED: LazyLock<Regex> = LazyLock::new(|| {
        let simple = r#"['"]?(?:process\.env\.(\w+)|`((?:[^`$\n]|\$\{process\.env\.\w+\})*)`)['"]?([ \t]*(?:[,}\]#]|$))"#;
        Regex::new(&format!(r"(?mR)!!js[ \t]+(?:{simple}|([|>][+-]?[ \t]*\r?\n[ \t]*)|.*)"))
            .expect("a valid pattern")
    });
    let plain = |found: &Captures<'_>| {
        let after = found.get(3).map_or("", |it| it.as_str());
        match (found.get(1), found.get(2), found.get(4)) {
            (Some(name), ..) => format!("\"${{{}}}\"{after}", name.as_str()),
            (_, Some(template), _) => {
                format!("{}{after}", json!(template.as_str().replace("${process.env.", "${")))
            }
            (.., Some(block)) => format!("{}{CODE}", block.as_str()),
            _ => CODE.into(),
        }
    };
    TAGGED.replace_all(text, plain).into()
}

/// DSH's default comes first, and its default model first in it.
fn providers(settings: &Value, keys: &Value, report: &mut ImportReport) -> Vec<ProviderDraft> {
    let official = json!({ "apiKeyEnv": "DEEPSEEK_API_KEY" });
    let mut deepseek = settings["llm-deepseek"].clone();
    overlay(&mut deepseek, &official);
    let others = settings["llm-pi-ai"]["providers"].as_object().into_iter().flatten();
    let default = &settings["agent-default-model"];
    let mut drafts = Vec::new();
    for (id, entry) in
        others.map(|(id, entry)| (id.as_str(), entry)).chain([("deepseek-official", &deepseek)])
    {
        let (is_official, is_default) = (id == "deepseek-official", default["provider"] == id);
        let id = dsh::provider(id);
        let preset = coppice_llm::presets().into_iter().find(|preset| preset.id == id);
        let variable =
            entry["apiKeyEnv"].as_str().or(preset.as_ref().and_then(|it| it.key_variable.as_deref()));
        let key = variable.and_then(|name| keys[name].as_str()).map(String::from);
        if is_official && key.is_none() && !entry["baseURL"].is_string() {
            continue;
        }
        let address =
            entry["baseURL"].as_str().or(preset.as_ref().map(|it| it.base_url.as_str())).unwrap_or_default();
        let format = match entry["api"].text() {
            "anthropic-messages" => WireFormat::Anthropic,
            "openai-responses" => WireFormat::Responses,
            "" if address.contains("/anthropic") => WireFormat::Anthropic,
            "" => preset.as_ref().map_or(WireFormat::OpenAi, |preset| preset.format),
            _ => WireFormat::OpenAi,
        };
        let listed =
            entry["models"].items().iter().filter_map(|model| model["id"].as_str().or(model.as_str()));
        let chosen = default["model"].as_str().filter(|_| is_default);
        let mut models: Vec<String> =
            chosen.into_iter().chain(listed.filter(|it| Some(*it) != chosen)).map(String::from).collect();
        if models.is_empty() {
            models = preset.as_ref().map(|preset| preset.models.clone()).unwrap_or_default();
        }
        if let Some(variable) = variable.filter(|_| key.is_none()) {
            report.warnings.push(format!(
                "DSH holds no key for the provider {id}, which reads {variable}. Add the key in Settings."
            ));
        }
        let name = entry["displayName"]
            .as_str()
            .or(preset.as_ref().map(|it| it.name.as_str()))
            .unwrap_or(&id)
            .into();
        let draft = ProviderDraft { name, format, base_url: address.into(), models, key, id };
        drafts.insert(if is_default { 0 } else { drafts.len() }, draft);
    }
    drafts
}

/// Those of the person's own home are in use already. Any others go where no skills are read.
fn copy_skills(home: &Path, in_use: &Path, is_own: bool, report: &mut ImportReport) {
    let folder = if is_own { in_use.to_owned() } else { in_use.with_file_name(SKILLS_OFF) };
    let copied_before = report.skills.len();
    for skill in listed(&home.join("skills")) {
        let name = skill.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let is_skill = skill.join("SKILL.md").is_file() || name.to_lowercase().ends_with(".md");
        if !is_skill || in_use.join(&name).exists() || folder.join(&name).exists() {
            continue;
        }
        let copy = || {
            std::fs::create_dir_all(&folder)?;
            // Hidden, so that half a copy is never a skill.
            let staging = tempfile::TempDir::with_prefix_in(".", &folder)?;
            let staged = staging.path().join(&name);
            if skill.is_dir() {
                copy_folder(&skill.canonicalize()?, &staged, MAX_SKILL_MIB)?
            } else {
                _ = std::fs::copy(&skill, &staged)?
            }
            std::fs::rename(staged, folder.join(&name))
        };
        match copy() {
            Ok(()) => report.skills.push(name.trim_end_matches(".md").into()),
            Err(cause) => report.problems.push(Error::io("copy", &skill, cause).message),
        }
    }
    if !is_own && report.skills.len() > copied_before {
        report.warnings.push(format!(
            "The skills of another home ({}) are switched off. Read them in {}, and move those that you trust to {}.",
            report.skills[copied_before..].join(", "),
            folder.display(),
            in_use.display()
        ));
    }
}

async fn add_server(agent: &Arc<Agent>, row: &Value, is_own: bool) -> Result<McpAdded> {
    let config = &row["config"];
    let kept = ["command", "args", "env", "cwd", "url", "headers"].into_iter();
    let mut entry: serde_json::Map<_, _> =
        kept.filter_map(|key| Some((key.to_owned(), config.get(key)?.clone()))).collect();
    if !is_own || row.get("disabled").is_some_and(|disabled| *disabled != false) {
        entry.insert("disabled".into(), true.into());
    }
    let block = json!({ "mcpServers": { config["serverName"].text(): entry } }).to_string();
    if block.contains(CODE) {
        return Err(Error::invalid("Its settings are JavaScript, which is not run."));
    }
    crate::mcp::add_servers(agent, &AddMcpServers { block: Secret(block), replace: false }).await
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_is_never_run_and_variables_carry_over() {
        let text = "a: !!js process.env.TOKEN\r\nb: { c: !!js process.env.X, d: 1 }\ne: !!js '`Bearer ${process.env.T}`'\n\
            f: !!js process.env.A ?? 'x: y'\ng: !!js >-\n  run(\n  )\n";
        let expected = json!({ "a": "${TOKEN}", "b": { "c": "${X}", "d": 1 }, "e": "Bearer ${T}", "f": CODE, "g": "<javascript>run( )" });
        assert_eq!(serde_saphyr::from_str::<Value>(&without_code(text)).unwrap(), expected);
    }
}
