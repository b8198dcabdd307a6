//! Finding the step at which a command began to fail.

use coppice_protocol::{
    BisectOutcome, Bisection, CancelBisect, ChangeSet, GetBisect, StartBisect, Trial, Update, Verdict,
};

use super::{Timeline, detail, heading, toolbar};
use crate::{prelude::*, state::listen, widgets::workbench::kept};

pub fn view(timeline: Timeline) -> AnyView {
    let workspace = timeline.workspace();
    let command = kept("bisect-command", workspace.as_str(), String::new());
    let loaded = load(move || GetBisect { workspace: timeline.workspace() });
    listen(move |numbered| {
        let news = numbered.update.news::<Bisection>();
        if numbered.update == Update::Resync || news.is_some_and(|news| news.workspace == workspace) {
            loaded.reload();
        }
    });
    let state = Memo::new(move |_| loaded.with(Option::clone).flatten());
    let runs = Memo::new(move |_| state.read().as_ref().is_some_and(|state| state.outcome.is_none()));
    let error = RwSignal::new(None);
    let start = move || {
        if runs.get() || command.read().trim().is_empty() {
            return;
        }
        let request = StartBisect { workspace: timeline.workspace(), command: command.get(), good: None };
        spawn_local(async move {
            error.try_set(call(request).await.err());
            if !error.is_disposed() {
                loaded.reload();
            }
        });
    };
    let switch = move |_| {
        if runs.get() { app().act(CancelBisect { workspace: timeline.workspace() }) } else { start() }
    };
    dom::focus_soon(".timeline .toolbar .input");
    let controls = view! {
        <TextInput label=t!("bisect-command") placeholder=t!("bisect-placeholder") value=command enter=start />
        <button
            type="button"
            class="button small"
            class:primary=move || !runs.get()
            disabled=move || !runs.get() && command.read().trim().is_empty()
            on:click=switch
        >
            {move || if runs.get() { t!("bisect-stop") } else { t!("bisect-start") }}
        </button>
    };
    let nothing = || empty(lu::LuBug, t!("bisect-empty"), t!("bisect-empty-text"));
    let body = move || {
        (
            when(move || state.read().is_none(), nothing),
            when(move || state.read().is_some(), move || progress(timeline, state)),
        )
    };
    (toolbar::of_tool(timeline, t!("bisect"), controls.into_any()), error_of(error), loaded.view(body))
        .into_any()
}

fn progress(timeline: Timeline, state: Memo<Option<Bisection>>) -> AnyView {
    let trials = Memo::new(move |_| state.get().map(|state| state.trials).unwrap_or_default());
    let outcome = Memo::new(move |_| state.get()?.outcome);
    let trial = move |index: usize| {
        let trial = Memo::new(move |_| trials.read().get(index).cloned());
        move || trial.get().map(|trial| untrack(|| trial_row(timeline, trial)))
    };
    let command = move || state.get().map(|state| state.command);
    let suspects = move || state.get().map(|state| t!("bisect-suspects", count = state.suspects));
    let result = move || {
        match outcome.get() {
        None => view! {
            <div class="empty" role="status">{spinner()}<strong>{t!("bisect-running")}</strong><p>{suspects}</p></div>
        }
        .into_any(),
        Some(outcome) => untrack(|| result(timeline, outcome)),
    }
    };
    view! {
        <div class="panes">
            <section class="pane trials" aria-label=t!("bisect-trials")>
                <code class="subject">{command}</code>
                <For each=move || 0..trials.read().len() key=|index| *index children=trial />
            </section>
            <section class="pane detail" aria-label=t!("bisect-result")>{result}</section>
        </div>
    }
    .into_any()
}

fn trial_row(timeline: Timeline, trial: Trial) -> AnyView {
    let (mark, class, verdict) = match trial.verdict {
        None => (spinner(), "", t!("trial-running")),
        Some(Verdict::Passes) => (icon(lu::LuCircleCheck), "passes", t!("trial-passes")),
        Some(Verdict::Fails) => (icon(lu::LuCircleX), "fails", t!("trial-fails")),
        Some(Verdict::Skipped) => (icon(lu::LuCircleMinus), "", t!("trial-skipped")),
    };
    let node = timeline.history.position(&trial.checkpoint).and_then(|at| timeline.history.node(at));
    let name = node.as_ref().map_or_else(|| format::one_line(&trial.label), |node| timeline.title(node));
    let time = trial.verdict.map(|_| format::duration(trial.duration_ms));
    let output = if trial.output.trim().is_empty() { t!("trial-no-output") } else { trial.output };
    view! {
        <details class=format!("trial {class}")>
            <summary>{mark}<span class="subject spacer">{name}</span><span class="verdict">{verdict}</span><small>{time}</small></summary>
            <pre tabindex="0">{output}</pre>
        </details>
    }
    .into_any()
}

fn result(timeline: Timeline, outcome: BisectOutcome) -> AnyView {
    match outcome {
        BisectOutcome::Found { node, cause } => {
            let id = node.checkpoint.clone();
            let shown = Memo::new(move |_| Some(ChangeSet::Checkpoint(id.clone())));
            // The history knows whether it has been taken back since.
            let latest = Memo::new(move |_| {
                let history = timeline.history;
                history
                    .position(&node.checkpoint)
                    .and_then(|at| history.node(at))
                    .unwrap_or_else(|| (*node).clone())
            });
            view! {
                <p class="culprit" role="status">{icon(lu::LuBug)}{t!("bisect-found")}</p>
                {move || heading::of_node(timeline, &latest.get(), cause.as_ref())}
                {detail::files(timeline, shown)}
            }
            .into_any()
        }
        BisectOutcome::PassesNow => empty(lu::LuCircleCheck, t!("bisect-passes"), t!("bisect-passes-text")),
        BisectOutcome::NeverPassed => empty(lu::LuCircleX, t!("bisect-never"), t!("bisect-never-text")),
        BisectOutcome::Cancelled => empty(lu::LuSquare, t!("bisect-stopped"), t!("bisect-stopped-text")),
        BisectOutcome::Failed { error } => error_card(&error, ()),
    }
}
