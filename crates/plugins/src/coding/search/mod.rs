//! `glob` and `grep`.

mod glob;
mod grep;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use coppice_agent::{About, Access, AnyTool, Call, Intent, Places, Plugin};
use coppice_protocol::{Error, Result};
use ignore::{DirEntry, WalkBuilder, WalkState, overrides::OverrideBuilder};
use tokio_util::sync::CancellationToken;

pub struct Search;

impl Plugin for Search {
    fn about(&self) -> About {
        About { id: "search", name: "Search", summary: "Finds files by name and by content." }
    }

    fn tools(&self) -> Vec<Arc<dyn AnyTool>> {
        vec![Arc::new(glob::Glob), Arc::new(grep::Grep)]
    }
}

fn intent(pattern: &str, path: Option<&str>, places: &Places) -> Result<Intent> {
    let path = places.resolve(path.filter(|path| !path.is_empty()).unwrap_or("."))?;
    Ok(Intent::new(pattern, Access::Read(path)))
}

/// The files under a call's path, on all cores, in no order.
struct Walk {
    root: PathBuf,
    hidden: Vec<PathBuf>,
    cancel: CancellationToken,
}

impl Walk {
    fn new(call: &Call<'_>) -> Self {
        let below = |path: &&PathBuf| !call.path.starts_with(path);
        let hidden = call.hidden.iter().filter(below).cloned().chain(["/proc", "/sys"].map(PathBuf::from));
        Self { root: call.path.to_owned(), hidden: hidden.collect(), cancel: call.cancel.clone() }
    }

    /// Each thread gets a visitor of its own.
    fn run<'a, V: FnMut(&DirEntry) + Send + 'a>(
        &'a self,
        glob: Option<&str>,
        ignored_too: bool,
        visitor: impl Fn() -> V,
    ) -> Result<()> {
        if !self.root.exists() {
            return Err(Error::not_found(format!("{} does not exist.", self.root.display())));
        }
        let wanted = glob.map(|glob| self.matcher(glob)).transpose()?;
        let wanted = wanted.as_ref();
        let mut builder = WalkBuilder::new(&self.root);
        builder.standard_filters(!ignored_too).hidden(false).require_git(false);
        builder.build_parallel().run(|| {
            let mut visit = visitor();
            Box::new(move |entry| {
                if self.cancel.is_cancelled() {
                    return WalkState::Quit;
                }
                let Ok(entry) = entry else { return WalkState::Continue };
                let is_git = entry.depth() > 0 && entry.file_name() == ".git";
                if is_git || self.hidden.iter().any(|path| entry.path() == path) {
                    return WalkState::Skip;
                }
                let is_wanted =
                    || wanted.is_none_or(|wanted| !wanted.matched(entry.path(), false).is_ignore());
                if entry.file_type().is_some_and(|kind| !kind.is_dir()) && (entry.depth() == 0 || is_wanted())
                {
                    visit(&entry);
                }
                WalkState::Continue
            })
        });
        match self.cancel.is_cancelled() {
            true => Err(Error::new(coppice_protocol::ErrorCode::Cancelled, "The search was stopped.")),
            false => Ok(()),
        }
    }

    fn matcher(&self, glob: &str) -> Result<ignore::overrides::Override> {
        let anchored =
            Path::new(glob).strip_prefix(&self.root).or_else(|_| Path::new(glob).strip_prefix("."));
        let glob = anchored.map_or_else(|_| glob.to_owned(), |inside| format!("/{}", inside.display()));
        let built = OverrideBuilder::new(&self.root).add(&glob).and_then(|builder| builder.build());
        built.map_err(|cause| Error::invalid(format!("The pattern is not a valid glob: {cause}.")))
    }
}
