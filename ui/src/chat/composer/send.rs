//! Sending what is typed. Text that does not arrive goes back into the box.

use coppice_protocol::{
    Activity, CommandOutcome, CreateSession, DeleteSession, Delivery, GetSession, Image, Picker,
    RestoreTarget, SendMessage, SendWithImages, Sent, as_command,
};

use super::Target;
use crate::{
    chat::{resend, restore},
    panels,
    prelude::*,
    shell::{choose_folder, open_palette},
    state::Draft,
};

pub fn send(target: Target, delivery: Delivery) {
    let (app, draft, session) = (app(), target.draft(), target.session());
    if draft.is_unready() || target.creating.get() {
        return;
    }
    let workspace = app.workspace().map(|workspace| workspace.id);
    if session.is_none() && workspace.is_none() {
        return choose_folder();
    }
    let text = draft.take();
    // A command leaves the images for the next message.
    let images = if as_command(&text).is_some() { Vec::new() } else { draft.take_images() };
    app.notice.set(None);
    app.failure.set(None);
    target.creating.set(session.is_none());
    spawn_local(async move {
        let sent = match (session.clone(), workspace) {
            (Some(session), _) => deliver(session, text.clone(), images.clone(), delivery).await,
            (None, Some(workspace)) => send_first(workspace, text.clone(), images.clone()).await,
            (None, None) => return,
        };
        target.creating.try_set(false);
        match app.report(sent) {
            None => {
                draft.give_back(&text);
                draft.attach(images);
            }
            Some(Sent::Command(CommandOutcome::Resend(again))) => {
                // The rewind takes it back out, so it stays only if the preview is cancelled.
                draft.lend(&text, &[]);
                target.conversation.map(|conversation| conversation.following.try_set(true));
                app.report(resend::start(again).await);
            }
            Some(Sent::Command(outcome)) => follow(target, session, outcome),
            Some(Sent::Message(_)) => {
                app.layout.tab.set(None);
                target.conversation.map(|conversation| conversation.following.try_set(true));
            }
        }
    });
}

async fn deliver(session: SessionId, text: String, images: Vec<Image>, delivery: Delivery) -> Result<Sent> {
    if images.is_empty() {
        return call(SendMessage { session, text, delivery }).await;
    }
    call(SendWithImages { session, text, images, delivery }).await.map(Sent::Message)
}

/// Creates a session for the text, and removes it again if the text left nothing in it.
async fn send_first(workspace: WorkspaceId, text: String, images: Vec<Image>) -> Result<Sent> {
    let (app, choices) = (app(), app().new_session);
    let (model, permission) = (choices.model.get_untracked(), choices.permission.get_untracked());
    let created = call(CreateSession { workspace, model, permission }).await?;
    let session = created.summary.id;
    if let Err(error) = panels::presets::set_up(&session).await {
        return call(DeleteSession { session }).await.and(Err(error));
    }
    let created = call(GetSession { session: session.clone() }).await?;
    let sent = deliver(session.clone(), text, images, Delivery::Queue).await;
    if !matches!(sent, Ok(Sent::Message(_))) {
        let now = call(GetSession { session: session.clone() }).await?;
        let is_untouched = now.head == created.head && now.queue.is_empty() && now.summary.title.is_empty();
        if is_untouched && now.summary.activity == Activity::Idle {
            if (&now.model, now.permission) != (&created.model, created.permission) {
                choices.model.set(now.model);
                choices.permission.set(Some(now.permission));
            }
            call(DeleteSession { session }).await?;
            return sent;
        }
        sent.as_ref().map_err(Error::clone)?;
    }
    // Wider rights are for the one session that they were chosen for.
    choices.permission.set(None);
    choices.plan.set(false);
    if app.session.read_untracked().is_none() {
        Draft::of(Some(&session)).give_back(&Draft::of(None).take());
        Draft::of(Some(&session)).attach(Draft::of(None).take_images());
        app.open(Some(session));
    }
    sent
}

fn follow(target: Target, session: Option<SessionId>, outcome: CommandOutcome) {
    let notice = |text| app().notice.set(Some(text));
    match (outcome, session) {
        (
            CommandOutcome::Restore { target: RestoreTarget::Redo { session }, choices, preview_only: false },
            _,
        ) => {
            restore::redo(session, choices);
        }
        (CommandOutcome::Turn { .. } | CommandOutcome::Resend(_), _) => {}
        (CommandOutcome::Restore { target, choices, .. }, _) => restore::ask(target, choices, None),
        (CommandOutcome::Pick { picker: Picker::Model, .. }, _) => _ = target.model_menu.try_set(true),
        (CommandOutcome::Pick { picker: Picker::Permission, .. }, _) => {
            _ = target.permission_menu.try_set(true)
        }
        (CommandOutcome::Pick { picker: Picker::Rewind, .. }, Some(session)) => {
            restore::pick_message(session)
        }
        (CommandOutcome::Pick { picker: Picker::Command, .. }, _) => open_palette("/"),
        (CommandOutcome::AskKey { holder, name, .. }, _) => panels::thinking::key::ask(holder, name),
        (CommandOutcome::Panel { panel, focus, text }, _) => {
            app().layout.focus.set(focus.map(|focus| (panel.clone(), focus)));
            if !panels::open(&panel) {
                notice(text);
            }
        }
        (CommandOutcome::Notice { text } | CommandOutcome::Pick { text, .. }, _) => notice(text),
    }
}
