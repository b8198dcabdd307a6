//! The message box, and everything that docks above it.

mod approval;
mod commands;
mod dock;
mod queue;
mod send;

use coppice_protocol::{
    Activity, Delivery, EditSession, ModelChoice, Permission, SessionDetail, SessionEdit, Stop,
};

use self::commands::Commands;
use super::Conversation;
use crate::{
    extensions::each,
    panels::images::attach,
    panels::mentions::Mentions,
    prelude::*,
    settings::{model_picker, permission_picker},
    state::{Draft, focus_composer},
};

/// Two presses of Esc within this many milliseconds stop the turn.
const DOUBLE_PRESS: i64 = 800;

/// Where a message goes: to a session, or to the one that it creates.
#[derive(Clone, Copy)]
struct Target {
    conversation: Option<Conversation>,
    model_menu: RwSignal<bool>,
    permission_menu: RwSignal<bool>,
    /// The first message is on its way, and its session is not on screen yet.
    creating: RwSignal<bool>,
}

impl Target {
    fn session(self) -> Option<SessionId> {
        self.conversation.map(Conversation::session)
    }

    fn draft(self) -> Draft {
        Draft::of(self.session().as_ref())
    }

    fn with<T>(self, read: impl FnOnce(&SessionDetail) -> T) -> Option<T> {
        self.conversation?.with(read)
    }

    fn is_busy(self) -> bool {
        self.conversation.is_some_and(|conversation| conversation.activity() != Activity::Idle)
    }

    fn stop(self) {
        if let Some(session) = self.session() {
            app().act(Stop { session });
            focus_composer();
        }
    }

    fn model(self) -> Option<ModelChoice> {
        let chosen =
            || app().new_session.model.get().or_else(|| app().setting(|settings| settings.model.clone()));
        self.with(|detail| detail.model.clone()).unwrap_or_else(chosen)
    }

    fn permission(self) -> Permission {
        let chosen = self.with(|detail| detail.permission).or_else(|| app().new_session.permission.get());
        chosen.unwrap_or_else(|| app().setting(|settings| settings.permission))
    }

    fn edit(self, edit: SessionEdit) {
        match (self.session(), edit) {
            (Some(session), edit) => app().act(EditSession { session, edit }),
            (None, SessionEdit::Model(model)) => app().new_session.model.set(Some(model)),
            (None, SessionEdit::Permission(permission)) => app().new_session.permission.set(Some(permission)),
            (None, SessionEdit::Title(_) | SessionEdit::Archived(_)) => {}
        }
        focus_composer();
    }
}

/// Without a conversation, the first message creates a session.
#[component]
pub fn Composer(#[prop(optional)] conversation: Option<Conversation>) -> AnyView {
    let target = Target {
        conversation,
        model_menu: RwSignal::default(),
        permission_menu: RwSignal::default(),
        creating: RwSignal::default(),
    };
    let text = Memo::new(move |_| target.draft().get());
    let is_blank = move || target.draft().is_unready();
    let is_busy = Memo::new(move |_| target.is_busy());
    let approval = Memo::new(move |_| target.with(|detail| detail.approval.clone()).flatten());
    stop_on_double_escape(target);
    let stop = move || {
        view! { <span class="stop">{icon_button(lu::LuSquare, t!("stop"), move || target.stop())}</span> }
    };
    let send = move || {
        let click = move |_| {
            send::send(target, delivery(false));
            focus_composer();
        };
        view! {
            <button type="button" class="icon-button send" aria-label=t!("send") title=t!("send") disabled=is_blank on:click=click>
                {icon(lu::LuArrowUp)}
            </button>
        }
    };
    let model = model_picker(
        Signal::derive(move || target.model()),
        move |model| target.edit(SessionEdit::Model(model)),
        target.model_menu,
    );
    let permission = permission_picker(
        Signal::derive(move || target.permission()),
        move |permission| target.edit(SessionEdit::Permission(permission)),
        target.permission_menu,
    );
    // Behind an approval the box is out of sight but keeps the focus, so typing brings it back and
    // no key meant for it can answer the approval.
    let is_covered = move || approval.read().is_some() && text.read().is_empty();
    view! {
        <div class="dock column">
            {dock::notice()}
            {when(move || conversation.is_none_or(|it| it.drawn.get()), move || dock::features(conversation))}
            {conversation.map(|conversation| (dock::redo_bar(conversation), queue::queue(conversation)))}
            {move || approval.get().map(|approval| approval::card(target, approval))}
            <div class="composer" class:covered=is_covered>
                {attach::tray(move || target.draft())}
                {message_box(target, text, is_busy)}
                <div class="composer-bar">
                    {attach::button(move || target.draft())}
                    {permission}
                    {conversation.is_none().then(crate::panels::plan::start_switch)}
                    {conversation.map(|conversation| each(|it| it.composer_buttons).map(|button| button(conversation)).collect_view())}
                    <span class="spacer" />
                    {model}
                    {when(move || is_busy.get() && approval.read().is_none(), stop)}
                    {when(move || !is_busy.get() || !is_blank(), send)}
                </div>
            </div>
            {conversation.map(dock::status)}
        </div>
    }
    .into_any()
}

/// What Enter does to a busy agent, or with `other`, what Mod+Enter does.
fn delivery(other: bool) -> Delivery {
    match (app().setting(|settings| settings.busy_enter), other) {
        (Delivery::Queue, false) | (Delivery::Steer, true) => Delivery::Queue,
        (Delivery::Steer, false) | (Delivery::Queue, true) => Delivery::Steer,
    }
}

fn message_box(target: Target, text: Memo<String>, is_busy: Memo<bool>) -> AnyView {
    let node = NodeRef::<html::Textarea>::new();
    let (commands, mentions) = (Commands::new(target, text), Mentions::new(node, text));
    Effect::new(move |_| node.get().map(|node| node.focus()));
    Effect::new(move |_| {
        let (node, text) = (node.get()?, text.read());
        // Setting the value that it already has would end a composition.
        (node.value() != *text).then(|| node.set_value(&text))
    });
    let keydown = move |event: ev::KeyboardEvent| {
        if !dom::composing(&event)
            && !commands.handle(&event)
            && !mentions.handle(&event)
            && dom::is_enter(&event)
        {
            event.prevent_default();
            send::send(target, delivery(dom::has_mod(&event)));
        }
    };
    let placeholder = move || match (target.conversation, is_busy.get(), delivery(false)) {
        (None, ..) => t!("placeholder-new"),
        (_, false, _) => t!("placeholder"),
        (_, true, Delivery::Queue) => t!("placeholder-queue", keys = dom::shortcut("Enter")),
        (_, true, Delivery::Steer) => t!("placeholder-steer", keys = dom::shortcut("Enter")),
    };
    view! {
        {commands.view()}
        {mentions.view()}
        // The style sheet sizes the box by an unseen copy of the text.
        <div class="grow" data-text=move || text.with(|text| text[..text.floor_char_boundary(4000)].to_owned())>
            <textarea
                node_ref=node
                rows="1"
                aria-label=t!("message")
                aria-activedescendant=move || commands.active_id().or_else(|| mentions.active_id())
                placeholder=placeholder
                on:input=move |event| {
                    target.draft().set(event_target_value(&event));
                    mentions.follow_caret();
                }
                on:keyup=move |_| mentions.follow_caret()
                on:click=move |_| mentions.follow_caret()
                on:keydown=keydown
                on:paste=move |event| attach::paste(target.draft(), &event)
            />
        </div>
    }
    .into_any()
}

fn stop_on_double_escape(target: Target) {
    let last = StoredValue::new(0);
    dom::on_key(move |event| {
        let is_free =
            !event.default_prevented() && !event.repeat() && app().dialog.read_untracked().is_none();
        if event.key() == "Escape" && is_free && !dom::composing(&event) && untrack(|| target.is_busy()) {
            if dom::now() - last.get_value() < DOUBLE_PRESS {
                target.stop();
            }
            last.set_value(dom::now());
        }
    });
}
