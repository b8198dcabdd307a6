//! A run's journal in a dialog, to filter, copy and save.

use coppice_protocol::{ExportRunLog, RunLogType};

use super::RunView;
use crate::{i18n, prelude::*, transport};

/// A longer log would be slow to lay out. Copy and Save take all of it.
const SHOWN_BYTES: usize = 200_000;

/// `None` is all of them.
fn picker<T: Clone + PartialEq + Send + Sync + 'static>(
    label: String,
    options: Vec<T>,
    chosen: RwSignal<Option<T>>,
    name: fn(Option<T>) -> String,
) -> AnyView {
    let items = move || {
        let item = |option: Option<T>| {
            let is_chosen = chosen.get_untracked() == option;
            MenuItem::new(name(option.clone()), move || chosen.set(option.clone())).checked(is_chosen)
        };
        [None].into_iter().chain(options.iter().cloned().map(Some)).map(item).collect::<Vec<_>>()
    };
    view! {
        <Menu label class="picker" items><span class="subject">{move || name(chosen.get())}</span>{icon(lu::LuChevronDown)}</Menu>
    }
    .into_any()
}

fn type_name(kind: Option<RunLogType>) -> String {
    i18n::text(&format!("runs-log-{}", kind.map_or("all-types", RunLogType::name)), None)
}

fn dialog(run: String, members: Vec<String>) -> AnyView {
    let (lane, kind, whole) = (RwSignal::new(None::<String>), RwSignal::new(None), RwSignal::new(false));
    let run = StoredValue::new(run);
    let log = load(move || ExportRunLog {
        run: run.get_value(),
        lane: lane.get().unwrap_or_default(),
        types: Vec::from_iter(kind.get()),
        whole: whole.get(),
    });
    let text = move || log.with(String::clone).unwrap_or_default();
    let is_empty = move || log.with(String::is_empty) != Some(false);
    let save = move |_| {
        let name = format!("run-{}.{}", run.get_value(), if whole.get() { "jsonl" } else { "log" });
        let saved = transport::save_text(name, text());
        app().attempt(async { saved.await.map(|saved| saved.then(|| app().close_dialog())) });
    };
    let shown = move || {
        log.with(|log| match &log[..log.floor_char_boundary(SHOWN_BYTES)] {
            "" => empty(lu::LuScrollText, t!("runs-log-none"), t!("runs-log-none-text")),
            start => {
                let cut =
                    (start.len() < log.len()).then(|| view! { <p class="muted">{t!("runs-log-cut")}</p> });
                (view! { <pre>{start.to_owned()}</pre> }, cut).into_any()
            }
        })
    };
    let lanes = (!members.is_empty()).then(|| {
        picker(t!("runs-log-lane"), members, lane, |it| it.unwrap_or_else(|| t!("runs-log-all-lanes")))
    });
    let forms = vec![(false, None, t!("runs-log-text")), (true, None, t!("runs-log-whole"))];
    view! {
        <Dialog title=t!("runs-log") class="large runs-log">
            <div class="runs-compose">
                {lanes}
                {picker(t!("runs-log-type"), RunLogType::ALL.into(), kind, type_name)}
                <span class="spacer" />
                {choice(Choice::Radios, t!("runs-log-form"), forms, move || whole.get(), move |it| whole.set(it))}
            </div>
            <div class="dialog-body" tabindex="0">{log.view(move || shown)}</div>
            <footer>
                {copy_button(text)}
                <button type="button" class="button primary" disabled=move || is_empty() || log.pending.get() on:click=save>
                    {t!("runs-log-save")}
                </button>
            </footer>
        </Dialog>
    }
    .into_any()
}

pub fn open(run: RunView) {
    let members: Vec<_> =
        run.detail.read_untracked().members.iter().map(|member| member.id.clone()).collect();
    let id = run.id();
    app().show_dialog(move || dialog(id.clone(), members.clone()));
}
