//! Agent presets: the picker for a new session, a session's own, and their page in Settings.

mod editor;
mod page;

use coppice_protocol::{
    AgentPreset, AgentPresets, ChooseAgentPreset, ListAgentPresets, PresetsChanged, STANDARD_PRESET,
    SetPlanMode,
};

use crate::{
    chat::Conversation,
    extensions::{Feature, SettingsPage},
    prelude::*,
    settings::{self, Page},
    state::{focus_composer, listen},
};

const ID: &str = "presets";
const CREATOR: &str = "creator";

pub static FEATURE: Feature = Feature {
    status_chips: &[chip],
    settings_pages: &[SettingsPage {
        id: ID,
        title: || t!("plugin-presets"),
        icon: lu::LuBlocks,
        view: page::view,
    }],
    ..Feature::NONE
};

thread_local! {
    static CHANGED: ArcTrigger = ArcTrigger::new();
}

fn load_presets() -> Loaded<AgentPresets> {
    let presets = load(|| {
        CHANGED.with(|changed| changed.track());
        ListAgentPresets
    });
    listen(move |numbered| _ = numbered.update.news().map(|PresetsChanged| presets.reload()));
    presets
}

fn reload_presets() {
    CHANGED.with(|changed| changed.notify());
}

/// Its name and description. Those of the built-in ones are translated.
fn words(preset: &AgentPreset) -> (String, String) {
    match preset.id.as_str() {
        STANDARD_PRESET => (t!("presets-standard"), t!("presets-standard-text")),
        "minimal" => (t!("presets-minimal"), t!("presets-minimal-text")),
        CREATOR => (t!("presets-creator"), t!("presets-creator-text")),
        _ => (preset.name.clone(), preset.description.clone()),
    }
}

fn chip(conversation: Conversation) -> AnyView {
    let preset = conversation.state::<AgentPreset>();
    // Creator can do no other work, so the next session does not start with it.
    Effect::new(move |_| {
        let picked = app().new_session.preset;
        if preset.read().id == CREATOR && picked.read_untracked().as_deref() == Some(CREATOR) {
            picked.set(None);
        }
    });
    let chip = move || {
        let (name, description) = words(&preset.read());
        let is_special = !matches!(preset.read().id.as_str(), "" | STANDARD_PRESET);
        is_special.then(|| view! { <span class="preset-mark" title=description>{icon(lu::LuBlocks)}<span class="subject">{name}</span></span> })
    };
    chip.into_any()
}

fn menu(
    label: String,
    presets: Loaded<AgentPresets>,
    chosen: Signal<String>,
    choose: impl Fn(String) + Copy + Send + Sync + 'static,
) -> AnyView {
    let all = move || presets.with(|it| [it.built_in.clone(), it.own.clone()].concat()).unwrap_or_default();
    let items = move || {
        let item = |preset: AgentPreset| {
            let ((name, description), is_chosen) = (words(&preset), preset.id == chosen.get());
            MenuItem::new(name, move || choose(preset.id.clone())).hint(description).checked(is_chosen)
        };
        let manage =
            MenuItem::new(t!("presets-manage"), || settings::open(Page::Feature(ID))).icon(lu::LuSettings);
        all().into_iter().map(item).chain(app().dialog.read().is_none().then_some(manage)).collect::<Vec<_>>()
    };
    let name =
        move || all().iter().find(|it| it.id == chosen.get()).map_or_else(|| chosen.get(), |it| words(it).0);
    view! {
        <Menu label class="picker" items>
            {icon(lu::LuBlocks)}
            <span class="subject">{name}</span>
            {icon(lu::LuChevronDown)}
        </Menu>
    }
    .into_any()
}

/// For the session that the first message will create.
pub fn picker() -> AnyView {
    let picker = || {
        let presets = load_presets();
        let picked = app().new_session.preset;
        let chosen = Signal::derive(move || {
            picked.get().or_else(|| presets.with(|it| it.default.clone())).unwrap_or_default()
        });
        let choose = move |id| {
            picked.set(Some(id));
            focus_composer();
        };
        when(
            move || presets.with(|_| ()).is_some(),
            move || menu(t!("presets-picker"), presets, chosen, choose),
        )
    };
    when(|| app().has_plugin(ID), picker)
}

/// Gives a new session the preset and the mode that were chosen for it.
pub async fn set_up(session: &SessionId) -> Result<()> {
    let choices = app().new_session;
    if let Some(id) = choices.preset.get_untracked().filter(|_| untrack(|| app().has_plugin(ID))) {
        call(ChooseAgentPreset { session: session.clone(), id }).await?;
    }
    if choices.plan.get_untracked() && untrack(|| app().has_plugin("plan")) {
        call(SetPlanMode { session: session.clone(), on: true }).await?;
    }
    Ok(())
}
