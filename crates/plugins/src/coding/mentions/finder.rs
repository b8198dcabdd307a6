//! Fuzzy search over the paths of a workspace, from a list that is kept between keys.

use std::{
    cmp::Reverse,
    path::{Path, PathBuf},
    sync::{Arc, mpsc},
    time::Instant,
};

use coppice_agent::{Agent, blocking};
use coppice_protocol::{MarkedText, Result, WorkspaceId};
use ignore::{WalkBuilder, WalkState};
use nucleo_matcher::{
    Config, Matcher, Utf32Str,
    pattern::{AtomKind, CaseMatching, Normalization, Pattern},
};
use parking_lot::Mutex;
use rayon::prelude::*;

const MAX_PATHS: usize = 500_000;
const MAX_FOUND: u32 = 200;
const MAX_TEXT_BYTES: usize = 256;
const KEPT_WORKSPACES: usize = 4;
/// A matcher allocates its tables once, so each gets a long run of paths.
const PATHS_PER_TASK: usize = 8192;

struct Listing {
    workspace: WorkspaceId,
    started: Instant,
    paths: Vec<Box<str>>,
}

#[derive(Default)]
pub struct Finder {
    /// The newest first.
    listings: Mutex<Vec<Arc<Listing>>>,
    walking: tokio::sync::Mutex<()>,
}

impl Finder {
    pub async fn find(
        &self,
        agent: &Agent,
        workspace: &WorkspaceId,
        text: String,
        limit: u32,
    ) -> Result<Vec<MarkedText>> {
        let listing = self.listing(agent, workspace, None).await?;
        let limit = limit.min(MAX_FOUND) as usize;
        blocking(move || Ok(best(&listing.paths, &text[..text.floor_char_boundary(MAX_TEXT_BYTES)], limit)))
            .await
    }

    pub async fn refresh(&self, agent: &Agent, workspace: &WorkspaceId) -> Result<()> {
        self.listing(agent, workspace, Some(Instant::now())).await.map(drop)
    }

    async fn listing(
        &self,
        agent: &Agent,
        workspace: &WorkspaceId,
        since: Option<Instant>,
    ) -> Result<Arc<Listing>> {
        let will_do =
            |listing: &&Arc<Listing>| listing.workspace == *workspace && Some(listing.started) >= since;
        let known = || self.listings.lock().iter().find(will_do).cloned();
        if let Some(listing) = known() {
            return Ok(listing);
        }
        let _alone = self.walking.lock().await;
        if let Some(listing) = known() {
            return Ok(listing);
        }
        let (root, started) = (PathBuf::from(agent.store.workspace(workspace).await?.path), Instant::now());
        let hidden = [agent.private_folders(), coppice_sandbox::credential_paths()].concat();
        // Some source packages, such as Debian's Linux, come with a rule that ignores everything.
        let list = move || {
            Some(walk(&root, &hidden, true))
                .filter(|paths| !paths.is_empty())
                .unwrap_or_else(|| walk(&root, &hidden, false))
        };
        let paths = blocking(move || Ok(list())).await?;
        let listing = Arc::new(Listing { workspace: workspace.clone(), started, paths });
        let mut listings = self.listings.lock();
        listings.retain(|other| other.workspace != *workspace);
        listings.insert(0, listing.clone());
        listings.truncate(KEPT_WORKSPACES);
        Ok(listing)
    }
}

fn walk(root: &Path, hidden: &[PathBuf], obeys_ignore_files: bool) -> Vec<Box<str>> {
    let hidden: Vec<_> = hidden.iter().filter(|path| path.starts_with(root)).collect();
    let (sender, paths) = mpsc::channel();
    let count = std::sync::atomic::AtomicUsize::new(0);
    WalkBuilder::new(root)
        .standard_filters(obeys_ignore_files)
        .hidden(false)
        .require_git(false)
        .build_parallel()
        .run(|| {
            Box::new(|entry| {
                let Some(entry) = entry.ok().filter(|entry| entry.depth() > 0) else {
                    return WalkState::Continue;
                };
                if entry.file_name() == ".git" || hidden.iter().any(|path| entry.path() == *path) {
                    return WalkState::Skip;
                }
                if let Some(path) = entry.path().strip_prefix(root).ok().and_then(Path::to_str) {
                    let slash = if entry.file_type().is_some_and(|kind| kind.is_dir()) { "/" } else { "" };
                    _ = sender.send((path.replace(std::path::MAIN_SEPARATOR, "/") + slash).into_boxed_str());
                }
                let is_full = count.fetch_add(1, std::sync::atomic::Ordering::Relaxed) >= MAX_PATHS;
                if is_full { WalkState::Quit } else { WalkState::Continue }
            })
        });
    paths.try_iter().collect()
}

fn name_start(path: &str) -> usize {
    path.trim_end_matches('/').rfind('/').map_or(0, |slash| slash + 1)
}

/// A match in the name alone beats one that is spread over folders, and a short path beats a long one.
fn best(paths: &[Box<str>], text: &str, limit: usize) -> Vec<MarkedText> {
    let pattern = Pattern::new(text, CaseMatching::Ignore, Normalization::Smart, AtomKind::Fuzzy);
    let new_matcher = || (Matcher::new(Config::DEFAULT.match_paths()), Vec::new());
    let mut ranked: Vec<_> = (paths.par_chunks(PATHS_PER_TASK))
        .flat_map_iter(|paths| {
            let ((mut matcher, mut buffer), pattern) = (new_matcher(), &pattern);
            paths.iter().filter_map(move |path| {
                let mut score = |part| pattern.score(Utf32Str::new(part, &mut buffer), &mut matcher);
                let (whole, name) = (score(path)?, name_start(path));
                let in_name = if name == 0 { Some(whole) } else { score(&path[name..]) };
                let depth = if text.is_empty() { name } else { path.len() };
                Some((Reverse(in_name.map_or(whole, |score| 2 * score)), depth, &**path))
            })
        })
        .collect();
    if ranked.len() > limit {
        ranked.select_nth_unstable(limit);
        ranked.truncate(limit);
    }
    ranked.sort_unstable();

    let (mut matcher, mut buffer) = new_matcher();
    let mut marked = |path: &str| {
        let in_part = |start: usize| {
            let mut places = Vec::new();
            pattern.indices(Utf32Str::new(&path[start..], &mut buffer), &mut matcher, &mut places)?;
            Some((path[..start].chars().count() as u32, places))
        };
        let (skipped, places) = [name_start(path), 0].into_iter().find_map(in_part).unwrap_or_default();
        path.chars()
            .zip(0..)
            .map(|(it, at)| (it, at >= skipped && places.contains(&(at - skipped))))
            .collect()
    };
    ranked.into_iter().map(|(.., path)| marked(path)).collect()
}
