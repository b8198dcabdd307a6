//! Messages that wait for the agent.

use coppice_protocol::{Activity, Delivery, EditQueued, QueueEdit, Queued};

use crate::{
    chat::Conversation,
    prelude::*,
    state::{Draft, focus_composer},
};

pub fn queue(conversation: Conversation) -> AnyView {
    let queue = Memo::new(move |_| {
        let mut queue = conversation.with(|detail| detail.queue.clone()).unwrap_or_default();
        // A message for an idle session only passes through.
        queue.retain(|queued| queued.parked || conversation.activity() != Activity::Idle);
        queue
    });
    let key = |queued: &Queued| (queued.id.clone(), queued.text.clone(), queued.delivery == Delivery::Steer);
    let list = move || {
        view! {
            <ul class="queue" aria-label=t!("queue")>
                <For each=move || queue.get() key=key children=move |queued| entry(conversation, queued) />
            </ul>
        }
    };
    when(move || !queue.read().is_empty(), list)
}

fn entry(conversation: Conversation, queued: Queued) -> AnyView {
    let steers = queued.delivery == Delivery::Steer;
    let (session, queued) = (conversation.session(), StoredValue::new(queued));
    let request =
        move |edit| EditQueued { session: conversation.session(), id: queued.read_value().id.clone(), edit };
    let change = move |edit| {
        app().act(request(edit));
        focus_composer();
    };
    let edited = ArcRwSignal::new(None::<String>);
    // If the message goes out while it is being edited, the new words land in the composer.
    let (unsaved, original) = (edited.clone(), queued.get_value().text);
    on_cleanup(move || {
        if let Some(text) = unsaved.get_untracked().filter(|text| *text != original) {
            Draft::of(Some(&session)).give_back(&text);
        }
    });
    let edited = RwSignal::from(edited);
    let save = move || {
        let Some(text) = edited.write().take() else { return };
        let (request, draft) =
            (request(QueueEdit::Text(text.clone())), Draft::of(Some(&conversation.session())));
        app().attempt(async move { call(request).await.inspect_err(|_| draft.give_back(&text)) });
        focus_composer();
    };
    let keydown = move |event: ev::KeyboardEvent| {
        if dom::is_enter(&event) {
            event.prevent_default();
            save();
        } else if event.key() == "Escape" && !dom::composing(&event) {
            event.prevent_default();
            edited.set(None);
            focus_composer();
        }
    };
    let editor = move || {
        dom::focus_soon(".queue textarea");
        view! {
            <textarea
                class="input"
                rows="2"
                aria-label=t!("queue-text")
                prop:value=queued.get_value().text
                on:input=move |event| edited.set(Some(event_target_value(&event)))
                on:keydown=keydown
            />
            {button("button small", t!("save"), save)}
        }
    };
    let is_idle = Memo::new(move |_| conversation.activity() == Activity::Idle);
    let steer = move || {
        let label = if is_idle.get() { t!("queue-send-now") } else { t!("queue-steer") };
        (is_idle.get() || !steers)
            .then(|| icon_button(lu::LuCornerDownRight, label, move || change(QueueEdit::Steer)))
    };
    let summary = move || {
        view! {
            {crate::panels::images::gallery(queued.read_value().images.clone())}
            <span class="subject">{format::one_line(&queued.read_value().text)}</span>
            {steer}
            {icon_button(lu::LuPencil, t!("queue-edit"), move || edited.set(Some(queued.get_value().text)))}
            {icon_button(lu::LuX, t!("queue-remove"), move || change(QueueEdit::Remove))}
        }
    };
    view! {
        <li>
            <span class="badge" class:good=steers>{if steers { t!("queue-steering") } else { t!("queue-queued") }}</span>
            {when(move || edited.read().is_some(), editor)}
            {when(move || edited.read().is_none(), summary)}
        </li>
    }
    .into_any()
}
