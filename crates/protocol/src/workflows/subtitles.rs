//! Translating subtitles. A job is the parameters of the `subtitles` workflow.

use serde::{Deserialize, Serialize};

use crate::{WorkspaceId, request::requests};

requests! { SubtitlesRequest for "subtitles" {
    ListSubtitleFiles -> Vec<SubtitleJob>,
    GetSubtitles -> Vec<SubtitleSheet>,
    EditSubtitle -> (),
}}

/// Paths start at the workspace. An empty text is the default.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SubtitleJob {
    /// Files and folders.
    pub files: Vec<String>,
    pub to: Vec<String>,
    pub from: String,
    /// `translation`, `stacked` or `interleaved`.
    pub layout: String,
    /// A file, or a folder. Without one, each result goes beside its source.
    pub output: String,
    pub glossary: String,
    pub model: String,
    pub encoding: String,
    /// The most characters of source text in a request. 0 is the default.
    pub chunk_chars: u32,
    /// A cue may come back as it went, however long it is.
    pub allow_unchanged: bool,
    /// Replaces a file that Coppice did not write.
    pub force: bool,
}

impl SubtitleJob {
    /// For [`StartWorkflow`](crate::StartWorkflow), without those that take the preset's default.
    pub fn params(&self) -> serde_json::Value {
        let mut params = serde_json::json!(self);
        params
            .as_object_mut()
            .into_iter()
            .for_each(|params| params.retain(|_, value| *value != "" && *value != 0));
        params
    }
}

/// Each with the options that it was last translated with. Coppice's own results are left out.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ListSubtitleFiles {
    pub workspace: WorkspaceId,
}

/// Asks no model and writes nothing.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GetSubtitles {
    pub workspace: WorkspaceId,
    pub job: SubtitleJob,
    /// Every cue, and not only those with a fault.
    pub all_cues: bool,
}

/// One file in one language.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct SubtitleSheet {
    pub file: String,
    pub language: String,
    pub output: String,
    /// The output holds exactly what the sheet does.
    pub written: bool,
    pub total: u32,
    pub untranslated: u32,
    /// What the untranslated cues would take.
    pub requests: u32,
    pub tokens: u64,
    /// In US dollars, if the model's prices are known.
    pub cost: Option<f64>,
    pub warnings: Vec<String>,
    pub cues: Vec<SubtitleCue>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct SubtitleCue {
    /// From 1.
    pub number: u32,
    /// Names it for [`EditSubtitle`], for as long as its sentence stays the same.
    pub key: String,
    pub time: String,
    pub source: String,
    pub translation: Option<String>,
    pub edited: bool,
    pub faults: Vec<SubtitleFault>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SubtitleFault {
    Untranslated,
    /// It reads as its source does.
    Unchanged,
    /// It reads as the cue before does, though their sources differ.
    Repeated,
    Tags,
    Term,
    TooLong,
    TooFast,
}

impl SubtitleFault {
    pub fn words(self) -> &'static str {
        match self {
            Self::Untranslated => "not translated",
            Self::Unchanged => "the same as the original",
            Self::Repeated => "the same as the cue before",
            Self::Tags => "tags differ",
            Self::Term => "a glossary term is missing",
            Self::TooLong => "too long",
            Self::TooFast => "too fast to read",
        }
    }
}

impl SubtitleSheet {
    pub fn summary(&self) -> String {
        let Self { file, language, output, total, untranslated, requests, tokens, .. } = self;
        let cost = self.cost.map(|cost| format!(", {}", crate::dollars(cost))).unwrap_or_default();
        let mut lines =
            vec![format!("{file} into {language}: {} of {total} cues done", total - untranslated)];
        lines.extend(self.written.then(|| format!("written to {output}")));
        lines.extend(
            (*requests > 0).then(|| format!("to do: about {tokens} tokens{cost}; requests: {requests}")),
        );
        lines.extend(self.warnings.iter().cloned());
        let is_news =
            |cue: &&SubtitleCue| !cue.faults.is_empty() && (self.written || cue.translation.is_some());
        let faulty: Vec<_> = self.cues.iter().filter(is_news).collect();
        for cue in faulty.iter().take(20) {
            let faults: Vec<_> = cue.faults.iter().map(|fault| fault.words()).collect();
            lines.push(format!("cue {} at {}: {}", cue.number, cue.time, faults.join(", ")));
        }
        lines.extend((faulty.len() > 20).then(|| format!("and {} more cues", faulty.len() - 20)));
        lines.join("\n  ")
    }
}

/// A person's own words for a cue, which no model replaces. Empty text takes them back.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct EditSubtitle {
    pub workspace: WorkspaceId,
    pub file: String,
    pub language: String,
    pub key: String,
    pub text: String,
}
