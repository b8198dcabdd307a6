//! Where credentials and download caches usually are.

use std::{
    env,
    path::{Path, PathBuf},
};

const CREDENTIALS: &[&str] = &[
    ".aws",
    ".azure",
    ".bash_history",
    ".cache/huggingface/token",
    ".cargo/credentials",
    ".cargo/credentials.toml",
    ".claude",
    ".claude.json",
    ".claude.json.backup",
    ".codex",
    ".config/BraveSoftware",
    ".config/chromium",
    ".config/gcloud",
    ".config/gh",
    ".config/git/credentials",
    ".config/github-copilot",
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
    ".gemini",
    ".git-credentials",
    ".gnupg",
    ".kube",
    ".librewolf",
    ".local/share/epiphany",
    ".local/share/keyrings",
    ".local/share/kwalletd",
    ".local/share/opencode",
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

/// The variables that move a place of the list, or a folder above some.
const MOVED_BY: &[(&str, &str)] = &[
    (".aws", "AWS_SHARED_CREDENTIALS_FILE"),
    (".azure", "AZURE_CONFIG_DIR"),
    (".cache/huggingface", "HF_HOME"),
    (".cargo", "CARGO_HOME"),
    (".claude", "CLAUDE_CONFIG_DIR"),
    (".codex", "CODEX_HOME"),
    (".config", "XDG_CONFIG_HOME"),
    (".config/gcloud", "CLOUDSDK_CONFIG"),
    (".config/gcloud", "GOOGLE_APPLICATION_CREDENTIALS"),
    (".config/gh", "GH_CONFIG_DIR"),
    (".docker", "DOCKER_CONFIG"),
    (".dsh", "DSH_HOME"),
    (".gnupg", "GNUPGHOME"),
    (".kube", "KUBECONFIG"),
    (".local/share", "XDG_DATA_HOME"),
    (".password-store", "PASSWORD_STORE_DIR"),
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

/// Where a cache keeps code that is ready to run, and that nothing checks again before it runs outside the sandbox.
const UNPACKED: &[(&str, &str)] = &[
    (".cache/pnpm", "dlx"),
    (".cache/uv", ""),
    (".cargo/git", "checkouts"),
    (".cargo/registry", "src"),
    (".npm", "_npx"),
];

pub(crate) struct Cache {
    pub path: PathBuf,
    pub variable: Option<&'static str>,
    /// Where it is by default, from the home folder.
    name: &'static str,
}

/// The ones that exist, with links resolved.
pub fn credential_paths() -> Vec<PathBuf> {
    let Some(home) = env::home_dir() else { return Vec::new() };
    // Without a token it only names a mirror, which installs need.
    let npm = home.join(".npmrc");
    let npm = std::fs::read_to_string(&npm).is_ok_and(|text| text.contains("_auth")).then_some(npm);
    let moved = MOVED_BY.iter().filter_map(|(usual, variable)| Some((usual, env::var_os(variable)?)));
    let moved = moved.flat_map(|(usual, value)| {
        let inside = CREDENTIALS.iter().filter_map(move |path| Path::new(path).strip_prefix(usual).ok());
        let places: Vec<_> = env::split_paths(&value).filter(|place| place.is_absolute()).collect();
        inside.flat_map(move |inner| places.clone().into_iter().map(move |place| below(&place, inner)))
    });
    let paths = CREDENTIALS.iter().map(|path| home.join(path)).chain(npm).chain(moved);
    let paths = paths.filter(|path| path.exists()).filter_map(|path| path.canonicalize().ok());
    // A variable may name the home folder, or `/dev/null`.
    paths.filter(|path| !home.starts_with(path) && (path.is_dir() || path.is_file())).collect()
}

/// As `join`, without the slash that an empty path would add.
fn below(place: &Path, inner: &Path) -> PathBuf {
    place.components().chain(inner.components()).collect()
}

pub(crate) fn download_caches() -> Vec<Cache> {
    let Some(home) = env::home_dir() else { return Vec::new() };
    let cargo = env::var_os("CARGO_HOME").map_or_else(|| home.join(".cargo"), PathBuf::from);
    let cargo = [(".cargo/registry", "registry"), (".cargo/git", "git")].map(|(name, inner)| Cache {
        path: cargo.join(inner),
        variable: None,
        name,
    });
    let others = CACHES.iter().map(|&(name, variable)| Cache {
        path: variable.and_then(env::var_os).map_or_else(|| home.join(name), PathBuf::from),
        variable,
        name,
    });
    others.chain(cargo).collect()
}

/// Each folder of unpacked code, with the one that all sandboxes share in its place if that could be made.
pub(crate) fn unpacked_code() -> Vec<(PathBuf, Option<PathBuf>)> {
    let copies = env::home_dir().unwrap_or_default().join(".cache/coppice-sandbox");
    let made = |path: PathBuf| {
        (path.is_dir() || std::fs::create_dir_all(&path).is_ok()).then(|| path.canonicalize().ok())?
    };
    let pair = |cache: Cache| {
        let (_, inner) = UNPACKED.iter().find(|(name, _)| *name == cache.name && cache.path.is_dir())?;
        let real = made(below(&cache.path, inner.as_ref()))?;
        Some((real, made(copies.join(cache.name.trim_start_matches('.')))))
    };
    download_caches().into_iter().filter_map(pair).collect()
}
