//! The `hooks` member of a settings file, in Claude Code's format.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use coppice_agent::{Agent, TrustFile};
use coppice_protocol::{HookEvent, HookInfo};
use regex::{Regex, RegexBuilder};
use serde::Deserialize;

use crate::setup::{
    Files, NOT_JSON, Standing,
    json::{Json, Node},
};

const IN_FOLDER: [&str; 4] =
    [".coppice/hooks.json", ".claude/settings.json", ".claude/settings.local.json", ".codex/hooks.json"];
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);
const MAX_TIMEOUT_SECONDS: f64 = 3600.0;
/// A folder's file is read before it is trusted, so it must not be able to keep Coppice busy.
const MAX_HOOKS: usize = 200;

/// `[plugins.hooks]`.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    claude_code: bool,
}

#[derive(Clone)]
pub struct Hook {
    pub info: HookInfo,
    /// `None` matches everything.
    pattern: Option<Regex>,
    pub timeout: Duration,
    /// Nothing waits for it, and it decides nothing.
    pub background: bool,
}

impl Hook {
    /// An event that has no `names` takes no matcher.
    pub fn matches(&self, event: HookEvent, names: &[&str]) -> bool {
        let is_named = |pattern: &Regex| names.is_empty() || names.iter().any(|name| pattern.is_match(name));
        self.info.event == event && self.pattern.as_ref().is_none_or(is_named)
    }
}

#[derive(Default)]
pub struct Hooks {
    pub all: Vec<Hook>,
    pub problems: Vec<String>,
    pub claude_code: bool,
}

pub fn personal_path(agent: &Agent) -> PathBuf {
    agent.config_folder().join("hooks.json")
}

pub fn trust_files() -> Vec<TrustFile> {
    let asks = |text: &str| {
        let Ok(json) = Json::parse(PathBuf::new(), text.into()) else { return vec![NOT_JSON.into()] };
        let mut hooks = Hooks::default();
        hooks.read(&json, Standing::Untrusted);
        hooks.all.iter().map(|hook| format!("Hook on {}: {}", hook.info.event, hook.info.command)).collect()
    };
    IN_FOLDER.map(|path| TrustFile { path, asks }).into()
}

impl Hooks {
    /// With `everything`, also those that await trust, which must not be run.
    pub async fn load(agent: &Agent, folder: Option<&Path>, everything: bool) -> Self {
        let mut files = Files::default();
        let settings = agent.config().and_then(|config| config.plugin_settings::<Settings>(super::ID));
        let Settings { claude_code } =
            settings.map_err(|error| files.problems.push(error.message)).unwrap_or_default();
        files.add_personal(personal_path(agent));
        if let Some(home) = std::env::home_dir().filter(|_| claude_code) {
            files.add_personal(home.join(".claude/settings.json"));
        }
        if let Some(folder) = folder {
            files.add_trusted(agent, folder, &IN_FOLDER).await;
            if everything {
                files.add_untrusted(agent, folder, &IN_FOLDER).await;
            }
        }
        let mut hooks = Self { all: Vec::new(), problems: files.problems, claude_code };
        files.read.iter().for_each(|(json, standing)| hooks.read(json, *standing));
        hooks
    }

    fn read(&mut self, json: &Json, standing: Standing) {
        let root = json.root();
        if root.field("disableAllHooks", "true or false") == Ok(Some(true)) {
            return;
        }
        let is_bare = || root.members().iter().any(|member| event_named(&member.name).is_some());
        let Some(events) = root.get("hooks").or_else(|| is_bare().then_some(root)) else { return };
        if !events.is_object() {
            return self.report(events.problem("\"hooks\" must be an object, with a member for each event"));
        }
        if count(events) > MAX_HOOKS {
            return self.report(events.problem("a file has at most 200 hooks, so none of these runs"));
        }
        for member in events.members() {
            let mut groups = member.value.items();
            if let Some(groups) = &mut groups {
                groups
                    .retain(|group| !group.read().is_some_and(|group| crate::outside::is_own_group(&group)));
            }
            match (event_named(&member.name), groups) {
                (_, Some(groups)) if groups.is_empty() => {}
                (Some(event), Some(groups)) => {
                    for group in groups {
                        self.read_group(event, group, &json.path, standing);
                    }
                }
                (Some(event), None) => self.report(member.value.problem(format!("{event} must be a list"))),
                (None, _) => {
                    let known = HookEvent::ALL.map(|event| event.to_string()).join(", ");
                    self.report(
                        member
                            .key
                            .problem(format!("hooks for {} do not run. The events are {known}", member.name)),
                    );
                }
            }
        }
    }

    fn read_group(&mut self, event: HookEvent, group: Node<'_>, path: &Path, standing: Standing) {
        let Some(nodes) = group.get("hooks").map_or(Some(vec![group]), Node::items) else {
            return self.report(group.problem("\"hooks\" must be a list"));
        };
        for node in nodes {
            let is_same = |a: &HookInfo, b: &HookInfo| {
                (a.event, &a.matcher, &a.command) == (b.event, &b.matcher, &b.command)
            };
            match hook(event, group, node, path, standing) {
                Ok(hook) if self.all.iter().any(|known| is_same(&known.info, &hook.info)) => {}
                Ok(hook) => self.all.push(hook),
                Err(problem) => self.report(problem),
            }
        }
    }

    fn report(&mut self, problem: String) {
        if !self.problems.contains(&problem) {
            self.problems.push(problem);
        }
    }
}

/// Broken ones too.
fn count(events: Node<'_>) -> usize {
    let of_group = |group: Node<'_>| group.get("hooks").and_then(Node::items).map_or(1, |hooks| hooks.len());
    let of_event =
        |event: Node<'_>| event.items().map_or(1, |groups| groups.into_iter().map(of_group).sum::<usize>());
    events.members().into_iter().map(|member| of_event(member.value)).sum()
}

fn event_named(name: &str) -> Option<HookEvent> {
    let name = name.trim().replace(['_', '-'], "");
    HookEvent::ALL.into_iter().find(|event| event.to_string().eq_ignore_ascii_case(&name))
}

fn hook(
    event: HookEvent,
    group: Node<'_>,
    node: Node<'_>,
    path: &Path,
    standing: Standing,
) -> Result<Hook, String> {
    if node.field::<String>("type", "a word")?.is_some_and(|kind| !kind.eq_ignore_ascii_case("command")) {
        return Err(node.problem("only hooks of the type \"command\" run"));
    }
    // Running it without its condition or its arguments would be another hook.
    if let Some(name) = ["if", "args"].into_iter().find(|name| node.get(name).is_some()) {
        return Err(node.problem(format!("\"{name}\" is not supported, so this hook does not run")));
    }
    let command = node.field::<String>("command", "text")?.filter(|command| !command.is_empty());
    let command = command.ok_or_else(|| node.problem("the hook has no \"command\""))?;
    let matcher = group.field::<String>("matcher", "text")?.unwrap_or_default();
    let pattern = pattern(&matcher).map_err(|_| {
        group.get("matcher").unwrap_or(group).problem("the matcher is not a valid regular expression")
    })?;
    let seconds = node.field::<f64>("timeout", "a number of seconds")?.filter(|seconds| *seconds > 0.0);
    Ok(Hook {
        info: HookInfo {
            event,
            matcher,
            command,
            path: path.display().to_string(),
            line: node.line(),
            personal: standing == Standing::Personal,
            waiting: standing == Standing::Untrusted,
        },
        pattern,
        timeout: seconds.map_or(DEFAULT_TIMEOUT, |it| Duration::from_secs_f64(it.min(MAX_TIMEOUT_SECONDS))),
        background: node.field("async", "true or false")?.unwrap_or(false),
    })
}

/// A list of plain names matches those names exactly. Anything else is a regular expression.
fn pattern(matcher: &str) -> Result<Option<Regex>, regex::Error> {
    let is_list = matcher.chars().all(|c| c.is_alphanumeric() || "_-|, ".contains(c));
    let source = match matcher {
        "" | "*" => return Ok(None),
        names if is_list => format!("^({})$", names.replace(' ', "").replace(',', "|")),
        expression => expression.into(),
    };
    RegexBuilder::new(&source).case_insensitive(true).build().map(Some)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_of_names_is_exact_and_an_expression_is_not() {
        let matches = |matcher, name| pattern(matcher).unwrap().is_none_or(|pattern| pattern.is_match(name));
        assert!(matches("Edit|Write", "Write") && matches("Edit, Write", "write") && matches("*", "Bash"));
        assert!(!matches("Edit|Write", "TodoWrite") && !matches("mcp__db", "mcp__db__query"));
        assert!(matches("mcp__db__.*", "mcp__db__query") && matches("Web.", "WebFetch"));
    }

    fn read(text: &str) -> Hooks {
        let mut hooks = Hooks::default();
        Json::parse("a.json".into(), text.into())
            .iter()
            .for_each(|json| hooks.read(json, Standing::Untrusted));
        hooks
    }

    #[test]
    fn a_file_with_too_many_hooks_runs_none() {
        let counts = |hooks: usize| {
            let list: Vec<_> = (0..hooks).map(|number| serde_json::json!({ "command": number })).collect();
            let Hooks { all, problems, .. } = read(&serde_json::json!({ "Stop": list }).to_string());
            (all.len(), problems.len())
        };
        assert_eq!([200, 201].map(counts), [(200, 0), (0, 1)]);
    }

    #[test]
    fn a_mutated_file_gives_hooks_with_commands_and_lines() {
        let sample = "{\"hooks\": {\"PreToolUse\": [{\"matcher\": \"Edit|W.*\", // 树\n\"hooks\": [{\"command\": \"é\", \"timeout\": 1.5},]}]}}";
        coppice_testkit::fuzz(&[sample], |text| {
            for Hook { info, .. } in read(text).all {
                assert!(!info.command.is_empty() && info.line <= text.lines().count());
            }
        });
    }
}
