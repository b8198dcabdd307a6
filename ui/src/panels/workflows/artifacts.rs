//! The files that a run has made.

use coppice_protocol::{ArtifactContent, GetRunArtifact, RunArtifact};

use super::{RunView, team::unless_empty};
use crate::prelude::*;

pub fn list(run: RunView) -> AnyView {
    let artifacts = run.part(|it| it.artifacts.clone());
    let row = move |RunArtifact { path, title }| {
        let (folder, name) = format::split_path(&path);
        let (title, place) = if title.is_empty() {
            (name.to_owned(), folder.to_owned())
        } else {
            (translated(&title), name.to_owned())
        };
        view! {
            <button type="button" class="runs-row" aria-label=t!("runs-open", title = title.clone()) on:click=move |_| preview(run.id(), path.clone())>
                {icon(lu::LuFileText)}
                <span class="runs-text"><strong class="subject">{title.clone()}</strong><small class="subject">{place}</small></span>
                {icon(lu::LuChevronRight)}
            </button>
        }
    };
    let rows = move || {
        view! { <div class="runs-rows"><For each=move || artifacts.get() key=|it| it.path.clone() children=row /></div> }.into_any()
    };
    let nothing = || empty(lu::LuFiles, t!("runs-no-artifacts"), t!("runs-no-artifacts-text"));
    unless_empty(run.part(|it| it.artifacts.is_empty()), nothing, rows)
}

/// Shows an artifact, or a file of a waiting gate, in a dialog.
pub fn preview(run: String, path: String) {
    app().show_dialog(move || {
        let (request, name) = (GetRunArtifact { run: run.clone(), path: path.clone() }, format::split_path(&path).1.to_owned());
        let (content, title) = (load(move || request.clone()), name.clone());
        let shown = move || {
            content.with(|content| match content.clone() {
                ArtifactContent::Html(html) => markdown(move |show| show(&html, "")),
                ArtifactContent::Text(text) => view! { <pre>{text}</pre> }.into_any(),
                ArtifactContent::Image(url) => view! { <img src=url alt=name.clone() /> }.into_any(),
                ArtifactContent::Opaque(size) => empty(lu::LuFile, t!("runs-opaque"), format::bytes(size)),
            })
        };
        view! { <Dialog title class="runs-preview"><div class="dialog-body" tabindex="0">{content.view(shown)}</div></Dialog> }
    });
}
