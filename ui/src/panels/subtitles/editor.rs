//! One file beside its translation, with what the rest would cost.

use coppice_protocol::{
    ActOnRun, GetRun, GetSubtitles, RunAction, RunStatus, StartWorkflow, SubtitleJob, SubtitleSheet,
};

use super::cues;
use crate::{panels::workflows::runs_changed, prelude::*};

pub fn view(workspace: WorkspaceId, first: SubtitleJob) -> AnyView {
    let (file, first_language) = (first.files.concat(), first.to.concat());
    let layout = if first.layout.is_empty() { "translation" } else { &first.layout };
    let [language, layout, glossary, model, encoding, output] =
        [first_language.as_str(), layout, &first.glossary, &first.model, &first.encoding, &first.output]
            .map(|text| RwSignal::new(text.to_owned()));
    let job = Memo::new(move |_| SubtitleJob {
        to: vec![language.get()],
        layout: layout.get(),
        glossary: glossary.get(),
        model: model.get(),
        encoding: encoding.get(),
        // The file of one language is not given to another unasked.
        output: Some(output.get())
            .filter(|it| *it != first.output || language.get() == first_language)
            .unwrap_or_default(),
        ..first.clone()
    });
    let workspace = StoredValue::new(workspace);
    let loaded =
        load(move || GetSubtitles { workspace: workspace.get_value(), job: job.get(), all_cues: true });
    let sheet =
        Memo::new(move |_| loaded.with(|sheets| sheets.first().cloned()).flatten().unwrap_or_default());
    let (shows_options, only_faults) = (RwSignal::new(false), RwSignal::new(false));

    let layouts = [
        ("translation", t!("subtitles-translation")),
        ("stacked", t!("subtitles-stacked")),
        ("interleaved", t!("subtitles-interleaved")),
    ];
    let layouts = layouts.map(|(name, text)| (name.to_owned(), None, text)).into();
    let field = |label: String, value, placeholder: String| {
        view! { <div class="field"><span>{label.clone()}</span><TextInput label value placeholder /></div> }
            .into_any()
    };
    let options = move || {
        view! {
            <div class="subtitle-options">
                {field(t!("subtitles-glossary"), glossary, "glossary.json".into())}
                {field(t!("subtitles-model"), model, t!("subtitles-default"))}
                {field(t!("subtitles-encoding"), encoding, "utf-8".into())}
                {field(t!("subtitles-output"), output, t!("subtitles-default"))}
            </div>
        }
    };
    let body = move |has_language| match has_language {
        true => loaded.view(move || cues::view(workspace, sheet, only_faults, move || loaded.reload())),
        false => empty(lu::LuLanguages, t!("subtitles-choose"), t!("subtitles-choose-text")),
    };
    let (running, failure) = (RwSignal::new(None), RwSignal::new(None));
    view! {
        <Dialog title=file class="large subtitle-editor">
            <div class="subtitle-bar">
                <span class="muted">{t!("subtitles-into")}</span>
                <TextInput label=t!("subtitles-into") value=language placeholder=t!("subtitles-into-hint") />
                {choice(Choice::Radios, t!("subtitles-layout"), layouts, move || layout.get(), move |it| layout.set(it))}
                <span class="spacer" />
                <label class="check"><input type="checkbox" bind:checked=only_faults />{t!("subtitles-only-faults")}</label>
                <button type="button" class="button small quiet" aria-expanded=move || aria(shows_options.get()) on:click=move |_| shows_options.set(!shows_options.get())>
                    {icon(lu::LuSlidersHorizontal)}{t!("subtitles-options")}
                </button>
            </div>
            {when(move || shows_options.get(), options)}
            {error_of(failure)}
            <div class="subtitle-body">{keyed(move || !language.read().trim().is_empty(), body)}</div>
            {when(move || sheet.read().total > 0, move || footer(workspace, job, sheet, running, failure))}
            {keyed(move || running.get(), move |run: Option<String>| run.into_iter().for_each(|run| follow(run, loaded, running, failure)))}
        </Dialog>
    }
    .into_any()
}

/// Loads the sheet again as the run goes, and lets go of the run when it stops.
fn follow(
    run: String,
    sheets: Loaded<Vec<SubtitleSheet>>,
    running: RwSignal<Option<String>>,
    failure: RwSignal<Option<Error>>,
) {
    let changed = runs_changed(Some(run.clone()), || false);
    let detail = load(move || {
        changed.track();
        GetRun { run: run.clone() }
    });
    let state = Memo::new(move |_| detail.with(|run| (run.revision, run.summary.status, run.reason.clone())));
    Effect::new(move |_| {
        let (_, status, reason) = state.get()?;
        sheets.reload();
        if !status.is_active() {
            failure.set(reason.filter(|_| status != RunStatus::Aborted));
            running.set(None);
        }
        Some(())
    });
}

fn footer(
    workspace: StoredValue<WorkspaceId>,
    job: Memo<SubtitleJob>,
    sheet: Memo<SubtitleSheet>,
    running: RwSignal<Option<String>>,
    failure: RwSignal<Option<Error>>,
) -> AnyView {
    let progress = move || {
        let SubtitleSheet { total, untranslated, .. } = *sheet.read();
        t!("subtitles-progress", done = total - untranslated, total = total)
    };
    let width = move || format!("{}%", 100 - sheet.read().untranslated * 100 / sheet.read().total.max(1));
    let next = move || {
        let sheet = sheet.read();
        let cost =
            sheet.cost.map(|cost| format!(" · {}", coppice_protocol::dollars(cost))).unwrap_or_default();
        match (sheet.requests, sheet.written) {
            (0, true) => t!("subtitles-saved", file = sheet.output.clone()),
            (0, false) => t!("subtitles-unsaved", file = sheet.output.clone()),
            (requests, _) => {
                t!("subtitles-cost", requests = requests, tokens = format::count(sheet.tokens)) + &cost
            }
        }
    };
    let starting = RwSignal::new(false);
    let press = move |_| {
        if let Some(run) = running.get_untracked() {
            return app().act(ActOnRun { run, action: RunAction::Cancel, attended: false });
        }
        let start =
            StartWorkflow::new("subtitles", workspace.get_value(), None, job.get_untracked().params());
        starting.set(true);
        spawn_local(async move {
            let started = call(start).await;
            starting.try_set(false);
            failure.try_set(started.as_ref().err().cloned());
            running.try_set(started.ok().map(|run| run.id));
        });
    };
    let label = move || match (running.read().is_some(), sheet.read().requests) {
        (true, _) => t!("subtitles-stop"),
        (_, 0) => t!("subtitles-save"),
        _ => t!("subtitles-translate"),
    };
    view! {
        <footer>
            <span class="meter"><i style:width=width /></span>
            <p role="status">{progress}<small>{next}</small></p>
            {when(move || running.read().is_some(), spinner)}
            <button type="button" class="button" class:primary=move || running.read().is_none() disabled=move || starting.get() on:click=press>
                {label}
            </button>
        </footer>
    }
    .into_any()
}
