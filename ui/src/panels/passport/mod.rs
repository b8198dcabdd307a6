//! Task passports: the list, one passport with its history, and packs.

mod conflict;
mod detail;
mod packs;

use coppice_protocol::{ListPassports, NewPassport, PassportList, PassportSummary, ToolCard, ToolStatus};

use super::{
    Panel, Scope,
    memory::parts::{Editor, age_of, field},
};
use crate::{chat::Conversation, extensions::Feature, i18n, prelude::*};

pub static FEATURE: Feature = Feature {
    panels: &[Panel {
        id: "passport",
        title: || t!("plugin-passport"),
        icon: lu::LuIdCard,
        tab: false,
        side: true,
        view: panel,
    }],
    tool_cards: &[
        ("task_passport_list", card),
        ("task_passport_open", card),
        ("task_passport_new", card),
        ("task_passport_checkpoint", card),
        ("task_passport_land", card),
    ],
    ..Feature::NONE
};

thread_local! {
    /// The passport on screen. `None` is the list.
    static CHOSEN: ArcRwSignal<Option<String>> = ArcRwSignal::new(None);
}

fn choose(id: Option<String>) {
    CHOSEN.with(|chosen| chosen.set(id));
}

pub fn open(id: String) {
    choose(Some(id));
    super::open("passport");
}

fn panel(Scope { workspace, .. }: Scope) -> AnyView {
    let page = move |id| match id {
        Some(id) => detail::view(workspace.clone(), id),
        None => list(workspace.clone()),
    };
    view! { <div class="notes">{keyed(|| CHOSEN.with(|chosen| chosen.get()), page)}</div> }.into_any()
}

fn list(workspace: WorkspaceId) -> AnyView {
    let row = |PassportSummary { passport_id: id, title, goal, state_version, updated_at, last_harness }| {
        let facts = [id.clone(), format!("v{state_version}"), last_harness, age_of(&updated_at)];
        view! {
            <button type="button" class="note" aria-label=title.clone() on:click=move |_| choose(Some(id.clone()))>
                <strong>{title.clone()}</strong>
                {(goal != title).then(|| view! { <span class="note-text">{goal}</span> })}
                <small>{facts.into_iter().filter(|fact| !fact.is_empty()).collect::<Vec<_>>().join(" · ")}</small>
            </button>
        }
    };
    let draw = move |PassportList { folder, passports, skipped }| {
        view! {
            {passports.is_empty().then(|| empty(lu::LuIdCard, t!("passport-empty"), t!("passport-empty-text")))}
            <div class="note-list">{passports.into_iter().map(row).collect_view()}</div>
            {skipped.into_iter().take(3).map(warning).collect_view()}
            <small class="note-place">{folder}</small>
        }
    };
    let land = move || {
        let workspace = workspace.clone();
        app().show_dialog(move || packs::land(workspace.clone()));
    };
    view! {
        <div class="actions">
            {button("button small", t!("passport-new"), || app().show_dialog(new))}
            {button("button small", t!("passport-land"), land)}
        </div>
        {Editor::new().follow(|| ListPassports, draw)}
    }
    .into_any()
}

fn new() -> AnyView {
    let (title, goal, error) =
        (RwSignal::<String>::default(), RwSignal::<String>::default(), RwSignal::new(None));
    let create = move || {
        let request = NewPassport { title: title.get_untracked(), goal: goal.get_untracked() };
        spawn_local(async move {
            match call(request).await {
                Ok(passport) => {
                    app().close_dialog();
                    open(passport.id().to_owned());
                }
                Err(failure) => drop(error.try_set(Some(failure))),
            }
        });
    };
    view! {
        <Dialog title=t!("passport-new")>
            <div class="dialog-body">
                {field(t!("passport-title"), view! { <TextInput label=t!("passport-title") value=title /> })}
                {field(t!("work-goal"), view! { <TextInput label=t!("work-goal") value=goal enter=create /> })}
                {error_of(error)}
            </div>
            <footer>{cancel_button()}{button("button primary", t!("passport-create"), create)}</footer>
        </Dialog>
    }
    .into_any()
}

/// The model gets JSON from these tools, which is nothing for a person to read.
fn card(_: Conversation, card: Memo<ToolCard>, output: Signal<String>) -> AnyView {
    let face = move || {
        let ToolCard { tool, subject, status, data, .. } = card.get();
        let id = data["passport_id"].as_str().map(str::to_owned);
        let failure = matches!(status, ToolStatus::Failed | ToolStatus::Denied | ToolStatus::Interrupted)
            .then(|| output.get());
        let show = move |_| {
            choose(id.clone());
            super::open("passport");
        };
        view! {
            <button type="button" on:click=show>
                {if matches!(status, ToolStatus::Pending | ToolStatus::Running) { spinner() } else { icon(lu::LuIdCard) }}
                <span>{i18n::text_or(&format!("tool-{tool}"), &tool)}</span>
                <span class="subject muted">{data["title"].as_str().map_or(subject, str::to_owned)}</span>
                {data["state_version"].as_u64().map(|version| view! { <span class="badge">{format!("v{version}")}</span> })}
            </button>
            {failure.map(|text| view! { <p class="note-text">{text}</p> })}
        }
    };
    view! { <div class="passport-call">{face}</div> }.into_any()
}
