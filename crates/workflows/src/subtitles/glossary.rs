//! Terms that must be translated one way.

use std::{collections::HashSet, path::Path};

use coppice_agent::read_text;
use coppice_protocol::{Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::checks::is_wide;

#[derive(Default, Serialize, Deserialize)]
pub struct Glossary {
    pub entries: Vec<Term>,
    /// Its name and whatever else the file holds, which an edit keeps.
    #[serde(flatten)]
    rest: Map<String, Value>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Term {
    pub source: String,
    pub target: String,
    /// The one target language that it is for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scope: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

impl Term {
    /// As a whole word, in scripts that have spaces. `text` is in lower case.
    pub fn occurs_in(&self, text: &str) -> bool {
        let source = self.source.trim().to_lowercase();
        let joins = |edge: Option<char>, beside: Option<char>| {
            [edge, beside].iter().all(|it| it.is_some_and(|it| it.is_alphanumeric() && !is_wide(it)))
        };
        !source.is_empty()
            && text.match_indices(&source).any(|(at, _)| {
                !joins(source.chars().next(), text[..at].chars().next_back())
                    && !joins(source.chars().next_back(), text[at + source.len()..].chars().next())
            })
    }
}

impl Glossary {
    /// `None` when there is no such file.
    pub fn read(path: &Path) -> Result<Option<Self>> {
        let parse = |text: String| {
            serde_json::from_str(&text).map_err(|cause| {
                Error::invalid(format!("{} is not a glossary: {cause}.", path.display()))
                    .with_hint(r#"Write it as {"entries": [{"source": "Hive", "target": "Ruche"}]}."#)
            })
        };
        read_text(path)?.map(parse).transpose()
    }

    pub fn must_read(path: &Path) -> Result<Self> {
        Self::read(path)?.ok_or_else(|| Error::not_found(format!("There is no glossary {}.", path.display())))
    }

    /// In place of any for the same source and language.
    pub fn add(&mut self, term: Term) {
        self.entries.retain(|it| (&it.source, &it.scope) != (&term.source, &term.scope));
        self.entries.push(term);
    }

    /// A scope of `zh` covers `zh-CN`, and outranks an entry with no scope.
    pub fn terms(&self, language: &str) -> Vec<Term> {
        let language = format!("{}-", language.to_lowercase());
        let fits = |term: &&Term| {
            term.scope
                .as_ref()
                .is_some_and(|it| language.starts_with(&format!("{}-", it.trim().to_lowercase())))
        };
        let mut terms: Vec<_> = self.entries.iter().filter(fits).cloned().collect();
        let mut sources: HashSet<_> = terms.iter().map(|term| term.source.to_ascii_lowercase()).collect();
        for general in self.entries.iter().filter(|term| term.scope.as_deref().is_none_or(str::is_empty)) {
            if sources.insert(general.source.to_ascii_lowercase()) {
                terms.push(general.clone());
            }
        }
        terms
    }
}
