//! A work state in words.

use coppice_protocol::{Error, RecordRole, Result, SessionId, WorkItem, WorkKind, WorkState, WorkStatus};
use coppice_store::excerpt;
use serde_json::{Map, Value, json};

fn heading(kind: WorkKind) -> &'static str {
    ["Goal", "Focus", "Next steps", "Decisions", "Unresolved", "Artifacts"][kind as usize]
}

fn worded(item: &WorkItem, limit: usize) -> String {
    let deadline = item.deadline.iter().map(|date| format!(" (by {date})"));
    let deliverable = item.deliverable.iter().map(|what| format!(" (delivers: {})", excerpt(what, limit)));
    [excerpt(&item.text, limit)].into_iter().chain(deadline).chain(deliverable).collect()
}

/// What a turn starts with. It leaves out what was taken from this session's own goal and todos,
/// which the model knows better and which a rewind may have taken back.
pub fn brief(state: &WorkState, session: &SessionId) -> Option<String> {
    let is_own = |item: &WorkItem| {
        item.author.role == RecordRole::Captured && item.author.session.as_ref() == Some(session)
    };
    let mut lines = Vec::new();
    let parts = [
        (WorkKind::Goal, 1, 80),
        (WorkKind::Focus, 1, 60),
        (WorkKind::Next, 3, 90),
        (WorkKind::Decision, 2, 100),
        (WorkKind::Unresolved, 2, 80),
    ];
    for (kind, most, chars) in parts {
        let mut items: Vec<_> = state.of_kind(kind).filter(|item| !item.done && !is_own(item)).collect();
        if kind != WorkKind::Next {
            items.reverse();
        }
        let mut shown: Vec<_> =
            items.iter().take(most).map(|item| format!("[{}] {}", item.id, worded(item, chars))).collect();
        shown.extend((items.len() > most).then(|| format!("and {} more", items.len() - most)));
        lines.extend((!shown.is_empty()).then(|| format!("{}: {}", heading(kind), shown.join("; "))));
    }
    (state.status != WorkStatus::Done && !lines.is_empty()).then(|| {
        format!(
            "Where the work in this folder stands ({}), from earlier turns and sessions. It is background: do what \
             the user asks now, and keep it current with work_state.\n{}",
            state.status.name(),
            lines.join("\n")
        )
    })
}

pub fn markdown(state: &WorkState) -> String {
    if state.items.is_empty() && state.status == WorkStatus::default() {
        return "The work state is empty.".into();
    }
    let mut text = format!("# Work state\n\nStatus: {}", state.status.name());
    for kind in WorkKind::ALL.into_iter().filter(|kind| state.of_kind(*kind).next().is_some()) {
        let mut items: Vec<_> = state.of_kind(kind).collect();
        if kind == WorkKind::Decision {
            items.reverse();
        }
        text += &format!("\n\n## {}\n", heading(kind));
        for item in items {
            let tick = match (kind.can_be_done(), item.done) {
                (false, _) => "",
                (true, true) => "[x] ",
                (true, false) => "[ ] ",
            };
            text += &format!("\n- {tick}{}: {}", item.id, worded(item, usize::MAX));
        }
    }
    text
}

pub fn as_passport(state: &WorkState) -> Result<Map<String, Value>> {
    let texts = |kind, done| {
        let items = state.of_kind(kind).filter(|item| item.done == done);
        items.map(|item| worded(item, usize::MAX)).collect::<Vec<_>>()
    };
    let goal = texts(WorkKind::Goal, false).pop().ok_or_else(|| {
        Error::invalid("A passport needs a goal, and the work state has none.")
            .with_hint("Set one with /checkpoint goal TEXT.")
    })?;
    let mut now = vec![format!("Status: {}", state.status.name())];
    for (label, kind, done) in [
        ("Focus", WorkKind::Focus, false),
        ("Unresolved", WorkKind::Unresolved, false),
        ("Done", WorkKind::Next, true),
    ] {
        now.extend(texts(kind, done).into_iter().map(|text| format!("{label}: {text}")));
    }
    let decisions: Vec<_> =
        texts(WorkKind::Decision, false).into_iter().map(|what| json!({ "what": what })).collect();
    let fields = [
        ("title", json!(excerpt(&goal, 60))),
        ("goal", json!(goal)),
        ("current_state", json!(now.join("\n"))),
        ("decisions", json!(decisions)),
        ("next_steps", json!(texts(WorkKind::Next, false))),
        ("artifacts", json!(texts(WorkKind::Artifact, false))),
    ];
    Ok(fields.into_iter().map(|(key, value)| (key.to_owned(), value)).collect())
}
