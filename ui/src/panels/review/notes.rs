//! What the person has to say about the changes. It is kept until it is sent.

use coppice_protocol::{FileChange, LineComment, SendFeedback};

use crate::{
    prelude::*,
    widgets::workbench::{Browser, kept},
};

#[derive(Clone, Copy)]
pub struct Notes {
    text: RwSignal<String>,
    comments: RwSignal<Vec<LineComment>>,
}

/// One line of one version of a file.
fn is_at(comment: &LineComment, file: &FileChange, line: u32, removed: bool) -> bool {
    comment.line == line && comment.removed == removed && comment.file == *file
}

/// Puts the focus on a line's button, from which the arrow keys reach the others. With a Tab stop on
/// every line, nobody could tab past a long diff.
pub fn focus_line() -> bool {
    let buttons = [".marked .comment-action", ":is(.added, .removed) .comment-action", ".comment-action"];
    document().body().map(|body| dom::focus_in(&body, &buttons)).is_some()
}

impl Notes {
    pub fn of(session: &SessionId) -> Self {
        Self {
            text: kept("review-text", session.as_str(), String::new()),
            comments: kept("review-comments", session.as_str(), Vec::new()),
        }
    }

    /// `None` if there is nothing to send.
    pub fn feedback(self, session: SessionId, approved: bool) -> Option<SendFeedback> {
        let (text, mut comments) = (self.text.get(), self.comments.get());
        comments.retain(|comment| !comment.text.trim().is_empty());
        (!text.trim().is_empty() || !comments.is_empty()).then_some(SendFeedback {
            session,
            text,
            comments,
            approved,
        })
    }

    /// Keeps whatever was typed while `sent` was on its way.
    pub fn forget(self, sent: &SendFeedback) {
        self.text.try_update(|text| {
            if *text == sent.text {
                text.clear();
            }
        });
        self.comments.try_update(|comments| {
            comments.retain(|comment| !comment.text.trim().is_empty() && !sent.comments.contains(comment));
        });
    }

    /// Opens the comment on a line, which is new unless it has one already.
    pub fn comment_on(self, file: FileChange, line: u32, removed: bool) {
        self.comments.update(|comments| {
            let known = comments.iter().position(|comment| is_at(comment, &file, line, removed));
            let text = known.map(|at| comments.remove(at).text).unwrap_or_default();
            comments.retain(|comment| !comment.text.trim().is_empty());
            comments.push(LineComment { file, line, removed, text });
        });
        dom::focus_soon(".comments li:last-child textarea");
    }

    pub fn line_button(self, browser: Browser, line: u32, removed: bool) -> AnyView {
        let has_one = move || {
            let (comments, file) = (self.comments.read(), browser.current.read());
            file.as_ref()
                .is_some_and(|file| comments.iter().any(|comment| is_at(comment, file, line, removed)))
        };
        let label =
            if removed { t!("comment-on-removed", line = line) } else { t!("comment-on", line = line) };
        let arrows =
            |event| _ = dom::rove(&event, dom::UP_DOWN, ".diff-rows", ".diff-side:not(.old) .comment-action");
        let click = move |_| _ = browser.current.get().map(|file| self.comment_on(file, line, removed));
        view! {
            <button type="button" class="comment-action" class:has-one=has_one aria-label=label.clone() title=label tabindex="-1" on:click=click on:keydown=arrows>
                {icon(lu::LuMessageSquare)}
            </button>
        }
        .into_any()
    }

    /// `send` runs on Ctrl+Enter.
    pub fn view(self, browser: Browser, send: impl Fn() + 'static) -> AnyView {
        let keydown = move |event: ev::KeyboardEvent| {
            if dom::is_enter(&event) && dom::has_mod(&event) {
                event.prevent_default();
                send();
            }
        };
        let key = |comment: &LineComment| {
            let LineComment { file, line, removed, .. } = comment.clone();
            (file.path, file.before, file.after, line, removed)
        };
        view! {
            <div class="notes" on:keydown=keydown>
                <ul class="comments" aria-label=t!("comments")>
                    <For each=move || self.comments.get() key children=move |comment| self.editor(browser, comment) />
                </ul>
                <textarea class="input" rows="2" aria-label=t!("feedback") placeholder=t!("feedback-placeholder") bind:value=self.text />
            </div>
        }
        .into_any()
    }

    fn editor(self, browser: Browser, comment: LineComment) -> AnyView {
        let LineComment { file, line, removed, text } = comment;
        let place = format!("{}:{line}", format::split_path(&file.path).1);
        let (path, file) = (file.path.clone(), StoredValue::new(file));
        let is_this = move |other: &LineComment| is_at(other, &file.read_value(), line, removed);
        let input = move |event| {
            self.comments
                .write()
                .iter_mut()
                .filter(|other| is_this(other))
                .for_each(|it| it.text = event_target_value(&event));
        };
        let remove = move || self.comments.write().retain(|other| !is_this(other));
        let label = t!("comment-at", place = place.as_str());
        view! {
            <li>
                <button type="button" class="subject" class:removed=removed title=path on:click=move |_| browser.path.set(Some(file.get_value().path))>
                    {place}
                </button>
                <textarea rows="1" aria-label=label placeholder=t!("comment-placeholder") prop:value=text on:input=input />
                {icon_button(lu::LuX, t!("comment-remove"), remove)}
            </li>
        }
        .into_any()
    }
}
