//! What a write must satisfy. Every fault is reported at once, so one more try is enough.

use coppice_protocol::{Error, RemovedRow, Result, Scoreboard, TrackRow, TrackStatus};
use schemars::JsonSchema;
use serde::Deserialize;

const MOST_ROWS: usize = 12;

#[derive(Deserialize, JsonSchema)]
pub struct Write {
    pub rows: Vec<RowPatch>,
    note: Option<String>,
    /// Change only the given fields of the given rows, and keep the rest of the board.
    #[serde(default)]
    pub merge: bool,
}

#[derive(Deserialize, JsonSchema)]
pub struct RowPatch {
    /// Lower-case letters, digits and hyphens.
    pub id: String,
    label: Option<String>,
    /// 0 to 100. With items, their share that is done.
    percent: Option<i64>,
    /// pending, active, blocked (needs a note) or done.
    status: Option<String>,
    note: Option<String>,
    /// Needed above 0%. Name files, commits, or commands that you ran in `backticks`: they are checked.
    pub evidence: Option<String>,
    items: Option<Vec<Item>>,
    detail: Option<String>,
    sources: Option<Vec<String>>,
    refs: Option<Vec<String>>,
}

#[derive(Deserialize, JsonSchema)]
struct Item {
    label: String,
    done: bool,
}

impl Write {
    /// The rows of the board after this write. Their proofs are those from before it.
    pub fn rows(&self, old: &Scoreboard) -> Result<Vec<TrackRow>> {
        let (mut rows, mut faults) = (if self.merge { old.rows.clone() } else { Vec::new() }, Vec::new());
        for (index, patch) in self.rows.iter().enumerate() {
            let mut fault =
                |text: String| faults.push(format!("Row \"{}\": {text}", crate::clip(&patch.id, 30)));
            if self.rows[..index].iter().any(|other| other.id == patch.id) {
                fault("its id is used twice.".into());
            }
            let at = rows.iter().position(|row| row.id == patch.id).unwrap_or_else(|| {
                rows.push(TrackRow { id: patch.id.clone(), ..TrackRow::default() });
                rows.len() - 1
            });
            patch.apply(&mut rows[at], &mut fault);
            check(&rows[at], &mut fault);
        }
        if !(1..=MOST_ROWS).contains(&rows.len()) {
            faults.push(format!("A board has 1 to {MOST_ROWS} rows, not {}.", rows.len()));
        }
        if self.note.as_ref().is_some_and(|note| note.chars().count() > 200) {
            faults.push("The board's note is longer than 200 characters.".into());
        }
        if faults.is_empty() {
            Ok(rows)
        } else {
            Err(Error::invalid(format!("The board is unchanged.\n{}", faults.join("\n"))))
        }
    }

    /// Answers with the labels of the rows that it dropped.
    pub fn commit(&self, board: &mut Scoreboard, rows: Vec<TrackRow>) -> Vec<String> {
        let dropped: Vec<_> =
            board.rows.iter().filter(|old| rows.iter().all(|row| row.id != old.id)).cloned().collect();
        board.removed.retain(|removed| rows.iter().all(|row| row.id != removed.id));
        dropped.iter().for_each(|row| note_removal(board, row, false));
        if self.note.is_some() || !self.merge {
            board.note = self.note.clone().unwrap_or_default();
        }
        (board.rows, board.revision, board.dismissed) = (rows, board.revision + 1, false);
        dropped.into_iter().map(|row| row.label).collect()
    }
}

pub fn note_removal(board: &mut Scoreboard, row: &TrackRow, by_person: bool) {
    board.removed.push(RemovedRow {
        id: row.id.clone(),
        label: row.label.clone(),
        percent: row.percent,
        by_person,
    });
    board.removed.drain(..board.removed.len().saturating_sub(2 * MOST_ROWS));
}

fn share_done(items: &[(String, bool)]) -> Option<u32> {
    let done = items.iter().filter(|(_, done)| *done).count();
    (200 * done + items.len()).checked_div(2 * items.len()).map(|percent| percent as u32)
}

impl RowPatch {
    fn apply(&self, row: &mut TrackRow, fault: &mut impl FnMut(String)) {
        let texts = [
            (&self.label, &mut row.label),
            (&self.note, &mut row.note),
            (&self.evidence, &mut row.evidence),
            (&self.detail, &mut row.detail),
        ];
        for (new, text) in texts {
            new.iter().for_each(|new| *text = new.trim().into());
        }
        self.sources.iter().for_each(|sources| row.sources.clone_from(sources));
        self.refs.iter().for_each(|refs| row.refs.clone_from(refs));
        if let Some(items) = &self.items {
            row.items = items.iter().map(|item| (item.label.trim().into(), item.done)).collect();
        }
        let before = row.percent;
        match self.percent {
            Some(percent @ 0..=100) => row.percent = percent as u32,
            Some(percent) => fault(format!("percent is {percent}, outside 0 to 100.")),
            None => row.percent = share_done(&row.items).unwrap_or(row.percent),
        }
        let named =
            |name: &str| TrackStatus::ALL.into_iter().find(|status| status.name().eq_ignore_ascii_case(name));
        match (self.status.as_deref().map(named), row.percent) {
            (Some(Some(status)), _) => row.status = status,
            (Some(None), _) => fault("status must be pending, active, blocked or done.".into()),
            (None, percent) if percent == before => {}
            (None, 0) => row.status = TrackStatus::Pending,
            (None, 100) => row.status = TrackStatus::Done,
            (None, _) => row.status = TrackStatus::Active,
        }
    }
}

fn check(row: &TrackRow, fault: &mut impl FnMut(String)) {
    let is_id = row.id.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
        && !row.id.starts_with('-');
    let rules = [
        (
            is_id && !row.id.is_empty(),
            "an id has lower-case letters, digits and hyphens, and starts with no hyphen.",
        ),
        (
            !row.label.is_empty() && row.items.iter().all(|(label, _)| !label.is_empty()),
            "it and each item need a label.",
        ),
        (row.percent == 0 || !row.evidence.is_empty(), "a percent above 0 needs evidence."),
        (
            (row.status == TrackStatus::Done) == (row.percent == 100),
            "status is done exactly when percent is 100.",
        ),
        (
            row.status != TrackStatus::Blocked || !row.note.is_empty(),
            "a blocked row needs a note that says why.",
        ),
        (row.items.len() <= 20, "it has more than 20 items."),
        (row.sources.len().max(row.refs.len()) <= 12, "it has more than 12 sources or refs."),
    ];
    rules.into_iter().filter(|(holds, _)| !holds).for_each(|(_, text)| fault(text.into()));
    if let Some(share) = share_done(&row.items).filter(|share| *share != row.percent) {
        fault(format!("its items make {share}%, not {}%.", row.percent));
    }
    let fields = [
        ("id", &row.id, 24),
        ("label", &row.label, 80),
        ("note", &row.note, 200),
        ("evidence", &row.evidence, 300),
        ("detail", &row.detail, 4000),
    ];
    let items = row.items.iter().map(|(label, _)| ("an item", label, 120));
    let links = row.sources.iter().chain(&row.refs).map(|text| ("a source or ref", text, 300));
    for (name, _, most) in
        fields.into_iter().chain(items).chain(links).filter(|(_, text, most)| text.chars().count() > *most)
    {
        fault(format!("{name} is longer than {most} characters."));
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn rows(rows: Value) -> Result<Vec<TrackRow>> {
        Write::deserialize(json!({ "rows": rows })).unwrap().rows(&Scoreboard::default())
    }

    #[test]
    fn each_rule_is_named_when_it_is_broken() {
        let items = |done: usize, all: usize| {
            json!((0..all).map(|at| json!({"label": "x", "done": at < done})).collect::<Vec<_>>())
        };
        for (fields, fault) in [
            (json!({}), ""),
            (json!({"label": "汉".repeat(80), "percent": 67, "evidence": "e", "items": items(2, 3)}), ""),
            (json!({"percent": 13, "evidence": "e", "items": items(1, 8)}), ""),
            (json!({"id": "-a"}), "an id has"),
            (json!({"id": "A"}), "an id has"),
            (json!({"id": "a".repeat(25)}), "id is longer than 24"),
            (json!({"label": " "}), "need a label"),
            (json!({"label": "x".repeat(81)}), "label is longer than 80"),
            (json!({"percent": 101}), "outside 0 to 100"),
            (json!({"percent": 1, "evidence": " "}), "needs evidence"),
            (json!({"percent": 66, "evidence": "e", "items": items(2, 3)}), "make 67%"),
            (json!({"items": items(0, 21)}), "more than 20 items"),
            (json!({"status": "done"}), "exactly when"),
            (json!({"percent": 100, "evidence": "e", "status": "active"}), "exactly when"),
            (json!({"status": "blocked"}), "needs a note"),
            (json!({"status": "soon"}), "must be pending"),
            (json!({"refs": vec!["r"; 13]}), "more than 12"),
        ] {
            let mut row = json!({"id": "a", "label": "A", "percent": 0});
            row.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
            let said = rows(json!([row])).err().map(|error| error.message).unwrap_or_default();
            assert!(
                said.contains(fault) && said.lines().count() == if fault.is_empty() { 0 } else { 2 },
                "{row}: {said}"
            );
        }
        assert!(rows(json!([])).unwrap_err().message.contains("1 to 12"));
        let both = rows(json!([{"id": "a", "percent": 5}, {"id": "a", "label": "A"}])).unwrap_err().message;
        assert!(["used twice", "need a label", "needs evidence"].iter().all(|fault| both.contains(fault)));
    }

    #[test]
    fn an_item_weighs_as_much_as_a_row_without_items() {
        let items = json!([{"label": "x", "done": true}, {"label": "y", "done": true}, {"label": "z", "done": false}]);
        let rows = rows(
            json!([{"id": "a", "label": "A", "evidence": "e", "items": items}, {"id": "b", "label": "B", "percent": 20, "evidence": "e"}]),
        );
        assert_eq!(Scoreboard { rows: rows.unwrap(), ..Scoreboard::default() }.percent(), 55);
    }
}
