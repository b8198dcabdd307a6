//! The settings of the `auto` permission, and its decisions.

use coppice_protocol::{
    ChangeSetting, Danger, GetAutoStatus, Ground, JudgeStages, PermissionDecision, RuleEffect,
};
use serde_json::{Value, json};

use super::{ID, rules::effect_name};
use crate::{i18n, prelude::*, settings::setting};

pub fn section() -> AnyView {
    let status = load(|| {
        app().settings.track();
        app().sessions.track();
        GetAutoStatus { session: None }
    });
    let set = |values: Vec<(&'static str, Value)>| {
        app().attempt(async move {
            for (key, value) in values {
                let change =
                    ChangeSetting::PluginValue { id: ID.into(), key: key.into(), value: Some(value) };
                app().settings.set(Some(call(change).await?));
            }
            Ok(())
        })
    };
    let body = move || {
        let stages = vec![
            (None, None, t!("judge-off")),
            (Some(JudgeStages::Fast), None, t!("judge-fast")),
            (Some(JudgeStages::Thinking), None, t!("judge-thinking")),
            (Some(JudgeStages::Both), None, t!("judge-both")),
        ];
        let judge = choice(
            Choice::Radios,
            t!("judge"),
            stages,
            move || status.with(|it| it.judge).flatten(),
            move |stages| {
                let chosen = stages.map(|stages| ("judge_stages", json!(stages)));
                set(chosen.into_iter().chain([("llm_judge", json!(stages.is_some()))]).collect())
            },
        );
        let effects =
            [RuleEffect::Ask, RuleEffect::Deny].map(|effect| (effect, None, effect_name(effect))).into();
        let otherwise = move || status.with(|it| it.otherwise).unwrap_or(RuleEffect::Ask);
        let otherwise = choice(Choice::Radios, t!("auto-otherwise"), effects, otherwise, move |effect| {
            set(vec![("default_decision", json!(effect))])
        });
        let decisions = Memo::new(move |_| status.with(|it| it.decisions.clone()).unwrap_or_default());
        let log = move || match decisions.get() {
            none if none.is_empty() => empty(lu::LuScale, t!("decisions-none"), t!("decisions-none-text")),
            decisions => decisions.into_iter().map(decision).collect_view().into_any(),
        };
        view! {
            {move || status.with(|it| it.problem.clone()).flatten().map(warning)}
            {setting(t!("judge"), t!("judge-text"), judge)}
            {setting(t!("auto-otherwise"), t!("auto-otherwise-text"), otherwise)}
            <h3 class="settings-heading">{t!("decisions")}</h3>
            {log}
        }
    };
    view! { <p class="muted">{t!("auto-text")}</p>{status.view(body)} }.into_any()
}

fn decision(
    PermissionDecision { time, tool, subject, allowed, asked, ground, .. }: PermissionDecision,
) -> AnyView {
    let (class, outcome) = match (asked, allowed) {
        (false, true) => ("badge good", t!("decision-allowed")),
        (false, false) => ("badge bad", t!("decision-denied")),
        (true, true) => ("badge", t!("decision-approved")),
        (true, false) => ("badge warn", t!("decision-not-approved")),
    };
    view! {
        <div class="rule decision">
            <div class="rule-line">
                <span class=class>{outcome}</span>
                <code>{subject}</code>
                <small class="muted">{move || format::age(time, app().now.get())}</small>
            </div>
            <small class="muted">{i18n::text_or(&format!("tool-{tool}"), &tool)}" · "{explain(ground)}</small>
        </div>
    }
    .into_any()
}

fn explain(ground: Ground) -> String {
    match ground {
        Ground::Rule(text) | Ground::BrokenRule(text) => text,
        Ground::Routine => t!("ground-routine"),
        Ground::Unclear(piece) => t!("ground-unclear", piece = piece),
        Ground::Judge(reason) => t!("ground-judge", reason = reason),
        Ground::JudgeFailed(cause) => t!("ground-judge-failed", cause = translated(&cause)),
        Ground::NoRule => t!("ground-no-rule"),
        Ground::Danger(Danger::Destruction) => t!("danger-destruction"),
        Ground::Danger(Danger::Disk) => t!("danger-disk"),
        Ground::Danger(Danger::RemoteCode) => t!("danger-remote-code"),
        Ground::Danger(Danger::Credentials) => t!("danger-credentials"),
        Ground::Danger(Danger::Configuration) => t!("danger-configuration"),
        Ground::Danger(Danger::System) => t!("danger-system"),
        Ground::Danger(Danger::Privilege) => t!("danger-privilege"),
        Ground::Danger(Danger::Publishing) => t!("danger-publishing"),
        Ground::Danger(Danger::History) => t!("danger-history"),
        Ground::Danger(Danger::Listener) => t!("danger-listener"),
    }
}
