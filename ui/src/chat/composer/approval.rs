//! The card that asks whether a call may run.

use coppice_protocol::{AnswerApproval, Approval, ApprovalReason, ChangeRules};

use super::Target;
use crate::{i18n, prelude::*, state::focus_composer};

const PATCH_PAGE: usize = 500;

pub fn card(target: Target, approval: Approval) -> AnyView {
    let Approval { id, tool, reason, subject, note, patch, rules } = approval;
    let id = StoredValue::new(id);
    let answer = move |allow| {
        if let Some(session) = target.session() {
            app().act(AnswerApproval { session, approval: id.get_value(), allow });
            focus_composer();
        }
    };
    let (is_ruling, can_rule) = (RwSignal::new(false), !rules.is_empty());
    let rules = StoredValue::new(rules);
    let stop = move || view! { <span class="stop">{icon_button(lu::LuSquare, t!("stop"), move || target.stop())}</span> };
    let choices = move || {
        view! {
            <div class="actions">
                {button("button", t!("reject"), move || answer(false))}
                {button("button primary", if reason == ApprovalReason::Lasting { t!("allow-lasting") } else { t!("allow-once") }, move || answer(true))}
                {can_rule.then(|| button("button quiet", t!("always-allow"), move || is_ruling.set(true)))}
                <span class="spacer" />
                {stop()}
            </div>
        }
    };
    let ruling = move || rule_form(rules.get_value(), is_ruling, move || answer(true), stop().into_any());
    let keydown = move |event: ev::KeyboardEvent| {
        if event.key() == "Escape" {
            event.prevent_default();
            if is_ruling.get() { is_ruling.set(false) } else { answer(false) }
        }
    };
    // Stop stays where it was, and Allow is far from it: the card may appear under a moving pointer.
    view! {
        <section class="approval" role="group" aria-label=t!("approval") on:keydown=keydown>
            <header role="alert">
                {icon(lu::LuShieldAlert)}
                {t!("approval")}
                <span class="badge warn">{i18n::text_or(&format!("tool-{tool}"), &tool)}</span>
            </header>
            <strong>{explain(reason)}</strong>
            {note.map(|note| view! { <p class="muted">{note}</p> })}
            <pre class="output" tabindex="0">{subject}</pre>
            {patch.map(patch_view)}
            {when(move || !is_ruling.get(), choices)}
            {when(move || is_ruling.get(), ruling)}
        </section>
    }
    .into_any()
}

/// The proposed rules, which the person may change before they are saved.
fn rule_form(
    rules: Vec<String>,
    is_open: RwSignal<bool>,
    allow: impl Fn() + Copy + 'static,
    stop: AnyView,
) -> AnyView {
    let is_unconfined = rules.iter().any(|rule| rule.starts_with("allow bash("));
    let rules = StoredValue::new(rules.into_iter().map(RwSignal::new).collect::<Vec<_>>());
    let (is_here, error) = (RwSignal::new(true), RwSignal::new(None));
    let save = move || {
        let Some(workspace) = app().workspace() else { return };
        let rules = rules.get_value().iter().map(Get::get).filter(|rule| !rule.trim().is_empty()).collect();
        let change = ChangeRules::Add { rules, folder: is_here.get().then_some(workspace.path) };
        spawn_local(async move {
            let saved = call(change).await;
            // The card is gone if the turn was stopped meanwhile.
            if error.try_set(saved.clone().err()).is_none() && saved.is_ok() {
                allow();
            }
        });
    };
    let scopes = vec![(true, None, t!("rule-here")), (false, None, t!("rule-everywhere"))];
    dom::focus_soon(".approval-rules .input");
    view! {
        <div class="approval-rules">
            <p class="muted">{if is_unconfined { t!("always-allow-unconfined") } else { t!("always-allow-text") }}</p>
            {rules.get_value().into_iter().map(|value| view! { <TextInput label=t!("rule") value /> }).collect_view()}
            {error_of(error)}
        </div>
        // A double click on the button that opened this must not save.
        <div class="actions" on:click:capture=dom::single_click>
            {button("button", t!("cancel"), move || is_open.set(false))}
            {button("button primary", t!("always-allow-save"), save)}
            {choice(Choice::Radios, t!("rule-scope"), scopes, move || is_here.get(), move |next| is_here.set(next))}
            <span class="spacer" />
            {stop}
        </div>
    }
    .into_any()
}

fn patch_view(patch: String) -> AnyView {
    let mut in_header = false;
    let classify = |line: &str| {
        in_header = line.starts_with("diff --git ") || in_header && !line.starts_with("@@");
        let class = match line.chars().next() {
            _ if line.starts_with("diff --git ") => "heading",
            _ if in_header && ["index ", "--- ", "+++ "].iter().any(|start| line.starts_with(start)) => {
                return None;
            }
            _ if in_header => "hunk",
            Some('@') => "hunk",
            Some('+') => "added",
            Some('-') => "removed",
            _ => "",
        };
        Some((class, format!("{}\n", line.strip_prefix("diff --git ").unwrap_or(line))))
    };
    let lines = StoredValue::new(patch.lines().filter_map(classify).collect::<Vec<_>>());
    let (total, pages) = (lines.read_value().len(), RwSignal::new(1));
    let page = move |page: usize| {
        let line =
            |(class, text): &(&'static str, String)| view! { <span class=*class>{text.clone()}</span> };
        lines.read_value().iter().skip(page * PATCH_PAGE).take(PATCH_PAGE).map(line).collect_view()
    };
    let more = move || {
        let left = total.checked_sub(pages.get() * PATCH_PAGE).filter(|left| *left > 0)?;
        Some(button("button small", t!("approval-more-lines", count = left), move || *pages.write() += 1))
    };
    view! {
        <pre class="output approval-patch" tabindex="0" role="group" aria-label=t!("approval-patch")>
            <For each=move || 0..pages.get() key=|page| *page children=page />
            {more}
        </pre>
    }
    .into_any()
}

fn explain(reason: ApprovalReason) -> String {
    match reason {
        ApprovalReason::ReadOnly => t!("approval-read-only"),
        ApprovalReason::OutsideWorkspace => t!("approval-outside-workspace"),
        ApprovalReason::NotCovered => t!("approval-not-covered"),
        ApprovalReason::Credentials => t!("approval-credentials"),
        ApprovalReason::LeaveSandbox => t!("approval-leave-sandbox"),
        ApprovalReason::Restore => t!("approval-restore"),
        ApprovalReason::GitWrite => t!("approval-git-write"),
        ApprovalReason::WiderSession => t!("approval-wider-session"),
        ApprovalReason::Flagged => t!("approval-flagged"),
        ApprovalReason::External => t!("approval-external"),
        ApprovalReason::Network => t!("approval-network"),
        ApprovalReason::PrivateAddress => t!("approval-private-address"),
        ApprovalReason::Undecided => t!("approval-undecided"),
        ApprovalReason::Lasting => t!("approval-lasting"),
        ApprovalReason::NoSandbox => t!("approval-no-sandbox"),
        ApprovalReason::NoCheckpoint => t!("approval-no-checkpoint"),
    }
}
