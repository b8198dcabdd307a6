//! One file in one language: its cues beside the translations that are known.
//!
//! Translations are kept as records, under a key made of the cue's sentence, the model, the source
//! language and the terms in that sentence. So any run, and the editor, go on from what is there.

use std::{collections::HashMap, ops::Range, path::PathBuf};

use coppice_agent::{Agent, estimate_tokens};
use coppice_db::{new_id, now};
use coppice_protocol::{
    Error, ModelFacts, RecordAuthor, Result, SubtitleCue, SubtitleFault, SubtitleJob, SubtitleSheet, Usage,
};
use coppice_store::records::RecordKey;

use super::{
    checks,
    chunks::{self, DEFAULT_CHARS},
    document::{self, Cue, Document, Format},
    glossary::Term,
    translate::{Chunk, Line},
};
use crate::digest;

const KIND: &str = "subtitles";
pub const UNTRANSLATED: &str = "[untranslated]";
/// The neighbours that a request shows on each side.
const CONTEXT_CUES: usize = 3;
/// The instructions of a request, and the JSON around each cue.
const REQUEST_TOKENS: u64 = 300;
const CUE_TOKENS: u64 = 10;

pub type Texts = HashMap<String, String>;

/// Names the records of a file in a language.
pub fn scope(path: &std::path::Path, language: &str) -> String {
    digest(&format!("{}\n{}", path.display(), language.to_lowercase()))
}

/// Later records outrank earlier ones.
pub async fn remember(agent: &Agent, scope: &str, texts: &Texts, author: &RecordAuthor) -> Result<()> {
    let id = format!("{:015}-{}", now(), new_id::<String>());
    agent.store.put_record(RecordKey { kind: KIND, scope, id: &id }, 0, texts, author).await.map(drop)
}

pub async fn recall(agent: &Agent, scope: &str) -> Result<Texts> {
    Ok(agent.store.records::<Texts>(KIND, scope).await?.into_iter().flat_map(|record| record.value).collect())
}

#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    Translation,
    Stacked,
    Interleaved,
}

impl Layout {
    pub fn named(name: &str) -> Result<Self> {
        match name {
            "" | "translation" => Ok(Self::Translation),
            "stacked" => Ok(Self::Stacked),
            "interleaved" => Ok(Self::Interleaved),
            _ => Err(Error::invalid(format!("There is no layout named {name}."))
                .with_hint("Choose translation, stacked or interleaved.")),
        }
    }

    /// A cue that needs a translation and has none is marked, in every layout.
    pub fn merge(self, source: &Document, texts: &[Option<String>]) -> Document {
        let mut cues = Vec::new();
        for (cue, text) in source.cues.iter().zip(texts) {
            let with = |text| Cue { text, ..cue.clone() };
            match (text.clone(), self) {
                (None, _) if !checks::needs_translating(&cue.text) => cues.push(cue.clone()),
                (None, _) => cues.push(with(format!("{UNTRANSLATED} {}", cue.text))),
                (Some(text), Self::Translation) => cues.push(with(text)),
                (Some(text), _) if text == cue.text => cues.push(cue.clone()),
                (Some(text), Self::Stacked) => cues.push(with(format!("{}\n{text}", cue.text))),
                (Some(text), Self::Interleaved) => {
                    cues.extend([
                        Cue { after: String::new(), ..cue.clone() },
                        Cue { id: String::new(), ..with(text) },
                    ]);
                }
            }
        }
        Document { format: source.format, header: source.header.clone(), cues, warnings: Vec::new() }
    }
}

pub struct Sheet {
    pub path: PathBuf,
    pub output: PathBuf,
    /// With the names of the file, the language and the output.
    pub view: SubtitleSheet,
    pub source: Document,
    layout: Layout,
    sentences: Vec<Range<usize>>,
    terms: Vec<Term>,
    /// For each cue, the key of a person's words for it.
    edit_keys: Vec<String>,
    lines: Vec<Line>,
    edited: Vec<bool>,
}

impl Sheet {
    /// `job` names its model.
    pub fn new(
        (path, output): (PathBuf, PathBuf),
        view: SubtitleSheet,
        source: Document,
        job: &SubtitleJob,
        terms: Vec<Term>,
        known: &Texts,
    ) -> Result<Self> {
        let (layout, sentences) = (Layout::named(&job.layout)?, chunks::sentences(&source.cues));
        let (mut edit_keys, mut lines, mut edited) = (Vec::new(), Vec::new(), Vec::new());
        let mut times_seen = HashMap::<String, usize>::new();
        for sentence in &sentences {
            let texts: Vec<_> = source.cues[sentence.clone()].iter().map(|cue| cue.text.as_str()).collect();
            let whole = texts.join("\n\n");
            let words = checks::words(&whole);
            let own_terms = terms.iter().filter(|term| term.occurs_in(&words));
            let own_terms: Vec<_> = own_terms.map(|term| (&term.source, &term.target, &term.note)).collect();
            let basis = serde_json::json!([job.model, job.from.to_lowercase(), own_terms]).to_string();
            // The second "Right." of a film may mean something else than the first.
            let times = times_seen.entry(whole.clone()).and_modify(|times| *times += 1).or_default();
            for (at, text) in sentence.clone().zip(texts) {
                let edit_key = digest(&format!("{} {times} {whole}", at - sentence.start));
                let key = digest(&format!("{edit_key}{basis}"));
                let edit = known.get(&edit_key).filter(|edit| !edit.is_empty());
                let kept = (!checks::needs_translating(text)).then(|| text.to_owned());
                let translation = edit.or(known.get(&key)).cloned().or(kept);
                lines.push(Line { number: at + 1, key, text: text.into(), translation });
                edited.push(edit.is_some());
                edit_keys.push(edit_key);
            }
        }
        Ok(Self { path, output, view, source, layout, sentences, terms, edit_keys, lines, edited })
    }

    pub fn untranslated(&self) -> usize {
        self.lines.iter().filter(|line| line.translation.is_none()).count()
    }

    pub fn is_blank(&self) -> bool {
        self.untranslated() > 0
            && self
                .lines
                .iter()
                .all(|line| line.translation.is_none() || !checks::needs_translating(&line.text))
    }

    /// Whether the output is there with fewer cues untranslated, as after a run with another model.
    pub fn is_behind_output(&self) -> bool {
        let missing = self.untranslated();
        let has_fewer = |old: Vec<u8>| {
            !old.is_empty() && String::from_utf8_lossy(&old).matches(UNTRANSLATED).count() < missing
        };
        missing > 0 && self.output.is_file() && std::fs::read(&self.output).is_ok_and(has_fewer)
    }

    /// The requests that are still to be made.
    pub fn chunks(&self, job: &SubtitleJob) -> Vec<Chunk> {
        let limit = if job.chunk_chars == 0 { DEFAULT_CHARS } else { job.chunk_chars as usize };
        let mut all = Vec::new();
        for sentences in chunks::chunks(&self.source.cues, &self.sentences, limit) {
            let (start, end) = (sentences[0].start, sentences[sentences.len() - 1].end);
            if self.lines[start..end].iter().all(|line| line.translation.is_some()) {
                continue;
            }
            let texts = |lines: &[Line]| lines.iter().map(|line| line.text.clone()).collect::<Vec<_>>();
            let words = checks::words(&texts(&self.lines[start..end]).join(" "));
            all.push(Chunk {
                title: format!("{} · {} · {}–{end}", self.view.file, self.view.language, start + 1),
                scope: scope(&self.path, &self.view.language),
                to: self.view.language.clone(),
                from: job.from.clone(),
                model: job.model.clone(),
                allow_unchanged: job.allow_unchanged,
                terms: self.terms.iter().filter(|term| term.occurs_in(&words)).cloned().collect(),
                before: texts(&self.lines[start.saturating_sub(CONTEXT_CUES)..start]),
                sentences: sentences.iter().map(|sentence| self.lines[sentence.clone()].to_vec()).collect(),
                after: texts(&self.lines[end..(end + CONTEXT_CUES).min(self.lines.len())]),
            });
        }
        all
    }

    /// What the output is to hold.
    pub fn text(&self) -> String {
        let texts: Vec<_> = self.lines.iter().map(|line| line.translation.clone()).collect();
        self.layout.merge(&self.source, &texts).write(Format::of(&self.output).unwrap_or(self.source.format))
    }

    fn faults(&self) -> Vec<Vec<SubtitleFault>> {
        let of_sentence = |it: &Range<usize>| checks::sentence_faults(&self.lines[it.clone()], &self.terms);
        let mut all: Vec<_> = self.sentences.iter().flat_map(of_sentence).collect();
        for (at, (line, cue)) in self.lines.iter().zip(&self.source.cues).enumerate() {
            let Some(text) = line.translation.as_ref().filter(|_| checks::needs_translating(&line.text))
            else {
                continue;
            };
            let is_unchanged = !self.edited[at] && checks::reads_the_same(&line.text, text);
            all[at].extend(is_unchanged.then_some(SubtitleFault::Unchanged));
            all[at].extend(
                (at > 0 && checks::repeats(line, &self.lines[at - 1])).then_some(SubtitleFault::Repeated),
            );
            all[at].extend(checks::reading_fault(text, cue.end.saturating_sub(cue.start)));
        }
        all
    }

    pub fn show(&self, job: &SubtitleJob, model: ModelFacts, all_cues: bool) -> SubtitleSheet {
        let cue = |(at, faults): (usize, _)| SubtitleCue {
            number: at as u32 + 1,
            key: self.edit_keys[at].clone(),
            time: document::time(self.source.cues[at].start, self.source.format),
            source: self.lines[at].text.clone(),
            translation: self.lines[at].translation.clone(),
            edited: self.edited[at],
            faults,
        };
        let usage = |chunk: &Chunk| {
            let missing = chunk.sentences.iter().flatten().filter(|line| line.translation.is_none());
            // A translation takes more tokens than its source, in most pairs of languages.
            let output = missing.map(|line| estimate_tokens(&line.text) * 3 / 2 + CUE_TOKENS).sum();
            Usage {
                input: REQUEST_TOKENS + estimate_tokens(&chunk.prompt(&HashMap::new())),
                output,
                ..Usage::default()
            }
        };
        let usages: Vec<_> = self.chunks(job).iter().map(usage).collect();
        let faults = self.faults().into_iter().enumerate();
        SubtitleSheet {
            written: self.output.is_file()
                && std::fs::read(&self.output).is_ok_and(|bytes| bytes == self.text().as_bytes()),
            total: self.lines.len() as u32,
            untranslated: self.untranslated() as u32,
            requests: usages.len() as u32,
            tokens: usages.iter().map(|usage| usage.input + usage.output).sum(),
            cost: usages.iter().try_fold(0.0, |sum, usage| Some(sum + model.cost(*usage, now())?)),
            warnings: self.source.warnings.clone(),
            cues: faults.filter(|(_, faults)| all_cues || !faults.is_empty()).map(cue).collect(),
            ..self.view.clone()
        }
    }
}
