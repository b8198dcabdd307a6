//! A race: setting one up, and comparing its results.

pub mod compare;

use coppice_protocol::{GetSession, ModelChoice, RACE_SIZES, RaceId, StartPoint, StartRace};

use super::branches::start::{Job, Start, field, text_area};
use crate::{
    prelude::*,
    settings::model_picker,
    state::{Draft, remembered},
};

pub fn compare_button(race: RaceId) -> AnyView {
    button("button small", t!("race-compare"), move || compare::open(race.clone()))
}

pub fn set_up(session: SessionId, point: StartPoint, prompt: String) {
    app().show_dialog(move || dialog(Start::new(session.clone(), point.clone()), prompt.clone()));
}

fn letter(index: usize) -> AnyView {
    view! { <span class="race-letter">{('A'..).nth(index).map(String::from)}</span> }.into_any()
}

fn dialog(start: Start, prompt: String) -> AnyView {
    let (prompt, job) = (RwSignal::new(prompt), Job::new());
    let session = load(move || GetSession { session: start.session.get_value() });
    // `None` is the session's own model.
    let models = RwSignal::new(vec![None::<ModelChoice>; *RACE_SIZES.start()]);
    let check = RwSignal::new(String::new());
    let check_key = move || Some(format!("race-check-{}", session.with(|it| it.summary.workspace.clone())?));
    Effect::new(move |_| check_key().and_then(|key| remembered::read(&key)).map(|last| check.set(last)));
    let is_ready = move || start.refusal().is_none() && !prompt.read().trim().is_empty();
    let begin = move || {
        if !is_ready() {
            return;
        }
        check_key().inspect(|key| remembered::write(key, &check.get()));
        let request = StartRace {
            session: start.session.get_value(),
            prompt: prompt.get(),
            start: start.get(),
            models: models.get(),
            check: Some(check.get()),
        };
        job.run(call(request), |race| {
            let draft = Draft::of(Some(&race.source));
            if untrack(|| draft.get()) == race.prompt {
                draft.set(String::new());
            }
            compare::open(race.id);
        });
    };
    let entrant = move |index: usize| {
        let model = Signal::derive(move || {
            models.read().get(index).cloned().flatten().or_else(|| session.with(|it| it.model.clone())?)
        });
        let remove =
            move || icon_button(lu::LuX, t!("race-remove-entrant"), move || _ = models.write().remove(index));
        view! {
            <div class="race-entrant">
                {letter(index)}
                {model_picker(model, move |choice| models.write()[index] = Some(choice), RwSignal::new(false))}
                <span class="spacer" />
                {when(move || models.read().len() > *RACE_SIZES.start(), remove)}
            </div>
        }
    };
    let entrants = view! {
        <div class="race-entrants">
            <For each=move || 0..models.read().len() key=|index| *index children=entrant />
            {when(move || models.read().len() < *RACE_SIZES.end(), move || button("button quiet small", t!("race-add-entrant"), move || models.write().push(None)))}
        </div>
    }
    .into_any();
    let check = view! { <TextInput label=t!("race-check") value=check placeholder=t!("race-check-hint") enter=begin /> };
    view! {
        <Dialog title=t!("race-new") class="branch-form">
            <div class="dialog-body">
                <p class="muted">{t!("race-new-text")}</p>
                {start.refusal_view()}
                {text_area(t!("race-prompt"), t!("race-prompt-hint"), prompt)}
                {field(t!("race-entrants"), entrants)}
                {field(t!("race-check"), check)}
                {start.files_view()}
                {error_of(job.error)}
            </div>
            <footer>
                {start.progress_view(job)}
                {cancel_button()}
                {job.button("button primary", t!("race-start"), is_ready, begin)}
            </footer>
        </Dialog>
    }
    .into_any()
}
