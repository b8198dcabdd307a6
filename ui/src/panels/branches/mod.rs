//! Branches in the chat: the buttons that make one, and the strip above a branch's composer.

pub mod actions;
pub mod create;
pub mod preview;
pub mod start;
pub mod words;

use coppice_protocol::{
    Activity, Branch, BranchAction, BranchList, BranchNews, BranchState, ListBranches, Row, RowBody,
    StartPoint, Update,
};

use super::{overview, race};
use crate::{
    chat::Conversation,
    prelude::*,
    state::{Draft, listen},
};

/// Fires when a branch, an operation or a race may be different.
pub fn branches_changed() -> Trigger {
    let changed = Trigger::new();
    listen(move |numbered| match &numbered.update {
        // This is how another process's operations show.
        Update::Session(detail)
            if detail.summary.origin.is_some() && detail.summary.activity == Activity::Idle =>
        {
            changed.notify();
        }
        Update::Resync => changed.notify(),
        update if update.news() == Some(BranchNews::Changed) => changed.notify(),
        _ => {}
    });
    changed
}

pub fn branch_list() -> Loaded<BranchList> {
    let changed = branches_changed();
    load(move || {
        changed.track();
        ListBranches
    })
}

fn is_enabled() -> bool {
    app().setting(|settings| settings.plugins.iter().any(|plugin| plugin.id == "branches" && plugin.enabled))
}

pub fn composer_buttons(conversation: Conversation) -> AnyView {
    when(is_enabled, move || {
        let race = move || {
            let session = conversation.session();
            race::set_up(session.clone(), StartPoint::Latest, Draft::of(Some(&session)).get());
        };
        (
            icon_button(lu::LuGitBranch, t!("branch-new"), move || {
                create::open(conversation.session(), StartPoint::Latest)
            }),
            icon_button(lu::LuFlag, t!("race-new"), race),
        )
    })
}

pub fn row_buttons(conversation: Conversation, row: &Row) -> Option<AnyView> {
    if conversation.line().is_some() || !untrack(is_enabled) {
        return None;
    }
    let event = StoredValue::new(row.event.clone());
    let after = move || StartPoint::After(event.get_value());
    let branch = move || {
        icon_button(lu::LuGitBranch, t!("branch-from-here"), move || {
            create::open(conversation.session(), after())
        })
    };
    match &row.body {
        RowBody::User { text, steered: false, .. } => {
            let text = text.clone();
            let again = move || {
                race::set_up(conversation.session(), StartPoint::Before(event.get_value()), text.clone())
            };
            Some(icon_button(lu::LuFlag, t!("race-this-message"), again))
        }
        RowBody::Text { .. } => Some(branch()),
        RowBody::TurnEnd(_) => {
            let race = move || race::set_up(conversation.session(), after(), String::new());
            Some((branch(), icon_button(lu::LuFlag, t!("race-from-here"), race)).into_any())
        }
        _ => None,
    }
}

/// Says where a branch's session works and how it gets home, or that a race is on.
pub fn strip(conversation: Conversation) -> AnyView {
    when(is_enabled, move || {
        let list = branch_list();
        let own = Memo::new(move |_| {
            let session = conversation.session();
            list.with(|list| list.branches.iter().find(|branch| branch.own.session == session).cloned())?
        });
        let undecided = Memo::new(move |_| {
            list.with(|list| {
                let race = list.races.iter().rfind(|race| race.source == conversation.session())?;
                let entrants =
                    || list.branches.iter().filter(|branch| branch.race.as_ref() == Some(&race.id));
                let is_open =
                    entrants().any(|it| !it.is_removed()) && entrants().all(|it| it.applied.is_none());
                is_open.then(|| race.clone())
            })?
        });
        let race = move |race: coppice_protocol::Race| {
            view! {
                <div class="branch-strip">
                    {icon(lu::LuFlag)}
                    <strong>{t!("race")}</strong>
                    <span class="subject muted">{format::one_line(&race.prompt)}</span>
                    <span class="spacer" />
                    {race::compare_button(race.id)}
                </div>
            }
        };
        (move || undecided.get().map(race), move || own.get().map(own_strip))
    })
}

fn own_strip(branch: Branch) -> AnyView {
    let (session, parent) = (branch.own.session.clone(), app().summary(&branch.parent.session));
    let left: Vec<_> = branch.left_behind.iter().map(|left| left.path.as_str()).collect();
    let left =
        (!left.is_empty() && !branch.is_removed()).then(|| t!("branch-left-short", paths = left.join(", ")));
    let main = match branch.state {
        BranchState::Ready if branch.race.is_none() => Some(BranchAction::Apply { force: false }),
        BranchState::Merged => Some(BranchAction::Remove),
        BranchState::Removed | BranchState::Discarded | BranchState::Missing => Some(BranchAction::Restore),
        _ => None,
    };
    let main = main.map(|action| {
        let branch = branch.clone();
        button("button small", words::action(action.kind()), move || {
            preview::open(branch.clone(), action.clone())
        })
    });
    view! {
        <div class="branch-strip">
            {icon(lu::LuGitBranch)}
            <span class="subject">
                {parent.map_or_else(|| t!("branch-kind-branch"), |parent| t!("branch-of", parent = parent.title.clone()))}
            </span>
            {words::state_badge(&branch)}
            <span class="subject muted spacer" title=left.clone()>{left.clone()}</span>
            {button("button quiet small", t!("branch-manage"), move || overview::open(Some(session.clone())))}
            {branch.race.clone().map(race::compare_button)}
            {main}
        </div>
    }
    .into_any()
}
