//! The card that puts the agent's questions, one at a time, in the composer's place.

use coppice_protocol::{
    Activity, Delivery, OpenQuestions, QuestionAnswer, QuestionOption, SendMessage, UserQuestion,
};

use crate::{chat::Conversation, extensions::Feature, prelude::*, state::focus_composer};

pub static FEATURE: Feature = Feature { docks: &[dock], ..Feature::NONE };

#[derive(Clone, Copy)]
struct Form {
    conversation: Conversation,
    questions: StoredValue<Vec<UserQuestion>>,
    answers: RwSignal<Vec<QuestionAnswer>>,
    at: RwSignal<usize>,
    sending: RwSignal<bool>,
}

impl Form {
    fn count(self) -> usize {
        self.questions.read_value().len()
    }

    fn is_last(self) -> bool {
        self.at.get() + 1 == self.count()
    }

    /// Any one question may be passed over, but not all.
    fn can_go_on(self) -> bool {
        !self.sending.get()
            && (!self.is_last() || self.answers.read().iter().any(|answer| !answer.is_empty()))
    }

    fn go_on(self) {
        if !self.can_go_on() {
            return;
        }
        if !self.is_last() {
            dom::focus_soon(".asking input");
            return *self.at.write() += 1;
        }
        let (questions, answers) = (self.questions.get_value(), self.answers.get());
        let parts: Vec<_> =
            questions.iter().zip(&answers).map(|(question, answer)| question.answered(answer)).collect();
        let request = SendMessage {
            session: self.conversation.session(),
            text: parts.join("\n\n"),
            delivery: Delivery::Queue,
        };
        self.sending.set(true);
        app().attempt(async move { call(request).await.inspect_err(|_| _ = self.sending.try_set(false)) });
        focus_composer();
    }
}

fn dock(conversation: Conversation) -> AnyView {
    let open = conversation.state::<OpenQuestions>();
    let card = move || {
        let questions = open.get().questions;
        if questions.is_empty() {
            return None;
        }
        // Outside the card, so that a turn which a job starts meanwhile costs no answer.
        let form = Form {
            conversation,
            answers: RwSignal::new(vec![QuestionAnswer::default(); questions.len()]),
            questions: StoredValue::new(questions),
            at: RwSignal::new(0),
            sending: RwSignal::new(false),
        };
        Some(asking(conversation, lu::LuMessageCircleQuestion, t!("questions-title"), move |aside| {
            body(form, aside)
        }))
    };
    card.into_any()
}

/// A card that stands in the composer's place while the session is idle. Put aside, it is a strip.
pub fn asking(
    conversation: Conversation,
    symbol: Icon,
    title: String,
    body: impl Fn(Callback<()>) -> AnyView + Copy + Send + Sync + 'static,
) -> AnyView {
    let (title, is_aside) = (StoredValue::new(title), RwSignal::new(false));
    let aside = Callback::new(move |()| {
        is_aside.set(true);
        focus_composer();
    });
    let keydown = move |event: ev::KeyboardEvent| {
        if event.key() == "Escape" && !dom::composing(&event) {
            event.prevent_default();
            aside.run(());
        }
    };
    let view = move |is_strip: bool| match is_strip {
        true => view! {
            <div class="tray tray-head asking-aside">
                {icon(symbol)}
                <span class="subject">{title.get_value()}</span>
                {button("button small", t!("questions-show"), move || is_aside.set(false))}
            </div>
        }
        .into_any(),
        false => view! {
            <section class="asking" role="group" aria-label=title.get_value() on:keydown=keydown>
                <header role="alert">{icon(symbol)}{title.get_value()}</header>
                {body(aside)}
            </section>
        }
        .into_any(),
    };
    when(move || conversation.activity() == Activity::Idle, move || keyed(move || is_aside.get(), view))
}

fn body(form: Form, aside: Callback<()>) -> AnyView {
    let back = move || button("button", t!("questions-back"), move || *form.at.write() -= 1);
    let progress = move || t!("questions-progress", number = form.at.get() + 1, count = form.count());
    view! {
        {keyed(move || form.at.get(), move |at| question(form, at))}
        <div class="actions">
            {(form.count() > 1).then(|| view! { <small>{progress}</small> })}
            <span class="spacer" />
            {button("button quiet", t!("plan-chat"), move || aside.run(()))}
            {when(move || form.at.get() > 0, back)}
            <button type="button" class="button primary" disabled=move || !form.can_go_on() on:click=move |_| form.go_on()>
                {move || if form.is_last() { t!("questions-submit") } else { t!("questions-next") }}
            </button>
        </div>
    }
    .into_any()
}

fn question(form: Form, at: usize) -> AnyView {
    let UserQuestion { question, header, options, multi_select, .. } =
        form.questions.read_value()[at].clone();
    let option = move |(index, QuestionOption { label, description })| {
        let is_chosen = move || form.answers.read()[at].chosen.contains(&index);
        let change = move |_| {
            let was_chosen = is_chosen();
            let chosen = &mut form.answers.write()[at].chosen;
            chosen.retain(|other| multi_select && *other != index);
            chosen.extend((!was_chosen || !multi_select).then_some(index));
        };
        view! {
            <label class="question-option">
                <input type=if multi_select { "checkbox" } else { "radio" } name="question" aria-label=label.clone() prop:checked=is_chosen on:change=change />
                <span>{label.clone()}{description.map(|text| view! { <small>{text}</small> })}</span>
            </label>
        }
    };
    // Where there is one answer, the person's own words take the place of an option.
    let input = move |event| {
        let answer = &mut form.answers.write()[at];
        if !multi_select && answer.text.is_empty() {
            answer.chosen.clear();
        }
        answer.text = event_target_value(&event);
    };
    let keydown = move |event: ev::KeyboardEvent| {
        if dom::is_enter(&event) {
            event.prevent_default();
            form.go_on();
        }
    };
    let placeholder = if options.is_empty() { t!("questions-answer") } else { t!("questions-own") };
    view! {
        <div class="asking-body question" role="group" aria-label=question.clone() on:keydown=keydown>
            <p>{header.map(|text| view! { <span class="badge">{text}</span> })}<strong>{question.clone()}</strong></p>
            {options.into_iter().enumerate().map(option).collect_view()}
            <input
                class="input"
                type="text"
                autocomplete="off"
                aria-label=t!("questions-answer")
                placeholder=placeholder
                prop:value=form.answers.read_untracked()[at].text.clone()
                on:input=input
            />
        </div>
    }
    .into_any()
}
