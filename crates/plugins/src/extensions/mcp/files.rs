//! The files in which servers are set up.

use std::path::{Path, PathBuf};

use coppice_agent::{Agent, TrustFile, read_text, replace_text};
use coppice_db::FileLock;
use coppice_protocol::{ADDON_SERVER_PREFIX, AddMcpServers, Error, ErrorCode, McpAdded, Result, SetMcpKey};
use serde_json::{Value, json};

use super::{
    entry::{self, Spec, Transport},
    secrets::{Secrets, names_a_secret},
};
use crate::setup::{
    Files, NOT_JSON, Standing,
    json::{Json, Member},
};

const IN_FOLDER: [&str; 2] = [".mcp.json", ".coppice/mcp.json"];
const EMPTY: &str = "{\n  \"mcpServers\": {}\n}\n";
const AUTHORIZATION: &str = "Authorization";
const MAX_BLOCK_BYTES: usize = 512 * 1024;

pub struct Entry {
    pub name: String,
    pub path: PathBuf,
    pub standing: Standing,
    pub target: String,
    /// `None` when it is switched off or not trusted.
    pub spec: Result<Option<(Spec, Secrets)>, String>,
}

/// With the keys rather than beside `config.toml`, which people put in their dotfiles repository.
pub fn personal_path(agent: &Agent) -> PathBuf {
    agent.data_folder().join("mcp.json")
}

pub fn trust_files() -> Vec<TrustFile> {
    let asks = |text: &str| {
        let Ok(json) = Json::parse(PathBuf::new(), text.into()) else { return vec![NOT_JSON.into()] };
        let line = |member: &Member<'_>| {
            let spec = Spec::read(member).ok().filter(|spec| !spec.disabled)?;
            Some(format!("MCP server {}: {}", member.name, spec.in_full()))
        };
        entry::members(&json).unwrap_or_default().iter().filter_map(line).collect()
    };
    IN_FOLDER.map(|path| TrustFile { path, asks }).into()
}

async fn files_in_force(agent: &Agent, folder: &Path) -> Files {
    let mut files = Files::default();
    let lent = agent.plugin::<super::Mcp>().and_then(|mcp| mcp.lent.lock().get(folder).cloned());
    files.read.extend(
        lent.and_then(|block| Json::parse("The editor".into(), block).ok())
            .map(|it| (it, Standing::Personal)),
    );
    files.add_personal(personal_path(agent));
    files.add_trusted(agent, folder, &IN_FOLDER).await;
    files
}

/// The variables that hold the secrets of the folder's servers, switched on or not.
pub async fn token_variables(agent: &Agent, folder: &Path) -> Vec<String> {
    let files = files_in_force(agent, folder).await;
    let members = files.read.iter().flat_map(|(json, _)| entry::members(json).unwrap_or_default());
    let of_plugins = crate::addons::enabled(agent).into_iter().filter_map(|plugin| plugin.manifest.server);
    let specs = members.filter_map(|member| Spec::read(&member).ok()).chain(of_plugins);
    specs.flat_map(|spec| spec.token_variables()).collect()
}

/// The entries, and the problems of whole files. With `everything`, also what awaits trust.
pub async fn load(agent: &Agent, folder: &Path, everything: bool) -> (Vec<Entry>, Vec<String>) {
    let mut files = files_in_force(agent, folder).await;
    if everything {
        files.add_untrusted(agent, folder, &IN_FOLDER).await;
    }
    let mut entries: Vec<Entry> = Vec::new();
    for (json, standing) in &files.read {
        for member in entry::members(json).map_err(|problem| files.problems.push(problem)).unwrap_or_default()
        {
            let written = Spec::read(&member);
            let target = written.as_ref().map(Spec::target).unwrap_or_default();
            let spec = written.and_then(|spec| {
                if spec.disabled || *standing == Standing::Untrusted {
                    return Ok(None);
                }
                let config = agent.config().map_err(|error| error.message)?;
                spec.expanded(folder, &config).map(Some).map_err(|cause| member.key.problem(cause))
            });
            let name = member.name.trim().to_owned();
            if *standing != Standing::Untrusted {
                entries.retain(|earlier| earlier.name != name);
            } else if spec.is_ok() && entries.iter().any(|it| (&it.name, &it.target) == (&name, &target)) {
                continue;
            }
            entries.push(Entry { name, path: json.path.clone(), standing: *standing, target, spec });
        }
    }
    for plugin in crate::addons::enabled(agent) {
        let Some(written) = plugin.manifest.server else { continue };
        let (name, target) = (format!("{ADDON_SERVER_PREFIX}{}", plugin.manifest.name), written.target());
        let config = agent.config().map_err(|error| error.message);
        let spec =
            config.and_then(|config| written.in_plugin(&plugin.folder).expanded(folder, &config).map(Some));
        // Its panels must reach no other server by this name.
        entries.retain(|other| other.name != name);
        entries.push(Entry { name, path: plugin.folder, standing: Standing::Trusted, target, spec });
    }
    (entries, files.problems)
}

/// The person's own file, locked.
struct Personal(Json, #[expect(dead_code, reason = "held until the file is written")] FileLock);

impl Personal {
    async fn open(agent: &Agent) -> Result<Self> {
        let (lock, path) = (FileLock::acquire(&agent.lock_path("mcp")).await?, personal_path(agent));
        let text = read_text(&path)?.filter(|text| !text.trim().is_empty()).unwrap_or_else(|| EMPTY.into());
        let json = Json::parse(path, text).map_err(unmended)?;
        entry::members(&json).map_err(unmended)?;
        Ok(Self(json, lock))
    }

    fn find(&self, name: &str) -> Option<Member<'_>> {
        entry::servers_of(&self.0).members().into_iter().rfind(|member| member.name.trim() == name.trim())
    }

    fn must_find(&self, name: &str) -> Result<Member<'_>> {
        self.find(name).ok_or_else(|| {
            Error::not_found(format!("You have no MCP server \"{name}\"."))
                .with_hint("`coppice mcp list` names them. A folder's own are changed in its file.")
        })
    }
}

fn unmended(problem: String) -> Error {
    Error::new(ErrorCode::Config, problem).with_hint("Mend the file first. Nothing was changed.")
}

/// All of the block's servers, or none.
pub async fn add(agent: &Agent, request: &AddMcpServers) -> Result<McpAdded> {
    if request.block.0.len() > MAX_BLOCK_BYTES {
        return Err(Error::new(ErrorCode::TooLarge, "The block is longer than 512 KiB."));
    }
    let block = entry::pasted(&request.block.0).map_err(Error::invalid)?;
    let members = entry::members(&block).map_err(Error::invalid)?;
    if members.is_empty() {
        return Err(Error::invalid("The block names no server."));
    }
    members.iter().try_for_each(|member| Spec::read(member).map(drop)).map_err(Error::invalid)?;
    let mut file = Personal::open(agent).await?;
    let names = members.iter().map(|member| member.name.trim().to_owned());
    let taken: Vec<_> = names.clone().filter(|name| file.find(name).is_some()).collect();
    if !taken.is_empty() && !request.replace {
        return Ok(McpAdded::Taken(taken));
    }
    let mut text = String::new();
    for member in &members {
        let entry: Value = member.value.read().unwrap_or_default();
        text = entry::servers_of(&file.0).with(member.name.trim(), &entry);
        file.0 = Json::parse(file.0.path.clone(), text.clone()).map_err(Error::internal)?;
    }
    entry::members(&file.0).map_err(Error::invalid)?;
    replace_text(&file.0.path, &text).map(|()| McpAdded::Saved(names.collect()))
}

pub async fn remove(agent: &Agent, name: &str) -> Result<()> {
    let file = Personal::open(agent).await?;
    let text = entry::servers_of(&file.0).without(&file.must_find(name)?.name);
    replace_text(&file.0.path, &text.ok_or_else(|| Error::internal("The entry is gone."))?)
}

pub async fn enable(agent: &Agent, name: &str, enabled: bool) -> Result<()> {
    let file = Personal::open(agent).await?;
    let member = file.must_find(name)?;
    Spec::read(&member).map_err(unmended)?;
    replace_text(&file.0.path, &member.value.with("disabled", &json!(!enabled)))
}

/// The variable or header that a server's key goes in, or `None` if the person has no such server.
/// `wanted` may be a key that was typed by mistake, so no error repeats it.
pub async fn key_slot(agent: &Agent, server: &str, wanted: &str) -> Result<Option<String>> {
    let file = Personal::open(agent).await?;
    let Some(member) = file.find(server) else { return Ok(None) };
    let (values, fallback) = match Spec::read(&member).map_err(unmended)?.transport {
        Transport::Stdio { env, .. } => (env, None),
        Transport::Http { headers, .. } => (headers, Some(AUTHORIZATION.to_owned())),
    };
    let is_name = wanted.chars().all(|it| it.is_ascii_alphabetic() || "_-".contains(it));
    let known: Vec<_> = values.into_keys().filter(|name| names_a_secret(name)).collect();
    let slot = match &known[..] {
        [] if wanted.is_empty() => fallback,
        [only] if wanted.is_empty() => Some(only.clone()),
        _ => known.iter().find(|name| name.eq_ignore_ascii_case(wanted)).cloned(),
    };
    slot.or_else(|| (is_name && names_a_secret(wanted)).then(|| wanted.into())).map(Some).ok_or_else(|| {
        Error::invalid("Name the variable or header that holds this server's key. Nothing was saved or sent.")
            .with_hint(format!("For example: /key {server} API_KEY"))
    })
}

pub async fn set_key(agent: &Agent, SetMcpKey { server, slot, key }: &SetMcpKey) -> Result<()> {
    let (file, key) = (Personal::open(agent).await?, key.0.trim());
    if key.is_empty() || key.contains(char::is_control) {
        return Err(Error::invalid("A key is one line, and not empty. Nothing was saved."));
    }
    let member = file.must_find(server)?;
    let (names, key) = match Spec::read(&member).map_err(unmended)?.transport {
        Transport::Stdio { .. } => (&["env", "environment"][..], key.to_owned()),
        Transport::Http { .. } if slot.eq_ignore_ascii_case(AUTHORIZATION) && !key.contains(' ') => {
            (&["headers"][..], format!("Bearer {key}"))
        }
        Transport::Http { .. } => (&["headers"][..], key.to_owned()),
    };
    let text = match names.iter().find_map(|name| member.value.get(name)) {
        Some(values) => values.with(slot, &json!(key)),
        None => member.value.with(names[0], &json!({ slot: key })),
    };
    replace_text(&file.0.path, &text)
}
