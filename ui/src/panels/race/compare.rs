//! A race's entrants side by side.

use coppice_protocol::{
    ActOnBranch, Activity, ApplyWinner, BranchAction, BranchState, Entrant, GetStandings, Operation,
    RaceCheck, RaceId, RunRaceCheck, Standings, Stop, TurnStatus, Update,
};

use super::letter;
use crate::{
    panels::branches::{
        branches_changed,
        create::enter,
        preview,
        start::Job,
        words::{self, badge},
    },
    prelude::*,
    state::listen,
};

pub fn open(race: RaceId) {
    app().show_dialog(move || dialog(race.clone()));
}

fn dialog(race: RaceId) -> AnyView {
    let (changed, job) = (branches_changed(), Job::new());
    let loaded = load(move || {
        changed.track();
        GetStandings { race: race.clone() }
    });
    listen(move |numbered| {
        if let Update::Session(detail) = &numbered.update
            && untrack(|| {
                loaded.with(|all| all.entrants.iter().any(|it| it.branch.own.session == detail.summary.id))
            }) != Some(false)
        {
            changed.notify();
        }
    });
    let body = move || {
        let count = move || loaded.with(|all| all.entrants.len()).unwrap_or_default();
        view! {
            <p class="race-prompt">{loaded.with(|all| all.race.prompt.clone())}</p>
            {error_of(job.error)}
            <div class="race-columns">
                <For each=move || 0..count() key=|index| *index children=move |index| column(loaded, index, job) />
            </div>
        }
    };
    view! { <Dialog title=t!("race") class="vast"><div class="dialog-body race">{loaded.view(body)}</div></Dialog> }.into_any()
}

fn is_done(entrant: &Entrant) -> bool {
    entrant.activity == Activity::Idle && entrant.status == Some(TurnStatus::Completed)
}

fn column(loaded: Loaded<Standings>, index: usize, job: Job) -> AnyView {
    let entrant = Memo::new(move |_| loaded.with(|all| all.entrants.get(index).cloned())?);
    let Some(first) = entrant.get_untracked() else { return ().into_any() };
    let changes = Memo::new(move |_| entrant.get().map(|it| it.changes).unwrap_or_default());
    let check = Memo::new(move |_| entrant.get()?.check);
    let command = loaded.with(|all| all.race.check.clone()).flatten();
    // The lowest among those that finished, if it is alone in that.
    let figure = move |name: String, of: fn(&Entrant) -> u64, text: fn(u64) -> String| {
        let is_best = move || {
            let own = entrant.get().filter(is_done).map(|it| of(&it));
            let others = loaded
                .with(|all| all.entrants.iter().filter(|it| is_done(it)).map(of).collect::<Vec<_>>())
                .unwrap_or_default();
            own.is_some_and(|own| {
                others.len() > 1
                    && others.iter().filter(|other| **other < own || text(**other) == text(own)).count() == 1
            })
        };
        view! { <div><dt>{name}</dt><dd class:best=is_best>{move || entrant.read().as_ref().map(|it| text(of(it)))}</dd></div> }
    };
    let is = move |test: fn(&Entrant) -> bool| entrant.read().as_ref().is_some_and(test);
    let (id, workspace) = (first.branch.id.clone(), first.branch.parent.workspace.clone());
    view! {
        <section
            class="race-column"
            class:winner=move || is(|it| it.branch.applied.is_some())
            class:out=move || is(|it| it.branch.is_removed())
            aria-label=first.branch.name.clone()
        >
            <header>{letter(index)}{move || entrant.get().map(heading)}</header>
            <dl>
                {figure(t!("race-time"), Entrant::time_ms, format::duration)}
                {figure(t!("race-tokens"), Entrant::tokens, format::count)}
                <div>
                    <dt>{move || t!("race-files", count = changes.read().total)}</dt>
                    <dd>{move || if changes.read().total == 0 { "–".into_any() } else { line_counts(&changes.read().files) }}</dd>
                </div>
            </dl>
            <div class="race-result">
                {command.map(|command| move || check_result(&command, check.get(), RunRaceCheck { branch: id.clone() }))}
                {move || entrant.get()?.error.map(|error| error_card(&error, ()))}
                <p class="race-answer">{move || entrant.get().map(|it| it.answer)}</p>
                <FileList workspace changes of=None />
            </div>
            <footer>{move || entrant.get().map(|entrant| buttons(entrant, job))}</footer>
        </section>
    }
    .into_any()
}

fn heading(entrant: Entrant) -> AnyView {
    let progress = match (entrant.activity, entrant.status) {
        (Activity::Waiting, _) => badge("warn", t!("overview-waiting")),
        (Activity::Running, _) | (_, None) => spinner(),
        (_, Some(TurnStatus::Completed)) => badge("", t!("branch-state-done")),
        (_, Some(TurnStatus::Failed)) => badge("bad", t!("branch-state-failed")),
        (_, Some(TurnStatus::Interrupted)) => badge("", t!("interrupted")),
    };
    let session = entrant.branch.own.session.clone();
    view! {
        <strong class="subject">{entrant.model.map(|choice| choice.model)}</strong>
        {words::state_badge(&entrant.branch).unwrap_or(progress)}
        <span class="spacer" />
        {icon_button(lu::LuMessageSquare, t!("overview-open"), move || enter(session.clone()))}
    }
    .into_any()
}

fn check_result(command: &str, check: Option<RaceCheck>, again: RunRaceCheck) -> AnyView {
    let (class, symbol, text) = match check.as_ref().map(|check| check.exit_code) {
        None => ("", icon(lu::LuCircleDashed), t!("race-check-waiting")),
        Some(None) => ("", spinner(), t!("race-check-running")),
        Some(Some(0)) => ("passed", icon(lu::LuCircleCheck), t!("race-check-passed")),
        Some(Some(_)) => ("failed", icon(lu::LuCircleX), t!("race-check-failed")),
    };
    let ended = check.filter(|check| check.exit_code.is_some());
    view! {
        <details class=format!("race-check {class}") open={class == "failed"}>
            <summary>
                {symbol}
                <strong>{text}</strong>
                <span class="spacer" />
                <small>{ended.as_ref().map(|check| format::duration(check.duration_ms))}</small>
                {icon_button(lu::LuRefreshCw, t!("race-check-again"), move || app().act(again.clone()))}
            </summary>
            <pre>{format!("$ {command}\n{}", ended.map(|check| check.output).unwrap_or_default())}</pre>
        </details>
    }
    .into_any()
}

fn buttons(entrant: Entrant, job: Job) -> AnyView {
    let branch = StoredValue::new(entrant.branch);
    let act = move |action: BranchAction| {
        job.button(
            "button small",
            words::action(action.kind()),
            || true,
            move || {
                job.run(
                    call(ActOnBranch {
                        branch: branch.get_value().id,
                        action: action.clone(),
                        token: None,
                        request: None,
                    }),
                    drop,
                );
            },
        )
    };
    let pick = move || {
        let show_conflicts = move |applied: Operation| {
            if !applied.conflicts.is_empty() {
                preview::open(branch.get_value(), BranchAction::Apply { force: false });
            }
        };
        job.run(call(ApplyWinner { branch: branch.get_value().id, force: false }), show_conflicts);
    };
    let (has_changes, own) = (entrant.changes.total > 0, branch.get_value());
    let has_failed = entrant.check.and_then(|check| check.exit_code).is_some_and(|code| code != 0);
    let pick_class = if has_failed { "button small" } else { "button small primary" };
    match own.state {
        BranchState::Purged | BranchState::RecoveryRequired => ().into_any(),
        BranchState::Removed | BranchState::Discarded | BranchState::Missing => act(BranchAction::Restore),
        _ if entrant.activity != Activity::Idle => {
            button("button small", t!("branch-stop-agent"), move || {
                app().act(Stop { session: own.own.session.clone() })
            })
        }
        _ if own.applied.is_some() => (act(BranchAction::Discard), act(BranchAction::UndoApply)).into_any(),
        _ => (act(BranchAction::Discard), job.button(pick_class, t!("race-pick"), move || has_changes, pick))
            .into_any(),
    }
}
