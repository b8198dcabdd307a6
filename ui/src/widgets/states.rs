//! Empty, loading and error states.

use coppice_protocol::ErrorCode;

use crate::prelude::*;

pub fn empty(symbol: Icon, title: String, text: String) -> AnyView {
    view! { <div class="empty">{icon(symbol)}<strong>{title}</strong><p>{text}</p></div> }.into_any()
}

/// Fades in late, so that a quick answer shows no flicker.
pub fn loading() -> AnyView {
    view! { <div class="loading" role="status" aria-label=t!("loading")>{spinner()}</div> }.into_any()
}

pub fn failed(error: &Error, retry: impl Fn() + 'static) -> AnyView {
    error_card(error, button("button small", t!("try-again"), retry))
}

pub fn error_card(error: &Error, actions: impl IntoView + 'static) -> AnyView {
    let repair = error.is_repairable().then(crate::shell::repair_button);
    view! {
        <div class="callout error" role="alert">
            {icon(lu::LuCircleAlert)}
            <div class="callout-text">
                <strong>{error_title(error.code)}</strong>
                <p>{translated(&error.message)}</p>
                {error.hint.clone().map(|hint| view! { <p class="muted">{translated(&hint)}</p> })}
                <div class="actions">{repair}{actions.into_any()}</div>
            </div>
        </div>
    }
    .into_any()
}

/// The error in a signal, if there is one.
pub fn error_of(error: RwSignal<Option<Error>>) -> AnyView {
    (move || error.get().map(|error| error_card(&error, ()))).into_any()
}

pub fn warning(text: String) -> AnyView {
    view! {
        <div class="callout warning">{icon(lu::LuTriangleAlert)}<p class="callout-text">{translated(&text)}</p></div>
    }
    .into_any()
}

/// Shows `App::failure` until it is dismissed.
pub fn toast() -> AnyView {
    let failure = app().failure;
    let card = move |error: Error| {
        let dismiss = icon_button(lu::LuX, t!("dismiss"), move || failure.set(None));
        view! { <div class="toast">{error_card(&error, ())}{dismiss}</div> }
    };
    (move || failure.get().map(card)).into_any()
}

pub fn error_title(code: ErrorCode) -> String {
    match code {
        ErrorCode::Invalid => t!("error-invalid"),
        ErrorCode::NotFound => t!("error-not-found"),
        ErrorCode::Taken => t!("error-taken"),
        ErrorCode::Forbidden => t!("error-forbidden"),
        ErrorCode::Busy => t!("error-busy"),
        ErrorCode::StalePreview => t!("error-stale-preview"),
        ErrorCode::CheckpointsGone => t!("error-checkpoints-gone"),
        ErrorCode::TooLarge => t!("error-too-large"),
        ErrorCode::Config => t!("error-config"),
        ErrorCode::NoModel => t!("error-no-model"),
        ErrorCode::Damaged => t!("error-damaged"),
        ErrorCode::NewerVersion => t!("error-newer-version"),
        ErrorCode::Storage => t!("error-storage"),
        ErrorCode::Io => t!("error-io"),
        ErrorCode::Cancelled => t!("error-cancelled"),
        ErrorCode::Auth => t!("error-auth"),
        ErrorCode::Quota => t!("error-quota"),
        ErrorCode::RateLimit => t!("error-rate-limit"),
        ErrorCode::ContextWindow => t!("error-context-window"),
        ErrorCode::Rejected => t!("error-rejected"),
        ErrorCode::Server => t!("error-server"),
        ErrorCode::Network => t!("error-network"),
        ErrorCode::Timeout => t!("error-timeout"),
        ErrorCode::StreamCut => t!("error-stream-cut"),
        ErrorCode::Internal => t!("error-internal"),
    }
}
