//! Coppice's hooks in another agent's settings. The rest of the file stays as it is.

use std::path::{Path, PathBuf};

use coppice_agent::{read_text, replace_text};
use coppice_protocol::{Error, ErrorCode, HookSetup, HookSetups, HookedAgent, Result, SetUpHooks};
use serde_json::{Map, Value, json};

use crate::setup::json::Json;

type Events = Map<String, Value>;

fn path(agent: HookedAgent, folder: Option<&str>) -> Result<PathBuf> {
    // A project's file names a path of this machine, so Claude Code's is the one that is not shared.
    let (variable, hidden, in_folder, everywhere) = match agent {
        HookedAgent::ClaudeCode => ("CLAUDE_CONFIG_DIR", ".claude", "settings.local.json", "settings.json"),
        HookedAgent::Codex => ("CODEX_HOME", ".codex", "hooks.json", "hooks.json"),
    };
    if let Some(folder) = folder {
        return Ok(Path::new(folder).join(hidden).join(in_folder));
    }
    let moved = std::env::var_os(variable).filter(|path| !path.is_empty()).map(PathBuf::from);
    let home = moved.or_else(|| Some(std::env::home_dir()?.join(hidden)));
    Ok(home.ok_or_else(|| Error::new(ErrorCode::Config, "There is no home folder."))?.join(everywhere))
}

fn program() -> Result<String> {
    let own = std::env::current_exe().map_err(Error::internal)?;
    let path = own.with_file_name(format!("coppice{}", std::env::consts::EXE_SUFFIX));
    Ok(shell_words::quote(&path.to_string_lossy()).into())
}

fn wanted(agent: HookedAgent, program: &str) -> Events {
    let (tools, events): (_, &[_]) = match agent {
        HookedAgent::ClaudeCode => (
            "^(Bash|PowerShell|Edit|MultiEdit|Write|NotebookEdit|mcp__.*)$",
            &["UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure", "Stop", "SessionEnd"],
        ),
        HookedAgent::Codex => (
            "^(Bash|apply_patch|mcp__.*)$",
            &["UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop", "Interrupt"],
        ),
    };
    let command = format!("{program} hook --agent {}", agent.id());
    let groups = |event: &&str| {
        let mut group = json!({ "hooks": [{ "type": "command", "command": command }] });
        if event.contains("ToolUse") {
            group["matcher"] = tools.into();
        }
        (event.to_string(), json!([group]))
    };
    events.iter().map(groups).collect()
}

fn is_own(hook: &Value) -> bool {
    let words = hook["command"].as_str().and_then(|command| shell_words::split(command).ok());
    matches!(words.as_deref(), Some([program, command, ..])
        if command == "hook" && Path::new(program).file_stem().is_some_and(|name| name == "coppice"))
}

/// A group of hooks that only calls `coppice hook`, which Coppice's own agent has no need of.
pub fn is_own_group(group: &Value) -> bool {
    group["hooks"].as_array().is_some_and(|hooks| !hooks.is_empty() && hooks.iter().all(is_own))
}

fn without_own(mut events: Events) -> Events {
    events.retain(|_, groups| {
        let Some(groups) = groups.as_array_mut().filter(|groups| !groups.is_empty()) else { return true };
        groups.retain(|group| !is_own_group(group));
        for hooks in groups.iter_mut().filter_map(|group| group.get_mut("hooks")?.as_array_mut()) {
            hooks.retain(|hook| !is_own(hook));
        }
        !groups.is_empty()
    });
    events
}

fn broken(problem: String) -> Error {
    Error::new(ErrorCode::Config, problem).with_hint("Mend the file and try again. Nothing was changed.")
}

fn read(path: &Path) -> Result<(Json, Events)> {
    let file = Json::parse(path.into(), read_text(path)?.unwrap_or_default()).map_err(broken)?;
    let events = match file.root().get("hooks") {
        Some(hooks) => {
            let events = hooks.read::<Events>().filter(|events| events.values().all(Value::is_array));
            events.ok_or_else(|| broken(hooks.problem("\"hooks\" must hold a list for each event")))?
        }
        None => Events::new(),
    };
    Ok((file, events))
}

pub fn list(folder: Option<String>) -> Result<HookSetups> {
    let (program, mut setups) = (program()?, Vec::new());
    for agent in HookedAgent::ALL {
        for folder in folder.clone().map(Some).into_iter().chain([None]) {
            let path = path(agent, folder.as_deref())?;
            let installed = read(&path).is_ok_and(|(_, events)| without_own(events.clone()) != events);
            let settings = json!({ "hooks": wanted(agent, &program) });
            setups.push(HookSetup {
                agent,
                folder,
                path: path.to_string_lossy().into(),
                installed,
                settings,
            });
        }
    }
    Ok(HookSetups { program, setups })
}

fn remove_with_empty_folder(path: &Path) -> Result<()> {
    std::fs::remove_file(path).map_err(|cause| Error::io("write", path, cause))?;
    // A folder that a variable names has to exist, and one that holds anything else is not removed.
    let folder = path.parent().filter(|folder| folder.ends_with(".claude") || folder.ends_with(".codex"));
    _ = folder.map(std::fs::remove_dir);
    Ok(())
}

pub fn change(SetUpHooks { agent, folder, installed }: SetUpHooks) -> Result<String> {
    let path = path(agent, folder.as_deref())?;
    let (file, before) = read(&path)?;
    let mut events = without_own(before.clone());
    if installed {
        for (event, own) in wanted(agent, &program()?) {
            if let Value::Array(groups) = events.entry(event).or_insert(json!([])) {
                groups.push(own[0].clone());
            }
        }
    }
    if events != before {
        let emptied = file.root().without("hooks").filter(|_| events.is_empty());
        let text = emptied.unwrap_or_else(|| file.root().with("hooks", &events.into()));
        // A link is the person's own doing.
        if text.split_whitespace().collect::<String>() == "{}" && !path.is_symlink() {
            remove_with_empty_folder(&path)?;
        } else {
            replace_text(&path, text.trim_start())?;
        }
    }
    Ok(path.to_string_lossy().into())
}
