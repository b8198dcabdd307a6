//! One chunk: ask, check the reply against what was asked, and ask again for the rest.

use std::collections::HashMap;

use async_trait::async_trait;
use coppice_protocol::{Error, RecordAuthor, Result, SubtitleFault};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    checks,
    document::tidy,
    glossary::Term,
    sheet::{self, Texts},
};
use crate::{Action, Ask, Step, Who, arguments, digest};

const ROUNDS: usize = 3;

#[derive(Clone, Serialize, Deserialize)]
pub struct Line {
    pub number: usize,
    pub key: String,
    pub text: String,
    pub translation: Option<String>,
}

impl Line {
    /// A model that counts the cues afresh cannot hit another cue's.
    fn id(&self) -> String {
        format!("{}-{}", self.number, &self.key[..2])
    }
}

#[derive(Serialize, Deserialize)]
pub struct Chunk {
    pub title: String,
    pub scope: String,
    pub to: String,
    pub from: String,
    pub model: String,
    pub allow_unchanged: bool,
    pub terms: Vec<Term>,
    pub before: Vec<String>,
    pub sentences: Vec<Vec<Line>>,
    pub after: Vec<String>,
}

/// By a cue's number, what was wrong with its last translation.
type Complaints = HashMap<usize, SubtitleFault>;

impl Chunk {
    fn lines(&self) -> impl Iterator<Item = &Line> {
        self.sentences.iter().flatten()
    }

    /// Only the cues that are wanted have an id. The others of their sentences, and of those beside them, are context.
    pub fn prompt(&self, complaints: &Complaints) -> String {
        let is_wanted = |line: &Line| line.translation.is_none() || complaints.contains_key(&line.number);
        let cue = |line: &Line| match complaints.get(&line.number) {
            Some(fault) => json!({ "id": line.id(), "text": line.text, "last_time": fault.words() }),
            None if is_wanted(line) => json!({ "id": line.id(), "text": line.text }),
            None => json!({ "text": line.text, "translated": line.translation }),
        };
        let wanted: Vec<_> = self.sentences.iter().map(|sentence| sentence.iter().any(is_wanted)).collect();
        let is_near = |at: usize| wanted[at.saturating_sub(1)..(at + 2).min(wanted.len())].contains(&true);
        let near = self.sentences.iter().enumerate().filter(|(at, _)| is_near(*at));
        let sentences: Vec<Vec<_>> = near.map(|(_, sentence)| sentence.iter().map(cue).collect()).collect();
        let from = if self.from.is_empty() { String::new() } else { format!(" from {}", self.from) };
        format!(
            "Translate{from} into {}.\n{{\"glossary\":{},\"before\":{},\"sentences\":{},\"after\":{}}}",
            self.to,
            json!(self.terms),
            json!(if is_near(0) { &self.before[..] } else { &[] }),
            json!(sentences),
            json!(if is_near(wanted.len() - 1) { &self.after[..] } else { &[] }),
        )
    }

    /// Takes what the reply has for the cues that were wanted, and says which came back as they went.
    fn take(&mut self, reply: &Value, complaints: &Complaints, is_echo: &mut bool) -> Vec<usize> {
        let mut given = HashMap::<&str, Option<String>>::new();
        for cue in reply["cues"].as_array().into_iter().flatten() {
            let text = cue["text"]
                .as_str()
                .map(tidy)
                .filter(|text| checks::words(text).contains(char::is_alphanumeric));
            let id = cue["id"].as_str().unwrap_or_default();
            // Of two answers for one cue, either may belong to another.
            let agreed =
                given.remove(id).map_or(text.clone(), |first| first.filter(|it| Some(it) == text.as_ref()));
            given.insert(id, agreed);
        }
        let given = |line: &Line| {
            let is_wanted = line.translation.is_none() || complaints.contains_key(&line.number);
            given.get(line.id().as_str())?.clone().filter(|_| is_wanted)
        };
        let is_unchanged =
            |line: &Line| given(line).is_some_and(|text| checks::reads_the_same(&line.text, &text));
        // Where most come back unchanged, the short ones among them are no names either.
        let worded = self.lines().filter(|line| checks::needs_translating(&line.text)).count();
        // The last chunk of a film may be no more than a name.
        let is_telling = worded >= 3 || self.before.is_empty() && self.after.is_empty();
        *is_echo |= is_telling && self.lines().filter(|line| is_unchanged(line)).count() * 2 > worded;
        let others = self.lines().filter(|line| !is_unchanged(line));
        let others: String =
            others.filter_map(|line| given(line).or_else(|| line.translation.clone())).collect();
        let is_no_name = |text: &str| {
            *is_echo
                || checks::is_phrase(text)
                || checks::is_short_sentence(text)
                || checks::is_foreign_phrase(text, &others)
        };
        let mut unchanged = Vec::new();
        for line in self.sentences.iter_mut().flatten() {
            if !self.allow_unchanged && is_unchanged(line) && is_no_name(&line.text) {
                unchanged.push(line.number);
            } else if let Some(text) = given(line) {
                line.translation = Some(text);
            }
        }
        unchanged
    }

    /// Of the cues in `own`, since earlier runs and the person have had their say on the others.
    fn complaints(&self, own: &[usize], unchanged: &[usize]) -> Complaints {
        let faults =
            self.sentences.iter().flat_map(|sentence| checks::sentence_faults(sentence, &self.terms));
        let lines: Vec<_> = self.lines().collect();
        let mut complaints: Complaints = lines
            .iter()
            .zip(faults)
            .filter_map(|(line, faults)| Some((line.number, *faults.first()?)))
            .collect();
        for pair in lines.windows(2).filter(|pair| checks::repeats(pair[1], pair[0])) {
            complaints.extend(pair.iter().map(|line| (line.number, SubtitleFault::Repeated)));
        }
        complaints.extend(unchanged.iter().map(|number| (*number, SubtitleFault::Unchanged)));
        complaints.retain(|number, _| own.contains(number));
        complaints
    }
}

pub struct Translate;

#[async_trait]
impl Action for Translate {
    fn name(&self) -> &'static str {
        "subtitles.translate"
    }

    /// Keeps what it got, and then fails if a cue is still missing.
    async fn run(&self, step: &Step, with: Value) -> Result<Value> {
        let (mut chunk, run): (Chunk, _) = (arguments(with)?, &step.run);
        // An attempt before this one may have got some.
        let earlier = step.run.record("chunk", step.key()).unwrap_or_default();
        for line in chunk.sentences.iter_mut().flatten().filter(|line| line.translation.is_none()) {
            line.translation = earlier[&line.key].as_str().map(String::from);
        }
        let own: Vec<_> =
            chunk.lines().filter(|line| line.translation.is_none()).map(|line| line.number).collect();
        let (mut complaints, mut is_echo, mut failure) = (Complaints::new(), false, None);
        let attempt = earlier["attempts"].as_u64().unwrap_or(0);
        for round in 1..=ROUNDS {
            let prompt = chunk.prompt(&complaints);
            let name = crate::Name::new(
                format!("{attempt}-{round}-{}", &digest(&prompt)[..8]),
                format!("Request {round}"),
            );
            let who = Who { model: chunk.model.clone(), ..Who::new("translator", "translator") };
            match step.side_call(name, Ask::new(who, prompt)).await {
                Ok(reply) => {
                    let unchanged = chunk.take(&reply, &complaints, &mut is_echo);
                    complaints = chunk.complaints(&own, &unchanged);
                }
                Err(error) => failure = Some(error),
            }
            if complaints.is_empty() || failure.is_some() {
                break;
            }
        }
        let new = chunk.lines().filter(|line| own.contains(&line.number));
        let texts: Texts =
            new.filter_map(|line| Some((line.key.clone(), line.translation.clone()?))).collect();
        if !texts.is_empty() {
            sheet::remember(&run.agent, &chunk.scope, &texts, &RecordAuthor::OTHER).await?;
        }
        if texts.len() == own.len() {
            return Ok(texts.len().into());
        }
        let mut kept = json!({ "attempts": attempt + 1 });
        chunk.lines().for_each(|line| kept[&line.key] = json!(line.translation));
        let message = format!("The model gave no usable translation of some cues in {ROUNDS} tries.");
        run.put("chunk", step.key(), kept).await?;
        Err(failure.unwrap_or_else(|| Error::invalid(message).with_hint(super::ADVICE)))
    }
}
