//! The cues that are on screen, each with a field for its translation.

use std::{cell::Cell, rc::Rc};

use coppice_protocol::{EditSubtitle, SubtitleCue, SubtitleFault, SubtitleSheet};

use crate::{prelude::*, settings::entries::badge};

const ROW_HEIGHT: usize = 68;

pub fn view(
    workspace: StoredValue<WorkspaceId>,
    sheet: Memo<SubtitleSheet>,
    only_faults: RwSignal<bool>,
    saved: impl Fn() + Send + Sync + 'static,
) -> AnyView {
    let saved = Callback::new(move |()| saved());
    let shown: Memo<Vec<usize>> = Memo::new(move |_| {
        let (sheet, all) = (sheet.read(), !only_faults.get());
        (0..sheet.cues.len()).filter(|at| all || !sheet.cues[*at].faults.is_empty()).collect()
    });
    let viewport = Viewport::new(ROW_HEIGHT, move || shown.read().len());
    let visible = move || {
        let (language, shown) = (sheet.read().language.clone(), shown.read());
        viewport.rows.get().filter_map(|row| Some((language.clone(), *shown.get(row)?))).collect::<Vec<_>>()
    };
    let row = move |(language, at): (String, usize)| {
        let cue = Memo::new(move |_| sheet.read().cues.get(at).cloned().unwrap_or_default());
        let file = sheet.read_untracked().file.clone();
        row(
            cue,
            EditSubtitle {
                workspace: workspace.get_value(),
                file,
                language,
                key: String::new(),
                text: String::new(),
            },
            saved,
        )
    };
    let warnings = Memo::new(move |_| sheet.read().warnings.first().cloned());
    view! {
        {move || warnings.get().map(warning)}
        <div class="subtitle-cue subtitle-head"><span /><span>{t!("subtitles-original")}</span><span>{t!("subtitles-translation")}</span></div>
        <div class="subtitle-cues" node_ref=viewport.node on:scroll=move |_| viewport.measure()>
            {when(move || shown.read().is_empty(), || empty(lu::LuCircleCheck, t!("subtitles-clean"), t!("subtitles-clean-text")))}
            <div style:height=move || px(shown.read().len() * ROW_HEIGHT) style:padding-top=move || px(viewport.rows.get().start * ROW_HEIGHT)>
                <For each=visible key=Clone::clone children=row />
            </div>
        </div>
    }
    .into_any()
}

fn fault(fault: &SubtitleFault) -> AnyView {
    match fault {
        SubtitleFault::Untranslated => badge("", t!("subtitles-untranslated")),
        SubtitleFault::Unchanged => badge("warn", t!("subtitles-unchanged")),
        SubtitleFault::Repeated => badge("warn", t!("subtitles-repeated")),
        SubtitleFault::Tags => badge("warn", t!("subtitles-tags")),
        SubtitleFault::Term => badge("warn", t!("subtitles-term")),
        SubtitleFault::TooLong => badge("warn", t!("subtitles-too-long")),
        SubtitleFault::TooFast => badge("warn", t!("subtitles-too-fast")),
    }
}

fn row(cue: Memo<SubtitleCue>, edit: EditSubtitle, saved: Callback<()>) -> AnyView {
    let (number, typed) = (cue.read_untracked().number, Rc::new(Cell::new(None::<EditSubtitle>)));
    let (is_typing, draft) = (RwSignal::new(false), typed.clone());
    let input = move |event: ev::Event| {
        is_typing.set(true);
        draft.set(Some(EditSubtitle {
            key: cue.read_untracked().key.clone(),
            text: event_target_value(&event),
            ..edit.clone()
        }));
    };
    let save = move || {
        let Some(edit) = typed.take() else { return };
        app().attempt(
            async move { call(edit).await.map(|()| _ = (is_typing.try_set(false), saved.try_run(()))) },
        );
    };
    // A row that scrolls away, or whose dialog closes, loses its focus without an event.
    dom::until_cleanup(save.clone());
    // What a run brings must not replace what is being typed.
    let text = Memo::new(move |before: Option<&String>| {
        let stored = cue.read().translation.clone().unwrap_or_default();
        before.filter(|_| is_typing.get_untracked()).cloned().unwrap_or(stored)
    });
    let marks = move || {
        let cue = cue.read();
        (
            cue.faults.iter().map(fault).collect_view(),
            cue.edited.then(|| badge("good", t!("subtitles-edited"))),
        )
    };
    view! {
        <div class="subtitle-cue">
            <span class="subtitle-time"><b>{number}</b>{move || cue.read().time.clone()}</span>
            <p>{move || cue.read().source.clone()}</p>
            <textarea aria-label=t!("subtitles-cue", number = number) spellcheck="false" prop:value=text on:input=input on:blur=move |_| save() />
            <span class="subtitle-marks">{marks}</span>
        </div>
    }
    .into_any()
}
