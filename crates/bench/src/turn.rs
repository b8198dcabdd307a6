//! One turn against a model that answers at once, timed from the model's side.

use std::{
    path::Path,
    process::Command,
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use coppice_testkit::{Say, ScriptedModel};
use parking_lot::Mutex;
use serde_json::Value;

use crate::{
    measure::{output, timed},
    subject::Agent,
};

pub struct Turn<T> {
    /// From starting the program to its exit.
    pub whole: Duration,
    /// For each call, from the model's reply to the next request.
    pub steps: Vec<Duration>,
    pub first_request_bytes: u64,
    pub outcome: T,
}

struct Exchange {
    arrived: Instant,
    answered: Instant,
    bytes: usize,
}

/// With a thought, since the model demands one back beside each call, as DeepSeek does.
pub fn call(tool: &str, arguments: Value) -> Say {
    Say::think("Next.").and_call(tool, arguments)
}

/// The model makes these calls, one a reply, and then says that it is done.
pub fn run(agent: &dyn Agent, folder: &Path, calls: Vec<Say>) -> Result<Turn<String>> {
    run_with(agent, folder, calls, output)
}

pub fn run_with<T>(
    agent: &dyn Agent,
    folder: &Path,
    calls: Vec<Say>,
    execute: impl FnOnce(&mut Command) -> Result<T>,
) -> Result<Turn<T>> {
    against(calls, |base_url| execute(&mut agent.turn(folder, base_url)))
}

/// `drive` gets the model's address, and has some agent run a turn there.
pub fn against<T>(calls: Vec<Say>, drive: impl FnOnce(&str) -> Result<T>) -> Result<Turn<T>> {
    let expected = calls.len() + 1;
    let model = Arc::new(ScriptedModel::start());
    let exchanges = Arc::new(Mutex::new(Vec::new()));
    let (weak_model, log, calls) = (Arc::downgrade(&model), exchanges.clone(), Mutex::new(calls.into_iter()));
    model.respond_with(move |request| {
        // Keeping every body of a long turn would take gigabytes.
        if let Some(model) = weak_model.upgrade() {
            log.lock().extend(take_exchanges(&model));
        }
        // A request without tools asks for a title, and is no step.
        let call = if request.tools().is_empty() { None } else { calls.lock().next() };
        call.unwrap_or_else(|| Say::text("Done."))
    });

    let (whole, outcome) = timed(|| drive(&model.base_url()))?;

    let mut exchanges = exchanges.lock();
    exchanges.extend(take_exchanges(&model));
    ensure!(exchanges.len() == expected, "the turn made {} requests instead of {expected}", exchanges.len());
    let steps = exchanges.windows(2).map(|pair| pair[1].arrived - pair[0].answered).collect();
    Ok(Turn { whole, steps, first_request_bytes: exchanges[0].bytes as u64, outcome })
}

fn take_exchanges(model: &ScriptedModel) -> impl Iterator<Item = Exchange> {
    let steps = model.take_requests().into_iter().filter(|request| !request.tools().is_empty());
    steps.map(|request| Exchange { arrived: request.at, answered: request.answered_at, bytes: request.size })
}
