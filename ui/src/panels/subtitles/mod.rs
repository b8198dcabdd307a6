//! The folder's subtitle files, each of which opens in the editor.

mod cues;
mod editor;

use coppice_protocol::{ListSubtitleFiles, SubtitleJob};

use crate::{
    extensions::Feature,
    panels::{Panel, workflows::PresetView},
    prelude::*,
    settings::entries,
    state::files_changed,
};

#[rustfmt::skip]
pub static FEATURE: Feature = Feature {
    panels: &[Panel { id: "subtitles", title: || t!("plugin-subtitles"), icon: lu::LuCaptions, tab: false, side: true, view: |scope| view(scope.workspace) }],
    ..Feature::NONE
};

pub const VIEW: PresetView = PresetView {
    fits: |run| run.summary.preset == "subtitles",
    title: || t!("plugin-subtitles"),
    view: |run| view(run.detail.read_untracked().summary.workspace.clone()),
};

fn view(workspace: WorkspaceId) -> AnyView {
    let (changed, workspace) = (files_changed(workspace.clone()), StoredValue::new(workspace));
    let files = load(move || {
        changed.track();
        ListSubtitleFiles { workspace: workspace.get_value() }
    });
    entries::keep_fresh(files, "subtitles");
    let jobs = Memo::new(move |_| files.with(Clone::clone).unwrap_or_default());
    let row = move |job: SubtitleJob| {
        let (path, language) = (job.files.concat(), job.to.concat());
        let (folder, name) = format::split_path(&path);
        let open = move |_| {
            let (workspace, job) = (workspace.get_value(), job.clone());
            app().show_dialog(move || editor::view(workspace.clone(), job.clone()));
        };
        view! {
            <button type="button" class="task-row" aria-label=path.clone() on:click=open>
                {icon(lu::LuCaptions)}
                <span class="menu-text">{name.to_owned()}<small>{folder.to_owned()}</small></span>
                {(!language.is_empty()).then(|| entries::badge("", language))}
                {icon(lu::LuChevronRight)}
            </button>
        }
        .into_any()
    };
    let list = move || match jobs.get() {
        jobs if jobs.is_empty() => empty(lu::LuCaptions, t!("subtitles-none"), t!("subtitles-none-text")),
        jobs => jobs.into_iter().map(row).collect_view().into_any(),
    };
    files.view(move || list)
}
