//! What a session and its folder must hold, kept apart from the product.

use std::collections::BTreeMap;

use coppice_testkit::Say;
use serde_json::Value;

use crate::{compaction::filler, rig::*};

/// What a client was told of a turn before it ended or died.
#[derive(Debug, Clone, Default)]
pub struct Told {
    pub message: bool,
    /// The ids of the rows that it was shown as stored.
    pub rows: Vec<String>,
    /// `completed`, or why not.
    pub end: Option<String>,
}

impl Told {
    pub fn by_command(ran: &Ran) -> Self {
        let mut told = Self::default();
        for line in ran.out.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok()) {
            match line["type"].as_str().unwrap() {
                "session" => told.message = true,
                "user" | "text" | "tool" => told.rows.push(text_of(&line["id"])),
                "result" if line["status"] == "completed" => told.end = Some("completed".into()),
                "result" => told.end = Some(line.to_string()),
                _ => {}
            }
        }
        told
    }
}

#[derive(Debug, Clone)]
pub struct Turn {
    number: usize,
    rows: Vec<String>,
    /// How many of its [`steps`] changed the folder.
    steps: usize,
}

/// A session. Its agent works in the folder `name`, where it shares `notes.txt` with the person.
#[derive(Debug, Clone)]
pub struct Thread {
    pub id: String,
    pub name: &'static str,
    pub turns: Vec<Turn>,
    persons_edits: usize,
}

/// Only one session runs commands, since nobody can tell whose the changes of two at once are.
const RUNS_COMMANDS: &str = "oak";

pub fn steps(name: &str, number: usize) -> Vec<Say> {
    let file = |part| write(&format!("{name}/{number}-{part}.txt"), &content(number));
    let append = (name == RUNS_COMMANDS).then(|| bash(&format!("echo {number} >> {name}/notes.txt")));
    [file("a"), file("b")].into_iter().chain(append).collect()
}

fn content(number: usize) -> String {
    format!("{number}\n{}", filler(200))
}

impl Thread {
    pub fn new(rig: &Rig, name: &'static str) -> Self {
        let mut thread = Self { id: String::new(), name, turns: Vec::new(), persons_edits: 0 };
        thread.edit_as_person(rig);
        Self { id: text_of(&rig.json(&["run", "Hello"])["session"]), ..thread }
    }

    pub fn prompt(&self, number: usize) -> String {
        format!("Turn {} {number}", self.name)
    }

    pub fn edit_as_person(&mut self, rig: &Rig) {
        self.persons_edits += 1;
        let notes = format!("{}/notes.txt", self.name);
        rig.write(&notes, &self.files()[&notes]);
    }

    fn files(&self) -> BTreeMap<String, String> {
        let (mut files, mut notes) = (BTreeMap::new(), format!("edit {}\n-\n-\n", self.persons_edits));
        for Turn { number, steps, .. } in &self.turns {
            let parts = ["a", "b"].into_iter().take(*steps);
            files.extend(parts.map(|part| (format!("{}/{number}-{part}.txt", self.name), content(*number))));
            notes.extend((*steps == 3).then(|| format!("{number}\n")));
        }
        files.insert(format!("{}/notes.txt", self.name), notes);
        files
    }

    fn files_on_disk(&self, rig: &Rig) -> BTreeMap<String, String> {
        let names = rig.root().join(self.name).read_dir().unwrap().map(|entry| entry.unwrap().file_name());
        let paths = names.map(|name| format!("{}/{}", self.name, name.display()));
        paths.map(|path| (path.clone(), rig.read(path))).collect()
    }

    /// Takes in a turn that ended or was killed. A step that was not acknowledged may have landed or not.
    pub fn settle_turn(&mut self, rig: &Rig, number: usize, told: Told) {
        assert!(told.end.as_ref().is_none_or(|end| end == "completed"), "{told:?}");
        if told.rows.is_empty() {
            // The message may be in the queue, and must go on from there.
            rig.json(&["queue", &self.id, "--send"]);
        }
        let shown = self.shown(rig);
        let (prompt, messages) = (self.prompt(number), shown["messages"].as_array().unwrap());
        match messages.iter().position(|message| message["text"] == prompt) {
            Some(start) => {
                let is_done =
                    |it: &&Value| it["role"] == "tool" && !text_of(&it["text"]).starts_with("Interrupted");
                let done = messages[start..].iter().filter(is_done).count();
                assert!(told.end.is_none() || done == steps(self.name, number).len(), "{shown:#}");
                self.turns.push(Turn { number, rows: told.rows, steps: done });
                if told.end.is_none() && self.files() != self.files_on_disk(rig) {
                    self.turns.last_mut().unwrap().steps += 1;
                }
            }
            None => assert!(!told.message && told.rows.is_empty(), "{prompt} is lost: {told:?}"),
        }
        self.check_against(rig, &shown);
    }

    pub fn shown(&self, rig: &Rig) -> Value {
        rig.json(&["show", &self.id])
    }

    pub fn is_shown_in(&self, shown: &Value) -> bool {
        let asked = shown["messages"].as_array().unwrap().iter().filter(|message| message["role"] == "user");
        asked
            .skip(1)
            .map(|message| text_of(&message["text"]))
            .eq(self.turns.iter().map(|it| self.prompt(it.number)))
    }

    #[track_caller]
    pub fn check_against(&self, rig: &Rig, shown: &Value) {
        assert!(self.is_shown_in(shown), "{self:?}\n{shown}");
        let text = shown.to_string();
        for row in self.turns.iter().flat_map(|turn| &turn.rows) {
            assert!(text.contains(row), "the row {row} is lost: {self:?}");
        }
        let (wanted, found) = (self.files(), self.files_on_disk(rig));
        for path in wanted.keys().chain(found.keys()) {
            assert_eq!(found.get(path), wanted.get(path), "{path}");
        }
    }
}
