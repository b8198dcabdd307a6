//! The cards of the files that the agent hands over.

use coppice_protocol::{Focus, PRESENT_TOOL, PresentedFile, ToolCard, ToolStatus, WindowCall};

use super::explorer;
use crate::{
    chat::{Conversation, Fold, call_status},
    extensions::Feature,
    prelude::*,
    transport,
};

pub static FEATURE: Feature = Feature { tool_cards: &[(PRESENT_TOOL, cards)], ..Feature::NONE };

fn cards(conversation: Conversation, card: Memo<ToolCard>, output: Signal<String>) -> AnyView {
    let files = Memo::new(move |_| PresentedFile::of(&card.read()));
    let line = move || {
        view! {
            <Fold
                symbol=lu::LuPackageCheck
                verb=t!("tool-present")
                subject=Signal::derive(move || card.read().subject.clone())
                busy=Signal::derive(move || matches!(card.read().status, ToolStatus::Pending | ToolStatus::Running))
                status=(move || call_status(&card.read())).into_any()
            >
                <div class="terminal"><pre class="output">{move || translated(&output.get())}</pre></div>
            </Fold>
        }
    };
    let list = move || {
        let cards = files.get().into_iter().map(|presented| file(conversation, presented)).collect_view();
        view! { <ul class="presented" aria-label=t!("plugin-present")>{cards}</ul> }
    };
    (when(move || files.read().is_empty(), line), when(move || !files.read().is_empty(), list)).into_any()
}

fn file(conversation: Conversation, PresentedFile { path, description, bytes }: PresentedFile) -> AnyView {
    let name = format::split_path(&path).1.to_owned();
    let (symbol, path) = (explorer::symbol(&path), StoredValue::new(path));
    let preview = move |_| {
        // An abandoned line is read in a dialog, which would cover the panel.
        app().close_dialog();
        app().layout.focus.set(Some(("files".into(), Focus::File { path: path.get_value() })));
        super::open("files");
    };
    let reveal = move || {
        let Some(session) = app().summary(&conversation.session()) else { return };
        app().attempt(transport::tell(WindowCall::Reveal(format!("{}/{}", session.cwd, path.get_value()))));
    };
    view! {
        <li>
            <button type="button" class="presented-file" title=path.get_value() aria-label=t!("present-open", name = name.clone()) on:click=preview>
                {icon(symbol)}
                <span>
                    <span class="presented-name"><strong class="subject">{name.clone()}</strong><small>{format::bytes(bytes)}</small></span>
                    <small>{if description.is_empty() { path.get_value() } else { description }}</small>
                </span>
            </button>
            {(!transport::in_browser()).then(|| icon_button(lu::LuFolderOpen, t!("present-reveal", name = name), reveal))}
        </li>
    }
    .into_any()
}
