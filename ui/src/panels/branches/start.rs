//! What the dialogs for a branch and for a race share: where it starts, and the wait while it is made.

use coppice_protocol::{
    BranchNews, BranchStart, InspectSource, Phase, Progress, SourceReport, StartFiles, StartPoint,
};

use super::words;
use crate::{prelude::*, state::listen};

/// One request at a time, with its error.
#[derive(Clone, Copy)]
pub struct Job {
    pub busy: RwSignal<bool>,
    pub error: RwSignal<Option<Error>>,
}

impl Job {
    pub fn new() -> Self {
        Self { busy: RwSignal::new(false), error: RwSignal::new(None) }
    }

    /// `then` runs only while the view is still there. After that, a failure shows as a toast.
    pub fn run<T>(self, work: impl Future<Output = Result<T>> + 'static, then: impl FnOnce(T) + 'static) {
        if self.busy.get_untracked() {
            return;
        }
        self.busy.set(true);
        self.error.set(None);
        spawn_local(async move {
            match (work.await, self.busy.try_set(false).is_none()) {
                (Ok(answer), true) => then(answer),
                (Err(error), true) => self.error.set(Some(error)),
                (outcome, false) => _ = app().report(outcome),
            }
        });
    }

    pub fn button(
        self,
        class: &'static str,
        label: String,
        ready: impl Fn() -> bool + Send + Sync + 'static,
        action: impl Fn() + 'static,
    ) -> AnyView {
        let (action, off): (Box<dyn Fn()>, _) =
            (Box::new(action), Signal::derive(move || self.busy.get() || !ready()));
        view! { <button type="button" class=class disabled=off on:click=move |_| action()>{label}</button> }
            .into_any()
    }
}

pub fn field(label: String, control: impl IntoView + 'static) -> AnyView {
    view! { <div class="field"><span>{label}</span>{control.into_any()}</div> }.into_any()
}

pub fn text_area(label: String, placeholder: String, value: RwSignal<String>) -> AnyView {
    field(
        label.clone(),
        view! { <textarea class="input" rows="3" aria-label=label placeholder=placeholder bind:value=value /> },
    )
}

#[derive(Clone, Copy)]
pub struct Start {
    pub session: StoredValue<SessionId>,
    pub point: StoredValue<StartPoint>,
    pub source: Loaded<SourceReport>,
    pub blank: RwSignal<bool>,
    files: RwSignal<StartFiles>,
    ignored: RwSignal<bool>,
    progress: RwSignal<Option<(Phase, Option<Progress>)>>,
}

impl Start {
    pub fn new(session: SessionId, point: StartPoint) -> Self {
        let (session, progress) = (StoredValue::new(session), RwSignal::new(None));
        listen(move |numbered| {
            if let Some(BranchNews::Creating { source, phase, progress: done, .. }) = numbered.update.news()
                && source == *session.read_value()
            {
                progress.set(Some((phase, done)));
            }
        });
        let files = if matches!(point, StartPoint::Before(_)) { StartFiles::Then } else { StartFiles::Today };
        Self {
            session,
            point: StoredValue::new(point),
            source: load(move || InspectSource { session: session.get_value() }),
            blank: RwSignal::new(false),
            files: RwSignal::new(files),
            ignored: RwSignal::new(false),
            progress,
        }
    }

    pub fn refusal(self) -> Option<Error> {
        self.source.with(|source| source.refusal.clone())?
    }

    pub fn has_history(self) -> bool {
        *self.point.read_value() != StartPoint::Latest
            || self.source.with(|source| source.has_history) != Some(false)
    }

    pub fn get(self) -> BranchStart {
        let blank = self.blank.get() || !self.has_history();
        BranchStart {
            point: self.point.get_value(),
            blank,
            files: self.files.get(),
            ignored: self.ignored.get(),
        }
    }

    pub fn refusal_view(self) -> AnyView {
        (move || self.refusal().map(|refusal| warning(refusal.to_string()))).into_any()
    }

    pub fn files_view(self) -> AnyView {
        let then = (*self.point.read_value() != StartPoint::Latest)
            .then(|| (StartFiles::Then, None, t!("branch-files-then")));
        let options = [
            Some((StartFiles::Today, None, t!("branch-files-today"))),
            then,
            Some((StartFiles::Committed, None, t!("branch-files-committed"))),
        ];
        let options = options.into_iter().flatten().collect();
        let about = move || match (self.files.get(), self.source.with(|source| source.uncommitted)) {
            (StartFiles::Then, _) => t!("branch-files-then-text"),
            (_, None | Some(0)) => t!("branch-files-clean"),
            (StartFiles::Today, Some(count)) => t!("branch-files-carried", count = count),
            (_, Some(count)) => t!("branch-files-staying", count = count),
        };
        let ignored = move || {
            let paths =
                self.source.with(|source| source.ignored.clone()).filter(|paths| !paths.is_empty())?;
            Some(view! {
                <label class="check">
                    <input type="checkbox" bind:checked=self.ignored />
                    <span>{t!("branch-copy-ignored")}<small>{words::some_of(&paths, paths.len())}</small></span>
                </label>
            })
        };
        let files = choice(
            Choice::Radios,
            t!("branch-files"),
            options,
            move || self.files.get(),
            move |files| self.files.set(files),
        );
        (field(t!("branch-files"), (files, view! { <small>{about}</small> })), ignored).into_any()
    }

    /// For a dialog's footer.
    pub fn progress_view(self, job: Job) -> AnyView {
        let text = move || match self.progress.get() {
            Some((_, Some(Progress { done, total }))) => {
                t!("branch-progress", done = format::count(done), total = format::count(total))
            }
            other => words::phase(other.map_or(Phase::Plan, |(phase, _)| phase)),
        };
        when(
            move || job.busy.get(),
            move || view! { {spinner()}<p class="muted subject" role="status">{text}</p> },
        )
    }
}
