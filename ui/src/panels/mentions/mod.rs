//! The menu that `@` opens in the composer. The focus stays in the composer.

mod finder;

use std::sync::Arc;

use coppice_protocol::{
    FindFiles, MarkedText, SESSION_MENTION, SessionSummary, may_start_mention, mention_of,
};

pub use self::finder::{find_files, found_path};
use crate::{prelude::*, state::Draft};

const MOST_FILES: u32 = 30;
const MOST_SESSIONS: usize = 3;

#[derive(Clone, PartialEq)]
enum Offer {
    Path(MarkedText),
    Session(Arc<SessionSummary>),
}

/// The mention that ends at the caret.
#[derive(Debug, Clone, PartialEq)]
struct Typed {
    /// Of its `@` and of the caret, in bytes.
    span: std::ops::Range<usize>,
    text: String,
}

#[derive(Clone, Copy)]
pub struct Mentions {
    node: NodeRef<html::Textarea>,
    typed: RwSignal<Option<Typed>>,
    /// Where the `@` stands whose menu was closed.
    dismissed: RwSignal<Option<usize>>,
    offers: RwSignal<Vec<Offer>>,
    active: RwSignal<usize>,
    /// The offers are for an earlier text.
    is_stale: RwSignal<bool>,
}

fn typed_before(text: &str, caret_in_utf16: usize) -> Option<Typed> {
    let mut units = 0;
    let is_past_caret = |character: char| {
        units += character.len_utf16();
        units > caret_in_utf16
    };
    let caret = text.find(is_past_caret).unwrap_or(text.len());
    let (sign, _) = text[..caret].rmatch_indices('@').find(|(at, _)| may_start_mention(&text[..*at]))?;
    let rest = &text[sign + 1..caret];
    let (rest, is_over) = match rest.strip_prefix('"') {
        Some(quoted) => (quoted, quoted.contains(['"', '\n'])),
        None => (rest, rest.contains(char::is_whitespace)),
    };
    (!is_over).then(|| Typed { span: sign..caret, text: rest.into() })
}

impl Mentions {
    pub fn new(node: NodeRef<html::Textarea>, text: Memo<String>) -> Self {
        let mentions = Self {
            node,
            typed: RwSignal::default(),
            dismissed: RwSignal::default(),
            offers: RwSignal::default(),
            active: RwSignal::default(),
            is_stale: RwSignal::default(),
        };
        // The first key of a message starts the walk, so that a large folder is ready by the `@`.
        Effect::new(move |is_warm: Option<bool>| {
            let is_typing = !text.read().is_empty();
            if !is_typing {
                mentions.typed.set(None);
            }
            let workspace = untrack(|| app().workspace()).filter(|_| is_typing && is_warm != Some(true));
            if let Some(workspace) = workspace {
                let request = FindFiles { workspace: workspace.id, text: String::new(), limit: 0 };
                spawn_local(async { _ = call(request).await });
            }
            is_typing
        });
        mentions
    }

    /// Call when the text or the caret may have changed.
    pub fn follow_caret(self) {
        let typed = self
            .node
            .get_untracked()
            .and_then(|node| typed_before(&node.value(), node.selection_end().ok().flatten()? as usize));
        if typed != self.typed.get_untracked() {
            self.is_stale.set(true);
            self.active.set(0);
            self.dismissed
                .update(|at| *at = at.filter(|at| typed.as_ref().is_some_and(|it| it.span.start == *at)));
            self.typed.set(typed);
        }
    }

    fn is_open(self) -> bool {
        self.typed.read().is_some() && self.dismissed.read().is_none()
    }

    pub fn active_id(self) -> Option<String> {
        (self.is_open() && self.active.get() < self.offers.read().len())
            .then(|| format!("mention-{}", self.active.get()))
    }

    /// True if the key was the menu's.
    pub fn handle(self, event: &ev::KeyboardEvent) -> bool {
        let count = self.offers.read().len();
        if !self.is_open() || (count == 0 && event.key() != "Escape") {
            return false;
        }
        if let Some(next) = dom::step(event, dom::UP_DOWN, Some(self.active.get()), count) {
            self.active.set(next);
            self.active_id().and_then(|id| document().get_element_by_id(&id)).inspect(dom::reveal);
            return true;
        }
        match event.key().as_str() {
            "Escape" => self.dismissed.set(self.typed.get().map(|typed| typed.span.start)),
            key @ ("Tab" | "Enter") if !event.shift_key() => self.choose_when_fresh(key == "Tab"),
            _ => return false,
        }
        event.prevent_default();
        true
    }

    /// A quick hand presses Enter before the last letter's answer is here.
    fn choose_when_fresh(self, enters_folder: bool) {
        match self.is_stale.try_get_untracked() {
            Some(true) if untrack(|| self.is_open()) => {
                request_animation_frame(move || self.choose_when_fresh(enters_folder))
            }
            Some(false) => _ = untrack(|| self.choose(self.active.get(), enters_folder)),
            _ => {}
        }
    }

    fn choose(self, index: usize, enters_folder: bool) -> Option<()> {
        let (node, typed) = (self.node.get()?, self.typed.get()?);
        let written = match self.offers.read().get(index)? {
            Offer::Session(session) => {
                format!("@{SESSION_MENTION}{} ({}) ", session.id, session.title.replace('@', ""))
            }
            Offer::Path(path) => match path.to_string() {
                folder if enters_folder && folder.ends_with('/') => {
                    mention_of(&folder).trim_end_matches('"').into()
                }
                path => mention_of(&path) + " ",
            },
        };
        let text = node.value();
        let head = format!("{}{written}", text.get(..typed.span.start)?);
        let (caret, text) = (head.encode_utf16().count() as u32, head + text.get(typed.span.end..)?);
        node.set_value(&text);
        _ = node.set_selection_range(caret, caret);
        Draft::of(app().session.read().as_ref()).set(text);
        self.follow_caret();
        Some(())
    }

    pub fn view(self) -> AnyView {
        let workspace = move || app().workspace().filter(|_| self.is_open()).map(|workspace| workspace.id);
        keyed(workspace, move |workspace| workspace.map(|workspace| self.menu(workspace)))
    }

    fn menu(self, workspace: WorkspaceId) -> AnyView {
        let text = move || self.typed.get().map(|typed| typed.text).unwrap_or_default();
        let files = find_files(workspace, text, MOST_FILES);
        self.offers.set(Vec::new());
        Effect::new(move |_| {
            if !files.pending.get() && files.answer.read().is_some() {
                self.offers.set(untrack(|| offers(files.with(Vec::clone).unwrap_or_default(), &text())));
                self.is_stale.set(false);
            }
        });
        let option = move |(index, offer): (usize, Offer)| {
            let content = match offer {
                Offer::Path(path) => found_path(&path),
                Offer::Session(session) => view! {
                    {icon(lu::LuMessageSquare)}
                    <span class="found-name">{session.title.clone()}</span>
                    <span class="subject">{t!("mention-session", age = format::age(session.updated_at, dom::now()))}</span>
                }
                .into_any(),
            };
            view! {
                <div
                    id=format!("mention-{index}")
                    class="menu-item"
                    role="option"
                    aria-selected=move || aria(self.active.get() == index)
                    on:mousedown=|event| event.prevent_default()
                    on:click=move |_| _ = self.choose(index, false)
                >
                    {content}
                </div>
            }
        };
        let note = move || match &*files.answer.read() {
            None => t!("mention-looking"),
            Some(Err(error)) => translated(&error.message),
            Some(Ok(_)) => t!("mention-nothing"),
        };
        view! {
            <div class="commands mentions" role="listbox" aria-label=t!("mention-menu")>
                {move || self.offers.get().into_iter().enumerate().map(option).collect_view()}
                {when(move || self.offers.read().is_empty(), move || view! { <div class="menu-group">{note}</div> })}
            </div>
        }
        .into_any()
    }
}

/// Sessions stand after the first few files, where they are still in sight. `@session:` offers only them.
fn offers(files: Vec<MarkedText>, text: &str) -> Vec<Offer> {
    let (title, files, most) = match text.strip_prefix(SESSION_MENTION) {
        Some(title) => (title, Vec::new(), MOST_FILES as usize),
        None => (text, files, MOST_SESSIONS),
    };
    let (sessions, shown) = (app().sessions.get(), app().session.get());
    let fits = |session: &Arc<SessionSummary>| {
        !session.title.is_empty()
            && session.parent_agent().is_none()
            && Some(&session.id) != shown.as_ref()
            && format::matches(&session.title, title)
    };
    let mut offers: Vec<_> = files.into_iter().map(Offer::Path).collect();
    let at = offers.len().min(5);
    offers.splice(at..at, sessions.into_iter().filter(fits).take(most).map(Offer::Session));
    offers
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_mention_at_the_caret_is_found_in_any_script() {
        let typed = |text, caret| typed_before(text, caret).map(|typed| typed.text);
        assert_eq!(typed("😀看@文档 x", 5).as_deref(), Some("文"));
        assert_eq!(typed("@\"my no", 7).as_deref(), Some("my no"));
        assert_eq!([typed("a@b", 3), typed("@a b", 4), typed("@\"a b\"", 6)], [None, None, None]);
    }
}
