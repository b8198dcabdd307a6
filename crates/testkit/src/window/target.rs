//! Ways to say which element is meant.

use std::fmt;

use serde_json::{Value, json};

/// The first visible match, unless told otherwise.
#[derive(Debug, Clone)]
pub struct Target {
    name: Option<String>,
    selector: Option<String>,
    within: Option<String>,
    /// `None` is the last.
    index: Option<usize>,
}

/// A control or region by its whole accessible name. While a modal dialog is open, only those in it.
pub fn named(name: &str) -> Target {
    Target { name: Some(name.to_owned()), selector: None, within: None, index: Some(0) }
}

pub fn css(selector: &str) -> Target {
    Target { name: None, selector: Some(selector.to_owned()), within: None, index: Some(0) }
}

impl Target {
    /// Counts from 0.
    #[must_use]
    pub fn nth(self, index: usize) -> Self {
        Self { index: Some(index), ..self }
    }

    #[must_use]
    pub fn last(self) -> Self {
        Self { index: None, ..self }
    }

    #[must_use]
    pub fn within(self, selector: &str) -> Self {
        Self { within: Some(selector.to_owned()), ..self }
    }

    /// For `find.js`.
    pub(super) fn arguments(&self) -> Value {
        json!([self.name, self.selector, self.within])
    }

    pub(super) fn choose(&self, mut matches: Vec<Value>) -> Option<Value> {
        match self.index {
            Some(index) => matches.into_iter().nth(index),
            None => matches.pop(),
        }
    }
}

impl From<&str> for Target {
    fn from(name: &str) -> Self {
        named(name)
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.name.iter().chain(&self.selector).try_for_each(|what| write!(f, "{what:?}"))?;
        match self.index {
            Some(0) => {}
            Some(index) => write!(f, " (index {index})")?,
            None => f.write_str(" (the last)")?,
        }
        self.within.iter().try_for_each(|selector| write!(f, " within {selector:?}"))
    }
}
