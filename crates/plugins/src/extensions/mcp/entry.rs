//! The entries of an `mcpServers` block, in the dialects of the programs that people copy them from.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::LazyLock,
};

use coppice_agent::Config;
use coppice_protocol::AddMcpServers;
use regex::Regex;
use serde::Serialize;

use super::secrets::{Secrets, is_secret_variable};
use crate::setup::{
    json::{Json, Member, Node},
    variables::is_withheld,
};

const DEFAULT_TIMEOUT_MS: u64 = 60_000;
/// A folder's file is read before it is trusted, so it must not be able to keep Coppice busy.
const MAX_SERVERS: usize = 200;
const MAX_ENTRY_BYTES: usize = 64 << 10;
static VARIABLE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$\{(?:env:)?([^}]*?)(?::-([^}]*))?\}").expect("a valid pattern"));

pub type Values = BTreeMap<String, String>;

/// It holds secrets, so it has no `Debug`.
#[derive(Clone, PartialEq, Serialize)]
pub struct Spec {
    pub transport: Transport,
    /// For connecting, and for each call.
    pub timeout_ms: u64,
    /// Its tools are on offer however large they are.
    pub always_load: bool,
    pub disabled: bool,
}

#[derive(Clone, PartialEq, Serialize)]
pub enum Transport {
    Stdio { words: Vec<String>, env: Values, cwd: Option<String> },
    Http { url: String, headers: Values },
}

/// The object that holds the servers: under one of its usual names, or the whole file.
pub fn servers_of(json: &Json) -> Node<'_> {
    let root = json.root();
    let outer = root.get("mcp").filter(|it| it.is_object() && !is_entry(*it)).unwrap_or(root);
    outer.get("mcpServers").or_else(|| outer.get("servers")).unwrap_or(outer)
}

pub fn members(json: &Json) -> Result<Vec<Member<'_>>, String> {
    let servers = servers_of(json);
    if !servers.is_object() {
        return Err(servers.problem("\"mcpServers\" must be an object, with a member for each server"));
    }
    if is_entry(servers) {
        return Err(
            servers.problem("the server has no name. Write it as { \"mcpServers\": { \"NAME\": { … } } }")
        );
    }
    let members: Vec<_> =
        servers.members().into_iter().filter(|member| !member.name.starts_with('$')).collect();
    match members.get(MAX_SERVERS) {
        Some(extra) => Err(extra.key.problem("a file has at most 200 servers")),
        None => Ok(members),
    }
}

fn is_entry(node: Node<'_>) -> bool {
    ["command", "url"].iter().any(|name| node.get(name).is_some_and(|value| !value.is_object()))
}

/// Takes a block out of its code fence, and completes one that was copied without its outer braces.
pub fn pasted(text: &str) -> Result<Json, String> {
    let lines = text.lines().map(|line| if line.trim_start().starts_with("```") { "" } else { line });
    let mut text = lines.collect::<Vec<_>>().join("\n");
    if !text.contains('"') {
        text = text.replace(['“', '”'], "\"");
    }
    let path = PathBuf::from("The block");
    if text.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}').starts_with('"') {
        text = format!("{{{text}\n}}");
    }
    Json::parse(path, text)
}

fn values(entry: Node<'_>, names: &[&str]) -> Result<Values, String> {
    let Some(node) = names.iter().find_map(|name| entry.get(name)) else { return Ok(Values::new()) };
    let pairs = node.members().into_iter().map(|it| Some((it.name.trim().into(), it.value.text()?)));
    let pairs = pairs.collect::<Option<_>>().filter(|_| node.is_object());
    pairs.ok_or_else(|| node.problem(format!("\"{}\" must be an object of strings", names[0])))
}

fn words(node: Node<'_>, name: &str) -> Result<Vec<String>, String> {
    let words = node.items().and_then(|items| items.into_iter().map(Node::text).collect());
    words.ok_or_else(|| node.problem(format!("\"{name}\" must be a list of strings")))
}

fn stdio(entry: Node<'_>, command: Node<'_>) -> Result<Transport, String> {
    let args = entry.get("args").map(|args| words(args, "args")).transpose()?.unwrap_or_default();
    let mut words = match command.text().map(|line| line.trim().to_owned()) {
        Some(line) if args.is_empty() && !Path::new(&line).is_file() => {
            let line = if cfg!(windows) { line.replace('\\', r"\\") } else { line };
            shell_words::split(&line)
                .map_err(|_| command.problem("the command has a quote that is not closed"))?
        }
        Some(program) => vec![program],
        None => words(command, "command")?,
    };
    if words.first().is_none_or(String::is_empty) {
        return Err(command.problem("the command is empty"));
    }
    words.extend(args);
    Ok(Transport::Stdio {
        words,
        env: values(entry, &["env", "environment"])?,
        cwd: entry.field("cwd", "a path")?,
    })
}

impl Spec {
    pub fn read(member: &Member<'_>) -> Result<Self, String> {
        let entry = member.value;
        if entry.span().len() > MAX_ENTRY_BYTES {
            return Err(member.key.problem("the entry is longer than 64 KiB"));
        }
        let url = ["url", "serverUrl", "httpUrl"].iter().find_map(|name| entry.get(name));
        let kind = entry.field::<String>("type", "a word")?.unwrap_or_default();
        let transport = match (entry.get("command"), url) {
            _ if member.name.trim().is_empty() => return Err(member.key.problem("the server has no name")),
            (Some(command), None) => stdio(entry, command)?,
            (None, Some(url)) if kind.eq_ignore_ascii_case("sse") => {
                return Err(url.problem(
                    "the older SSE transport is not supported. Use the server's streamable HTTP address, \
                     which often ends in /mcp, with \"type\": \"http\"",
                ));
            }
            (None, Some(node)) => {
                let url = node.text().filter(|url| AddMcpServers::is_url(url) || url.starts_with("${"));
                let url = url.ok_or_else(|| node.problem("the URL must start with http:// or https://"))?;
                Transport::Http { url: url.trim().into(), headers: values(entry, &["headers"])? }
            }
            _ => {
                return Err(member
                    .key
                    .problem(format!("\"{}\" needs either a \"command\" or a \"url\"", member.name)));
            }
        };
        // Some programs count it in seconds and some in milliseconds.
        let timeout_ms = match entry.field::<u32>("timeout", "a whole number of seconds")?.map(u64::from) {
            None | Some(0) => DEFAULT_TIMEOUT_MS,
            Some(seconds @ ..1000) => seconds * 1000,
            Some(milliseconds) => milliseconds,
        };
        let flag = |name| entry.field::<bool>(name, "true or false");
        let disabled = flag("disabled")?.or(flag("enabled")?.map(|on| !on)).unwrap_or(false);
        Ok(Self { transport, timeout_ms, always_load: flag("alwaysLoad")?.unwrap_or(false), disabled })
    }

    /// With variables and `~` filled in, and the secrets that it then holds.
    pub fn expanded(mut self, folder: &Path, config: &Config) -> Result<(Self, Secrets), String> {
        let home = std::env::home_dir().unwrap_or_default().to_string_lossy().into_owned();
        let (mut used, mut failure) = (Values::new(), None);
        let mut look_up = |found: &regex::Captures<'_>| {
            let name = &found[1];
            let value = match (name, std::env::var(name).ok().filter(|value| !value.is_empty())) {
                ("workspaceFolder" | "CLAUDE_PROJECT_DIR", _) => Ok(folder.to_string_lossy().into()),
                (_, Some(value)) if is_withheld(config, name, &value) => {
                    Err(format!("{name} holds one of Coppice's own keys, which no server is given"))
                }
                (_, value) => value.or(found.get(2).map(|it| it.as_str().into())).ok_or_else(|| {
                    format!("the variable {name} is not set. Set it, or write the value in its place")
                }),
            };
            let value: String = value.map_err(|cause| failure = Some(cause)).unwrap_or_default();
            used.insert(name.into(), value.clone());
            value
        };
        let texts: Vec<_> = match &mut self.transport {
            Transport::Stdio { words, env, cwd } => {
                words.iter_mut().chain(env.values_mut()).chain(cwd).collect()
            }
            Transport::Http { url, headers } => headers.values_mut().chain([url]).collect(),
        };
        for text in texts {
            if text.starts_with("~/") {
                text.replace_range(..1, &home);
            }
            if text.contains("${") {
                *text = VARIABLE.replace_all(text, &mut look_up).into();
            }
        }
        let secrets = Secrets::of(&self.transport, &used);
        failure.map_or(Ok((self, secrets)), Err)
    }

    /// The variables from which it takes a secret.
    pub fn token_variables(&self) -> Vec<String> {
        let (plain, named) = match &self.transport {
            Transport::Stdio { words, env, .. } => (&words[..], env),
            Transport::Http { url, headers } => (std::slice::from_ref(url), headers),
        };
        let texts =
            plain.iter().map(|text| ("", text)).chain(named.iter().map(|(slot, text)| (&**slot, text)));
        let used = texts
            .flat_map(|(slot, text)| VARIABLE.captures_iter(text).map(move |it| (slot, it[1].to_owned())));
        used.filter(|(slot, name)| is_secret_variable(slot, name)).map(|(_, name)| name).collect()
    }

    /// For a person who is asked to trust it: masking could hide the very code that would run.
    pub fn in_full(&self) -> String {
        let (target, values) = match &self.transport {
            Transport::Stdio { words, env, .. } => (words.join(" "), env),
            Transport::Http { headers, .. } => (self.target(), headers),
        };
        // A value may be a secret, but which of the person's own variables it takes is theirs to know.
        values.iter().fold(target, |text, (name, value)| {
            let taken = VARIABLE.captures_iter(value).map(|found| format!("${{{}}}", &found[1]));
            match taken.collect::<Vec<_>>().join(" ") {
                taken if taken.is_empty() => text + ", with " + name,
                taken => text + &format!(", with {name} from {taken}"),
            }
        })
    }

    /// Of a plugin's server, which names its own files by `${pluginFolder}`.
    pub fn in_plugin(mut self, folder: &Path) -> Self {
        if let Transport::Stdio { words, env, cwd } = &mut self.transport {
            for text in words.iter_mut().chain(env.values_mut()).chain(cwd) {
                *text = text.replace("${pluginFolder}", &folder.to_string_lossy());
            }
        }
        self
    }

    /// Its command or URL, fit to be shown.
    pub fn target(&self) -> String {
        let secrets = Secrets::of(&self.transport, &Values::new());
        match &self.transport {
            Transport::Stdio { words, .. } => {
                let shown = words.iter().map(|word| match secrets.mask(word) {
                    word if word.contains(char::is_whitespace) => format!("\"{word}\""),
                    word => word,
                });
                shown.collect::<Vec<_>>().join(" ")
            }
            Transport::Http { url, .. } => secrets.mask(url),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn targets(block: &str) -> Result<Vec<String>, String> {
        let json = pasted(block)?;
        members(&json)?.iter().map(|it| Ok(format!("{}: {}", it.name, Spec::read(it)?.target()))).collect()
    }

    #[test]
    fn a_block_is_read_however_it_was_copied() {
        for block in [
            r#"{"mcpServers": {"files": {"command": "npx", "args": ["-y", "files", 8]}}}"#,
            "```json\n{\"MCPServers\": {\"files\": {\"Command\": \"npx -y files 8\",},}}\n```",
            r#""mcpServers": {"files": {"command": "npx", "args": ["-y", "files", "8"], "env": null}},"#,
            "\u{feff}\"files\":\u{a0}{\"command\": [\"npx\", \"-y\", \"files\", \"8\"]} // mine",
            "{“servers”: {“files”: {“type”: “stdio”, “command”: “npx -y files 8”}}}",
            r#"{"mcp": {"inputs": [], "servers": {"files": {"command": "npx -y 'files' 8"}}}}"#,
        ] {
            assert_eq!(targets(block), Ok(vec!["files: npx -y files 8".into()]), "{block}");
        }
    }

    #[test]
    fn a_wrong_entry_is_named_by_its_line() {
        for (block, words) in [
            ("{\"a\": {\n\"command\": \"x\",\n\"args\": \"-y\"}}", "line 3: \"args\" must be a list"),
            ("{\n\"a\": {\"comand\": \"x\"}}", "line 2: \"a\" needs either"),
            ("{\"a\": {\"type\": \"sse\",\n\"url\": \"https://example.com/sse\"}}", "line 2: the older SSE"),
            ("{\"command\": \"npx\"}", "line 1: the server has no name"),
        ] {
            assert!(targets(block).is_err_and(|problem| problem.contains(words)), "{:?}", targets(block));
        }
    }

    #[test]
    fn a_target_shows_no_secret() {
        let block = r#"{
            "a": {"command": "db", "args": ["postgres://ann:hunter2@db/shop", "--api-key", "abc123", "--token=def456", "/srv/data"]},
            "b": {"command": "docker run -e GITHUB_TOKEN=ghp_123456 proxy --header 'Authorization: Bearer xyz789'"},
            "c": {"url": "https://example.com/s/0123456789abcdef0123456789abcdef/mcp?apiKey=k12345&mode=fast"}
        }"#;
        let expected = [
            "a: db postgres://ann:•••@db/shop --api-key ••• --token=••• /srv/data",
            "b: docker run -e GITHUB_TOKEN=••• proxy --header \"Authorization: Bearer •••\"",
            "c: https://example.com/s/•••/mcp?apiKey=•••&mode=fast",
        ];
        assert_eq!(targets(block).unwrap(), expected);
    }

    #[test]
    fn no_block_is_too_deep_or_too_large_to_answer() {
        let nested = |depth| format!(r#"{{"a": {{"url": "{}"}}}}"#, "http://a/?b=".repeat(depth));
        assert!(targets(&nested(5_000)).unwrap()[0].contains("•••"));
        assert!(targets(&nested(6_000)).unwrap_err().contains("longer than 64 KiB"));
        let many = |count| targets(&r#""a": {"command": "b"},"#.repeat(count));
        assert!(many(200).is_ok() && many(201).unwrap_err().contains("at most 200 servers"));
    }

    #[test]
    fn a_mutated_block_gives_servers_or_a_line() {
        let samples = [
            r#"{"mcpServers": {"树": {"command": "db 'é x' --token=abc123", "env": {"A": "${B:-c}"}, "timeout": 5}}}"#,
            r#""a": {"url": "https://u:hunter2@a.test/mcp?key=k12345&to=http://b/", /* é */ "headers": {"X": 1},}"#,
        ];
        coppice_testkit::fuzz(&samples, |text| {
            assert!(targets(text).err().is_none_or(|problem| problem.starts_with("The block, line ")));
        });
    }
}
