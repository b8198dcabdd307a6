//! The dialog in which the person confirms a push and a new pull request.

use coppice_protocol::{CreatePullRequest, PullRequestProposal, PullRequestStatus};

use crate::{
    panels::branches::start::{Job, field, text_area},
    prelude::*,
};

pub fn dialog(
    workspace: WorkspaceId,
    proposal: PullRequestProposal,
    loaded: Loaded<PullRequestStatus>,
) -> AnyView {
    let [title, base, body] =
        [proposal.title.clone(), proposal.base.clone(), String::new()].map(RwSignal::new);
    let (draft, job) = (RwSignal::new(false), Job::new());
    let effect = t!("pr-create-text", branch = proposal.branch.clone(), remote = proposal.remote.clone());
    let create = move || {
        let proposal = PullRequestProposal { title: title.get(), base: base.get(), ..proposal.clone() };
        let request = CreatePullRequest {
            workspace: workspace.clone(),
            proposal,
            body: body.get(),
            draft: draft.get(),
        };
        // Also after a failure, which may mean that the branch has moved.
        let work = async move {
            let created = call(request).await;
            loaded.reload();
            created
        };
        job.run(work, |_| app().close_dialog());
    };
    view! {
        <Dialog title=t!("pr-create-title") class="branch-form">
            <div class="dialog-body">
                <p class="muted">{effect}</p>
                {field(t!("pr-title"), view! { <TextInput label=t!("pr-title") value=title /> })}
                {text_area(t!("pr-body"), String::new(), body)}
                {field(t!("pr-base"), view! { <TextInput label=t!("pr-base") value=base /> })}
                <label class="check"><input type="checkbox" bind:checked=draft />{t!("pr-as-draft")}</label>
                {error_of(job.error)}
            </div>
            <footer>
                {when(move || job.busy.get(), spinner)}
                {cancel_button()}
                {job.button("button primary", t!("pr-push-and-create"), move || !title.read().trim().is_empty(), create)}
            </footer>
        </Dialog>
    }
    .into_any()
}
