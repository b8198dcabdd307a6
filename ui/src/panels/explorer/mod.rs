//! The workspace's files, with a preview of the chosen one.

mod preview;
mod source;
mod tree;

use std::time::Duration;

use coppice_protocol::{Call, Focus, mention_of};

use super::{Panel, Scope};
use crate::{
    extensions::Feature,
    prelude::*,
    state::{Draft, focus_composer},
    widgets::workbench::focus,
    widgets::workbench::{files_touched, kept, search_field, workbench},
};

#[rustfmt::skip]
pub static FEATURE: Feature = Feature {
    panels: &[Panel { id: "files", title: || t!("explorer"), icon: lu::LuFolderTree, tab: false, side: true, view }],
    ..Feature::NONE
};

/// No event tells of what an editor or a terminal writes, so what is on screen is looked at again.
const POLL: Duration = Duration::from_secs(1);

#[derive(Clone, Copy)]
struct Explorer {
    workspace: StoredValue<WorkspaceId>,
    /// Paths of folders, each ending in `/`.
    open: RwSignal<Vec<String>>,
    shown: RwSignal<Option<String>>,
    filter: RwSignal<String>,
    /// Fires when the files may have changed.
    changed: Trigger,
}

fn view(Scope { workspace, session }: Scope) -> AnyView {
    let explorer = Explorer {
        open: kept("open-folders", workspace.as_str(), Vec::new()),
        shown: kept("shown-file", workspace.as_str(), None),
        filter: RwSignal::default(),
        changed: files_touched(workspace.clone()),
        workspace: StoredValue::new(workspace),
    };
    Effect::new(move |_| {
        if let Some((_, Focus::File { path })) = app().layout.focus.get() {
            app().layout.focus.set(None);
            explorer.shown.set(Some(path));
        }
    });
    let clock = dom::clock(POLL);
    Effect::watch(
        move || clock.track(),
        move |_, _, _| (!document().hidden()).then(|| explorer.changed.notify()),
        false,
    );
    let toolbar = NodeRef::<html::Div>::new();
    focus::take_focus("files", move || dom::all(&toolbar.get()?.into(), "input").pop());
    let is_filtered = move || !explorer.filter.read().trim().is_empty();
    let list = move |is_filtered| match is_filtered {
        true => tree::found(explorer),
        false => tree::tree(explorer, session.clone()),
    };
    let body = view! {
        <div class="toolbar" node_ref=toolbar on:keydown=tree::forward_keys>
            {search_field(t!("explorer-filter"), explorer.filter)}
            {icon_button(lu::LuChevronsDownUp, t!("explorer-collapse"), move || explorer.open.set(Vec::new()))}
        </div>
        <div class="pane file-list">{keyed(is_filtered, list)}</div>
        {keyed(move || explorer.shown.get(), move |path| path.map(|path| preview::preview(explorer, path)))}
    };
    workbench("explorer", |_, _| false, body.into_any())
}

impl Explorer {
    /// The latest of a thing that the core sends only when its version is not the known one.
    fn follow<C, T>(
        self,
        version: fn(&T) -> u64,
        request: impl Fn(Option<u64>) -> C + 'static,
    ) -> (Loaded<Option<T>>, RwSignal<T>)
    where
        C: Call<Answer = Option<T>> + 'static,
        T: Default + Send + Sync + 'static,
    {
        let latest = RwSignal::new(T::default());
        let loaded = load(move || {
            self.changed.track();
            request(Some(latest.with_untracked(version)))
        });
        Effect::new(move |_| {
            loaded.answer.track();
            let news =
                loaded.answer.write_untracked().as_mut().and_then(|answer| answer.as_mut().ok()?.take());
            news.map(|news| latest.set(news))
        });
        (loaded, latest)
    }
}

fn mention(path: &str, lines: Option<(usize, usize)>) {
    let draft = Draft::of(app().session.read_untracked().as_ref());
    let lines = lines.map(|(first, last)| format!(":{first}-{last}")).unwrap_or_default();
    let typed = draft.take();
    let gap = if typed.ends_with(|last: char| !last.is_whitespace()) { " " } else { "" };
    draft.set(format!("{typed}{gap}{}{lines} ", mention_of(path)));
    app().layout.tab.set(None);
    focus_composer();
}

pub fn symbol(path: &str) -> Icon {
    match path.rsplit('.').next().unwrap_or_default().to_lowercase().as_str() {
        _ if path.ends_with('/') => lu::LuFolder,
        "png" | "jpg" | "jpeg" | "gif" | "webp" | "svg" | "ico" => lu::LuFileImage,
        "md" | "markdown" | "txt" | "rst" | "pdf" => lu::LuFileText,
        "c" | "cpp" | "cs" | "css" | "go" | "h" | "html" | "java" | "js" | "jsx" | "kt" | "php" | "py"
        | "rb" | "rs" | "sh" | "sql" | "swift" | "ts" | "tsx" | "vue" => lu::LuFileCode,
        _ => lu::LuFile,
    }
}
