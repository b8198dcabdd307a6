//! The folder's named projects: among the runs, and above a run's cards.

use coppice_protocol::{ChooseMathsProject, ListMathsProjects, MathsProject};

use crate::{
    panels::{
        branches::start::{Job, field},
        workflows::{RunView, open_run, runs_changed, words::badge},
    },
    prelude::*,
};

fn follow(workspace: WorkspaceId) -> Memo<Vec<MathsProject>> {
    let changed = runs_changed(None, || true);
    let loaded = load(move || {
        changed.track();
        ListMathsProjects { workspace: workspace.clone() }
    });
    Memo::new(move |_| loaded.with(Vec::clone).unwrap_or_default())
}

fn form(workspace: WorkspaceId) -> AnyView {
    let (workspace, name, job) = (StoredValue::new(workspace), RwSignal::new(String::new()), Job::new());
    let create = move || {
        let request =
            ChooseMathsProject { workspace: workspace.get_value(), name: name.get_untracked(), is_new: true };
        job.run(call(request), |_| app().close_dialog());
    };
    view! {
        <Dialog title=t!("projects-new")>
            <div class="dialog-body">
                <p class="muted">{t!("projects-text")}</p>
                {field(t!("projects-name"), view! { <TextInput label=t!("projects-name") value=name enter=create /> })}
                {error_of(job.error)}
            </div>
            <footer>
                {cancel_button()}
                {job.button("button primary", t!("projects-create"), move || !name.read().trim().is_empty(), create)}
            </footer>
        </Dialog>
    }
    .into_any()
}

fn row(workspace: WorkspaceId, MathsProject { name, is_current, run }: MathsProject) -> AnyView {
    let request = ChooseMathsProject {
        workspace,
        name: if is_current { String::new() } else { name.clone() },
        is_new: false,
    };
    let last = run.as_ref().map_or_else(|| t!("projects-no-run"), |run| run.title.clone());
    let items = move || {
        let (request, verb) =
            (request.clone(), if is_current { t!("projects-leave") } else { t!("projects-use") });
        let open =
            run.clone().map(|run| MenuItem::new(t!("projects-open"), move || open_run(run.id.clone())));
        open.into_iter().chain([MenuItem::new(verb, move || app().act(request.clone()))]).collect::<Vec<_>>()
    };
    view! {
        <div class="runs-row">
            {icon(lu::LuSigma)}
            <span class="runs-text"><strong class="subject">{name.clone()}</strong><small class="subject">{last}</small></span>
            {is_current.then(|| badge("good", t!("projects-current")))}
            <Menu label=t!("projects-actions", name = name) class="icon-button" items>{icon(lu::LuEllipsis)}</Menu>
        </div>
    }
    .into_any()
}

/// Nothing in a folder that has no projects.
pub fn section(workspace: WorkspaceId) -> AnyView {
    let (projects, workspace) = (follow(workspace.clone()), StoredValue::new(workspace));
    let key = |it: &MathsProject| (it.name.clone(), it.is_current, it.run.as_ref().map(|run| run.id.clone()));
    let create = move || {
        let workspace = workspace.get_value();
        app().show_dialog(move || form(workspace.clone()));
    };
    let list = move || {
        view! {
            <section aria-label=t!("projects")>
                <div class="runs-bar"><h3>{t!("projects")}</h3>{button("button small quiet", t!("projects-new"), create)}</div>
                <div class="runs-rows"><For each=move || projects.get() key=key children=move |it| row(workspace.get_value(), it) /></div>
            </section>
        }
    };
    when(move || !projects.read().is_empty(), list)
}

/// The run's project, if it has a named one, and the way to a later run that has taken it over.
pub fn heading(run: RunView) -> Option<AnyView> {
    let detail = run.detail.get_untracked();
    let name = detail.params["project"].as_str().filter(|name| *name != detail.summary.id)?.to_owned();
    let (projects, title) = (follow(detail.summary.workspace), t!("projects-named", name = name.clone()));
    let later = Memo::new(move |_| {
        let last = projects.read().iter().find(|project| project.name == name)?.run.clone()?;
        (last.started_at > detail.summary.started_at).then_some(last.id)
    });
    let way = move || {
        later.get().map(|id| button("button small", t!("projects-later"), move || open_run(id.clone())))
    };
    Some(view! { <div class="claims-project">{icon(lu::LuFolder)}<span class="subject">{title}</span>{way}</div> }.into_any())
}
