//! The values in a server's entry that must reach nobody but the server.
//!
//! Not every value counts: masking a folder or a port would garble the server's results.

use reqwest::Url;

use super::entry::{Transport, Values};

const MASK: &str = "•••";
const SECRET_NAMES: [&str; 7] = ["key", "token", "secret", "pass", "auth", "credential", "cookie"];
/// Shorter values are words such as "true", and would match ordinary text.
const MIN_BYTES: usize = 6;
/// Of URLs within the queries of URLs.
const MAX_DEPTH: usize = 8;

/// Longest first, so that no part of one is left over.
#[derive(Clone, Default)]
pub struct Secrets(Vec<String>);

pub fn names_a_secret(name: &str) -> bool {
    let name = name.to_lowercase();
    SECRET_NAMES.iter().any(|word| name.contains(word))
}

/// Whether the variable `name`, filled into the header or variable `slot`, is a secret and not a folder or a user's name.
pub fn is_secret_variable(slot: &str, name: &str) -> bool {
    let value = std::env::var(name).unwrap_or_default();
    coppice_agent::is_token(name, &value)
        || !value.contains(['/', '\\'])
            && (looks_random(&value) || names_a_secret(slot) && value.len() >= 2 * MIN_BYTES)
}

fn looks_random(text: &str) -> bool {
    let is_long_mix =
        |run: &str| run.len() >= 20 && run.contains(char::is_numeric) && run.contains(char::is_alphabetic);
    text.split(|c: char| !c.is_ascii_alphanumeric()).any(is_long_mix)
}

impl Secrets {
    /// `variables` are those that were filled into it.
    pub fn of(transport: &Transport, variables: &Values) -> Self {
        let mut secrets = Self::default();
        let named = match transport {
            Transport::Stdio { words, env, .. } => {
                for (before, word) in words.iter().zip(&words[1..]) {
                    let flag = if before.starts_with('-') && !before.contains('=') { before } else { "" };
                    let (name, value) =
                        word.split_once('=').or(word.split_once(": ")).unwrap_or((flag, word));
                    secrets.consider(name, value, 0);
                    secrets.consider_url(word, 0);
                }
                env
            }
            Transport::Http { url, headers } => {
                secrets.consider_url(url, 0);
                headers
            }
        };
        named.iter().chain(variables).for_each(|(name, value)| secrets.consider(name, value, 0));
        secrets.0.retain(|secret| secret.len() >= MIN_BYTES && !secret.contains("${"));
        secrets.0.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        secrets
    }

    fn consider(&mut self, name: &str, value: &str, depth: usize) {
        let value =
            ["Bearer ", "Basic "].iter().find_map(|it| value.strip_prefix(it)).unwrap_or(value).trim();
        let is_named = names_a_secret(name) && !value.starts_with("--");
        if is_named || looks_random(value) && !value.contains(['/', '\\']) {
            self.0.push(value.into());
        }
        self.consider_url(value, depth);
    }

    fn consider_url(&mut self, text: &str, depth: usize) {
        let Some(url) = Url::parse(text).ok().filter(Url::has_host) else { return };
        if depth == MAX_DEPTH {
            return self.0.push(text.into());
        }
        self.0.extend(url.password().map(String::from));
        let parts = url.path().split('/').chain([url.username()]);
        self.0.extend(parts.filter(|part| looks_random(part)).map(String::from));
        for (name, value) in
            url.query().unwrap_or_default().split('&').filter_map(|pair| pair.split_once('='))
        {
            self.consider(name, value, depth + 1);
        }
    }

    pub fn mask(&self, text: &str) -> String {
        self.0.iter().fold(text.to_owned(), |text, secret| text.replace(secret, MASK))
    }
}
