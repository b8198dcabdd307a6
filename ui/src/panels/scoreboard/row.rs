//! One row of the board, which unfolds into its items and evidence.

use coppice_protocol::{EvidenceState, ProofOf, TrackAction, TrackProof, TrackRow, TrackStatus};

use super::{dock::Board, meter};
use crate::prelude::*;

pub fn view(board: Board, id: String) -> AnyView {
    let row = Memo::new(move |_| {
        board.view.read().board.rows.iter().find(|row| row.id == id).cloned().unwrap_or_default()
    });
    let open = RwSignal::new(false);
    let line = move || {
        let row = row.read();
        let (symbol, status) = match row.status {
            TrackStatus::Pending => (lu::LuCircleDashed, t!("track-pending")),
            TrackStatus::Active => (lu::LuCircleDot, t!("track-active")),
            TrackStatus::Blocked => (lu::LuCircleAlert, t!("track-blocked")),
            TrackStatus::Done => (lu::LuCircleCheck, t!("track-done")),
        };
        view! {
            <span class="score-status" role="img" aria-label=status.clone() title=status>{icon(symbol)}</span>
            <span class="subject score-label">{row.label.clone()}</span>
            <span class="subject spacer muted">{row.note.clone()}</span>
            {row.evidence_state().map(badge)}
            {meter(row.percent)}
        }
    };
    view! {
        <div class="score-row" data-status=move || row.read().status.name()>
            <button type="button" class="score-line" aria-expanded=move || aria(open.get()) on:click=move |_| open.set(!open.get())>{line}</button>
            {when(move || open.get(), move || move || details(board, &row.read()))}
        </div>
    }
    .into_any()
}

fn badge(state: EvidenceState) -> AnyView {
    let (class, text, why) = match state {
        EvidenceState::Checked => ("badge good", t!("track-checked"), t!("track-checked-text")),
        EvidenceState::Stale => ("badge warn", t!("track-stale"), t!("track-stale-text")),
        EvidenceState::Claimed => ("badge", t!("track-claimed"), t!("track-claimed-text")),
    };
    view! { <span class=class title=why>{text}</span> }.into_any()
}

fn details(board: Board, row: &TrackRow) -> AnyView {
    let item = |(label, done): &(String, bool)| {
        let (symbol, status) =
            if *done { (lu::LuSquareCheck, t!("track-done")) } else { (lu::LuSquare, t!("track-pending")) };
        view! { <li class:muted=*done><span class="score-status" role="img" aria-label=status>{icon(symbol)}</span>{label.clone()}</li> }
    };
    let proof = |proof: &TrackProof| {
        let symbol = match proof.of {
            ProofOf::File { .. } => lu::LuFileText,
            ProofOf::Commit => lu::LuGitCommitHorizontal,
            ProofOf::Command { .. } => lu::LuSquareTerminal,
        };
        view! { <li>{icon(symbol)}<code class="subject">{proof.name.clone()}</code>{badge(proof.state)}</li> }
    };
    let texts = [
        (t!("track-note"), row.note.clone()),
        (t!("track-detail"), row.detail.clone()),
        (t!("track-sources"), [&row.sources[..], &row.refs].concat().join("\n")),
        (t!("track-evidence"), row.evidence.clone()),
    ];
    let texts = texts
        .into_iter()
        .filter(|(_, text)| !text.is_empty())
        .map(|(name, text)| view! { <p><small>{name}</small>{text}</p> });
    let action = |class, label, action: fn(String) -> TrackAction| {
        let id = row.id.clone();
        button(class, label, move || board.act(action(id.clone())))
    };
    let is_open = row.status != TrackStatus::Done;
    view! {
        <div class="score-details">
            <ul>{row.items.iter().map(item).collect_view()}</ul>
            {texts.collect_view()}
            <ul>{row.proofs.iter().map(proof).collect_view()}</ul>
            <div class="actions">
                {is_open.then(|| action("button small", t!("track-pursue"), TrackAction::Pursue))}
                {is_open.then(|| action("button small", t!("track-delegate"), TrackAction::Delegate))}
                {action("button small quiet", t!("track-dismiss-row"), TrackAction::DismissRow)}
            </div>
        </div>
    }
    .into_any()
}
