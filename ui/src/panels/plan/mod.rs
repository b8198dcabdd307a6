//! Plan mode: its switch in the composer, and the review.

use coppice_protocol::{PLAN_TOOL, PlanMode, RenderPlan, ReviewPlan, SetPlanMode, ToolCard, ToolStatus};

use super::questions::asking;
use crate::{
    chat::{Conversation, Fold, call_status},
    extensions::Feature,
    prelude::*,
    state::focus_composer,
};

pub static FEATURE: Feature = Feature {
    docks: &[review],
    composer_buttons: &[session_switch],
    tool_cards: &[(PLAN_TOOL, card)],
    ..Feature::NONE
};

fn switch(on: Signal<bool>, set: impl Fn(bool) + 'static) -> AnyView {
    let click = move |_| {
        set(!on.get());
        focus_composer();
    };
    let button = view! {
        <button
            type="button"
            class="picker plan-switch"
            aria-label=t!("plugin-plan")
            title=t!("plan-hint")
            aria-pressed=move || aria(on.get())
            on:click=click
        >
            {icon(lu::LuClipboardList)}
            <span>{move || on.get().then(|| t!("plugin-plan"))}</span>
        </button>
    };
    view! { <span class="plan-slot" hidden=|| !app().has_plugin("plan")>{button}</span> }.into_any()
}

fn session_switch(conversation: Conversation) -> AnyView {
    let mode = conversation.state::<PlanMode>();
    let set = move |on| app().act(SetPlanMode { session: conversation.session(), on });
    when(
        move || conversation.with(|detail| detail.summary.parent_agent().is_none()) == Some(true),
        move || switch(Signal::derive(move || mode.read().on), set),
    )
}

/// For the session that the first message will create.
pub fn start_switch() -> AnyView {
    let on = app().new_session.plan;
    switch(on.into(), move |now| on.set(now))
}

fn rendered(plan: String) -> AnyView {
    let html = load(move || RenderPlan { plan: plan.clone() });
    html.view(move || markdown(move |show| _ = html.with(|html| show(html, ""))))
}

fn review(conversation: Conversation) -> AnyView {
    let mode = conversation.state::<PlanMode>();
    let card = move |plan: String| {
        let plan = StoredValue::new(plan);
        let body = move |aside: Callback<()>| {
            let decided = StoredValue::new(false);
            let decide = move |approve| {
                if !std::mem::replace(&mut *decided.write_value(), true) {
                    let request = call(ReviewPlan { session: conversation.session(), approve });
                    app().attempt(
                        async move { request.await.inspect_err(|_| _ = decided.try_set_value(false)) },
                    );
                    focus_composer();
                }
            };
            view! {
                <div class="asking-body" tabindex="0">{rendered(plan.get_value())}</div>
                <div class="actions">
                    <span class="spacer" />
                    {button("button quiet", t!("plan-chat"), move || aside.run(()))}
                    {button("button", t!("plan-refuse"), move || decide(false))}
                    {button("button primary", t!("plan-approve"), move || decide(true))}
                </div>
            }
            .into_any()
        };
        asking(conversation, lu::LuClipboardList, t!("plan-review"), body)
    };
    keyed(move || mode.read().proposal.clone(), move |plan| plan.map(card))
}

fn card(_: Conversation, card: Memo<ToolCard>, output: Signal<String>) -> AnyView {
    let body = move || match card.read().data.as_str() {
        Some(plan) => view! { <div class="plan-text">{rendered(plan.to_owned())}</div> }.into_any(),
        None => view! { <pre class="output">{output}</pre> }.into_any(),
    };
    view! {
        <Fold
            symbol=lu::LuClipboardList
            verb=t!("tool-exit_plan_mode")
            subject=Signal::derive(move || card.read().subject.clone())
            busy=Signal::derive(move || matches!(card.read().status, ToolStatus::Pending | ToolStatus::Running))
            status=(move || call_status(&card.read())).into_any()
        >
            {body}
        </Fold>
    }
    .into_any()
}
