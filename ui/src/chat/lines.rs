//! Lines of conversation that a rewind left behind.

use coppice_protocol::{EventId, Line, RestoreTarget};

use super::{Conversation, Transcript, restore};
use crate::prelude::*;

/// A marker for each line that leaves the conversation after the event `base`.
pub fn markers(conversation: Conversation, base: Signal<Option<EventId>>) -> AnyView {
    let lines = Memo::new(move |_| {
        let (base, shown) = (base.get(), conversation.line().map(|line| line.base));
        // The siblings of a line that is being read have their markers in the chat behind it.
        let leaves_here = |line: &&Line| Some(&line.base) == base.as_ref() && base != shown;
        conversation.lines.read().iter().filter(leaves_here).cloned().collect::<Vec<_>>()
    });
    let marker = move |line: Line| {
        let (text, count) = (format::one_line(&line.text), t!("line-messages", count = line.messages));
        let open = move |_| {
            let (session, line) = (conversation.session(), line.clone());
            app().show_dialog(move || reader(session.clone(), line.clone()));
        };
        view! {
            <button type="button" class="line-marker" aria-label=t!("line-open", text = text.clone()) on:click=open>
                {icon(lu::LuGitBranch)}
                <span>{t!("line")}</span>
                <span class="subject">{text.clone()}</span>
                <span>{count}</span>
            </button>
        }
    };
    (move || lines.get().into_iter().map(marker).collect_view()).into_any()
}

pub(super) fn reader(session: SessionId, line: Line) -> AnyView {
    let conversation = Conversation::new(session.clone(), Some(line.clone()));
    let label = format::one_line(&line.text);
    let resume = move || {
        let target = RestoreTarget::Resume { session: session.clone(), tip: line.tip.clone() };
        restore::ask(target, Default::default(), Some(label.clone()));
    };
    view! {
        <Dialog title=t!("line") class="large">
            <Transcript conversation />
            <footer>
                <p class="muted">{t!("line-text")}</p>
                {button("button primary", t!("line-resume"), resume)}
            </footer>
        </Dialog>
    }
    .into_any()
}
