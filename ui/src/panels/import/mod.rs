//! Importing other agents' sessions, and exporting one.

mod report;

use coppice_protocol::{
    EXPORT_MARKDOWN, EXPORT_WHOLE, ExportSession, FindImports, IMPORT_PLUGIN, ImportLogs, ImportProgress,
    ImportReport, ImportSource, Progress, SessionSummary, StopImport,
};

use crate::{
    extensions::{Feature, SettingsPage},
    prelude::*,
    settings::{self, Page, entries},
    state::listen,
    transport,
};

pub static FEATURE: Feature = Feature {
    settings_pages: &[SettingsPage {
        id: IMPORT_PLUGIN,
        title: || t!("import"),
        icon: lu::LuImport,
        view: page,
    }],
    dialogs: &[(EXPORT_MARKDOWN, || export_open(false)), (EXPORT_WHOLE, || export_open(true))],
    ..Feature::NONE
};

/// For the screens that come before the first session, if there is something to import.
pub fn invitation() -> AnyView {
    when(|| app().sessions.read().is_empty(), offer)
}

fn offer() -> AnyView {
    let found = load(|| FindImports);
    let names = Memo::new(move |_| {
        found.with(|all| all.iter().map(|it| it.name.clone()).collect::<Vec<_>>()).unwrap_or_default()
    });
    let card = move || {
        view! {
            <button type="button" class="tour-invitation import-invitation" aria-label=t!("import-offer") on:click=|_| settings::open(Page::Feature(IMPORT_PLUGIN))>
                <span class="tour-play">{icon(lu::LuImport)}</span>
                <span class="spacer">
                    <strong>{t!("import-offer")}</strong>
                    <small>{t!("import-offer-text", names = names.read().join(", "))}</small>
                </span>
                {icon(lu::LuArrowRight)}
            </button>
        }
    };
    when(move || !names.read().is_empty(), card)
}

fn export_open(whole: bool) {
    if let Some(session) = app().session.get_untracked().and_then(|id| app().summary(&id)) {
        export(&session, whole);
    }
}

pub fn export(session: &SessionSummary, whole: bool) {
    let words: Vec<_> =
        session.title.split(|it: char| !it.is_alphanumeric()).filter(|it| !it.is_empty()).take(8).collect();
    let stem = if words.is_empty() { session.id.to_string() } else { words.join("-") };
    let (name, session) = (format!("{stem}.{}", if whole { "jsonl" } else { "md" }), session.id.clone());
    app().attempt(
        async move { transport::save_text(name, call(ExportSession { session, whole }).await?).await },
    );
}

/// A path to type, or to choose in the system's dialog.
pub fn path_field(label: String, example: &str, value: RwSignal<String>, enter: Callback<()>) -> AnyView {
    let browse = move || {
        app().attempt(async move {
            transport::pick_folder().await.map(|folder| folder.map(|it| value.try_set(it)))
        })
    };
    let placeholder = example.to_owned();
    view! {
        <div class="field">
            <span>{label.clone()}</span>
            <div class="field-line">
                <TextInput label value placeholder enter />
                {(!transport::in_browser()).then(|| button("button", t!("browse"), browse))}
            </div>
        </div>
    }
    .into_any()
}

#[derive(Clone, Copy)]
struct Work {
    /// Set while an import runs, also one that was started before this page opened.
    progress: RwSignal<Option<Progress>>,
    outcome: RwSignal<Option<Result<ImportReport>>>,
    last: StoredValue<Vec<String>>,
    with_setup: RwSignal<bool>,
}

impl Work {
    fn start(self, paths: Vec<String>, folder: Option<String>) {
        if self.progress.get_untracked().is_some() || paths.iter().all(|path| path.trim().is_empty()) {
            return;
        }
        self.last.set_value(paths.clone());
        self.outcome.set(None);
        self.progress.set(Some(Progress { done: 0, total: 0 }));
        let request = ImportLogs { paths, folder, sessions_only: !self.with_setup.get_untracked() };
        spawn_local(async move {
            let outcome = call(request).await;
            self.progress.try_set(None);
            // With the page closed, a failure is still told.
            if let Some(Some(outcome)) = self.outcome.try_set(Some(outcome)) {
                app().report(
                    outcome.and_then(|report| {
                        report.problems.first().map_or(Ok(()), |it| Err(Error::invalid(it)))
                    }),
                );
            }
        });
    }

    fn button(
        self,
        class: &'static str,
        text: String,
        name: String,
        paths: impl Fn() -> Vec<String> + 'static,
    ) -> AnyView {
        let is_busy = move || self.progress.read().is_some();
        view! { <button type="button" class=class aria-label=name disabled=is_busy on:click=move |_| self.start(paths(), None)>{text}</button> }
            .into_any()
    }
}

fn page() -> AnyView {
    let (found, typed) = (load(|| FindImports), RwSignal::new(String::new()));
    let work = Work {
        progress: RwSignal::new(None),
        outcome: RwSignal::new(None),
        last: StoredValue::default(),
        with_setup: RwSignal::new(true),
    };
    listen(move |numbered| {
        if let Some(ImportProgress(progress)) = numbered.update.news() {
            work.progress.set(progress.filter(|_| work.outcome.read_untracked().is_none()));
        }
    });
    let source = move |ImportSource { name, path, logs, bytes }: ImportSource| {
        let text = format!("{} · {} · {path}", t!("import-logs", count = logs), format::bytes(bytes));
        let label = t!("import-from", name = name.clone());
        settings::setting(
            name,
            text,
            work.button("button small", t!("import"), label, move || vec![path.clone()]),
        )
    };
    let sources = move || match found.with(Clone::clone).unwrap_or_default() {
        none if none.is_empty() => view! { <p class="addon-none">{t!("import-none")}</p> }.into_any(),
        all => all.into_iter().map(source).collect_view().into_any(),
    };
    let bar = move || {
        let percent = move || work.progress.get().map_or(0, |it| it.done * 100 / it.total.max(1));
        view! {
            <div class="import-progress">
                <span>{t!("import-running")}</span>
                <div role="progressbar" aria-label=t!("import-running") aria-valuenow=percent>
                    <i style:width=move || format!("{}%", percent()) />
                </div>
                {button("button small", t!("import-stop"), || app().act(StopImport))}
            </div>
        }
    };
    let outcome = move || match work.outcome.get()? {
        Ok(report) => {
            Some(report::view(report, move |folder| work.start(work.last.get_value(), Some(folder))))
        }
        Err(error) => Some(error_card(&error, ())),
    };
    let setup = view! { <Switch label=t!("import-setup") on=work.with_setup set=move |on| work.with_setup.set(on) /> };
    view! {
        <div class="setup-page">
            {entries::heading(t!("import"), t!("import-text"), ())}
            <div class="import-outcome">{when(move || work.progress.read().is_some(), bar)}{outcome}</div>
            {found.view(sources)}
            {settings::setting(t!("import-setup"), t!("import-setup-text"), setup)}
            <div class="import-other">
                {path_field(t!("import-path"), "~/Downloads/session.jsonl", typed, Callback::new(move |()| work.start(vec![typed.get()], None)))}
                {work.button("button", t!("import"), t!("import-this"), move || vec![typed.get()])}
            </div>
        </div>
    }
    .into_any()
}
