//! The session's goal and its budget, above the composer.

use coppice_protocol::{
    Activity, ChangeGoal, GoalChange, GoalState, GoalStatus, GoalTerms, SessionGoal, parse_token_budget,
};

use crate::{chat::Conversation, extensions::Feature, prelude::*};

pub static FEATURE: Feature = Feature { docks: &[dock], ..Feature::NONE };

fn dock(conversation: Conversation) -> AnyView {
    let state = conversation.state::<GoalState>();
    let id = move || {
        let is_own = conversation.with(|detail| detail.summary.parent_agent().is_none())?;
        state.read().goal.as_ref().filter(|_| is_own).map(|goal| goal.id.clone())
    };
    let tray = move |id: Option<String>| {
        let first = id.and(state.get().goal)?;
        Some(tray(conversation, Memo::new(move |_| state.get().goal.unwrap_or_else(|| first.clone()))))
    };
    keyed(id, tray)
}

fn tray(conversation: Conversation, goal: Memo<SessionGoal>) -> AnyView {
    let change = move |change| app().act(ChangeGoal { session: conversation.session(), change });
    // After a rewind, or while it waits for an answer, an active goal has no round under way.
    let stage = Memo::new(move |_| (goal.read().status, conversation.activity() != Activity::Idle));
    let controls = move || {
        let (class, text) = match stage.get() {
            (GoalStatus::Active, true) => ("badge good", t!("goals-active")),
            (GoalStatus::Active, false) => ("badge", t!("goals-on-hold")),
            (GoalStatus::Paused, _) => ("badge", t!("goals-paused")),
            (GoalStatus::Blocked, _) => ("badge warn", t!("goals-blocked")),
            (GoalStatus::OutOfBudget, _) => ("badge warn", t!("goals-out-of-budget")),
            (GoalStatus::Complete, _) => ("badge good", t!("goals-complete")),
        };
        let action = match stage.get() {
            (GoalStatus::Active, true) => {
                Some(icon_button(lu::LuPause, t!("goals-pause"), move || change(GoalChange::Pause)))
            }
            (GoalStatus::Complete, _) => None,
            _ => Some(icon_button(lu::LuPlay, t!("goals-resume"), move || change(GoalChange::Resume))),
        };
        (view! { <span class=class>{text}</span> }, action)
    };
    let rounds = move || goal.with(|goal| t!("goals-round", round = goal.rounds, most = goal.max_rounds));
    let end = view! {
        <span class="tray-count">{rounds}</span>
        {controls}
        {icon_button(lu::LuX, t!("goals-clear"), move || change(GoalChange::Clear))}
    };
    let open = RwSignal::new(false);
    // What is in the way, or the budget to raise, is inside.
    let status = Memo::new(move |_| goal.read().status);
    Effect::new(move |_| {
        matches!(status.get(), GoalStatus::Blocked | GoalStatus::OutOfBudget).then(|| open.set(true))
    });
    let summary = Signal::derive(move || format::one_line(&goal.read().objective));
    view! {
        <Tray symbol=lu::LuTarget title=t!("goals-title") summary open end=end.into_any()>
            {move || goal.read().reason.clone().map(warning)}
            {keyed(move || goal.read().revision, move |_| editor(goal, change))}
        </Tray>
    }
    .into_any()
}

fn editor(goal: Memo<SessionGoal>, change: impl Fn(GoalChange) + Copy + Send + Sync + 'static) -> AnyView {
    let SessionGoal { objective, max_rounds, max_tokens, .. } = goal.get();
    let [objective, rounds, tokens] =
        [objective, max_rounds.to_string(), max_tokens.map(|most| most.to_string()).unwrap_or_default()]
            .map(RwSignal::new);
    let terms = move || {
        let tokens = tokens.get();
        let max_tokens = if tokens.trim().is_empty() { 0 } else { parse_token_budget(&tokens)? };
        let max_rounds = rounds.read().trim().parse().ok()?;
        Some(GoalTerms {
            objective: Some(objective.get()),
            max_rounds: Some(max_rounds),
            max_tokens: Some(max_tokens),
        })
    };
    let saved = StoredValue::new(terms());
    let edited = move || terms().filter(|terms| saved.read_value().as_ref() != Some(terms));
    let save = move || edited().into_iter().for_each(|terms| change(GoalChange::Edit(terms)));
    view! {
        <div class="goal-editor">
            <textarea class="input" rows="2" aria-label=t!("goals-objective") bind:value=objective />
            <div class="actions">
                <label>{t!("goals-rounds")}<TextInput label=t!("goals-rounds") value=rounds enter=save /></label>
                <label>{t!("goals-tokens")}<TextInput label=t!("goals-tokens") placeholder=t!("goals-no-limit") value=tokens enter=save /></label>
                <small>{move || t!("goals-used", tokens = format::count(goal.read().tokens))}</small>
                <span class="spacer" />
                <button type="button" class="button small" disabled=move || edited().is_none() on:click=move |_| save()>{t!("save")}</button>
            </div>
        </div>
    }
    .into_any()
}
