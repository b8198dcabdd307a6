//! The gates that wait for the person.

use coppice_protocol::{GateFinding, RunAction, RunGate};

use super::{RunView, artifacts, words};
use crate::{panels::branches::start::Job, prelude::*, state::remembered};

thread_local! {
    /// The next gate on screen is to be scrolled to.
    static WANTED: ArcRwSignal<bool> = ArcRwSignal::new(false);
}

/// Shows the Runs panel at the answers of this run's gate.
pub fn open(run: String) {
    WANTED.with(|wanted| wanted.set(true));
    super::open_run(run);
}

pub fn inbox(run: RunView) -> AnyView {
    let gates = run.part(|it| it.gates.clone());
    view! { <For each=move || gates.get() key=|gate| gate.key.clone() children=move |gate| card(run, gate) /> }.into_any()
}

pub fn findings(findings: Vec<GateFinding>) -> AnyView {
    let item = |GateFinding { code, text }| {
        let (first, output) = text.split_once('\n').unwrap_or((&text, ""));
        // A short code is a severity. A long one is for scripts.
        let severity = (1..=8).contains(&code.len()).then(|| words::badge("", code.clone()));
        let output = (!output.is_empty()).then(|| view! { <pre>{translated(output)}</pre> });
        view! { <li title=code.clone()><p>{severity}{with_code(&translated(first))}</p>{output}</li> }
    };
    let items: Vec<_> = findings.into_iter().map(item).collect();
    (!items.is_empty()).then(|| view! { <ul class="runs-findings">{items}</ul> }).into_any()
}

fn card(run: RunView, gate: RunGate) -> AnyView {
    let RunGate { key, title, text, html, findings: found, files, choices } = gate;
    let (job, title, footer) = (Job::new(), translated(&title), NodeRef::<leptos::html::Footer>::new());
    // A note outlasts its panel, as a draft does.
    let draft = StoredValue::new(format!("gate-note:{}:{key}", run.id()));
    let note = RwSignal::new(remembered::read(&draft.read_value()).unwrap_or_default());
    Effect::new(move |_| remembered::write(&draft.read_value(), &note.read()));
    Effect::new(move |_| {
        let wanted = WANTED.with(Clone::clone);
        if let Some(footer) = footer.get().filter(|_| wanted.get()) {
            wanted.set(false);
            dom::after_paint(move || dom::reveal(&footer));
        }
    });
    let answer = |(choice, at): (String, usize)| {
        let (gate, label) = (key.clone(), words::choice(&choice));
        let send = move || {
            let answer =
                RunAction::Answer { gate: gate.clone(), choice: choice.clone(), note: note.get_untracked() };
            let (answered, draft) = (call(run.request(answer)), draft.get_value());
            job.run(async move { answered.await.inspect(|_| remembered::write(&draft, "")) }, drop);
        };
        job.button(if at == 0 { "button small primary" } else { "button small" }, label, || true, send)
    };
    let answers: Vec<_> = choices.into_iter().zip(0..).map(answer).collect();
    let text = match translated(&text) {
        own if own != text => view! { <p>{own}</p> }.into_any(),
        _ => markdown(move |show| show(&html, "")),
    };
    let file = move |path: String| {
        let shown = path.clone();
        view! {
            <button type="button" class="chip" on:click=move |_| artifacts::preview(run.id(), path.clone())>
                {icon(lu::LuFileText)}<span class="subject">{shown}</span>
            </button>
        }
    };
    let files = (!files.is_empty())
        .then(|| view! { <div class="actions">{files.into_iter().map(file).collect_view()}</div> });
    view! {
        <section class="runs-gate" aria-label=title.clone()>
            <header>{icon(lu::LuHand)}<strong>{title.clone()}</strong></header>
            <div class="runs-gate-body">{text}{findings(found)}{files}</div>
            {error_of(job.error)}
            <footer node_ref=footer>
                <textarea class="input" rows="1" aria-label=t!("runs-note") placeholder=t!("runs-note-hint") bind:value=note />
                <div class="actions">{answers}</div>
            </footer>
        </section>
    }
    .into_any()
}
