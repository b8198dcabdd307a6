//! The files of a restore, each with its tick box and diff.

use coppice_protocol::{FileAction, FileChoices, RestoreTarget, RestoredFile, RewindScope, SkipReason};

use super::plan::Plan;
use crate::prelude::*;

/// With more files than this, their diffs start folded.
const FEW_FILES: usize = 2;

pub fn list(plan: Plan, workspace: WorkspaceId) -> AnyView {
    let shown = RwSignal::new(FILES_PER_PAGE as usize);
    let count = move |wanted: fn(&RestoredFile) -> bool| {
        plan.files(|files| files.iter().filter(|file| wanted(file)).count()).unwrap_or(0)
    };
    let left = move || count(|_| true).saturating_sub(shown.get());
    // Skipped files come first, where they are seen, and no file moves when its box is ticked.
    let order = Memo::new(move |before: Option<&Vec<String>>| {
        let mut files = plan.files(<[_]>::to_vec).unwrap_or_default();
        files.sort_by_key(|file| file.action != FileAction::Skip);
        let paths: Vec<_> = files.into_iter().map(|file| file.path).collect();
        let set = |paths: &[String]| paths.iter().cloned().collect::<std::collections::HashSet<_>>();
        before.filter(|before| set(before) == set(&paths)).cloned().unwrap_or(paths)
    });
    let paths = move || order.read().iter().take(shown.get()).cloned().collect::<Vec<_>>();
    let may_grow = move || {
        plan.must_stop()
            && matches!(*plan.target.read(), RestoreTarget::Rewind { scope, .. } if scope != RewindScope::Chat)
    };
    let summary = move || match (count(|file| file.action != FileAction::Skip), may_grow()) {
        (0, false) => t!("restore-files-stay"),
        (0, true) => t!("restore-files-pending"),
        (count, false) => t!("restore-files", count = count),
        (count, true) => format!("{} {}", t!("restore-files", count = count), t!("restore-files-pending")),
    };
    let more = move || {
        let more = move || *shown.write() += FILES_PER_PAGE as usize;
        (left() > 0).then(|| button("button quiet small", t!("files-more", count = left()), more))
    };
    let has_conflicts = move || {
        plan.choices.read().force
            || count(|file| matches!(file.reason, Some(SkipReason::Conflict | SkipReason::EditedSince))) > 0
    };
    let force = move || {
        view! {
            <label class="check">
                <input
                    type="checkbox"
                    aria-label=t!("overwrite-conflicts")
                    prop:checked=move || plan.choices.read().force
                    on:change=move |event| plan.choices.write().force = event_target_checked(&event)
                />
                <span>{t!("overwrite-conflicts")}<small>{t!("overwrite-conflicts-text")}</small></span>
            </label>
        }
    };
    view! {
        <p class="restore-summary">{icon(lu::LuFileDiff)}{summary}</p>
        <div class="files">
            <For each=paths key=String::clone children=move |path| untrack(|| entry(plan, workspace.clone(), path, count(|_| true) <= FEW_FILES)) />
            {more}
        </div>
        {when(has_conflicts, force)}
    }
    .into_any()
}

fn entry(plan: Plan, workspace: WorkspaceId, path: String, one_of_few: bool) -> AnyView {
    let name = StoredValue::new(path.clone());
    let file = Memo::new(move |_| {
        plan.files(|files| files.iter().find(|file| file.path == *name.read_value()).cloned()).flatten()
    });
    let reason = move || file.read().as_ref().and_then(|file| file.reason.clone());
    let change = Signal::derive(move || file.read().as_ref().and_then(|file| file.change.clone()));
    let toggle = move |event| {
        let (path, unclear) = (name.get_value(), reason() == Some(SkipReason::Unclear));
        plan.choices.update(|choices| tick(choices, path, event_target_checked(&event), unclear));
    };
    let lead = view! {
        <input
            type="checkbox"
            aria-label=t!("restore-file", path = path.clone())
            prop:checked=move || {
                plan.preview.answer.track();
                reason().is_none()
            }
            disabled=move || !matches!(reason(), None | Some(SkipReason::Unticked | SkipReason::Unclear))
            on:change=toggle
        />
    };
    let badge = move || {
        let (class, text) = match file.read().as_ref()?.action {
            FileAction::Restore => ("badge", t!("action-restore")),
            FileAction::Recover => ("badge good", t!("action-recover")),
            FileAction::Delete => ("badge bad", t!("action-delete")),
            FileAction::Merge => ("badge good", t!("action-merge")),
            FileAction::Skip => ("badge warn", t!("action-skip", reason = explain(&reason()?))),
        };
        Some(view! { <span class=class title=text.clone()>{text.clone()}</span> })
    };
    let open = one_of_few && change.get().as_ref().is_some_and(is_small);
    view! { <FileCard workspace path change open lead=lead.into_any() badge=badge.into_any() /> }.into_any()
}

/// A box that goes back to how it started leaves no choice behind.
fn tick(choices: &mut FileChoices, path: String, on: bool, unclear: bool) {
    let was_ticked = choices.tick.contains(&path);
    choices.tick.retain(|other| *other != path);
    choices.untick.retain(|other| *other != path);
    if on && !choices.only.is_empty() && !choices.only.contains(&path) {
        choices.only.push(path.clone());
    }
    if on && unclear {
        choices.tick.push(path);
    } else if !on && (!was_ticked || choices.force) {
        choices.untick.push(path);
    }
}

pub fn explain(reason: &SkipReason) -> String {
    match reason {
        SkipReason::Conflict => t!("skip-conflict"),
        SkipReason::EditedSince => t!("skip-edited-since"),
        SkipReason::Unclear => t!("skip-unclear"),
        SkipReason::Unticked => t!("skip-unticked"),
        SkipReason::NotCovered => t!("skip-not-covered"),
        SkipReason::Blocked => t!("skip-blocked"),
        SkipReason::Damaged => t!("skip-damaged"),
        SkipReason::Failed(cause) => t!("skip-failed", cause = cause.as_str()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_box_toggled_twice_leaves_no_choice() {
        let mut choices = FileChoices::default();
        tick(&mut choices, "ours".into(), false, false);
        tick(&mut choices, "unclear".into(), true, true);
        assert_eq!(
            (&choices.untick[..], &choices.tick[..]),
            (&["ours".to_owned()][..], &["unclear".to_owned()][..])
        );
        tick(&mut choices, "ours".into(), true, false);
        tick(&mut choices, "unclear".into(), false, false);
        assert_eq!(choices, FileChoices::default());
    }
}
