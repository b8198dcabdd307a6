//! A summary, or another change to what the model sees.

use coppice_protocol::{EventId, Reshape, SurfaceChange, UndoSummary};

use super::fold::Fold;
use crate::{chat::Conversation, panels::compaction::words, prelude::*};

pub fn row(conversation: Conversation, event: EventId, reshape: Reshape, html: String) -> AnyView {
    let tokens = words::shrinkage(&reshape);
    let line = |symbol, text: String| {
        view! { <div class="quiet-line">{icon(symbol)}<span>{text}" · "{tokens.clone()}</span></div> }
            .into_any()
    };
    match reshape.change {
        SurfaceChange::Summary(summary) => {
            let subject = format!("{} · {tokens}", t!("compaction-covers", count = summary.span.blocks));
            let (session, summary_id) = (conversation.session(), Some(event));
            let undo = StoredValue::new(UndoSummary { session, summary: summary_id });
            let undo =
                move || button("button small", t!("compaction-undo"), move || app().act(undo.get_value()));
            let (verb, html) = (words::title(&summary), StoredValue::new(html));
            view! {
                <Fold symbol=lu::LuListCollapse verb subject>
                    <div class="summary-card">
                        {markdown(move |show| show(&html.read_value(), ""))}
                        {words::index(&summary.index)}
                        {words::failures(&summary.failures)}
                        <div class="actions">
                            <small class="spacer">{t!("compaction-row-text")}</small>
                            {conversation.line().is_none().then(undo)}
                        </div>
                    </div>
                </Fold>
            }
            .into_any()
        }
        SurfaceChange::Failed { failures } => view! {
            <Fold symbol=lu::LuTriangleAlert verb=t!("compaction-failed") subject=t!("compaction-unchanged")>
                <div class="summary-card">{words::failures(&failures)}</div>
            </Fold>
        }
        .into_any(),
        SurfaceChange::Trim { results, .. } => {
            line(lu::LuScissors, t!("compaction-trimmed", count = results.len()))
        }
        SurfaceChange::Undo { .. } => line(lu::LuUndo2, t!("compaction-undone")),
        SurfaceChange::Tombstones { .. } => ().into_any(),
    }
}
