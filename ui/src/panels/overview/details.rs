//! The selected session, and what can be done with it.

use coppice_protocol::{
    Branch, BranchStatus, EditSession, OpenWorkspace, SessionEdit, StartPoint, UnarchiveBranch,
};

use super::{Overview, forest::Node, nodes::badges};
use crate::{
    panels::{
        branches::{actions, create, words},
        race,
    },
    prelude::*,
};

pub(super) fn view(overview: Overview, id: SessionId) -> AnyView {
    let node = overview.node(id);
    let branch = move || node.get()?.branch;
    let of_branch = move |_| branch().map(|branch| branch_part(overview, &branch));
    view! {
        <aside class="overview-details" tabindex="-1" aria-label=t!("overview-details")>
            {move || node.get().map(|node| summary(overview, &node))}
            {keyed(move || branch().is_some(), of_branch)}
        </aside>
    }
    .into_any()
}

fn fact(name: String, value: impl IntoView + 'static) -> AnyView {
    view! { <dt>{name}</dt><dd>{value.into_any()}</dd> }.into_any()
}

fn summary(overview: Overview, node: &Node) -> AnyView {
    let link = |name, index: usize| {
        let other = overview.forest.read().nodes.get(index)?.clone();
        let title = other.title().to_owned();
        Some(fact(
            name,
            button("link-button subject", title, move || overview.selected.set(Some(other.id.clone()))),
        ))
    };
    let parent = node.parent.and_then(|parent| link(t!("overview-parent"), parent));
    let root =
        node.parent.filter(|parent| *parent != node.root).and_then(|_| link(t!("overview-root"), node.root));
    let (path, branch) = (node.path().to_owned(), node.branch.as_deref());
    let git_branch = branch.filter(|it| !it.is_removed()).and_then(|it| it.own.git_branch.clone());
    let left = branch.filter(|branch| !branch.left_behind.is_empty()).map(|branch| {
        let each =
            branch.left_behind.iter().map(|left| format!("{} ({})", left.path, words::left(left.reason)));
        fact(
            t!("overview-left"),
            view! { <span class="overview-left">{each.collect::<Vec<_>>().join(", ")}</span> },
        )
    });
    let (symbol, kind) = words::kind(node.kind());
    view! {
        <header>
            <h3>{node.title().to_owned()}</h3>
            {icon_button(lu::LuX, t!("overview-close-details"), move || overview.selected.set(None))}
        </header>
        <div class="overview-caption muted">{icon(symbol)}{kind}{badges(node)}</div>
        {branch.filter(|it| !it.notes.is_empty()).map(|it| view! { <p class="overview-notes">{it.notes.clone()}</p> })}
        <dl>
            {parent}
            {root}
            {fact(t!("overview-folder"), (view! { <span class="subject" title=path.clone()>{node.short_path().to_owned()}</span> }, copy_button(move || path.clone())))}
            {git_branch.map(|name| fact(t!("overview-git-branch"), view! { <code class="subject">{name}</code> }))}
            {left}
        </dl>
        <div class="actions">{buttons(node)}</div>
    }
    .into_any()
}

fn buttons(node: &Node) -> Option<AnyView> {
    let (session, branch) = (StoredValue::new(node.session.clone()?), node.branch.clone());
    let (id, is_removed) =
        (move || session.read_value().id.clone(), branch.as_ref().is_some_and(|it| it.is_removed()));
    let open = move || {
        let summary = session.get_value();
        if !is_removed && !app().workspaces.read().iter().any(|open| open.id == summary.workspace) {
            app().act(OpenWorkspace { path: summary.cwd.clone() });
        }
        create::enter(summary.id.clone());
    };
    let compare = branch.as_ref().and_then(|branch| branch.race.clone()).map(race::compare_button);
    let unarchive = move || match &branch {
        Some(branch) => app().act(UnarchiveBranch { branch: branch.id.clone() }),
        None => app().act(EditSession { session: id(), edit: SessionEdit::Archived(false) }),
    };
    let buttons = (
        button("button small primary", t!("overview-open"), open),
        (!is_removed).then(|| {
            button("button small", t!("branch-new"), move || create::open(id(), StartPoint::Latest))
        }),
        compare,
        session.read_value().archived.then(|| button("button small", t!("overview-unarchive"), unarchive)),
    );
    Some(buttons.into_any())
}

fn branch_part(overview: Overview, branch: &Branch) -> AnyView {
    let loaded = actions::status_of(branch, overview.refresh);
    let status = Memo::new(move |_| loaded.with(BranchStatus::clone));
    let ask =
        Callback::from(move |action| overview.asked.set(status.get().map(|status| (status.branch, action))));
    let part = move |status: BranchStatus| {
        let distance = (!status.branch.is_removed())
            .then(|| t!("overview-distance", ahead = status.ahead, behind = status.behind));
        view! {
            <h4>{t!("overview-worktree")}<small>{distance}</small></h4>
            {actions::list(&status, ask)}
        }
    };
    loaded.view(move || move || status.get().map(part))
}
