//! The page of hooks and their recent runs.

use coppice_protocol::{ChangeSetting, HookInfo, HookList, HookOutcome, HookRun, ListHooks};

use crate::{
    chat::Fold,
    extensions::{Feature, SettingsPage},
    prelude::*,
    settings::{
        entries::{self, badge},
        setting,
    },
};

pub static FEATURE: Feature = Feature {
    settings_pages: &[SettingsPage {
        id: "hooks",
        title: || t!("plugin-hooks"),
        icon: lu::LuWebhook,
        view: page,
    }],
    ..Feature::NONE
};

/// In the chat.
pub fn failure_row(place: String, text: String) -> AnyView {
    view! {
        <Fold symbol=lu::LuTriangleAlert verb=t!("hooks-failure") subject=place>
            <pre class="output">{translated(&text)}</pre>
        </Fold>
    }
    .into_any()
}

fn page() -> AnyView {
    let loaded = load(|| ListHooks { folder: entries::folder() });
    entries::keep_fresh(loaded, "hooks");
    let list: Memo<HookList> = Memo::new(move |_| loaded.with(Clone::clone).unwrap_or_default());
    let body = move || {
        let hooks = Memo::new(move |_| list.read().hooks.clone());
        let on = Signal::derive(move || list.read().claude_code);
        let set = |on: bool| {
            let (id, key) = ("hooks".into(), "claude_code".into());
            app().change_setting(ChangeSetting::PluginValue { id, key, value: on.then(|| true.into()) });
        };
        let switch = view! { <Switch label=t!("hooks-claude-code") on set /> };
        let runs = move || {
            view! {
                <div class="settings-heading"><h3>{t!("hooks-runs")}</h3></div>
                <For each=move || list.get().runs key=|run| (run.time, run.command.clone(), run.duration_ms) children=run />
            }
        };
        view! {
            {entries::problems(move || list.read().problems.clone())}
            {when(move || hooks.read().iter().any(|hook| hook.waiting), || entries::awaiting_trust(t!("hooks-awaiting-trust")))}
            {move || hooks.get().into_iter().map(hook).collect_view()}
            {when(move || hooks.read().is_empty(), || empty(lu::LuWebhook, t!("hooks-none"), t!("hooks-none-text")))}
            {setting(t!("hooks-claude-code"), t!("hooks-claude-code-text"), switch)}
            {entries::place(t!("hooks-own-file"), list.read().path.clone())}
            {when(move || !list.read().runs.is_empty(), runs)}
        }
    };
    let reload = icon_button(lu::LuRefreshCw, t!("entries-reload"), move || loaded.reload());
    view! { <div class="setup-page">{entries::heading(t!("plugin-hooks"), t!("plugin-hooks-summary"), reload)}{loaded.view(body)}</div> }
        .into_any()
}

fn hook(HookInfo { event, matcher, command, path, line, personal, waiting }: HookInfo) -> AnyView {
    let title = if matcher.is_empty() { event.to_string() } else { format!("{event} · {matcher}") };
    let marks = (
        (!personal).then(|| badge("", t!("entries-this-folder"))),
        waiting.then(|| badge("warn", t!("entries-untrusted"))),
    );
    let text = format::one_line(&command);
    let details = move || {
        (
            view! { <pre class="output">{command.clone()}</pre> },
            entries::place(t!("hooks-line", line = line), path.clone()),
        )
    };
    entries::entry(title, text, marks, details)
}

fn run(HookRun { time, event, command, outcome, duration_ms, output, .. }: HookRun) -> AnyView {
    let outcome = match outcome {
        HookOutcome::Passed => badge("good", t!("hooks-passed")),
        HookOutcome::Blocked => badge("warn", t!("hooks-blocked")),
        HookOutcome::Asked => badge("warn", t!("hooks-asked")),
        HookOutcome::Failed => badge("bad", t!("hooks-failed")),
        HookOutcome::TimedOut => badge("bad", t!("hooks-timed-out")),
    };
    let timing =
        move || format!("{} · {}", format::age(time, app().now.get()), format::duration(duration_ms));
    let details = move || view! { <pre class="output" tabindex="0" data-empty=t!("no-output") prop:textContent=output.clone() /> };
    entries::entry(
        event.to_string(),
        format::one_line(&command),
        (view! { <small class="muted">{timing}</small> }, outcome),
        details,
    )
}
