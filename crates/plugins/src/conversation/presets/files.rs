//! The built-in presets, and the person's own: one TOML file each, in `presets` beside `config.toml`.

use std::path::{Path, PathBuf};

use coppice_agent::Agent;
use coppice_protocol::{AgentPreset, AgentPresets, Error, ErrorCode, Result, STANDARD_PRESET};
use serde::{Deserialize, Serialize};
use toml::Spanned;

use super::KnownTools;
use crate::toml_file;

const MAX_ID_CHARS: usize = 40;

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    name: String,
    description: String,
    tools: Option<Vec<String>>,
    instructions: String,
}

pub fn folder(agent: &Agent) -> PathBuf {
    agent.config_folder().join("presets")
}

fn built_in() -> Vec<AgentPreset> {
    let preset = |id: &str, name: &str, description: &str, tools| AgentPreset {
        id: id.into(),
        name: name.into(),
        description: description.into(),
        instructions: String::new(),
        tools,
    };
    let few = ["bash", "read", "write", "edit", "job_*"].map(String::from).into();
    let creating = ["read", "glob", "grep", "ask_user_question", "preset_*"].map(String::from).into();
    vec![
        preset(STANDARD_PRESET, "Standard", "Every tool.", None),
        preset(
            "minimal",
            "Minimal",
            "A shell and the file tools, for small models and few tokens.",
            Some(few),
        ),
        AgentPreset {
            instructions: include_str!("creator.txt").trim_end().into(),
            ..preset("creator", "Creator", "Helps you write a preset of your own.", Some(creating))
        },
    ]
}

fn is_built_in(id: &str) -> bool {
    built_in().iter().any(|preset| preset.id == id)
}

/// With their ids, in order.
fn paths(folder: &Path) -> Vec<(String, PathBuf)> {
    let with_id = |path: PathBuf| {
        let name = path.file_name()?.to_str()?.to_lowercase();
        Some((
            name.strip_suffix(".toml").filter(|id| !id.is_empty() && !id.starts_with('.'))?.to_owned(),
            path,
        ))
    };
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.filter_map(|entry| with_id(entry.path())).collect();
    paths.sort();
    paths
}

fn read(id: &str, path: &Path) -> Result<AgentPreset> {
    if is_built_in(id) {
        return Err(Error::new(
            ErrorCode::Config,
            format!("{}: a built-in preset has that name.", path.display()),
        )
        .with_hint("Rename the file."));
    }
    let File { name, description, tools, instructions } =
        toml_file::parse(&toml_file::read(path)?, path, &[])?;
    let name = if name.trim().is_empty() { id.into() } else { name };
    let instructions = instructions.trim().lines().collect::<Vec<_>>().join("\n");
    Ok(AgentPreset { id: id.into(), name, description, instructions, tools })
}

pub fn read_all(folder: &Path, default: String) -> AgentPresets {
    let (mut own, mut broken) = (Vec::new(), Vec::new());
    for (id, path) in paths(folder) {
        match read(&id, &path) {
            Ok(preset) => own.push(preset),
            Err(error) => broken.push((id, error)),
        }
    }
    AgentPresets { built_in: built_in(), own, broken, default, folder: folder.display().to_string() }
}

fn existing(folder: &Path, id: &str) -> Result<PathBuf> {
    let found = paths(folder).into_iter().find(|(other, _)| other == id);
    found
        .map(|(_, path)| path)
        .ok_or_else(|| Error::not_found(format!("There is no file for the preset \"{id}\".")))
}

fn unused(folder: &Path, name: &str) -> PathBuf {
    let name = coppice_store::excerpt(name, MAX_ID_CHARS).to_lowercase();
    let words: Vec<_> = name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let stem = if words.is_empty() { "preset".into() } else { words.join("-") };
    let (mut id, mut number) = (stem.clone(), 1);
    while is_built_in(&id) || existing(folder, &id).is_ok() {
        number += 1;
        id = format!("{stem}-{number}");
    }
    folder.join(id + ".toml")
}

/// Where the preset with this id is, or would be.
pub fn path_for(folder: &Path, id: &str) -> Result<PathBuf> {
    let is_plain = id.chars().all(|it| it == '-' || it.is_alphanumeric()) && id == id.to_lowercase();
    match existing(folder, id) {
        _ if is_built_in(id) => Err(Error::invalid(format!("\"{id}\" is the id of a built-in preset."))),
        Ok(path) => Ok(path),
        Err(_) if is_plain && (1..=MAX_ID_CHARS).contains(&id.chars().count()) => {
            Ok(folder.join(format!("{id}.toml")))
        }
        Err(_) => Err(Error::invalid("A preset's id is 1 to 40 lower-case letters, digits and hyphens.")),
    }
}

/// Stricter than reading it: each of its tools must be `known`.
pub fn check(text: &str, path: &Path, known: &KnownTools) -> Result<()> {
    #[derive(Deserialize)]
    struct Located {
        name: Option<Spanned<String>>,
        #[serde(default)]
        tools: Vec<Spanned<String>>,
    }

    toml_file::parse::<File>(text, path, &[])?;
    let Located { name, tools } = toml_file::parse(text, path, &[])?;
    if name.as_ref().is_none_or(|name| name.get_ref().trim().is_empty()) {
        let offset = name.map_or(0, |name| name.span().start);
        return Err(toml_file::located(text, path, Some(offset), "the preset needs a name"));
    }
    tools.iter().find(|tool| !known.has(tool.get_ref())).map_or(Ok(()), |tool| {
        let cause = format!("there is no tool {:?}", tool.get_ref());
        Err(toml_file::located(text, path, Some(tool.span().start), &cause))
    })
}

pub fn text_of(AgentPreset { name, description, instructions, tools, .. }: AgentPreset) -> Result<String> {
    toml::to_string(&File { name, description, tools, instructions }).map_err(Error::internal)
}

pub fn write(folder: &Path, path: &Path, text: &str) -> Result<()> {
    coppice_db::create_private_dir(folder)?;
    coppice_agent::replace_text(path, text)
}

pub fn save(folder: &Path, preset: AgentPreset, known: &KnownTools) -> Result<()> {
    if preset.name.trim().is_empty() {
        return Err(Error::invalid("A preset needs a name."));
    }
    if let Some(tool) = preset.tools.iter().flatten().find(|tool| !known.has(tool)) {
        return Err(Error::invalid(format!("There is no tool \"{tool}\", so the preset was not saved."))
            .with_hint("Check its spelling. The tools of an MCP server or a plugin are mcp__SERVER__*."));
    }
    let path =
        if preset.id.is_empty() { unused(folder, &preset.name) } else { existing(folder, &preset.id)? };
    write(folder, &path, &text_of(preset)?)
}

pub fn delete(folder: &Path, id: &str) -> Result<()> {
    let path = existing(folder, id)?;
    std::fs::remove_file(&path).map_err(|cause| Error::io("delete", &path, cause))
}
