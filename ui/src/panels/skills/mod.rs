//! The page of skills, and their commands for the composer.

use coppice_protocol::{CommandInfo, ListSkills, SkillInfo, SkillList};

use crate::{
    extensions::{Feature, SettingsPage},
    prelude::*,
    settings::entries::{self, badge},
};

/// With more skills than this, the page has a search field.
const FEW: usize = 8;

pub static FEATURE: Feature = Feature {
    settings_pages: &[SettingsPage {
        id: "skills",
        title: || t!("plugin-skills"),
        icon: lu::LuGraduationCap,
        view: page,
    }],
    ..Feature::NONE
};

/// The folder's skills, read again each time that `wanted` turns true.
pub fn commands(wanted: Memo<bool>) -> ReadSignal<Vec<CommandInfo>> {
    let (commands, set_commands) = signal(Vec::new());
    Effect::new(move |_| {
        if !wanted.get() {
            return;
        }
        let request = ListSkills { folder: untrack(entries::folder) };
        spawn_local(async move {
            let skills = call(request).await.unwrap_or_default().skills;
            set_commands.try_set(skills.into_iter().filter_map(|skill| skill.command).collect());
        });
    });
    commands
}

fn page() -> AnyView {
    let loaded = load(|| ListSkills { folder: entries::folder() });
    entries::keep_fresh(loaded, "skills");
    let list: Memo<SkillList> = Memo::new(move |_| loaded.with(Clone::clone).unwrap_or_default());
    let search = RwSignal::new(String::new());
    let body = move || {
        let shown = Memo::new(move |_| {
            let mut skills = list.get().skills;
            skills.retain(|skill| {
                format::matches(&format!("{} {}", skill.name, skill.description), &search.read())
            });
            skills
        });
        let nothing = move || match list.read().skills.is_empty() {
            true => empty(lu::LuGraduationCap, t!("skills-none"), t!("skills-none-text")),
            false => empty(lu::LuSearch, t!("skills-no-match"), String::new()),
        };
        let field = move || view! { <TextInput label=t!("skills-search") placeholder=t!("skills-search") value=search /> };
        view! {
            {entries::problems(move || list.read().problems.clone())}
            {when(move || list.read().skills.len().gt(&FEW), field)}
            {move || shown.get().into_iter().map(row).collect_view()}
            {when(move || shown.read().is_empty(), nothing)}
            {entries::place(t!("skills-own-folder"), list.read().path.clone())}
        }
    };
    let reload = icon_button(lu::LuRefreshCw, t!("entries-reload"), move || loaded.reload());
    view! { <div class="setup-page">{entries::heading(t!("plugin-skills"), t!("plugin-skills-summary"), reload)}{loaded.view(body)}</div> }
        .into_any()
}

fn row(SkillInfo { name, description, path, personal, for_model, command, body }: SkillInfo) -> AnyView {
    let marks = (
        (!for_model).then(|| badge("", t!("skills-command-only"))),
        command.is_none().then(|| badge("", t!("skills-agent-only"))),
        (!personal).then(|| badge("", t!("entries-this-folder"))),
    );
    let title = command.map_or(name, |command| format!("/{}", command.name));
    let details = move || {
        let text =
            view! { <pre class="output" tabindex="0" aria-label=t!("skills-body")>{body.clone()}</pre> };
        (text, entries::place(t!("entries-file"), path.clone()))
    };
    entries::entry(title, description, marks, details)
}
