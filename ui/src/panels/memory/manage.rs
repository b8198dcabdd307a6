//! Switching memory on and off, and exporting, importing and clearing it.

use coppice_protocol::{ExportMemory, ImportMemory, MemoryConsent, MemoryEdit, MemoryFile, MemoryImport};

use super::{Shown, parts::field};
use crate::{prelude::*, settings::setting};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Task {
    Export,
    Import,
    Clear,
}

pub fn switch(shown: Shown) -> AnyView {
    let on = Signal::derive(move || shown.is(|it| it.consent == MemoryConsent::On));
    let set = move |on| if on { shown.enable() } else { shown.edit(MemoryEdit::Disable) };
    let text = move || match shown.status.read().as_ref().map(|it| it.consent) {
        Some(MemoryConsent::On) => t!("memory-is-on"),
        Some(MemoryConsent::Unasked) => t!("memory-is-read"),
        _ => t!("memory-is-off"),
    };
    view! {
        <div class="setting">
            <div class="setting-text"><strong>{t!("plugin-memory")}</strong><small>{text}</small></div>
            <Switch label=t!("plugin-memory") on set />
        </div>
    }
    .into_any()
}

pub fn tools(shown: Shown) -> AnyView {
    let task = RwSignal::new(None);
    let has_files = move || shown.is(|it| !it.files.is_empty());
    let opener = move |label, which| button("button small", label, move || task.set(Some(which)));
    let pointer = move || {
        let on = Signal::derive(move || shown.is(|it| it.pointer));
        let set = move |on| shown.edit(MemoryEdit::Pointer { on });
        setting(
            t!("memory-pointer"),
            t!("memory-pointer-text"),
            view! { <Switch label=t!("memory-pointer") on set /> },
        )
    };
    let clear = move || {
        task.set(None);
        shown.edit(MemoryEdit::Clear);
    };
    let form = move |which| match which {
        None => view! {
            <div class="actions" class:centred=move || !has_files()>
                {when(has_files, move || opener(t!("memory-export"), Task::Export))}
                {opener(t!("memory-import"), Task::Import)}
                {when(has_files, move || opener(t!("memory-clear"), Task::Clear))}
            </div>
        }
        .into_any(),
        Some(Task::Clear) => view! {
            <div class="note-form">
                <p>{t!("memory-clear-text")}</p>
                <div class="actions">
                    {button("button small danger", t!("memory-clear-confirm"), clear)}
                    {button("button small", t!("cancel"), move || task.set(None))}
                </div>
            </div>
        }
        .into_any(),
        Some(which) => transfer(shown, which == Task::Import, task),
    };
    view! { {when(has_files, pointer)} {keyed(move || task.get(), form)} }.into_any()
}

fn diff((file, text): (MemoryFile, String)) -> AnyView {
    let line = |line: &str| {
        let class = match line.chars().next() {
            Some('+') => "added",
            Some('-') => "removed",
            Some('@') => "muted",
            _ => "",
        };
        view! { <div class=class>{line.to_owned()}</div> }
    };
    view! { <strong>{file.name()}</strong><pre class="memory-diff" tabindex="0">{text.lines().map(line).collect_view()}</pre> }.into_any()
}

fn transfer(shown: Shown, imports: bool, task: RwSignal<Option<Task>>) -> AnyView {
    let path = RwSignal::new("memory-bundle.json".to_owned());
    let (preview, saved, error) =
        (RwSignal::new(None::<MemoryImport>), RwSignal::new(None), RwSignal::new(None));
    Effect::watch(move || path.track(), move |_, _, _| preview.set(None), false);
    let run = move || {
        let (workspace, path) = (shown.workspace.get_value(), path.get_untracked());
        let token = preview.get_untracked().filter(|it| !it.files.is_empty()).map(|it| it.token);
        spawn_local(async move {
            let outcome = match (imports, token) {
                (false, _) => {
                    call(ExportMemory { workspace, path }).await.map(|path| drop(saved.try_set(Some(path))))
                }
                (true, None) => call(ImportMemory { workspace, path, token: None })
                    .await
                    .map(|it| drop(preview.try_set(Some(it)))),
                (true, token) => {
                    preview.try_set(None);
                    call(ImportMemory { workspace, path, token }).await.map(|_| _ = task.try_set(None))
                }
            };
            error.try_set(outcome.err());
            shown.editor.wrote.notify();
        });
    };
    let changes = |preview: MemoryImport| match preview.files.is_empty() {
        true => view! { <p class="muted">{t!("memory-import-same")}</p> }.into_any(),
        false => preview.files.into_iter().map(diff).collect_view().into_any(),
    };
    let verb = move || match (imports, preview.read().as_ref().is_some_and(|it| !it.files.is_empty())) {
        (false, _) => t!("memory-export-confirm"),
        (true, false) => t!("notes-preview"),
        (true, true) => t!("memory-import-confirm"),
    };
    view! {
        <div class="note-form">
            {field(t!("memory-bundle"), view! { <TextInput label=t!("memory-bundle") value=path enter=run /> })}
            {move || preview.get().map(changes)}
            {move || saved.get().map(|path: String| view! { <p class="muted" role="status">{t!("notes-saved-as", path = path)}</p> })}
            {error_of(error)}
            <div class="actions">
                <button type="button" class="button small primary" on:click=move |_| run()>{verb}</button>
                {button("button small", t!("notes-close-form"), move || task.set(None))}
            </div>
        </div>
    }
    .into_any()
}
