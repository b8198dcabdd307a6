//! The small things around the message box: a notice, the offer to redo, and the totals.

use coppice_protocol::{RedoOffer, Totals};

use crate::{
    chat::{Conversation, restore},
    extensions::each,
    prelude::*,
    state::remembered,
};

pub fn notice() -> AnyView {
    let notice = app().notice;
    let card = move |text: String| {
        view! {
            <div class="notice" role="status">
                {icon(lu::LuInfo)}
                <p>{translated(&text)}</p>
                {icon_button(lu::LuX, t!("dismiss"), move || notice.set(None))}
            </div>
        }
    };
    (move || notice.get().map(card)).into_any()
}

/// What the features dock above the message box.
pub fn features(conversation: Option<Conversation>) -> AnyView {
    let workspace = Memo::new(|_| app().workspace());
    let of_workspace = move || {
        let workspace = workspace.get()?;
        Some(untrack(|| each(|it| it.workspace_docks).map(|dock| dock(workspace.clone())).collect_view()))
    };
    let of_session = conversation.map(|it| each(|it| it.docks).map(|dock| dock(it)).collect_view());
    (of_workspace, of_session).into_any()
}

pub fn redo_bar(conversation: Conversation) -> AnyView {
    let offer = Memo::new(move |_| conversation.with(|detail| detail.redo.clone()).flatten());
    let (session, dismissed) = (StoredValue::new(conversation.session()), remembered("no-redo", Vec::new()));
    Effect::new(move |_| {
        if offer.get().is_some_and(|offer| offer.fresh) {
            dismissed.write().retain(|other| *other != session.get_value());
        }
    });
    let dismiss =
        move || icon_button(lu::LuX, t!("dismiss"), move || dismissed.write().push(session.get_value()));
    let redo = move || {
        button("button small", t!("redo"), move || restore::redo(conversation.session(), Default::default()))
    };
    let bar = move |RedoOffer { fresh, messages, files }| {
        let what = match (messages, files) {
            (0, _) => t!("rewound-files", files = files),
            (_, 0) => t!("rewound-messages", messages = messages),
            _ => t!("rewound-both", messages = messages, files = files),
        };
        view! {
            <div class="redo" class:fresh=fresh on:click:capture=dom::single_click>
                {icon(lu::LuUndo2)}
                <span class="subject">{if fresh { what } else { t!("rewound-earlier") }}</span>
                // The dialog of a redo has a button of the same name.
                {when(|| app().dialog.read().is_none(), redo)}
                {(!fresh).then(dismiss)}
            </div>
        }
    };
    let is_dismissed = Memo::new(move |_| dismissed.read().contains(&session.get_value()));
    (move || offer.get().filter(|offer| offer.fresh || !is_dismissed.get()).map(bar)).into_any()
}

fn totals(conversation: Conversation) -> AnyView {
    let totals = Memo::new(move |_| conversation.with(|detail| detail.totals).unwrap_or_default());
    let line = move || {
        let Totals { turns, steps, usage, .. } = totals.get();
        let mut facts = Vec::new();
        if turns > 0 {
            facts.extend([t!("total-turns", count = turns), t!("total-steps", count = steps)]);
        }
        if let Some(percent) = (usage.cached * 100).checked_div(usage.input) {
            facts.push(t!("total-cache", percent = percent));
            facts.push(t!(
                "tokens",
                input = format::count(usage.input),
                output = format::count(usage.output)
            ));
        }
        facts.join(" · ")
    };
    let times = move || {
        let Totals { model_ms, tool_ms, .. } = totals.get();
        t!("total-times", model = format::duration(model_ms), tools = format::duration(tool_ms))
    };
    view! { <p class="totals" title=times>{line}</p> }.into_any()
}

pub fn status(conversation: Conversation) -> AnyView {
    let chips = move || each(|it| it.status_chips).map(|chip| chip(conversation)).collect_view();
    let chips = when(move || conversation.drawn.get(), chips);
    view! { <div class="status-line">{totals(conversation)}{chips}</div> }.into_any()
}
