//! The rows on screen, each in a signal of its own, so that a token repaints one row.

use std::{collections::HashMap, mem::discriminant};

use coppice_protocol::{Row, RowBody, RowKey};
use leptos::prelude::*;

use crate::state::unique;

#[derive(Clone)]
pub struct Slot {
    /// Unlike a key, never used again: a retry may give a dropped row's key to another kind of row.
    pub id: u64,
    key: RowKey,
    pub row: ArcRwSignal<Row>,
    /// It is not stored yet.
    pub live: ArcRwSignal<bool>,
}

impl Slot {
    fn new(row: Row, live: bool) -> Self {
        Self { id: unique(), key: row.key.clone(), row: ArcRwSignal::new(row), live: ArcRwSignal::new(live) }
    }

    fn fill(&mut self, row: Row, live: bool) {
        if discriminant(&self.row.read_untracked().body) != discriminant(&row.body) {
            *self = Self::new(row, live);
            return;
        }
        if *self.row.read_untracked() != row {
            self.row.set(row);
        }
        if self.is_live() != live {
            self.live.set(live);
        }
    }

    fn is_live(&self) -> bool {
        self.live.get_untracked()
    }
}

#[derive(Clone, Default)]
pub struct RowList(pub Vec<Slot>);

impl RowList {
    /// Rows that stay keep their slots, and with them whatever the person unfolded.
    pub fn replace(&mut self, stored: Vec<Row>, live: Vec<Row>) {
        let mut old: HashMap<_, _> = self.0.drain(..).map(|slot| (slot.key.clone(), slot)).collect();
        let rows = stored.into_iter().map(|row| (row, false)).chain(live.into_iter().map(|row| (row, true)));
        self.0.extend(rows.map(|(row, live)| match old.remove(&row.key) {
            Some(mut slot) => {
                slot.fill(row, live);
                slot
            }
            None => Slot::new(row, live),
        }));
    }

    pub fn prepend(&mut self, rows: Vec<Row>) {
        self.0.splice(0..0, rows.into_iter().map(|row| Slot::new(row, false)));
    }

    pub fn store(&mut self, row: Row) {
        let end = self.0.iter().rposition(|slot| !slot.is_live()).map_or(0, |last| last + 1);
        self.place(row, false, end);
    }

    pub fn put(&mut self, row: Row) {
        self.place(row, true, self.0.len());
    }

    fn place(&mut self, row: Row, live: bool, otherwise: usize) {
        match self.0.iter_mut().rfind(|slot| slot.key == row.key) {
            Some(slot) => slot.fill(row, live),
            None => self.0.insert(otherwise, Slot::new(row, live)),
        }
    }

    pub fn append(&self, key: &str, more_text: &str, more_html: &str, new_tail: &str) {
        let Some(slot) = self.0.iter().rfind(|slot| slot.key == key && slot.is_live()) else { return };
        slot.row.update(|row| match &mut row.body {
            RowBody::Text { text, html, tail, .. } => {
                text.push_str(more_text);
                html.push_str(more_html);
                new_tail.clone_into(tail);
            }
            RowBody::Thought { text } | RowBody::Tool { output: text, .. } => text.push_str(more_text),
            _ => {}
        });
    }

    /// The slot of the first row with this key or event.
    pub fn find(&self, name: &str) -> Option<u64> {
        let is_named = |slot: &&Slot| slot.key == name || slot.row.read_untracked().event.as_str() == name;
        self.0.iter().find(is_named).map(|slot| slot.id)
    }

    pub fn clear_live(&mut self) {
        self.0.retain(|slot| !slot.is_live());
    }

    /// The text of the last reply before a slot, within its turn.
    pub fn reply_before(&self, id: u64) -> Option<String> {
        for slot in self.0.iter().rev().skip_while(|slot| slot.id != id).skip(1) {
            match &slot.row.read_untracked().body {
                RowBody::Text { text, .. } => return Some(text.clone()),
                RowBody::TurnEnd(_) => break,
                _ => {}
            }
        }
        None
    }

    /// Whether the turn that ends at this slot can be sent again. If its start is not loaded, the core decides.
    pub fn can_retry(&self, id: u64) -> bool {
        let mut earlier = self.0.iter().rev().skip_while(|slot| slot.id != id);
        let verdict = earlier.find_map(|slot| match &slot.row.read_untracked().body {
            RowBody::User { steered: false, source, .. } => {
                Some(source.as_ref().is_none_or(|it| it.is_request()))
            }
            _ => None,
        });
        verdict.unwrap_or(true)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn thought(key: &str, text: &str) -> Row {
        Row { key: key.into(), event: "e".into(), time: 0, body: RowBody::Thought { text: text.into() } }
    }

    fn keys(list: &RowList) -> Vec<&str> {
        list.0.iter().map(|slot| slot.key.as_str()).collect()
    }

    #[test]
    fn a_stored_row_takes_the_place_of_its_live_row() {
        let mut list = RowList::default();
        list.put(thought("a", "one"));
        list.put(thought("b", ""));
        list.append("a", " two", "", "");
        assert_eq!(list.0[0].row.get_untracked(), thought("a", "one two"));
        let id = list.0[1].id;
        list.store(thought("b", "done"));
        assert_eq!((keys(&list), list.0[1].id), (vec!["a", "b"], id));
        list.clear_live();
        assert_eq!(keys(&list), ["b"]);
    }

    #[test]
    fn only_a_turn_that_the_person_asked_for_can_be_retried() {
        for (plugin, expected) in
            [(None, true), (Some(coppice_protocol::PULL_REQUEST_PLUGIN), true), (Some("jobs"), false)]
        {
            let source = plugin.map(|plugin| coppice_protocol::Source {
                plugin: plugin.into(),
                label: String::new(),
                session: None,
                data: Default::default(),
            });
            let body = RowBody::User {
                text: String::new(),
                parent: "p".into(),
                steered: false,
                source,
                images: Vec::new(),
            };
            let mut list = RowList::default();
            list.replace(vec![Row { body, ..thought("a", "") }, thought("b", "")], Vec::new());
            assert_eq!(list.can_retry(list.0[1].id), expected);
        }
    }

    #[test]
    fn a_new_stored_row_goes_before_the_live_ones() {
        let mut list = RowList::default();
        list.replace(vec![thought("b", "")], vec![thought("d", "")]);
        list.store(thought("c", ""));
        list.prepend(vec![thought("a", "")]);
        assert_eq!(keys(&list), ["a", "b", "c", "d"]);
    }

    #[test]
    fn a_reload_keeps_the_slots_of_rows_that_stay() {
        let mut list = RowList::default();
        list.replace(vec![thought("a", ""), thought("b", "")], Vec::new());
        let id = list.0[0].id;
        list.replace(vec![thought("a", "")], Vec::new());
        assert_eq!((keys(&list), list.0[0].id), (vec!["a"], id));
    }
}
