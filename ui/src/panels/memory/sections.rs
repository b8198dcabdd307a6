//! The files' sections, and the hits of a search.

use coppice_protocol::{
    MemoryEdit, MemoryFile, MemoryHit, MemoryPage, MemorySection, ReadMemory, SearchMemory,
};

use super::{
    Shown,
    parts::{more_button, turn_button},
};
use crate::prelude::*;

pub fn files(shown: Shown) -> AnyView {
    let names = [t!("memory-project"), t!("memory-decisions"), t!("memory-sessions"), t!("memory-archive")];
    let tabs = MemoryFile::ALL.into_iter().zip(names).map(|(file, name)| (file, None, name)).collect();
    let choose = move |file| {
        shown.editor.end();
        shown.file.set(file);
    };
    view! {
        {choice(Choice::Radios, t!("memory-files"), tabs, move || shown.file.get(), choose)}
        {keyed(move || shown.file.get(), move |file| page(shown, file))}
    }
    .into_any()
}

fn page(shown: Shown, file: MemoryFile) -> AnyView {
    let limit = RwSignal::new(30);
    let loaded = load(move || {
        shown.status.track();
        ReadMemory { workspace: shown.workspace.get_value(), file, limit: limit.get() }
    });
    let page = Memo::new(move |_| loaded.with(MemoryPage::clone));
    let draw = move |MemoryPage { sections, total }| {
        let left = total - sections.len() as u32;
        let why =
            if file == MemoryFile::Archive { t!("memory-archive-empty") } else { t!("memory-file-empty") };
        view! {
            {(total == 0).then(|| empty(lu::LuNotebookText, t!("memory-nothing"), why))}
            <div class="note-list">{sections.into_iter().enumerate().map(|(at, it)| section(shown, file, at, it)).collect_view()}</div>
            {more_button(left, limit)}
        }
    };
    loaded.view(move || move || page.get().map(draw))
}

fn section(shown: Shown, file: MemoryFile, at: usize, section: MemorySection) -> AnyView {
    let MemorySection { heading, text, html, digest, turn } = section;
    let (digest, key) = (StoredValue::new(digest), format!("{at} {heading}"));
    let save =
        move |text| call(shown.request(MemoryEdit::Rewrite { file, digest: digest.get_value(), text }));
    let is_blank = text.is_empty();
    let resting = move || {
        let html = html.clone();
        if is_blank {
            view! { <p class="muted">{t!("memory-nothing")}</p> }.into_any()
        } else {
            markdown(move |show| show(&html, ""))
        }
    };
    let body = shown.editor.or(key.clone(), save, resting);
    let restore = move || shown.edit(MemoryEdit::Unarchive { digest: digest.get_value() });
    view! {
        <article class="note">
            <header>
                <h3>{heading.clone()}</h3>
                {turn.and_then(|(session, row)| turn_button(session, row))}
                {(file == MemoryFile::Archive).then(|| icon_button(lu::LuArchiveRestore, t!("memory-restore"), restore))}
                {icon_button(lu::LuPencil, t!("notes-edit", name = heading), move || shown.editor.begin(&key, &text))}
            </header>
            {body}
        </article>
    }
    .into_any()
}

pub fn hits(shown: Shown) -> AnyView {
    let query = Memo::new(move |last: Option<&String>| {
        Some(shown.query.get()).filter(|query| !query.trim().is_empty()).or(last.cloned()).unwrap_or_default()
    });
    let loaded =
        load(move || SearchMemory { workspace: shown.workspace.get_value(), query: query.get(), limit: 20 });
    let hit = |hit: &MemoryHit| {
        view! {
            <article class="note">
                <header><h3>{hit.heading.clone()}</h3><span class="badge">{hit.file.clone()}</span></header>
                <p class="note-text">{hit.text.clone()}</p>
            </article>
        }
    };
    let list = move |hits: &Vec<MemoryHit>| match hits.is_empty() {
        true => empty(lu::LuSearch, t!("memory-no-hits"), t!("memory-no-hits-text")),
        false => view! { <div class="note-list">{hits.iter().map(hit).collect_view()}</div> }.into_any(),
    };
    loaded.view(move || move || loaded.with(list))
}
