//! What has changed since the last milestone, and the diff behind each one.

use coppice_protocol::{ChangeSet, Changes, ListChanges, Milestone, ScoreboardView};

use super::dock::Board;
use crate::prelude::*;

fn name(milestone: &Milestone) -> String {
    format!("cp-{} {}", milestone.number, milestone.label).trim_end().into()
}

pub fn view(board: Board) -> AnyView {
    let delta = move || {
        let view = board.view.read();
        let ScoreboardView { board: scores, commits, .. } = &*view;
        let mut facts = Vec::new();
        if let Some(last) = scores.milestones.last() {
            facts.push(t!(
                "track-since",
                name = name(last),
                change = format!("{:+}", scores.percent() as i32 - last.percent as i32)
            ));
            facts.extend(commits.filter(|count| *count > 0).map(|count| t!("track-commits", count = count)));
            facts.extend(
                scores.largest_changes().iter().map(|(row, change)| format!("{} {change:+}", row.label)),
            );
        }
        facts.extend(
            scores
                .removed
                .iter()
                .map(|row| t!("track-removed", label = row.label.clone(), percent = row.percent)),
        );
        let milestones = scores.milestones.clone();
        let link = (!milestones.is_empty()).then(|| {
            let open = move || {
                let (workspace, milestones) = (board.conversation.workspace(), milestones.clone());
                app().show_dialog(move || dialog(workspace.clone(), milestones.clone()));
            };
            button("button small quiet", t!("track-milestones"), open)
        });
        (!facts.is_empty()).then(|| view! { <footer>{icon(lu::LuMilestone)}<span class="spacer">{facts.join(" · ")}</span>{link}</footer> })
    };
    delta.into_any()
}

fn dialog(workspace: WorkspaceId, milestones: Vec<Milestone>) -> AnyView {
    let chosen = RwSignal::new(milestones.len() - 1);
    let options = milestones
        .iter()
        .enumerate()
        .rev()
        .map(|(at, it)| (at, None, format!("{} · {}%", name(it), it.percent)))
        .collect();
    let page = move |at: usize| changes(workspace.clone(), &milestones[at], milestones.get(at + 1));
    view! {
        <Dialog title=t!("track-milestones") class="large settings milestones">
            <div class="settings-layout">
                {choice(Choice::Tabs, t!("track-milestones"), options, move || chosen.get(), move |at| chosen.set(at))}
                <div class="settings-page" role="tabpanel">{keyed(move || chosen.get(), page)}</div>
            </div>
        </Dialog>
    }
    .into_any()
}

/// From a milestone to the next, or to the files as they are now.
fn changes(workspace: WorkspaceId, from: &Milestone, to: Option<&Milestone>) -> AnyView {
    let mut facts =
        vec![format::age(from.time, dom::now()), t!("track-checkpoint", id = from.checkpoint.to_string())];
    facts.extend(from.branch.clone());
    facts.extend(from.head.as_ref().map(|head| head.chars().take(8).collect()));
    facts.extend((!from.dirty.is_empty()).then(|| t!("track-dirty", files = from.dirty.join(", "))));
    let heading = t!("track-between", from = name(from), to = to.map_or_else(|| t!("track-now"), name));
    let of = ChangeSet::Between { from: from.checkpoint.clone(), to: to.map(|to| to.checkpoint.clone()) };
    let request = StoredValue::new(ListChanges { workspace, of, offset: 0, limit: FILES_PER_PAGE });
    let loaded = load(move || request.get_value());
    let files = move || {
        let (ListChanges { workspace, of, .. }, changes) =
            (request.get_value(), loaded.with(Changes::clone).unwrap_or_default());
        match changes.total {
            0 => empty(lu::LuFileDiff, t!("changes-empty"), String::new()),
            _ => view! { <FileList workspace changes of=Some(of) /> }.into_any(),
        }
    };
    view! { <h3 class="panel-heading">{heading}</h3><p class="muted">{facts.join(" · ")}</p>{loaded.view(files)} }.into_any()
}
