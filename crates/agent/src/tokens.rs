//! Telling by its name whether an environment variable holds a credential.

const WORDS: [&str; 7] = ["TOKEN", "SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "CREDENTIALS", "APIKEY"];
/// These are common inside other names, as in `GIT_CONFIG_KEY_0`.
const LAST_WORDS: [&str; 4] = ["KEY", "PAT", "PASS", "AUTH"];

/// A path only says where a credential is.
pub fn is_token(name: &str, value: &str) -> bool {
    let name = name.to_ascii_uppercase();
    let is_named = name.split('_').any(|word| WORDS.iter().any(|known| word.ends_with(known)))
        || name.rsplit('_').next().is_some_and(|last| LAST_WORDS.contains(&last));
    is_named && !(value.starts_with(['/', '\\']) && std::path::Path::new(value).exists())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_of_credentials_are_told_from_names_of_settings() {
        let tokens =
            "GITHUB_TOKEN PGPASSWORD AWS_SECRET_ACCESS_KEY npm_config__authToken SECRET_KEY_BASE GH_PAT";
        assert!(tokens.split(' ').all(|name| is_token(name, "/abc+def")));
        let settings = "PATH PWD GIT_CONFIG_KEY_0 MAX_TOKENS TOKENIZERS_PARALLELISM SSH_AUTH_SOCK XAUTHORITY";
        assert!(!settings.split(' ').any(|name| is_token(name, "abc")));
        assert!(cfg!(windows) || !is_token("PASSWORD_STORE_DIR", "/"));
    }
}
