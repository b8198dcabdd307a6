//! The chosen file.

use coppice_protocol::{ErrorCode, FilePreview, Focus, GetFilePreview, RenderedFile};

use super::{Explorer, mention, source::Source};
use crate::{panels, prelude::*};

pub fn preview(explorer: Explorer, path: String) -> AnyView {
    let path = StoredValue::new(path);
    let request = move |known| GetFilePreview {
        workspace: explorer.workspace.get_value(),
        path: path.get_value(),
        known,
    };
    let (loaded, file) = explorer.follow(|file: &FilePreview| file.version, request);
    let (source, wants_source) = (Source::new(explorer, path, file), RwSignal::new(false));
    let is_gone = Memo::new(
        move |_| matches!(&*loaded.answer.read(), Some(Err(error)) if error.code == ErrorCode::NotFound),
    );
    let is_text = move || file.read().lines.is_some() && !is_gone.get();
    let switch = move || {
        let toggle = move |_| wants_source.update(|wanted| *wanted = !*wanted);
        view! {
            <button
                type="button"
                class="icon-button"
                aria-label=t!("explorer-source")
                title=t!("explorer-source")
                aria-pressed=move || aria(wants_source.get())
                on:click=toggle
            >
                {icon(lu::LuCode)}
            </button>
        }
    };
    let blame = move || {
        app().layout.focus.set(Some(("timeline".into(), Focus::Blame { path: path.get_value() })));
        panels::open("timeline");
    };
    let shows_source =
        Memo::new(move |_| is_text() && (wants_source.get() || file.read().rendered.is_none()));
    let body = move || {
        if shows_source.get() {
            return untrack(|| source.view());
        }
        let file = file.get();
        match file.rendered {
            Some(RenderedFile::Markdown(html)) => view! {
                <div class="file-document" role="region" tabindex="0" aria-label=path.get_value()>
                    {markdown(move |show| show(&html, ""))}
                </div>
            }
            .into_any(),
            Some(RenderedFile::Image(url)) => {
                view! { <div class="file-picture"><img src=url alt=path.get_value() /></div> }.into_any()
            }
            None if file.version == 0 => loading(),
            None => empty(lu::LuBinary, t!("explorer-binary"), t!("explorer-binary-text")),
        }
    };
    let cut = move || view! { <p class="file-note">{move || t!("explorer-file-cut", count = file.read().lines.unwrap_or(0))}</p> };
    let content = move |is_gone| match is_gone {
        true => empty(lu::LuFileX, t!("file-gone"), t!("file-gone-text")),
        false => loaded.view(move || (body, when(move || file.read().is_cut, cut))),
    };
    view! {
        <div class="pane file-preview">
            <header>
                {path_label(&path.get_value())}
                <small>{move || file.with(|file| (file.version != 0 && !is_gone.get()).then(|| format::bytes(file.bytes)))}</small>
                {when(move || is_text() && file.read().rendered.is_some(), switch)}
                {when(is_text, move || icon_button(lu::LuUserSearch, t!("blame-file"), blame))}
                {when(move || !is_gone.get(), move || icon_button(lu::LuAtSign, t!("explorer-mention"), move || mention(&path.get_value(), source.chosen_lines())))}
                {icon_button(lu::LuX, t!("explorer-close"), move || explorer.shown.set(None))}
            </header>
            {keyed(move || is_gone.get(), content)}
        </div>
    }
    .into_any()
}
