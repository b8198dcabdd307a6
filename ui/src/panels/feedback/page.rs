//! All thumbs and notes, to read, export and delete.

use coppice_protocol::{DeleteFeedback, FEEDBACK_PLUGIN, Feedback, ListFeedback};

use super::describe;
use crate::{
    prelude::*,
    settings::entries::{heading, keep_fresh},
    transport,
};

const MOST_SHOWN: usize = 200;

pub fn view() -> AnyView {
    let all = load(|| ListFeedback);
    keep_fresh(all, FEEDBACK_PLUGIN);
    let count = move || all.with(Vec::len).unwrap_or(0);
    let export = move || {
        let text = all.with(serde_json::to_string_pretty).and_then(Result::ok).unwrap_or_default();
        app().attempt(transport::save_text("coppice-feedback.json".into(), text + "\n"));
    };
    let export = when(move || count() > 0, move || button("button small", t!("feedback-export"), export));
    let list = move || match count() {
        0 => empty(lu::LuThumbsUp, t!("feedback-none"), t!("feedback-none-text")),
        count => view! {
            <ul>{all.with(|all| all.iter().take(MOST_SHOWN).cloned().map(entry).collect_view())}</ul>
            {(count > MOST_SHOWN).then(|| view! { <small>{t!("feedback-more", count = MOST_SHOWN)}</small> })}
        }
        .into_any(),
    };
    view! { <div class="setup-page">{heading(t!("plugin-feedback"), t!("plugin-feedback-summary"), export)}{all.view(move || list)}</div> }
        .into_any()
}

fn entry(Feedback { id, time, session, title, turn, prompt, thumb, note }: Feedback) -> AnyView {
    let (symbol, kind) = thumb.map_or_else(|| (lu::LuStickyNote, t!("feedback-note")), describe);
    let open = move |_| {
        app().close_dialog();
        app().open(Some(session.clone()));
        app().layout.wanted_row.set(turn.as_ref().map(ToString::to_string));
    };
    let (text, about) = if note.is_empty() { (prompt, String::new()) } else { (note, prompt) };
    let mut facts = vec![format::age(time, app().now.get_untracked()), title, about];
    facts.retain(|fact| !fact.is_empty() && *fact != text);
    facts.dedup();
    view! {
        <li class="feedback-entry">
            <span role="img" aria-label=kind>{icon(symbol)}</span>
            <button type="button" title=t!("feedback-open") on:click=open>
                <span>{text}</span>
                <small class="subject">{facts.join(" · ")}</small>
            </button>
            {icon_button(lu::LuTrash2, t!("feedback-delete"), move || app().act(DeleteFeedback { id }))}
        </li>
    }
    .into_any()
}
