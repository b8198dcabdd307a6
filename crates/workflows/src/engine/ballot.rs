//! Meetings, in which each member has a turn, and ballots: sealed votes, then debate and votes again.

use std::sync::atomic::{AtomicUsize, Ordering};

use coppice_protocol::{Error, ErrorCode, Result, RunStepKind};
use futures_util::future::join_all;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{Ask, Name, Step, Who, step::typed};
use crate::Rule;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Vote {
    pub member: String,
    /// From 0, certainly not, to 1, certainly. `None` if the member gave no vote.
    pub value: Option<f64>,
    pub reason: String,
    /// What the ballot's `fields` ask for.
    #[serde(flatten)]
    pub more: Map<String, Value>,
}

#[derive(Clone)]
pub struct Ballot {
    pub voters: Vec<Who>,
    pub question: String,
    /// The most rounds, the sealed one included.
    pub rounds: usize,
    pub rule: Rule,
    /// For the rule.
    pub with: Value,
    /// The schemas of further, optional properties of a vote, by name.
    pub fields: Map<String, Value>,
    /// It overlaps no meeting and no other such ballot.
    pub exclusive: bool,
}

impl Ballot {
    /// Of one round, which must be unanimous.
    pub fn new(voters: Vec<Who>, question: impl Into<String>) -> Self {
        let (question, fields) = (question.into(), Map::new());
        Self { voters, question, rounds: 1, rule: unanimous, with: Value::Null, fields, exclusive: true }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    /// `None` if no round decided.
    pub value: Option<f64>,
    /// Of the votes that the last round had.
    pub mean: Option<f64>,
    pub rounds: Vec<Vec<Vote>>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Remark {
    pub member: String,
    pub text: String,
}

fn count(votes: &[Vote], side: f64) -> usize {
    votes.iter().filter(|vote| vote.value == Some(side)).count()
}

/// Every voter says exactly 1, or every one exactly 0.
pub(crate) fn unanimous(votes: &[Vote], _: &Value) -> Option<f64> {
    [1.0, 0.0].into_iter().find(|side| !votes.is_empty() && count(votes, *side) == votes.len())
}

/// More than half of all voters are on one side of 0.5.
pub(crate) fn majority(votes: &[Vote], _: &Value) -> Option<f64> {
    let leans =
        |side: f64| votes.iter().filter(|vote| vote.value.is_some_and(|it| (it - side).abs() < 0.5)).count();
    [1.0, 0.0].into_iter().find(|side| 2 * leans(*side) > votes.len())
}

/// One who stalls, is fired or talks nonsense has said nothing. Any other failure is the step's.
fn unless_silent(reply: Result<Value>) -> Result<Option<Value>> {
    match reply {
        Err(Error { code: ErrorCode::Timeout | ErrorCode::NotFound | ErrorCode::Rejected, .. }) => Ok(None),
        reply => reply.map(Some),
    }
}

struct Seal<'a>(&'a AtomicUsize);

impl<'a> Seal<'a> {
    fn new(count: &'a AtomicUsize) -> Self {
        count.fetch_add(1, Ordering::Relaxed);
        Self(count)
    }
}

impl Drop for Seal<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Ordering::Relaxed);
    }
}

fn vote_prompt(question: &str, last: Option<&Vec<Vote>>) -> String {
    const SCALE: &str = "Give `value` from 0 (certainly no) to 1 (certainly yes), and your `reason`.";
    let Some(last) = last else {
        return format!("{question}\n\nVote on your own; you will see no other vote first. {SCALE}");
    };
    let line = |vote: &Vote| format!("- {} voted {}: {}", vote.member, json!(vote.value), vote.reason);
    let votes = last.iter().map(line).collect::<Vec<_>>().join("\n");
    format!(
        "{question}\n\nThe last round did not decide:\n{votes}\n\nAnswer the strongest argument against your view, \
         then vote again. Change your vote for a reason, never for the sake of agreement. {SCALE}"
    )
}

impl Step {
    pub async fn ballot(&self, name: impl Into<Name>, ballot: Ballot) -> Result<Tally> {
        let plan = self.plan(name.into(), RunStepKind::Ballot);
        typed(self.perform(plan, |step| async move { step.hold_ballot(&ballot).await }).await?)
    }

    pub(crate) async fn hold_ballot(&self, ballot: &Ballot) -> Result<Tally> {
        let _floor = if ballot.exclusive { Some(self.run.floor.lock().await) } else { None };
        let mut properties = ballot.fields.clone();
        properties.insert("value".into(), json!({ "type": "number", "minimum": 0, "maximum": 1 }));
        properties.insert("reason".into(), json!({ "type": "string" }));
        let schema = json!({ "type": "object", "required": ["value", "reason"], "properties": properties });
        let mut tally = Tally { value: None, mean: None, rounds: Vec::new() };
        while tally.value.is_none() && tally.rounds.len() < ballot.rounds.max(1) {
            let (round, prompt) =
                (tally.rounds.len() + 1, vote_prompt(&ballot.question, tally.rounds.last()));
            let seal = (round == 1).then(|| Seal::new(&self.run.sealed));
            let mut casting = Vec::new();
            for who in &ballot.voters {
                let name = Name::new(format!("{round}-{}", who.member), format!("{} ({round})", who.member));
                let name = name.after(
                    (round > 1).then(|| format!("{}-{}", round - 1, who.member)).into_iter().collect(),
                );
                casting.push(self.ask(name, Ask::new(who.clone(), &prompt).schema(schema.clone())));
            }
            let replies = join_all(casting).await;
            drop(seal);
            let mut votes = Vec::new();
            for (who, reply) in ballot.voters.iter().zip(replies) {
                let vote: Vote =
                    unless_silent(reply)?.and_then(|reply| typed(reply).ok()).unwrap_or_default();
                votes.push(Vote { member: who.member.clone(), ..vote });
            }
            let values: Vec<_> = votes.iter().filter_map(|vote| vote.value).collect();
            tally.mean = (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64);
            tally.value = (ballot.rule)(&votes, &ballot.with);
            tally.rounds.push(votes);
        }
        Ok(tally)
    }

    /// Each member speaks once, having heard those before it.
    pub async fn meeting(&self, name: impl Into<Name>, members: &[Who], agenda: &str) -> Result<Vec<Remark>> {
        let plan = self.plan(name.into(), RunStepKind::Meeting);
        typed(self.perform(plan, |step| async move { step.hold_meeting(members, agenda).await }).await?)
    }

    pub(crate) async fn hold_meeting(&self, members: &[Who], agenda: &str) -> Result<Vec<Remark>> {
        let _floor = self.run.floor.lock().await;
        let (mut remarks, mut before) = (Vec::new(), Vec::new());
        let mut heard = format!("A meeting has been called. Its agenda:\n{agenda}");
        for who in members {
            let name = Name::from(who.member.as_str())
                .after(std::mem::replace(&mut before, vec![who.member.clone()]));
            let prompt = format!("{heard}\n\nIt is your turn. Say what you can add, briefly.");
            if let Some(reply) = unless_silent(self.ask(name, Ask::new(who.clone(), prompt)).await)? {
                let text = crate::preset::plain(&reply);
                heard += &format!("\n\n{} said:\n{text}", who.member);
                remarks.push(Remark { member: who.member.clone(), text });
            }
        }
        Ok(remarks)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rules_decide_every_round_of_three_votes_as_stated() {
        const VALUES: [Option<f64>; 6] = [None, Some(0.0), Some(0.2), Some(0.5), Some(0.9), Some(1.0)];
        for case in 0..216 {
            let picks = [case % 6, case / 6 % 6, case / 36];
            let votes = picks.map(|at| Vote { value: VALUES[at], ..Vote::default() });
            let among = |set: &[usize]| picks.iter().filter(|at| set.contains(at)).count();
            let side = |yes: bool, no: bool| yes.then_some(1.0).or(no.then_some(0.0));
            assert_eq!(
                unanimous(&votes, &Value::Null),
                side(among(&[5]) == 3, among(&[1]) == 3),
                "{picks:?}"
            );
            assert_eq!(
                majority(&votes, &Value::Null),
                side(among(&[4, 5]) > 1, among(&[1, 2]) > 1),
                "{picks:?}"
            );
        }
        assert_eq!(unanimous(&[], &Value::Null), None);
    }
}
