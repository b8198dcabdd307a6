//! Where credentials and download caches usually are.

use std::path::PathBuf;

const CREDENTIALS: &[&str] = &[
    ".aws",
    ".azure",
    ".bash_history",
    ".cache/huggingface/token",
    ".cargo/credentials",
    ".cargo/credentials.toml",
    ".claude",
    ".codex",
    ".config/BraveSoftware",
    ".config/chromium",
    ".config/gcloud",
    ".config/gh",
    ".config/git/credentials",
    ".config/glab-cli",
    ".config/google-chrome",
    ".config/google-chrome-beta",
    ".config/google-chrome-unstable",
    ".config/hub",
    ".config/microsoft-edge",
    ".config/mozilla",
    ".config/op",
    ".config/opera",
    ".config/rclone",
    ".config/sops",
    ".config/vivaldi",
    ".docker",
    ".dsh",
    ".gem/credentials",
    ".git-credentials",
    ".gnupg",
    ".kube",
    ".librewolf",
    ".local/share/epiphany",
    ".local/share/keyrings",
    ".local/share/kwalletd",
    ".mozilla",
    ".my.cnf",
    ".netrc",
    ".oci",
    ".password-store",
    ".pgpass",
    ".pypirc",
    ".s3cfg",
    ".ssh",
    ".terraform.d/credentials.tfrc.json",
    ".thunderbird",
    ".var/app/com.brave.Browser",
    ".var/app/com.google.Chrome",
    ".var/app/com.microsoft.Edge",
    ".var/app/org.chromium.Chromium",
    ".var/app/org.mozilla.firefox",
    ".vault-token",
    ".zen",
    ".zsh_history",
    "Library/Application Support/Arc",
    "Library/Application Support/BraveSoftware",
    "Library/Application Support/Chromium",
    "Library/Application Support/Firefox",
    "Library/Application Support/Google/Chrome",
    "Library/Application Support/Microsoft Edge",
    "Library/Application Support/Vivaldi",
    "Library/Containers/com.apple.Safari",
    "Library/Keychains",
    "Library/Safari",
    "snap/brave",
    "snap/chromium",
    "snap/firefox",
    "snap/opera",
    "snap/vivaldi",
];

/// Each with the variable that moves it.
const CACHES: &[(&str, Option<&str>)] = &[
    (".bun/install/cache", Some("BUN_INSTALL_CACHE_DIR")),
    (".cache/composer", Some("COMPOSER_CACHE_DIR")),
    (".cache/go-build", Some("GOCACHE")),
    (".cache/pip", Some("PIP_CACHE_DIR")),
    (".cache/pnpm", None),
    (".cache/uv", Some("UV_CACHE_DIR")),
    (".cache/yarn", Some("YARN_CACHE_FOLDER")),
    (".gradle/caches", None),
    (".local/share/pnpm/store", None),
    (".m2/repository", None),
    (".npm", Some("npm_config_cache")),
    ("go/pkg/mod", None),
];

pub(crate) struct Cache {
    pub path: PathBuf,
    pub variable: Option<&'static str>,
}

/// The ones that exist, with links resolved.
pub fn credential_paths() -> Vec<PathBuf> {
    let Some(home) = std::env::home_dir() else { return Vec::new() };
    // Without a token it only names a mirror, which installs need.
    let npm = home.join(".npmrc");
    let npm = std::fs::read_to_string(&npm).is_ok_and(|text| text.contains("_auth")).then_some(npm);
    let paths = CREDENTIALS.iter().map(|path| home.join(path)).chain(npm);
    paths.filter(|path| path.exists()).filter_map(|path| path.canonicalize().ok()).collect()
}

pub(crate) fn download_caches() -> Vec<Cache> {
    let Some(home) = std::env::home_dir() else { return Vec::new() };
    let cargo = std::env::var_os("CARGO_HOME").map_or_else(|| home.join(".cargo"), PathBuf::from);
    let cargo = ["registry", "git"].map(|name| Cache { path: cargo.join(name), variable: None });
    let others = CACHES.iter().map(|&(path, variable)| Cache {
        path: variable.and_then(std::env::var_os).map_or_else(|| home.join(path), PathBuf::from),
        variable,
    });
    others.chain(cargo).collect()
}
