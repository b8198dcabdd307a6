//! What a folder asks to be trusted with: a dock above the composer, and a section in Settings.

use coppice_protocol::{
    Activity, DistrustFolder, FileTrust, FolderFile, FolderTrust, GetFolderTrust, ListTrustedFolders,
    TrustFolder, TrustedFolder, WorkspaceSummary,
};

use super::changes;
use crate::{
    prelude::*,
    settings::setting,
    state::{files_changed, focus_composer, remembered},
};

/// `None` while nothing in the folder waits for trust.
fn waiting(WorkspaceSummary { id, path, .. }: WorkspaceSummary) -> Memo<Option<FolderTrust>> {
    let (changed, files) = (changes(), files_changed(id));
    let is_idle = Memo::new(|_| {
        app().session.get().and_then(|id| app().summary(&id)).is_none_or(|it| it.activity == Activity::Idle)
    });
    let trust = load(move || {
        changed.track();
        // The steps of a running turn cost nothing here.
        if is_idle.get() {
            files.track();
        }
        GetFolderTrust { folder: path.clone() }
    });
    Memo::new(move |_| trust.with(Clone::clone).filter(|trust| trust.waiting().next().is_some()))
}

pub fn dock(workspace: WorkspaceSummary) -> AnyView {
    let key = StoredValue::new(format!("trust-put-off:{}", workspace.id));
    let put_off = RwSignal::new(remembered::read(&key.read_value()).unwrap_or_default());
    let waiting = waiting(workspace);
    let show = move |trust: FolderTrust| {
        let token = trust.token.clone();
        let later = button("button small quiet", t!("trust-later"), move || {
            remembered::write(&key.read_value(), &token);
            put_off.set(token.clone());
            focus_composer();
        });
        card(trust, later)
    };
    (move || waiting.get().filter(|trust| trust.token != *put_off.read()).map(show)).into_any()
}

fn card(trust: FolderTrust, other_action: impl IntoView + 'static) -> AnyView {
    let (title, text) = match trust.waiting().all(|file| file.state == FileTrust::New) {
        true => (t!("trust-new"), t!("trust-new-text")),
        false => (t!("trust-changed"), t!("trust-changed-text")),
    };
    let files = trust.waiting().map(file).collect_view();
    let request = TrustFolder { folder: trust.folder, token: trust.token };
    view! {
        <section class="trust" role="group" aria-label=t!("trust-folders")>
            <header>{icon(lu::LuFolderLock)}<strong>{title}</strong></header>
            <p class="muted">{text}</p>
            <div class="trust-files" tabindex="0">{files}</div>
            <div class="actions">
                {button("button small primary", t!("trust"), move || app().act(request.clone()))}
                {other_action.into_any()}
            </div>
        </section>
    }
    .into_any()
}

fn file(file: &FolderFile) -> AnyView {
    let badge = match file.state {
        FileTrust::Changed => Some(t!("trust-file-changed")),
        FileTrust::Removed => Some(t!("trust-file-removed")),
        FileTrust::New | FileTrust::Trusted => None,
    };
    let marks = badge.is_some();
    let line = |(mark, text): (char, &String)| {
        let class = if marks { mark_class(mark) } else { "" };
        view! { <li class=class>{marks.then(|| format!("{mark} "))}{text.clone()}</li> }
    };
    let (path, text, is_open) =
        (file.path.clone(), StoredValue::new(file.text.clone()), RwSignal::new(false));
    view! {
        <button
            type="button"
            class="file-toggle"
            title=t!("trust-show-file")
            disabled=text.read_value().is_none()
            aria-expanded=move || aria(is_open.get())
            on:click=move |_| is_open.set(!is_open.get())
        >
            {icon(lu::LuChevronRight)}
            <span class="subject">{path}</span>
            {badge.map(|badge| view! { <span class="badge warn">{badge}</span> })}
        </button>
        <ul>{file.lines().map(line).collect_view()}</ul>
        {when(move || is_open.get(), move || view! { <pre class="output">{text.get_value()}</pre> })}
    }
    .into_any()
}

fn mark_class(mark: char) -> &'static str {
    match mark {
        '+' => "hl-inserted",
        '-' => "hl-deleted",
        _ => "",
    }
}

pub fn section() -> AnyView {
    let changed = changes();
    let folders = load(move || {
        changed.track();
        ListTrustedFolders
    });
    let row = |TrustedFolder { folder, files }| {
        let request = DistrustFolder { folder: folder.clone() };
        setting(
            folder,
            files.join(", "),
            button("button small", t!("trust-revoke"), move || app().act(request.clone())),
        )
    };
    let list = move || match folders.with(Clone::clone).unwrap_or_default() {
        folders if folders.is_empty() => empty(lu::LuFolderLock, t!("trust-none"), t!("trust-none-text")),
        folders => folders.into_iter().map(row).collect_view().into_any(),
    };
    let waiting = app().workspace().map(waiting);
    view! {
        <p class="muted">{t!("trust-text")}</p>
        {move || waiting.and_then(|trust| trust.get()).map(|trust| card(trust, ()))}
        {folders.view(move || list)}
    }
    .into_any()
}
