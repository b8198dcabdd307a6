//! The card that asks whether a call may run.

use coppice_protocol::{AnswerApproval, Approval, ApprovalReason};

use super::Target;
use crate::{i18n, prelude::*, state::focus_composer};

pub fn card(target: Target, approval: Approval) -> AnyView {
    let Approval { id, tool, reason, subject, note, .. } = approval;
    let id = StoredValue::new(id);
    let answer = move |allow| {
        if let Some(session) = target.session() {
            app().act(AnswerApproval { session, approval: id.get_value(), allow });
            focus_composer();
        }
    };
    let keydown = move |event: ev::KeyboardEvent| {
        if event.key() == "Escape" {
            event.prevent_default();
            answer(false);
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
            <div class="actions">
                {button("button", t!("reject"), move || answer(false))}
                {button("button primary", t!("allow-once"), move || answer(true))}
                <span class="spacer" />
                <span class="stop">{icon_button(lu::LuSquare, t!("stop"), move || target.stop())}</span>
            </div>
        </section>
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
        ApprovalReason::NoSandbox => t!("approval-no-sandbox"),
        ApprovalReason::NoCheckpoint => t!("approval-no-checkpoint"),
    }
}
