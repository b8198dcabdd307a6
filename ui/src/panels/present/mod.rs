//! The cards of the files that the agent hands over.

use coppice_protocol::{
    ErrorCode, FindMissingFiles, Focus, PRESENT_TOOL, PresentedFile, ToolCard, ToolStatus, WindowCall,
};

use super::explorer;
use crate::{
    chat::{Conversation, Fold, call_status},
    extensions::Feature,
    prelude::*,
    transport,
    widgets::workbench::files_touched,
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
        let (workspace, paths) = (
            conversation.workspace(),
            files.read_untracked().iter().map(|file| file.path.clone()).collect::<Vec<_>>(),
        );
        let changed = files_touched(workspace.clone());
        let missing = load(move || {
            changed.track();
            FindMissingFiles { workspace: workspace.clone(), paths: paths.clone() }
        });
        let card = move |presented: PresentedFile| {
            let path = presented.path.clone();
            keyed(
                move || missing.with(|missing| missing.contains(&path)) == Some(true),
                move |is_gone| {
                    if is_gone {
                        gone(&presented.path)
                    } else {
                        file(conversation, presented.clone(), missing)
                    }
                },
            )
        };
        let cards = files.get_untracked().into_iter().map(card).collect_view();
        view! { <ul class="presented" aria-label=t!("plugin-present")>{cards}</ul> }
    };
    (when(move || files.read().is_empty(), line), when(move || !files.read().is_empty(), list)).into_any()
}

fn gone(path: &str) -> AnyView {
    view! {
        <li class="gone">
            <div class="presented-file" title=path.to_owned()>
                {icon(lu::LuFileX)}
                <span>
                    <span class="presented-name"><strong class="subject">{format::split_path(path).1.to_owned()}</strong></span>
                    <small>{t!("file-gone")}</small>
                </span>
            </div>
        </li>
    }
    .into_any()
}

fn file(conversation: Conversation, presented: PresentedFile, missing: Loaded<Vec<String>>) -> AnyView {
    let PresentedFile { path, description, bytes } = presented;
    let name = format::split_path(&path).1.to_owned();
    let (symbol, path) = (explorer::symbol(&path), StoredValue::new(path));
    let preview = move |_| {
        // An abandoned line is read in a dialog, which would cover the panel.
        app().close_dialog();
        app().layout.focus.set(Some(("files".into(), Focus::File { path: path.get_value() })));
        super::open("files");
        missing.reload();
    };
    let reveal = move || {
        let Some(session) = app().summary(&conversation.session()) else { return };
        let shown = transport::tell(WindowCall::Reveal(format!("{}/{}", session.cwd, path.get_value())));
        app().attempt(async move {
            shown
                .await
                .or_else(|error| (error.code == ErrorCode::NotFound).then(|| missing.reload()).ok_or(error))
        });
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
