//! What changed since it was last approved, to approve or to send back with comments.

mod notes;
mod strip;

use coppice_protocol::{ApproveFiles, ChangeSet, DiffLine, FileChange, Focus};

use self::notes::Notes;
pub use self::strip::strip;
use super::Scope;
use crate::{
    prelude::*,
    widgets::workbench::{Browser, ChangeList, files_touched, on_focus, tool, workbench},
};

#[derive(Clone, Copy)]
struct Review {
    session: StoredValue<SessionId>,
    list: ChangeList,
    browser: Browser,
    notes: Notes,
    is_busy: RwSignal<bool>,
    was_sent: RwSignal<bool>,
}

pub fn view(Scope { workspace, session }: Scope) -> AnyView {
    let Some(session) = session else {
        return empty(lu::LuListChecks, t!("review-no-session"), t!("review-no-session-text"));
    };
    let (all, changed) = (RwSignal::new(false), files_touched(workspace.clone()));
    on_focus("review", move |focus| all.set(focus == Focus::Changes { of: ChangeSet::Review { all: true } }));
    let of = Signal::derive(move || ChangeSet::Review { all: all.get() });
    let list = ChangeList::new(workspace.clone(), of, move || changed.track());
    let (mut browser, notes) = (Browser::new(Signal::default()), Notes::of(&session));
    browser.show(move || (list.files.get(), list.left.get()));
    let comment = move |(line, removed): (DiffLine, bool)| notes.line_button(browser, line.number, removed);
    browser.controls.line_actions = Some(Callback::new(comment));
    let session = StoredValue::new(session);
    let review =
        Review { session, list, browser, notes, is_busy: RwSignal::default(), was_sent: RwSignal::default() };
    let approve = move |_: &FileChange| {
        view! { <span class="approve">{tool(lu::LuCheck, t!("approve-file"), None, move || review.approve_current())}</span> }.into_any()
    };
    let nothing = move || {
        let text = move || if all.get() { t!("review-empty-all") } else { t!("review-empty-text") };
        (move || empty(lu::LuCheckCheck, t!("review-empty"), text())).into_any()
    };
    let files = move || browser.view(workspace.clone(), move || list.more(), approve, nothing);
    let ranges = vec![(false, None, t!("review-new")), (true, None, t!("review-all"))];
    let body = view! {
        <div class="toolbar single">
            {choice(Choice::Radios, t!("review-range"), ranges, move || all.get(), move |chosen| all.set(chosen))}
            <span class="spacer" />
            {browser.totals()}
        </div>
        <section class="pane detail" aria-label=t!("changed-files")>{list.first.view(files)}</section>
        {review.footer()}
    };
    let keys = move |key: &str, _| if key == "c" { notes::focus_line() } else { browser.key(key) };
    workbench("review", keys, body.into_any())
}

impl Review {
    fn approve_current(self) {
        let next = self.browser.neighbour(true);
        if self.submit(self.browser.current.get().into_iter().collect(), false) {
            self.browser.path.set(next);
        }
    }

    fn can_submit(self) -> bool {
        !self.is_busy.get() && !self.list.first.pending.get()
    }

    /// Approves `files` as they are listed, and then sends the notes if `with_notes`.
    fn submit(self, files: Vec<FileChange>, with_notes: bool) -> bool {
        if !self.can_submit() {
            return false;
        }
        let session = self.session.get_value();
        let feedback = self.notes.feedback(session.clone(), !files.is_empty()).filter(|_| with_notes);
        self.is_busy.set(true);
        self.was_sent.set(false);
        let work = async move {
            if !files.is_empty() {
                call(ApproveFiles { session, files }).await?;
            }
            if let Some(feedback) = feedback {
                call(feedback.clone()).await?;
                self.notes.forget(&feedback);
                self.was_sent.try_set(true);
            }
            Ok(())
        };
        spawn_local(async move {
            app().report(work.await);
            self.is_busy.try_set(false);
        });
        true
    }

    fn footer(self) -> AnyView {
        let has_notes = Memo::new(move |_| self.notes.feedback(self.session.get_value(), false).is_some());
        let send = move || _ = self.submit(Vec::new(), true);
        let status = move || match self.list.left.get() {
            0 if self.was_sent.get() && !has_notes.get() => t!("feedback-sent"),
            0 => String::new(),
            left => t!("review-unlisted", count = left),
        };
        let approve = move || match (self.browser.files.read().len() as u64, self.list.left.get()) {
            (_, 0) => t!("approve-all"),
            (count, left) => t!("approve-listed", count = count, total = count + left),
        };
        view! {
            <footer class="review-foot">
                {self.notes.view(self.browser, send)}
                <div class="actions">
                    <small class="subject spacer" role="status">{status}</small>
                    <button type="button" class="button small" disabled=move || !has_notes.get() || !self.can_submit() on:click=move |_| send()>
                        {t!("send-feedback")}
                    </button>
                    <button
                        type="button"
                        class="button small primary"
                        disabled=move || self.browser.files.read().is_empty() || !self.can_submit()
                        on:click=move |_| _ = self.submit(self.browser.files.get(), true)
                    >
                        {approve}
                    </button>
                </div>
            </footer>
        }
        .into_any()
    }
}
