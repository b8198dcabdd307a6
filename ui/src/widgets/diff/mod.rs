//! The diff of one file, fetched when it comes into view.

mod rows;
mod text;

use coppice_protocol::{Diff, DiffLine, DiffView, ErrorCode, FileChange, GetDiff, Version};

use self::text::{PAGE, ROW_HEIGHT, TextDiff};
use crate::prelude::*;

/// Unchanged lines and gaps around a hunk.
const USUAL_CONTEXT: u64 = 7;

/// Connects a diff with the buttons in its header.
#[derive(Clone, Copy)]
pub struct DiffControls {
    /// The row at which each hunk starts.
    pub hunks: RwSignal<Vec<u32>>,
    /// The hunk that the person last went to.
    pub current: RwSignal<Option<usize>>,
    /// The diff has an old and a new text, so two columns make sense.
    two_sided: RwSignal<bool>,
    /// Buttons for the first row of a hunk, by the hunk's index.
    pub hunk_actions: Option<Callback<usize, AnyView>>,
    /// Buttons for a line, and whether it is a removed one.
    pub line_actions: Option<Callback<(DiffLine, bool), AnyView>>,
}

impl DiffControls {
    pub fn new() -> Self {
        Self {
            hunks: RwSignal::default(),
            current: RwSignal::default(),
            two_sided: RwSignal::default(),
            hunk_actions: None,
            line_actions: None,
        }
    }

    pub fn go(self, forwards: bool) {
        let count = self.hunks.read().len();
        if count > 0 {
            let from = self.current.get();
            let to = if forwards { from.map_or(0, |at| at + 1) } else { from.unwrap_or(0) + count - 1 };
            self.current.set(Some(to % count));
        }
    }

    pub fn view(self) -> AnyView {
        let split = app().layout.split_diffs;
        let hunks = move || {
            (
                icon_button(lu::LuChevronUp, t!("diff-previous"), move || self.go(false)),
                icon_button(lu::LuChevronDown, t!("diff-next"), move || self.go(true)),
            )
        };
        let mode = move || {
            view! {
                <button
                    type="button"
                    class="icon-button"
                    aria-label=t!("diff-split")
                    title=t!("diff-split")
                    aria-pressed=move || aria(split.get())
                    on:click=move |_| split.update(|split| *split = !*split)
                >
                    {icon(lu::LuColumns2)}
                </button>
            }
        };
        (when(move || self.hunks.read().len() > 1, hunks), when(move || self.two_sided.get(), mode))
            .into_any()
    }
}

#[component]
pub fn FileDiff(workspace: WorkspaceId, change: FileChange, controls: DiffControls) -> AnyView {
    let content = |version: &Option<Version>| version.as_ref().and_then(Version::content).cloned();
    let (before, after) = (content(&change.before), content(&change.after));
    let is_known = ![&change.before, &change.after].contains(&&Some(Version::Unknown));
    let remark = remark(&change);
    if before == after || !is_known {
        return note(remark.unwrap_or_else(|| t!("diff-same")));
    }
    let context = if before.is_some() && after.is_some() { USUAL_CONTEXT } else { 0 };
    let request = GetDiff { workspace, path: change.path, before, after, view: DiffView::default() };
    // Holding about the right room keeps the page from jumping when the diff arrives.
    let guess = px((change.added + change.removed + context).clamp(1, 21) as usize * ROW_HEIGHT);
    let node = NodeRef::new();
    let (seen, arrived) = (dom::seen(node), RwSignal::new(false));
    view! {
        {remark.map(note)}
        <div class="diff" node_ref=node style:min-height=move || if arrived.get() { px(0) } else { guess.clone() }>
            {when(move || seen.get(), move || contents(request.clone(), controls, arrived))}
        </div>
    }
    .into_any()
}

fn contents(request: GetDiff, controls: DiffControls, arrived: RwSignal<bool>) -> AnyView {
    let two_sided = request.before.is_some() && request.after.is_some();
    let unfolded = RwSignal::new(Vec::new());
    let request = Memo::new(move |_| {
        let split = two_sided && app().layout.split_diffs.get();
        GetDiff {
            view: DiffView { split, unfolded: unfolded.get(), offset: 0, limit: PAGE as u32 },
            ..request.clone()
        }
    });
    let first = load(move || request.get());
    Effect::new(move |_| {
        let hunks =
            first.with(|diff| if let Diff::Text { hunks, .. } = diff { hunks.clone() } else { Vec::new() });
        controls.two_sided.set(two_sided && hunks.as_ref().is_some_and(|hunks| !hunks.is_empty()));
        controls.hunks.set(hunks.unwrap_or_default());
        controls.current.set(None);
        arrived.set(first.answer.with(Option::is_some));
    });
    let is_pruned =
        move || matches!(&*first.answer.read(), Some(Err(error)) if error.code == ErrorCode::NotFound);
    let ready = move || match first.with(Diff::clone) {
        Some(Diff::Text { total: 0, .. }) | None => note(t!("diff-empty")),
        Some(Diff::Text { .. }) => view! { <TextDiff request first unfolded controls /> }.into_any(),
        Some(Diff::Binary { before, after }) => {
            let sizes: Vec<_> = [before, after].into_iter().flatten().map(format::bytes).collect();
            note(t!("diff-binary", size = sizes.join(" → ")))
        }
        Some(Diff::Image { before, after }) => {
            let side = |source: Option<String>, label: String| {
                source.map(|src| view! { <figure><img src=src alt=label.clone() /><figcaption>{label}</figcaption></figure> })
            };
            view! { <div class="diff-images">{side(before, t!("diff-before"))}{side(after, t!("diff-after"))}</div> }
                .into_any()
        }
    };
    keyed(is_pruned, move |is_pruned| if is_pruned { note(t!("diff-pruned")) } else { first.view(ready) })
}

fn note(text: String) -> AnyView {
    view! { <p class="diff-note">{text}</p> }.into_any()
}

/// What the lines of a diff cannot tell.
fn remark(change: &FileChange) -> Option<String> {
    use Version::{File, Folder, Link, Unknown};
    match (&change.before, &change.after) {
        (Some(Unknown), _) | (_, Some(Unknown)) => Some(t!("diff-unknown")),
        (Some(File { mode: from, .. }), Some(File { mode: to, .. }))
        | (Some(Folder { mode: from }), Some(Folder { mode: to })) => {
            let octal = |mode: &u32| format!("{:o}", mode & 0o7777);
            (from != to).then(|| t!("diff-mode", from = octal(from), to = octal(to)))
        }
        (Some(Link { .. }), _) | (_, Some(Link { .. })) => Some(t!("diff-link")),
        (Some(Folder { .. }), _) | (_, Some(Folder { .. })) => Some(t!("diff-folder")),
        _ => None,
    }
}
