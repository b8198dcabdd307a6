//! The tour's guide, above the composer. Each step does what the person could do by hand.

mod steps;

use coppice_protocol::{CloseWorkspace, ListBranches, StartTour};
use steps::Step;

use crate::{chat::Conversation, extensions::Feature, prelude::*, state::remembered};

pub static FEATURE: Feature = Feature { docks: &[dock], ..Feature::NONE };

pub fn start() {
    app().attempt(async { call(StartTour).await.map(|session| app().open(Some(session))) });
}

/// For the screens that come before the first session.
pub fn invitation() -> AnyView {
    view! {
        <button type="button" class="tour-invitation" aria-label=t!("tour-take") on:click=|_| start()>
            <span class="tour-play">{icon(lu::LuPlay)}</span>
            <span class="spacer"><strong>{t!("tour-take")}</strong><small>{t!("tour-take-text")}</small></span>
            {icon(lu::LuArrowRight)}
        </button>
    }
    .into_any()
}

fn dock(conversation: Conversation) -> AnyView {
    let is_scripted =
        move || conversation.with(|it| it.model.as_ref().is_some_and(|model| model.is_scripted()));
    let is_first = move || conversation.with(|it| it.summary.origin.is_none());
    when(move || is_scripted() == Some(true) && is_first() == Some(true), move || guide(conversation))
}

fn guide(conversation: Conversation) -> AnyView {
    let progress = steps::Progress::follow(conversation);
    // How far it has come in which session. A rewind or a restart does not send it back.
    let reached = remembered("tour", (None::<SessionId>, 0));
    let passed =
        move || reached.with(|(session, at)| if *session == Some(conversation.session()) { *at } else { 0 });
    let go_to = move |at: usize| reached.set((Some(conversation.session()), at));
    let at = Memo::new(move |_| {
        let mut ahead = Step::ALL.iter().enumerate().skip(passed());
        ahead.find(|(_, step)| !progress.is_done(**step)).map_or(Step::ALL.len(), |(at, _)| at)
    });
    Effect::new(move |_| (at.get() > untrack(passed)).then(|| go_to(at.get())));
    let dot = move |index: usize| view! { <i class:done=move || index < at.get() class:now=move || index == at.get() /> };
    let body = move |at: usize| {
        match Step::ALL.get(at).copied() {
        None => farewell(conversation),
        Some(step) => view! {
            <div class="tour-text"><strong>{step.text("title")}</strong><p>{step.text("text")}</p></div>
            {button("button small quiet", t!("tour-skip"), move || go_to(at + 1))}
            <button type="button" class="button small primary" disabled=move || progress.is_busy() on:click=move |_| step.play(progress)>
                {step.text("button")}
            </button>
        }
        .into_any(),
    }
    };
    view! {
        <section class="tour" aria-label=t!("tour")>
            <header>
                {t!("tour")}
                <span class="tour-dots" aria-hidden="true">{(0..Step::ALL.len()).map(dot).collect_view()}</span>
                <span class="spacer" />
                <span class="subject">{t!("tour-scripted")}</span>
            </header>
            <div class="tour-step" aria-live="polite">{keyed(move || at.get(), body)}</div>
        </section>
    }
    .into_any()
}

fn farewell(conversation: Conversation) -> AnyView {
    let leave = move || {
        let Some(workspace) = conversation.with(|it| it.summary.workspace.clone()) else { return };
        app().attempt(async move {
            let branches = call(ListBranches).await?.branches.into_iter();
            let racers = branches.filter(|it| it.parent.workspace == workspace).map(|it| it.own.workspace);
            for workspace in racers.chain([workspace.clone()]) {
                call(CloseWorkspace { workspace }).await?;
            }
            app().open(None);
            Ok(())
        });
    };
    view! {
        <div class="tour-text"><strong>{t!("tour-end-title")}</strong><p>{t!("tour-end-text")}</p></div>
        {button("button small primary", t!("tour-end-button"), leave)}
    }
    .into_any()
}
