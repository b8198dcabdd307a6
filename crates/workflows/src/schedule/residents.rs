//! The `residents` scheduler: each member has a first turn, and then one whenever it has mail.

use std::collections::{HashMap, HashSet};

use coppice_protocol::{Error, ErrorCode, Result, RunStepStatus};
use parking_lot::Mutex;
use tokio::sync::watch;

use crate::{Ask, Name, Step, Who, engine::MAX_CONCURRENCY};

const WAKE: &str =
    "You have new mail. Act on it, and end your turn when you have nothing more to do for now.";

pub struct Residents<'a> {
    /// Every member with one of these roles, also one that is hired meanwhile.
    pub roles: &'a [String],
    /// The prompt of a member's first turn.
    pub opening: &'a (dyn Fn(&Who) -> String + Sync),
    pub concurrency: usize,
    /// Once it holds, nobody is woken.
    pub until: &'a (dyn Fn() -> bool + Sync),
    /// When all are idle, wait for a trigger or the person to send mail, rather than end.
    pub waits: bool,
}

#[derive(Default)]
struct Rota {
    /// By member, the turns that it has finished.
    turns: HashMap<String, usize>,
    busy: HashSet<String>,
    has_failed: bool,
}

fn key_of(who: &Who, turn: usize) -> String {
    format!("{}-{turn}", who.member)
}

impl Rota {
    /// Of those who are due, the one with the fewest turns, and the number of its next.
    fn next(&mut self, step: &Step, residents: &Residents) -> Option<(Who, usize)> {
        let (is_over, mut due) = (self.has_failed || (residents.until)(), Vec::new());
        for who in step.run.members() {
            if !residents.roles.contains(&who.role) || self.busy.contains(&who.member) {
                continue;
            }
            let turns = self.turns.entry(who.member.clone()).or_default();
            let status = |turn| step.status_of(&key_of(&who, turn));
            while matches!(status(*turns + 1), Some(RunStepStatus::Done | RunStepStatus::Failed)) {
                *turns += 1;
            }
            let was_interrupted = !self.has_failed && status(*turns + 1).is_some();
            if was_interrupted || !is_over && (*turns == 0 || !step.run.unread(&who.member).is_empty()) {
                due.push((who, *turns + 1));
            }
        }
        let next = due.into_iter().min_by_key(|(_, turn)| *turn)?;
        self.busy.insert(next.0.member.clone());
        Some(next)
    }
}

impl Step {
    /// Answers whether `until` holds at the end. Otherwise all fell idle.
    pub async fn residents(&self, residents: &Residents<'_>) -> Result<bool> {
        let (rota, freed) = (&Mutex::new(Rota::default()), &watch::Sender::new(()));
        let worker = |_| async move {
            let (mut changes, mut frees) = (self.run.changes(), freed.subscribe());
            loop {
                let next = rota.lock().next(self, residents);
                let Some((who, turn)) = next else {
                    let may_end = (residents.until)() || !residents.waits && !self.run.is_sealed();
                    let ends = |rota: &Rota| rota.busy.is_empty() && (may_end || rota.has_failed);
                    if ends(&rota.lock()) {
                        return Ok(());
                    }
                    tokio::select! { _ = changes.changed() => {}, _ = frees.changed() => {} }
                    continue;
                };
                let before = (turn > 1).then(|| key_of(&who, turn - 1));
                let name = Name::new(key_of(&who, turn), format!("{} ({turn})", who.member))
                    .after(Vec::from_iter(before));
                let prompt = if turn == 1 { (residents.opening)(&who) } else { WAKE.into() };
                let outcome = match self.ask(name, Ask::new(who.clone(), prompt)).await {
                    // One who stalls or is fired does not stop the others.
                    Ok(_) | Err(Error { code: ErrorCode::Timeout | ErrorCode::NotFound, .. }) => Ok(()),
                    Err(error) => Err(error),
                };
                rota.lock().has_failed |= outcome.is_err();
                rota.lock().busy.remove(&who.member);
                freed.send_replace(());
                outcome?;
            }
        };
        let workers = residents.concurrency.clamp(1, MAX_CONCURRENCY);
        Step::each(workers, workers, worker).await.into_iter().collect::<Result<()>>()?;
        Ok((residents.until)())
    }
}
