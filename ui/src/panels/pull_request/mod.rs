//! The pull request of the workspace's branch.

mod create;
mod found;

use std::time::Duration;

use coppice_protocol::{
    CheckState, GetPullRequest, PULL_REQUEST_PLUGIN, PullRequestObstacle, PullRequestStatus,
};

use super::{Panel, Scope};
use crate::{extensions::Feature, prelude::*};

#[rustfmt::skip]
pub static FEATURE: Feature = Feature {
    panels: &[Panel { id: PULL_REQUEST_PLUGIN, title: || t!("plugin-pull-request"), icon: lu::LuGitPullRequest, tab: false, side: true, view }],
    ..Feature::NONE
};

/// While a check is running. Each look costs the person two calls of GitHub's API.
const POLL: Duration = Duration::from_secs(30);

fn view(Scope { workspace, .. }: Scope) -> AnyView {
    let workspace = StoredValue::new(workspace);
    let loaded = load(move || GetPullRequest { workspace: workspace.get_value() });
    let status = Memo::new(move |_| loaded.with(Clone::clone));
    let is_checking = move || match status.get_untracked() {
        Some(PullRequestStatus::Found(it)) => {
            it.checks.iter().any(|check| check.state == CheckState::Pending)
        }
        _ => false,
    };
    let clock = dom::clock(POLL);
    Effect::watch(
        move || clock.track(),
        move |_, _, _| (is_checking() && !document().hidden()).then(|| loaded.reload()),
        false,
    );
    let again = move || button("button", t!("pr-refresh"), move || loaded.reload());
    let body = move || {
        Some(match status.get()? {
            PullRequestStatus::Unavailable(obstacle) => {
                let hint = with_code(&translated(&obstacle.error().hint.unwrap_or_default()));
                view! {
                    <div class="empty pr-obstacle">{icon(lu::LuGitPullRequest)}<strong>{title(obstacle)}</strong><p>{hint}</p></div>
                    <div class="empty-action">{again()}</div>
                }
                .into_any()
            }
            PullRequestStatus::Missing(proposal) => {
                let text = t!("pr-none-text", branch = proposal.branch.clone());
                let proposal = StoredValue::new(proposal);
                let ask = move || {
                    let (workspace, proposal) = (workspace.get_value(), proposal.get_value());
                    app().show_dialog(move || create::dialog(workspace.clone(), proposal.clone(), loaded));
                };
                view! {
                    {empty(lu::LuGitPullRequest, t!("pr-none"), text)}
                    <div class="empty-action">{button("button primary", t!("pr-create"), ask)}{again()}</div>
                }
                .into_any()
            }
            PullRequestStatus::Found(request) => found::view(request, loaded),
        })
    };
    loaded.view(move || body)
}

fn title(obstacle: PullRequestObstacle) -> String {
    match obstacle {
        PullRequestObstacle::NoRepository => t!("pr-no-repository"),
        PullRequestObstacle::NoRemote => t!("pr-no-remote"),
        PullRequestObstacle::NoBranch => t!("pr-no-branch"),
        PullRequestObstacle::NoGh => t!("pr-no-gh"),
        PullRequestObstacle::SignedOut => t!("pr-signed-out"),
        PullRequestObstacle::NotOnGithub => t!("pr-not-on-github"),
        PullRequestObstacle::DefaultBranch => t!("pr-default-branch"),
    }
}
