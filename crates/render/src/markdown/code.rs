//! The inside of code blocks. While one streams, each of its lines is highlighted once.

use std::{collections::BTreeMap, sync::mpsc, thread};

use crate::{
    highlight::{Highlighter, Syntax},
    html::{code_line, escape},
};

pub(super) fn lines_html(highlighter: &mut Highlighter, source: &str) -> String {
    let mut html = String::new();
    for line in source.split_inclusive('\n') {
        let text = line.trim_end_matches('\n');
        code_line(&mut html, text, &highlighter.line(text), &[]);
        html.push_str(&line[text.len()..]);
    }
    html
}

/// The blocks of the unfinished tail, by their offset in the whole text.
#[derive(Default)]
pub(super) struct LiveBlocks(BTreeMap<usize, Block>);

#[derive(Default)]
struct Block {
    language: String,
    source: String,
    html: String,
    /// How much of `source` and of `html` is whole lines.
    settled: (usize, usize),
    worker: Option<mpsc::Sender<Job>>,
}

struct Job {
    whole_lines: String,
    rest: String,
    answer: mpsc::Sender<(String, String)>,
}

impl LiveBlocks {
    pub fn html(&mut self, offset: usize, language: &str, source: &str) -> String {
        if !self.0.contains_key(&offset) {
            // Only the last block can still grow.
            self.0.values_mut().for_each(|block| block.worker = None);
        }
        let block = self.0.entry(offset).or_default();
        if block.language != language || block.source != source {
            block.update(language, source);
        }
        block.html.clone()
    }

    pub fn forget_before(&mut self, offset: usize) {
        self.0 = self.0.split_off(&offset);
    }
}

impl Block {
    fn update(&mut self, language: &str, source: &str) {
        let grew = self.language == language && source.starts_with(&self.source[..self.settled.0]);
        if !grew || self.worker.is_none() {
            *self =
                Self { language: language.into(), worker: Some(start_worker(language)), ..Self::default() };
        }
        let whole = source.rfind('\n').map_or(0, |newline| newline + 1);
        let (whole_lines, rest) = (&source[self.settled.0..whole], &source[whole..]);
        let (answer, answered) = mpsc::channel();
        let job = Job { whole_lines: whole_lines.into(), rest: rest.into(), answer };
        let _ = self.worker.as_ref().map(|worker| worker.send(job));
        let (whole_html, rest_html) =
            answered.recv().unwrap_or_else(|_| (uncoloured(whole_lines), uncoloured(rest)));
        self.html.truncate(self.settled.1);
        self.html.push_str(&whole_html);
        self.settled = (whole, self.html.len());
        self.html.push_str(&rest_html);
        source.clone_into(&mut self.source);
    }
}

/// A highlighter cannot move between threads and a stream must, so it gets a thread of its own,
/// which ends with the sender.
fn start_worker(language: &str) -> mpsc::Sender<Job> {
    let syntax = Syntax::named(language);
    let (sender, jobs) = mpsc::channel::<Job>();
    let _ = thread::Builder::new().name("highlight".into()).spawn(move || {
        let mut highlighter = Highlighter::new(syntax);
        for job in jobs {
            let whole = lines_html(&mut highlighter, &job.whole_lines);
            let _ = job.answer.send((whole, lines_html(&mut highlighter.clone(), &job.rest)));
        }
    });
    sender
}

fn uncoloured(source: &str) -> String {
    let mut html = String::new();
    escape(&mut html, source);
    html
}
