//! One run: its controls, what it has spent, its waiting gates and its tabs.

use coppice_protocol::{ActOnRun, ErrorCode, GetRun, RunAction, RunDetail, RunStatus, dollars};

use super::{VIEWS, artifacts, gates, log, opened, runs_changed, start, steps, team, words};
use crate::prelude::*;

/// A run on screen, kept up to date.
#[derive(Clone, Copy)]
pub struct RunView {
    pub detail: Memo<RunDetail>,
}

impl RunView {
    pub fn id(self) -> String {
        self.detail.read_untracked().summary.id.clone()
    }

    /// A part of it, which wakes its readers only when it changes.
    pub fn part<T: PartialEq + Send + Sync + 'static>(
        self,
        read: impl Fn(&RunDetail) -> T + Send + Sync + 'static,
    ) -> Memo<T> {
        Memo::new(move |_| read(&self.detail.read()))
    }

    pub fn request(self, action: RunAction) -> ActOnRun {
        ActOnRun { run: self.id(), action, attended: true }
    }

    pub fn act(self, action: RunAction) {
        app().act(self.request(action));
    }
}

pub fn view(id: String, workspace: WorkspaceId) -> AnyView {
    let changed = runs_changed(Some(id.clone()), || true);
    let loaded = load(move || {
        changed.track();
        GetRun { run: id.clone() }
    });
    // It was deleted, or the folder on screen is now another.
    Effect::new(move |_| {
        let is_gone = loaded.answer.with(|answer| match answer {
            Some(Ok(run)) => run.summary.workspace != workspace,
            Some(Err(error)) => error.code == ErrorCode::NotFound,
            None => false,
        });
        is_gone.then(|| opened().set(None))
    });
    loaded.view(move || {
        let first = loaded.with(RunDetail::clone)?;
        let detail = Memo::new(move |_| loaded.with(RunDetail::clone).unwrap_or_else(|| first.clone()));
        Some(page(RunView { detail }))
    })
}

fn page(run: RunView) -> AnyView {
    let (status, reason) = (run.part(|it| it.summary.status), run.part(|it| it.reason.clone()));
    let summary = run.detail.read_untracked().summary.clone();
    let why = move || {
        reason.get().map(|reason| match status.get() {
            RunStatus::Failed => error_card(&reason, ()),
            _ => warning(reason.to_string()),
        })
    };
    view! {
        <header class="runs-head">
            {icon_button(lu::LuArrowLeft, t!("runs-back"), || opened().set(None))}
            <h3 class="subject" title=summary.title.clone()>{translated(&summary.title)}</h3>
            {move || words::run_badge(status.get())}
            <span class="spacer" />
            {controls(run, status)}
        </header>
        {meters(run)}
        {why}
        {gates::inbox(run)}
        {tabs(run)}
    }
    .into_any()
}

fn confirm(title: String, text: String, verb: String, request: ActOnRun) {
    app().show_dialog(move || {
        let (text, verb, request) = (text.clone(), verb.clone(), request.clone());
        let act = move || {
            app().act(request.clone());
            app().close_dialog();
        };
        view! {
            <Dialog title=title.clone()>
                <div class="dialog-body"><p>{text}</p></div>
                <footer>{cancel_button()}{button("button danger", verb, act)}</footer>
            </Dialog>
        }
    });
}

fn controls(run: RunView, status: Memo<RunStatus>) -> AnyView {
    let is_active = move || status.get().is_active();
    // A run that waits may have lost its process while other steps ran.
    let is_stranded = run.part(|it| {
        it.summary.status == RunStatus::Waiting
            && !it.working
            && it.steps.iter().any(|step| step.status == coppice_protocol::RunStepStatus::Running)
    });
    let can_resume =
        move || matches!(status.get(), RunStatus::Paused | RunStatus::Failed) || is_stranded.get();
    let items = move || {
        let status = status.get_untracked();
        let is_open = !matches!(status, RunStatus::Complete | RunStatus::Aborted);
        let cancel = move || {
            confirm(
                t!("runs-cancel-title"),
                t!("runs-cancel-text"),
                t!("runs-cancel"),
                run.request(RunAction::Cancel),
            )
        };
        let delete = move || {
            confirm(
                t!("runs-delete-title"),
                t!("runs-delete-text"),
                t!("delete"),
                run.request(RunAction::Delete),
            )
        };
        let mut items = vec![MenuItem::new(t!("runs-log"), move || log::open(run)).icon(lu::LuScrollText)];
        if !run.detail.read_untracked().declared_params.is_empty() {
            items.push(
                MenuItem::new(t!("runs-params"), move || start::change_params(run))
                    .icon(lu::LuSlidersHorizontal),
            );
        }
        items.extend(is_open.then(|| MenuItem::new(t!("runs-cancel"), cancel).icon(lu::LuBan).danger()));
        items.extend(
            (!status.is_active()).then(|| MenuItem::new(t!("delete"), delete).icon(lu::LuTrash2).danger()),
        );
        items
    };
    view! {
        {when(is_active, move || button("button small", t!("runs-pause"), move || run.act(RunAction::Pause)))}
        {when(can_resume, move || button("button small primary", t!("runs-resume"), move || run.act(RunAction::Resume)))}
        <Menu label=t!("runs-more") class="icon-button" items>{icon(lu::LuEllipsis)}</Menu>
    }
    .into_any()
}

/// `read` gives what is spent and its limit as text, and the share.
fn meter(run: RunView, label: String, read: fn(&RunDetail) -> (String, String, f64)) -> AnyView {
    let reading = run.part(read);
    view! {
        <div>
            <dt>{label}</dt>
            <dd class="subject"><strong>{move || reading.get().0}</strong>" "<small>{move || reading.get().1}</small></dd>
            <dd class="runs-meter" aria-hidden="true"><i style:width=move || format!("{:.1}%", 100.0 * reading.get().2.min(1.0)) /></dd>
        </div>
    }
    .into_any()
}

fn meters(run: RunView) -> AnyView {
    fn counted(spent: u64, limit: u64) -> (String, String, f64) {
        (format::count(spent), format!("/ {}", format::count(limit)), spent as f64 / limit.max(1) as f64)
    }
    let time = |it: &RunDetail| {
        let limit = format!("/ {}", t!("runs-minutes", count = it.budget.minutes));
        (
            format::duration(it.working_ms),
            limit,
            it.working_ms as f64 / 60_000.0 / it.budget.minutes.max(1) as f64,
        )
    };
    let cost = run.part(|it| (it.dollars > 0.0).then(|| dollars(it.dollars)));
    view! {
        <dl class="runs-meters">
            {meter(run, t!("runs-tokens"), |it| counted(it.spent.tokens, it.budget.tokens))}
            {meter(run, t!("runs-steps"), |it| counted(it.spent.steps, it.budget.steps))}
            {meter(run, t!("runs-time"), time)}
            {move || cost.get().map(|cost| view! { <div><dt>{t!("runs-cost")}</dt><dd><strong>{cost}</strong></dd></div> })}
        </dl>
    }
    .into_any()
}

fn tabs(run: RunView) -> AnyView {
    type Page = (String, fn(RunView) -> AnyView);
    let own = VIEWS.iter().filter(|own| (own.fits)(&run.detail.read_untracked()));
    let common: [Page; 5] = [
        (t!("runs-steps"), steps::view),
        (t!("runs-board"), team::board),
        (t!("runs-members"), team::members),
        (t!("runs-mail"), team::mail),
        (t!("runs-artifacts"), artifacts::list),
    ];
    let pages: Vec<Page> = own.map(|own| ((own.title)(), own.view)).chain(common).collect();
    let options = pages.iter().zip(0..).map(|((title, _), at)| (at, None, title.clone())).collect();
    let chosen = RwSignal::new(0usize);
    view! {
        {choice(Choice::Tabs, t!("runs-views"), options, move || chosen.get(), move |at| chosen.set(at))}
        {keyed(move || chosen.get(), move |at| (pages[at].1)(run))}
    }
    .into_any()
}
