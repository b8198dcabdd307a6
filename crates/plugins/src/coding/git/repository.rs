//! Running git outside the sandbox, in a repository whose configuration the agent may have written.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use coppice_agent::Call;
use coppice_protocol::{Error, Result};

use crate::git_program::{Git, git, git_as_person, records, switched_off};

/// What a diff needs in order to run no program: none for a file's type, and no git in a submodule.
pub const PLAIN_DIFF: [&str; 6] = [
    "diff",
    "--no-ext-diff",
    "--no-textconv",
    "--no-color",
    "--ignore-submodules=dirty",
    "--submodule=short",
];

const SETTINGS: [(&str, &str); 6] = [
    ("core.quotePath", "false"),
    ("core.splitIndex", "false"),
    ("diff.autoRefreshIndex", "false"),
    ("diff.mnemonicPrefix", "false"),
    ("diff.relative", "false"),
    ("log.showSignature", "false"),
];

pub struct Repository {
    folder: PathBuf,
    programs_off: BTreeMap<String, String>,
}

impl Repository {
    pub async fn open(folder: &Path) -> Result<Self> {
        Self::find(folder).await?.ok_or_else(|| {
            Error::not_found(format!("{} is not in a git repository.", folder.display()))
                .with_hint("`git init` makes one.")
        })
    }

    pub async fn find(folder: &Path) -> Result<Option<Self>> {
        let (inside, programs_off) =
            tokio::join!(git(folder, &["rev-parse", "--is-inside-work-tree"]).run(), switched_off(folder));
        let inside = inside?;
        if inside.code != Some(0) && !inside.said("not a git repository") {
            return Err(inside.error());
        }
        if inside.out != b"true\n" {
            return Ok(None);
        }
        Ok(Some(Self { folder: folder.into(), programs_off: programs_off? }))
    }

    /// Runs no hook, filter or file monitor, and fetches nothing.
    pub fn look(&self, arguments: &[&str]) -> Git<'static> {
        let settings =
            SETTINGS.into_iter().chain(self.programs_off.iter().map(|(key, value)| (&**key, &**value)));
        git(&self.folder, arguments)
            .overriding(settings)
            .env("GIT_LITERAL_PATHSPECS", "1")
            .env("GIT_NO_LAZY_FETCH", "1")
            .env("GIT_ALLOW_PROTOCOL", "none")
    }

    /// For what was approved: the person's hooks, filters and signing apply, but get no provider's key.
    pub async fn act(&self, arguments: &[&str]) -> Git<'static> {
        git_as_person(&self.folder, arguments).await
    }

    /// `None` for a detached HEAD.
    pub async fn branch(&self) -> Result<Option<String>> {
        self.look(&["symbolic-ref", "--quiet", "--short", "HEAD"]).answer().await
    }

    pub async fn head(&self) -> Result<Option<String>> {
        self.look(&["rev-parse", "--verify", "--quiet", "HEAD"]).answer().await
    }

    pub async fn path_of(&self, name: &str) -> Result<PathBuf> {
        Ok(self.folder.join(self.look(&["rev-parse", "--git-path", name]).text().await?))
    }

    /// A line for an approval, if any of these hooks would run.
    pub async fn hooks_among(&self, names: &[&str]) -> Result<String> {
        let folder = git_as_person(&self.folder, &["rev-parse", "--git-path", "hooks"]).await.text().await?;
        let present: Vec<_> =
            names.iter().copied().filter(|name| self.folder.join(&folder).join(name).is_file()).collect();
        Ok(if present.is_empty() {
            String::new()
        } else {
            format!("\n# Runs from {folder}: {}", present.join(", "))
        })
    }

    pub async fn list(&self, arguments: &[&str]) -> Result<Vec<String>> {
        Ok(records(&self.look(arguments).bytes().await?).collect())
    }
}

/// A model's path as git takes it. Its last name may be a link, which git keeps as one.
pub fn pathspec(call: &Call<'_>, path: &str) -> Result<String> {
    let place = match (Path::new(path).parent(), Path::new(path).file_name()) {
        (Some(parent), Some(name)) => call.places.resolve(&parent.join(".").to_string_lossy())?.join(name),
        _ => call.places.resolve(path)?,
    };
    match place.starts_with(&call.places.workspace) {
        true => Ok(call.places.display(&place)),
        false => Err(Error::invalid(format!("{path} is outside the workspace."))),
    }
}
