//! The names of a branch's states, actions and obstacles.

use coppice_protocol::{
    Branch, BranchState, LeftReason, Obstacle, OperationKind, OperationState, OriginKind, Phase, Side,
};

use crate::prelude::*;

const NAMED_FILES: usize = 3;

pub fn badge(class: &'static str, text: String) -> AnyView {
    view! { <span class=format!("badge {class}")>{text}</span> }.into_any()
}

/// Nothing for a branch that is simply ready.
pub fn state_badge(branch: &Branch) -> Option<AnyView> {
    Some(match branch.state {
        BranchState::Ready if branch.applied.is_some() => badge("good", t!("branch-state-applied")),
        BranchState::Ready => return None,
        BranchState::Merged => badge("good", t!("branch-state-merged")),
        BranchState::Conflicted => badge("warn", t!("branch-state-conflicted")),
        BranchState::RecoveryRequired => badge("bad", t!("branch-state-recovery")),
        BranchState::Missing => badge("bad", t!("branch-state-missing")),
        BranchState::Removed => badge("", t!("branch-state-removed")),
        BranchState::Discarded => badge("", t!("branch-state-discarded")),
        BranchState::Purged => badge("", t!("branch-state-purged")),
    })
}

pub fn outcome_badge(state: OperationState) -> AnyView {
    match state {
        OperationState::Running => badge("", t!("branch-state-running")),
        OperationState::Succeeded => badge("good", t!("branch-state-done")),
        OperationState::Conflicted => badge("warn", t!("branch-state-conflicted")),
        OperationState::Failed => badge("", t!("branch-state-failed")),
        OperationState::RecoveryRequired => badge("bad", t!("branch-state-recovery")),
    }
}

pub fn kind(kind: Option<OriginKind>) -> (Icon, String) {
    match kind {
        None => (lu::LuMessageSquare, t!("branch-kind-session")),
        Some(OriginKind::Branch) => (lu::LuGitBranch, t!("branch-kind-branch")),
        Some(OriginKind::Fork) => (lu::LuGitFork, t!("branch-kind-fork")),
        Some(OriginKind::Thinking) => (lu::LuLightbulb, t!("branch-kind-thinking")),
        Some(OriginKind::Bridge) => (lu::LuSend, t!("branch-kind-bridge")),
        Some(OriginKind::Subagent) => (lu::LuBot, t!("tool-subagent")),
    }
}

pub fn action(kind: OperationKind) -> String {
    match kind {
        OperationKind::Create => t!("branch-do-create"),
        OperationKind::Merge => t!("branch-do-merge"),
        OperationKind::Sync => t!("branch-do-sync"),
        OperationKind::Apply => t!("branch-do-apply"),
        OperationKind::UndoApply => t!("branch-do-undo-apply"),
        OperationKind::Commit => t!("branch-do-commit"),
        OperationKind::AbortMerge => t!("branch-do-abort"),
        OperationKind::Check => t!("branch-do-check"),
        OperationKind::Remove => t!("branch-do-remove"),
        OperationKind::Discard => t!("branch-do-discard"),
        OperationKind::Restore => t!("branch-do-restore"),
        OperationKind::Purge => t!("branch-do-purge"),
    }
}

pub fn explanation(kind: OperationKind) -> String {
    match kind {
        OperationKind::Merge => t!("branch-about-merge"),
        OperationKind::Sync => t!("branch-about-sync"),
        OperationKind::Apply => t!("branch-about-apply"),
        OperationKind::UndoApply => t!("branch-about-undo-apply"),
        OperationKind::Commit => t!("branch-about-commit"),
        OperationKind::AbortMerge => t!("branch-about-abort"),
        OperationKind::Check | OperationKind::Create => t!("branch-about-check"),
        OperationKind::Remove => t!("branch-about-remove"),
        OperationKind::Discard => t!("branch-about-discard"),
        OperationKind::Restore => t!("branch-about-restore"),
        OperationKind::Purge => t!("branch-about-purge"),
    }
}

pub fn phase(phase: Phase) -> String {
    match phase {
        Phase::Plan => t!("branch-phase-plan"),
        Phase::Capture => t!("branch-phase-capture"),
        Phase::CreateWorktree => t!("branch-phase-worktree"),
        Phase::Carry => t!("branch-phase-carry"),
        Phase::CreateSession => t!("branch-phase-session"),
        Phase::Checkpoint | Phase::Save => t!("branch-phase-save"),
        Phase::Write | Phase::Move => t!("branch-phase-write"),
        Phase::Unregister | Phase::Completed => t!("branch-phase-finish"),
    }
}

pub fn left(reason: LeftReason) -> String {
    match reason {
        LeftReason::Ignored => t!("branch-left-ignored"),
        LeftReason::Link => t!("branch-left-link"),
        LeftReason::Repository => t!("branch-left-repository"),
        LeftReason::NotCovered => t!("branch-left-not-covered"),
    }
}

pub fn some_of(paths: &[String], total: usize) -> String {
    paths[..paths.len().min(NAMED_FILES)].join(", ") + if total > NAMED_FILES { ", …" } else { "" }
}

pub fn obstacle(obstacle: &Obstacle) -> String {
    let side =
        if obstacle.side() == Some(Side::Parent) { t!("branch-side-parent") } else { t!("branch-side-own") };
    match obstacle.clone() {
        Obstacle::Interrupted { .. } => t!("branch-why-interrupted"),
        Obstacle::Removed => t!("branch-why-removed"),
        Obstacle::Missing { .. } => t!("branch-why-missing", side = side),
        Obstacle::Foreign { .. } => t!("branch-why-foreign", side = side),
        Obstacle::OtherBranch { expected, found, .. } => {
            t!("branch-why-other", side = side, expected = expected, found = found)
        }
        Obstacle::Running { .. } => t!("branch-why-running", side = side),
        Obstacle::IndexLocked { path, .. } => t!("branch-why-locked", path = path),
        Obstacle::Merging { files, .. } if files.is_empty() => t!("branch-why-merging", side = side),
        Obstacle::Merging { files, .. } => {
            t!("branch-why-conflicts", side = side, files = some_of(&files, files.len()))
        }
        Obstacle::Uncommitted { files, total, .. } => {
            t!("branch-why-uncommitted", side = side, count = total, files = some_of(&files, total as usize))
        }
        Obstacle::Unmerged { commits } => t!("branch-why-unmerged", count = commits),
        Obstacle::Unchecked => t!("branch-why-unchecked"),
    }
}
