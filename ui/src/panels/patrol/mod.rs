//! The folder's browser patrols, and the credentials that they may type.

mod credentials;
mod detail;
mod files;

use coppice_protocol::{ListPatrols, PatrolList, PatrolView};

use crate::{
    extensions::Feature,
    panels::{Panel, workflows::PresetView},
    prelude::*,
    settings::entries::{self, badge},
};

#[rustfmt::skip]
pub static FEATURE: Feature = Feature {
    panels: &[Panel { id: "patrol", title: || t!("patrols"), icon: lu::LuRadar, tab: false, side: true, view: |scope| view(scope.workspace, None) }],
    ..Feature::NONE
};

pub const VIEW: PresetView = PresetView {
    fits: |run| run.summary.preset == "patrol" && run.summary.status.is_over(),
    title: || t!("patrols"),
    view: |run| {
        let run = run.detail.get_untracked();
        view(run.summary.workspace, run.params["id"].as_str().map(String::from))
    },
};

fn state(patrol: &PatrolView) -> AnyView {
    match (patrol.last.as_ref().map(|last| last.failure().is_some()), patrol.runbook.ready) {
        (Some(true), _) => badge("bad", t!("patrol-failed")),
        (_, true) => badge("good", t!("patrol-ready")),
        _ => badge("", t!("patrol-draft")),
    }
}

fn view(workspace: WorkspaceId, first: Option<String>) -> AnyView {
    let workspace = StoredValue::new(workspace);
    let loaded = load(move || ListPatrols { workspace: workspace.get_value() });
    entries::keep_fresh(loaded, "patrol");
    let list: Memo<PatrolList> = Memo::new(move |_| loaded.with(Clone::clone).unwrap_or_default());
    let chosen = RwSignal::new(first);
    let find = move |id: &str| list.read().patrols.iter().find(|it| it.runbook.id == id).cloned();
    let live =
        move |first: PatrolView| Memo::new(move |_| find(&first.runbook.id).unwrap_or_else(|| first.clone()));
    let row = move |first: PatrolView| {
        let (id, patrol) = (first.runbook.id.clone(), live(first));
        let name = move || patrol.read().runbook.name.clone();
        view! {
            <button type="button" class="task-row" aria-label=name on:click=move |_| chosen.set(Some(id.clone()))>
                {icon(lu::LuRadar)}
                <span class="menu-text">{name}<small>{move || patrol.read().runbook.origins.join(", ")}</small></span>
                {move || state(&patrol.read())}
                {icon(lu::LuChevronRight)}
            </button>
        }
        .into_any()
    };
    let screen = move |id: Option<String>| {
        match id.and_then(|id| find(&id)) {
        Some(first) => detail::view(workspace, live(first), move || chosen.set(None)),
        None => view! {
            <For each=move || list.get().patrols key=|it| it.runbook.id.clone() children=row />
            {when(move || list.read().patrols.is_empty(), || empty(lu::LuRadar, t!("patrol-none"), t!("patrol-none-text")))}
            <div class="actions patrol-import" class:centred=move || list.read().patrols.is_empty()>
                {button("button small", t!("patrol-import"), move || app().show_dialog(move || files::import(workspace, chosen)))}
            </div>
            {credentials::view(list)}
        }
        .into_any(),
    }
    };
    loaded.view(move || keyed(move || chosen.get().filter(|id| find(id).is_some()), screen))
}
