//! The pieces of Rust that a preset can name.

use std::{
    path::{Path, PathBuf},
    sync::{Arc, LazyLock},
};

use async_trait::async_trait;
use coppice_agent::Agent;
use coppice_protocol::{BoardTask, Error, Result, RunSummary};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{Run, Step, Vote, preset::Preset};

/// What a `tool` step runs. As a gate's `check` it answers with a [`Verdict`](crate::Verdict).
///
/// An unfinished action runs again from its start on resume. Whatever must not happen twice, or may
/// differ the second time, goes in a step of its own under a key that is the same each time. A pause
/// drops the future. Run steps side by side with `join_all` or [`Step::each`]; a stream that is left
/// unpolled while its consumer writes to the journal would deadlock.
#[async_trait]
pub trait Action: Send + Sync {
    fn name(&self) -> &'static str;

    /// If not, the person decides whether an interrupted call runs again. One with steps of its own should be.
    fn is_safe(&self, _with: &Value) -> bool {
        true
    }

    /// A run is about to start with this action among its outermost steps. An error refuses it.
    async fn starting(&self, _agent: &Arc<Agent>, _draft: &mut Draft<'_>) -> Result<()> {
        Ok(())
    }

    async fn run(&self, step: &Step, with: Value) -> Result<Value>;

    /// This process has stopped driving the run, whichever preset it has and for whatever reason.
    async fn stopped(&self, _run: &Run) {}

    /// The journal of a run with this action among its outermost steps is about to go. An error keeps it.
    async fn deleting(&self, _run: &Run) -> Result<()> {
        Ok(())
    }
}

/// A run that is not stored yet, whose parameters can still be filled in.
pub struct Draft<'a> {
    pub summary: &'a RunSummary,
    pub params: &'a mut Value,
    pub(crate) preset: &'a Preset,
    pub(crate) cwd: &'a str,
}

impl Draft<'_> {
    /// Where it will keep its files, with the parameters as they are now.
    pub fn folder(&self) -> PathBuf {
        Path::new(self.cwd).join(self.preset.folder(&self.summary.id, self.params))
    }
}

/// What one round of votes decides, if anything. The second argument is the ballot's `with`.
pub type Rule = fn(&[Vote], &Value) -> Option<f64>;

/// A queue takes the ready task with the lowest rank, and none that has `None`.
pub type Ranking = fn(&BoardTask) -> Option<f64>;

#[derive(Default)]
pub struct Parts {
    pub actions: Vec<Box<dyn Action>>,
    pub rules: Vec<(&'static str, Rule)>,
    pub rankings: Vec<(&'static str, Ranking)>,
}

pub(crate) static PARTS: LazyLock<Parts> = LazyLock::new(|| {
    let mut parts = Parts::default();
    crate::register(&mut parts);
    parts
});

fn unknown(name: &str) -> Error {
    Error::not_found(format!("This version of Coppice has no \"{name}\" for a preset to use."))
}

impl Parts {
    pub(crate) fn action(&self, name: &str) -> Result<&dyn Action> {
        self.actions.iter().find(|action| action.name() == name).map(Box::as_ref).ok_or_else(|| unknown(name))
    }
}

pub(crate) fn named<T: Copy>(parts: &[(&str, T)], name: &str) -> Result<T> {
    parts.iter().find(|part| part.0 == name).map(|part| part.1).ok_or_else(|| unknown(name))
}

/// An action's `with`, as its own type.
pub fn arguments<T: DeserializeOwned>(with: Value) -> Result<T> {
    serde_json::from_value(with)
        .map_err(|cause| Error::invalid(format!("The step's arguments are not valid: {cause}.")))
}
