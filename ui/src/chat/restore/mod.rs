//! Going back: rewind, redo, rollback, and resuming an abandoned line.

mod dialog;
mod files;
mod options;
mod picker;
mod plan;

use coppice_protocol::{
    ApplyRestore, EventId, FileAction, FileChoices, GetSession, PreviewRestore, Resend, RestoreReport,
    RestoreTarget, RestoreWarning, RewindScope, SkipReason,
};

pub use self::picker::pick_message;
use crate::{prelude::*, state::Draft};

/// How many skipped files a notice names.
const MOST_NAMED: usize = 50;

/// Opens the preview. `quote` says which message it is about.
pub fn ask(target: RestoreTarget, choices: FileChoices, quote: Option<String>) {
    app().show_dialog(move || dialog::preview(target.clone(), choices.clone(), quote.clone(), None));
}

/// The preview of the rewind that comes before a message is sent again.
pub(super) fn ask_resend(resend: Resend) {
    let quote = Some(format::one_line(&resend.text)).filter(|text| !text.is_empty());
    app().show_dialog(move || {
        dialog::preview(resend.rewind(), FileChoices::default(), quote.clone(), Some(resend.clone()))
    });
}

pub fn ask_rewind(session: SessionId, message: EventId, text: &str) {
    let target = RestoreTarget::Rewind { session, message, scope: RewindScope::Both, fork: false };
    ask(target, FileChoices::default(), Some(format::one_line(text)));
}

/// Applies at once when the rewind has just happened and there is nothing to decide, and else asks.
pub fn redo(session: SessionId, choices: FileChoices) {
    thread_local! {
        /// A double click must not reach back through a second rewind.
        static UNDER_WAY: std::cell::Cell<bool> = const { std::cell::Cell::new(false) };
    }
    if UNDER_WAY.replace(true) {
        return;
    }
    let target = RestoreTarget::Redo { session: session.clone() };
    let attempt = async move {
        let is_fresh = call(GetSession { session }).await?.redo.is_some_and(|offer| offer.fresh);
        let plan = call(PreviewRestore { target: target.clone(), choices: choices.clone() }).await?;
        let needs_a_look = !is_fresh
            || plan.forks
            || plan.files.iter().any(|file| file.action == FileAction::Skip)
            || plan.warnings.iter().any(|warning| !matches!(warning, RestoreWarning::CommandsRan { .. }));
        if needs_a_look {
            ask(target, choices, None);
            return Ok(());
        }
        apply(ApplyRestore { target, choices, token: Some(plan.token) }, None).await
    };
    spawn_local(async move {
        app().report(attempt.await);
        UNDER_WAY.set(false);
    });
}

/// Applies a restore, and brings the window to where it leads.
pub(super) async fn apply(request: ApplyRestore, then: Option<Resend>) -> Result<()> {
    let (app, target) = (app(), request.target.clone());
    let report = call(request).await?;
    app.close_dialog();
    if let Some(source) = target.session() {
        let session = report.session.as_ref().unwrap_or(source);
        if report.returned > 0 || report.withdrawn > 0 && session == source {
            Draft::of(Some(source)).reclaim();
        }
        if let Some(text) = report.draft.as_ref().filter(|_| then.is_none()) {
            Draft::of(Some(session)).lend(text, &report.draft_images);
        }
        // A restore of files alone leaves the person in the panel that it came from.
        if session != source || report.withdrawn + report.returned > 0 {
            app.open(Some(session.clone()));
        }
    }
    app.notice.set(skipped(&report));
    if let Some((resend, session)) = then.zip(report.session) {
        super::resend::finish(Resend { session, ..resend }).await;
    }
    Ok(())
}

fn skipped(report: &RestoreReport) -> Option<String> {
    let named: Vec<_> = (report.files.iter())
        .filter_map(|file| {
            Some((&file.path, file.reason.as_ref().filter(|reason| **reason != SkipReason::Unticked)?))
        })
        .map(|(path, reason)| t!("skipped-file", path = path.as_str(), reason = files::explain(reason)))
        .collect();
    let way_on = report.warnings.iter().filter_map(|warning| match warning {
        RestoreWarning::MergeLater { checkpoint } => {
            Some(t!("warning-merge-later", checkpoint = checkpoint.to_string()))
        }
        _ => None,
    });
    let list = named.iter().take(MOST_NAMED).cloned().chain(way_on).collect::<Vec<_>>().join("\n");
    (!named.is_empty()).then(|| format!("{}\n{list}", t!("skipped", count = named.len())))
}
