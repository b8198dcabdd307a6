//! A restore that is being considered: the person's choices, and the preview that goes with them.

use coppice_protocol::{
    ApplyRestore, ErrorCode, FileChoices, PreviewRestore, Resend, RestoreReport, RestoreTarget,
    RestoreWarning, RestoredFile, Stop, Update,
};

use crate::{prelude::*, state::listen};

#[derive(Clone, Copy)]
pub struct Plan {
    pub target: RwSignal<RestoreTarget>,
    pub choices: RwSignal<FileChoices>,
    pub preview: Loaded<RestoreReport>,
    pub applying: RwSignal<bool>,
    /// An attempt found things changed, and the preview is a new one.
    pub outdated: RwSignal<bool>,
    pub error: RwSignal<Option<Error>>,
    /// Sent once the restore is applied.
    pub then: StoredValue<Option<Resend>>,
}

impl Plan {
    pub fn new(target: RestoreTarget, choices: FileChoices, then: Option<Resend>) -> Self {
        let session = target.session().cloned();
        let (target, choices) = (RwSignal::new(target), RwSignal::new(choices));
        let plan = Self {
            target,
            choices,
            preview: load(move || PreviewRestore { target: target.get(), choices: choices.get() }),
            applying: RwSignal::default(),
            outdated: RwSignal::default(),
            error: RwSignal::default(),
            then: StoredValue::new(then),
        };
        // A turn that ends by itself leaves nothing to stop, and perhaps more to take back.
        listen(move |numbered| {
            if let Update::Session(detail) = &numbered.update
                && Some(&detail.summary.id) == session.as_ref()
                && detail.summary.activity == coppice_protocol::Activity::Idle
                && untrack(|| plan.must_stop() && !plan.applying.get())
            {
                plan.preview.reload();
            }
        });
        plan
    }

    pub fn must_stop(self) -> bool {
        self.preview.with(|preview| preview.warnings.contains(&RestoreWarning::Running)) == Some(true)
    }

    pub fn files<T>(self, read: impl FnOnce(&[RestoredFile]) -> T) -> Option<T> {
        self.preview.with(|preview| read(&preview.files))
    }

    /// Applies what the preview shows, and nothing else.
    pub fn confirm(self) {
        let Some(shown) = self.preview.with(RestoreReport::clone) else { return };
        let (target, choices, must_stop) = (self.target.get(), self.choices.get(), self.must_stop());
        self.applying.set(true);
        self.error.set(None);
        let then = self.then.get_value();
        let attempt = async move {
            let mut token = shown.token;
            if let Some(session) = target.session().filter(|_| must_stop) {
                call(Stop { session: session.clone() }).await?;
                let now = call(PreviewRestore { target: target.clone(), choices: choices.clone() }).await?;
                if now.files != shown.files {
                    return Err(Error::new(ErrorCode::StalePreview, ""));
                }
                token = now.token;
            }
            super::apply(ApplyRestore { target, choices, token: Some(token) }, then).await
        };
        spawn_local(async move {
            let Err(error) = attempt.await else { return };
            if self.applying.is_disposed() {
                return app().failure.set(Some(error).filter(|error| !error.message.is_empty()));
            }
            match error.code {
                ErrorCode::StalePreview => self.outdated.set(true),
                _ => self.error.set(Some(error)),
            }
            self.preview.reload();
            self.applying.set(false);
        });
    }
}
