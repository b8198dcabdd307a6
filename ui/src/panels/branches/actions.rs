//! A branch's actions. A blocked one says why beside its button, and offers the way out.

use coppice_protocol::{
    AskToResolve, Branch, BranchAction, BranchId, BranchStatus, GetBranchStatus, Obstacle, RecoverOperation,
    Side, Stop, Update,
};

use super::{branches_changed, create::enter, words};
use crate::{prelude::*, state::listen};

/// Opens an action's preview.
pub type Ask = Callback<(BranchAction,)>;

pub fn status_of(branch: &Branch, refresh: Trigger) -> Loaded<BranchStatus> {
    let (changed, id) = (branches_changed(), branch.id.clone());
    let sides = [branch.own.workspace.clone(), branch.parent.workspace.clone()];
    listen(move |numbered| match &numbered.update {
        Update::Files(workspace) if sides.contains(workspace) => changed.notify(),
        Update::Session(detail) if sides.contains(&detail.summary.workspace) => changed.notify(),
        _ => {}
    });
    load(move || {
        changed.track();
        refresh.track();
        GetBranchStatus { branch: id.clone() }
    })
}

pub fn list(status: &BranchStatus, ask: Ask) -> AnyView {
    use BranchAction::*;
    let all = [Restore, Apply { force: false }, UndoApply, Merge, Sync, Check, Remove, Discard, Purge];
    // What needs someone's attention stands once at the top, with its way out.
    let is_urgent =
        |obstacle: &Obstacle| matches!(obstacle, Obstacle::Interrupted { .. } | Obstacle::Merging { .. });
    let urgent = status
        .obstacles
        .iter()
        .filter(|obstacle| is_urgent(obstacle))
        .map(|obstacle| callout(&status.branch.id, obstacle, ask))
        .collect_view();
    let offered = all.into_iter().filter(|action| status.offers(action));
    let offered: Vec<_> =
        offered.map(|action| (status.blocking(&action).into_iter().next(), action)).collect();
    // Neighbours that one thing blocks share one reason.
    let group = |group: &[(Option<Obstacle>, BranchAction)]| {
        let beside = match &group[0] {
            (None, action) => view! { <p class="muted">{words::explanation(action.kind())}</p> }.into_any(),
            (Some(obstacle), _) => {
                let ways_out = (!is_urgent(obstacle)).then(|| ways_out(&status.branch.id, obstacle, ask));
                view! { <div class="blocked"><p>{words::obstacle(obstacle)}</p>{ways_out}</div> }.into_any()
            }
        };
        let button = |(obstacle, action): (Option<Obstacle>, BranchAction)| {
            let label = words::action(action.kind());
            view! {
                <button type="button" class="button small" disabled=obstacle.is_some() on:click=move |_| ask.run((action.clone(),))>
                    {label}
                </button>
            }
        };
        view! { <div class="branch-buttons">{group.iter().cloned().map(button).collect_view()}</div>{beside} }
    };
    let rows = offered.chunk_by(|one, next| one.0.is_some() && one.0 == next.0).map(group).collect_view();
    view! { {urgent}<div class="branch-actions">{rows}</div> }.into_any()
}

pub fn callout(branch: &BranchId, obstacle: &Obstacle, ask: Ask) -> AnyView {
    view! {
        <div class="callout warning">
            {icon(lu::LuTriangleAlert)}
            <div class="callout-text">
                <p>{words::obstacle(obstacle)}</p>
                <div class="actions">{ways_out(branch, obstacle, ask)}</div>
            </div>
        </div>
    }
    .into_any()
}

fn ways_out(branch: &BranchId, obstacle: &Obstacle, ask: Ask) -> Vec<AnyView> {
    let class = "button small";
    let asking = |action: BranchAction| {
        button(class, words::action(action.kind()), move || ask.run((action.clone(),)))
    };
    let commit = |side| asking(BranchAction::Commit { side, message: String::new() });
    match obstacle.clone() {
        Obstacle::Uncommitted { side, .. } => vec![commit(side)],
        Obstacle::Merging { own: false, .. } => Vec::new(),
        Obstacle::Merging { side, files, .. } if files.is_empty() => {
            vec![commit(side), asking(BranchAction::AbortMerge)]
        }
        Obstacle::Merging { .. } => {
            let branch = branch.clone();
            let resolve = move || {
                let asked = call(AskToResolve { branch: branch.clone() });
                app().attempt(async { asked.await.map(enter) });
            };
            vec![button(class, t!("branch-ask-agent"), resolve), asking(BranchAction::AbortMerge)]
        }
        Obstacle::Interrupted { operation } => {
            vec![button(class, t!("branch-recover"), move || {
                app().act(RecoverOperation { operation: operation.clone() })
            })]
        }
        Obstacle::Running { session, .. } => {
            vec![button(class, t!("branch-stop-agent"), move || app().act(Stop { session: session.clone() }))]
        }
        Obstacle::Unchecked => vec![asking(BranchAction::Check)],
        Obstacle::Missing { side: Side::Branch, .. } | Obstacle::Removed => {
            vec![asking(BranchAction::Restore)]
        }
        _ => Vec::new(),
    }
}
