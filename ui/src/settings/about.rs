//! How this installation is doing, and what to send along with a bug report.

use coppice_protocol::{Check, Diagnostics, GetDiagnostics, Health, WindowCall};

use super::setting;
use crate::{prelude::*, transport};

pub fn page() -> AnyView {
    let diagnostics = load(|| GetDiagnostics);
    let quit = desktop_button(t!("desktop-quit"), WindowCall::Quit);
    let version = t!("about-version", version = app().setting(|settings| settings.version.clone()));
    view! {
        <div class="about">{logo()}{setting("Coppice".into(), version, quit)}</div>
        {diagnostics.view(move || diagnostics.with(Diagnostics::clone).map(report))}
    }
    .into_any()
}

fn desktop_button(label: String, call: WindowCall) -> Option<AnyView> {
    let tell = move || app().attempt(transport::tell(call.clone()));
    (!transport::in_browser()).then(|| button("button small", label, tell))
}

fn report(Diagnostics { checks, log_folder, text }: Diagnostics) -> AnyView {
    let shown = text.clone();
    let click = move |event: ev::MouseEvent| {
        if let Some(button) = dom::closest(&event, "button") {
            copy(&text, button);
        }
    };
    let copy = view! {
        <button type="button" class="button small about-copy" on:click=click>
            {icon(lu::LuCopy)}
            {icon(lu::LuCheck)}
            {t!("about-copy")}
        </button>
    };
    let logs = desktop_button(t!("about-open-logs"), WindowCall::OpenLogs);
    let repair = checks.iter().any(|check| check.health == Health::Damaged).then(crate::shell::repair_button);
    view! {
        {setting(t!("about-diagnostics"), t!("about-diagnostics-text"), copy)}
        {setting(t!("about-logs"), log_folder, logs)}
        <h3 class="settings-heading">{t!("about-health")}</h3>
        <ul class="health">{checks.into_iter().filter(|check| check.name != "logs").map(check).collect_view()}</ul>
        {repair.map(|repair| view! { <div class="actions">{repair}</div> })}
        <details class="about-report"><summary>{t!("about-report")}</summary><pre>{shown}</pre></details>
    }
    .into_any()
}

fn check(Check { name, health, detail }: Check) -> impl IntoView {
    let (class, symbol, state) = match health {
        Health::Ok => ("is-ok", lu::LuCircleCheck, t!("about-ok")),
        Health::Warning => ("is-warning", lu::LuTriangleAlert, t!("about-warning")),
        Health::Damaged => ("is-damaged", lu::LuCircleX, t!("about-damaged")),
    };
    view! {
        <li>
            <span class=class role="img" aria-label=state>{icon(symbol)}</span>
            <strong>{t!("about-check", name = name)}</strong>
            <span class="muted">{translated(&detail)}</span>
        </li>
    }
}
