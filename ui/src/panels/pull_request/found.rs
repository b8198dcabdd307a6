//! A pull request, with its checks and comments.

use coppice_protocol::{
    CheckState, CommandInfo, PullRequest, PullRequestCheck, PullRequestComment, PullRequestState,
    PullRequestStatus, ReviewVerdict,
};

use crate::{prelude::*, settings::entries::badge, transport};

pub fn view(request: PullRequest, loaded: Loaded<PullRequestStatus>) -> AnyView {
    let has_failures = request.failing().next().is_some();
    let PullRequest { number, title, url, state, branch, base, review, checks, comments, resolved_threads } =
        request;
    let state = match state {
        PullRequestState::Draft => badge("", t!("pr-draft")),
        PullRequestState::Open => badge("good", t!("pr-open")),
        PullRequestState::Merged => badge("good", t!("pr-merged")),
        PullRequestState::Closed => badge("bad", t!("pr-closed")),
    };
    let refresh = move || match loaded.pending.get() {
        true => view! { <span class="icon-button">{spinner()}</span> }.into_any(),
        false => icon_button(lu::LuRefreshCw, t!("pr-refresh"), move || loaded.reload()),
    };
    let (no_checks, no_comments) = (checks.is_empty(), comments.is_empty());
    view! {
        <div class="pull-request">
            <header>
                <h3>{title}" "<span class="muted">"#"{number}</span></h3>
                {refresh}
                {link(t!("pr-on-github"), url)}
            </header>
            <div class="pr-facts">{state}{review.map(verdict)}<code class="subject">{branch}" → "{base}</code></div>
            <h4>{t!("pr-checks")}{has_failures.then(|| hand_over("checks", number, loaded, t!("pr-fix-checks")))}</h4>
            {no_checks.then(|| view! { <p class="muted">{t!("pr-no-checks")}</p> })}
            <ul>{checks.into_iter().map(check).collect_view()}</ul>
            <h4>{t!("pr-comments")}{(!no_comments).then(|| hand_over("comments", number, loaded, t!("pr-address-comments")))}</h4>
            {(no_comments && resolved_threads == 0).then(|| view! { <p class="muted">{t!("pr-no-comments")}</p> })}
            <ul>{comments.into_iter().map(comment).collect_view()}</ul>
            {(resolved_threads > 0).then(|| view! { <p class="muted pr-resolved">{t!("pr-resolved", count = resolved_threads)}</p> })}
        </div>
    }
    .into_any()
}

/// Through the composer, which makes a session if there is none.
fn hand_over(what: &'static str, number: u64, loaded: Loaded<PullRequestStatus>, label: String) -> AnyView {
    button("button small", label, move || {
        let command =
            CommandInfo { name: format!("pr {what} {number}"), usage: String::new(), summary: String::new() };
        app().layout.tab.set(None);
        app().layout.wanted_command.set(Some(command));
        // The branch may have changed since, and then the number is refused.
        loaded.reload();
    })
}

fn link(label: String, url: String) -> Option<AnyView> {
    (!url.is_empty()).then(|| {
        icon_button(lu::LuExternalLink, label, move || app().attempt(transport::open_link(url.clone())))
    })
}

fn verdict(verdict: ReviewVerdict) -> AnyView {
    match verdict {
        ReviewVerdict::Approved => badge("good", t!("pr-approved")),
        ReviewVerdict::ChangesRequested => badge("warn", t!("pr-changes-requested")),
    }
}

fn check(PullRequestCheck { name, state, url }: PullRequestCheck) -> AnyView {
    let (class, symbol, label) = match state {
        CheckState::Failed => ("failed", lu::LuCircleX, t!("pr-failed")),
        CheckState::Pending => ("pending", lu::LuClock, t!("pr-pending")),
        CheckState::Passed => ("passed", lu::LuCircleCheck, t!("pr-passed")),
        CheckState::Skipped => ("skipped", lu::LuCircleMinus, t!("pr-skipped")),
    };
    view! {
        <li class="pr-check" data-state=class>
            {icon(symbol)}
            <span class="subject" title=name.clone()>{name.clone()}</span>
            <small>{label}</small>
            {link(t!("pr-check-details", name = name), url)}
        </li>
    }
    .into_any()
}

fn comment(PullRequestComment { author, place, verdict: given, body }: PullRequestComment) -> AnyView {
    view! {
        <li class="pr-comment">
            <div class="pr-facts"><strong>{author}</strong>{given.map(verdict)}{(!place.is_empty()).then(|| path_label(&place))}</div>
            <p>{body}</p>
        </li>
    }
    .into_any()
}
