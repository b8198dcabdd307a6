//! A report to paste into a bug report. It holds no conversation, no file's content and no secret.

use std::{env, fmt::Write, path::PathBuf};

use coppice_agent::Config;
use coppice_protocol::Diagnostics;
use regex::Regex;
use serde_json::Value;

use crate::{Host, logs};

const LOG_LINES: usize = 100;
const HIDDEN: &str = "[hidden]";
/// A shorter value would match ordinary words.
const MIN_SECRET_BYTES: usize = 8;

impl Host {
    pub(crate) fn log_folder(&self) -> PathBuf {
        logs::folder(&self.agent.private_folders()[0])
    }

    pub(crate) async fn diagnostics(&self) -> Diagnostics {
        let checks = self.doctor(None).await;
        let mut text =
            format!("Coppice {} on {} {}\n", env!("CARGO_PKG_VERSION"), env::consts::OS, env::consts::ARCH);
        for name in ["XDG_CURRENT_DESKTOP", "XDG_SESSION_TYPE", "LANG"] {
            _ = env::var(name).map(|value| writeln!(text, "{name}={value}"));
        }
        let config = self.agent.config();
        for check in &checks {
            // An error in the settings may quote them, and there is then no telling what a key is.
            let detail = if config.is_ok() { check.detail.as_str() } else { "" };
            _ = write!(text, "\n{}: {:?}. {detail}", check.name, check.health);
        }
        match &config {
            Ok(config) => {
                _ = write!(text, "\nplugins switched off: {:?}", config.disabled_plugins);
                _ = write!(text, "\n\nEnd of the log:\n{}", logs::last_lines(&self.log_folder(), LOG_LINES));
            }
            Err(_) => text.push_str("\n\nThe settings cannot be read, so details and the log are left out."),
        }
        let log_folder = self.log_folder().display().to_string();
        Diagnostics { checks, log_folder, text: without_secrets(text, &config.unwrap_or_default()) }
    }
}

fn without_secrets(text: String, config: &Config) -> String {
    let pattern = |pattern| Regex::new(pattern).expect("a valid pattern");
    let secret_name = pattern("(?i)key|token|secret|passw|credential");
    let variables = env::vars_os().filter(|(name, _)| secret_name.is_match(&name.to_string_lossy()));
    let mut secrets: Vec<_> = variables.filter_map(|(_, value)| value.into_string().ok()).collect();
    secrets.extend(config.keys.iter().cloned());
    // A plugin's settings can hold a token under any name.
    config.plugins.values().for_each(|table| collect_strings(table, &mut secrets));
    secrets.retain(|secret| secret.trim().len() >= MIN_SECRET_BYTES);
    secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
    let text = secrets.iter().fold(text, |text, secret| text.replace(secret.trim(), HIDDEN));

    // Of an address only the host stays, since a token can be in any other part.
    let text = pattern(r"(\w+://)(?:[^\s/]*@)?([^\s/?#]+)\S*").replace_all(&text, "$1$2");
    let text = pattern(r"(?i)\b(bearer) \S+").replace_all(&text, format!("$1 {HIDDEN}"));
    match env::home_dir().filter(|home| home.parent().is_some()) {
        Some(home) => text.replace(&*home.to_string_lossy(), "~"),
        None => text.into_owned(),
    }
}

fn collect_strings(value: &Value, strings: &mut Vec<String>) {
    match value {
        Value::String(text) => strings.push(text.clone()),
        Value::Array(items) => items.iter().for_each(|item| collect_strings(item, strings)),
        Value::Object(fields) => fields.values().for_each(|field| collect_strings(field, strings)),
        _ => {}
    }
}
