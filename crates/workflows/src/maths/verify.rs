//! A ballot on a claim: on its truth, or, once Lean has accepted a proof, on what that proof states.

use coppice_protocol::{ClaimBallot, ClaimVote, LeanProof, Result};
use serde_json::json;

use super::{
    cards::{Card, Held, Library},
    pages::{formal_statement, substance},
    rounds::manual_gate,
    study::Study,
    votes::{DEFECT, defect, ends_debate},
};
use crate::{Ballot, Name, Question, Step, Vote};

const ON_TRUTH: &str = "Is this claim true, and does its argument prove it? Check every step yourself, and try \
    small and extreme cases. If it is said to settle a problem, it must settle all of that problem as it was asked. \
    A card that it rests on may be taken as given only if it is machine-checked, agreed or waived. Vote exactly 1 \
    only for a proof without a gap, and exactly 0 only if you can show the claim false. A gap in the argument is \
    no refutation: vote in between, and name the gap.";

const ON_FAITHFULNESS: &str = "Lean has accepted a proof of the formal statement below, so do not judge the proof. \
    Does that statement say what the claim says? Look for a hypothesis that was added or cannot be met, a \
    weaker conclusion, another domain, subtraction or division of natural numbers, and a definition or instance \
    that does not mean what its name suggests. If the claim is said to settle a problem, it must settle all of it. \
    Vote exactly 1 if it is faithful. If it is not, vote 0.5 and describe the mismatch in `defect`: that \
    withdraws the proof, and does not refute the claim.";

fn question(library: &Library, id: &str, proof: Option<&LeanProof>) -> Result<String> {
    let (card, node) = library.find(id)?;
    let mut text = match proof {
        Some(proof) => {
            format!("{ON_FAITHFULNESS}\n\n{}\n\n{}", formal_statement(proof), substance(card, node))
        }
        None => format!("{ON_TRUTH}\n\n{}", substance(card, node)),
    };
    for other in card.parent.iter().chain(&card.depends) {
        let (other, node) = library.find(other)?;
        text += &format!("\n{} ({}): {}\n", other.id, node.standing.name(), other.statement);
    }
    Ok(text)
}

fn recorded(vote: &Vote) -> ClaimVote {
    let reason = [Some(vote.reason.clone()), defect(std::slice::from_ref(vote))].into_iter().flatten();
    ClaimVote {
        member: vote.member.clone(),
        value: vote.value,
        reason: reason.collect::<Vec<_>>().join("\n\n"),
    }
}

pub async fn verify(step: &Step, id: &str, request: usize) -> Result<()> {
    hold(step, id).await?;
    Study(&step.run).edit(id, &|card| card.answered = card.answered.max(request)).await
}

async fn hold(step: &Step, id: &str) -> Result<()> {
    let study = Study(&step.run);
    // A proof that passes while the voters are out is not the one that they judge.
    let read = async {
        let library = study.library();
        let (card, _) = library.find(id)?;
        let proof = card.proof.as_ref();
        let text = (!card.withdrawn).then(|| question(&library, id, proof)).transpose()?;
        Ok((text, proof.map(|_| card.proofs), study.voters()?))
    };
    let (text, proof, voters) = step.once(Name::new("read", "Read the claim"), |_| read).await?;
    let Some(text) = text else { return Ok(()) };
    let rules = study.rules()?;
    let mut ballot = Ballot::new(voters, text);
    (ballot.rounds, ballot.rule, ballot.with) = (study.count("debate_max_rounds"), ends_debate, json!(rules));
    if proof.is_some() {
        let field =
            json!({ "type": "string", "description": "Only for a mismatch. Otherwise leave it out." });
        ballot.fields.insert(DEFECT.into(), field);
    }
    let rounds = step.ballot(Name::new("ballot", "Ballot"), ballot).await?.rounds;
    let (last, library) = (rounds.last().map_or(&[][..], Vec::as_slice), study.library());
    let mut held = Held {
        key: step.key().into(),
        ballot: ClaimBallot {
            on_faithfulness: proof.is_some(),
            rounds: rounds.iter().map(|votes| votes.iter().map(recorded).collect()).collect(),
        },
        proof: proof.unwrap_or_default(),
        truth: rules.truth(last),
        probability: rules.probability(last, &|member| library.accuracy(member)),
        required: study.is("formal_verify", "require"),
        overridden: false,
    };
    let unfaithful = || (held.truth == Some(false)).then(|| "The voters found it unfaithful.".to_owned());
    let mismatch = proof.and_then(|_| defect(last).or_else(unfaithful));
    if mismatch.is_some() {
        held.truth = None;
    }
    review(step, &library.find(id)?.0.title, id, &mut held).await?;
    let record = |card: &mut Card| {
        card.ballots.retain(|earlier| earlier.key != held.key);
        card.ballots.push(held.clone());
        if let Some(mismatch) = mismatch.as_ref().filter(|_| card.proofs == held.proof) {
            (card.proof, card.lean_note) = (None, format!("The proof was withdrawn.\n{mismatch}"));
        }
    };
    study.edit(id, &record).await
}

/// In manual mode the person has the last word on a verdict.
async fn review(step: &Step, title: &str, id: &str, held: &mut Held) -> Result<()> {
    let outcome = match (held.truth, held.ballot.on_faithfulness) {
        (None, _) => "The voters did not decide.",
        (Some(_), true) => "The voters find the Lean statement faithful.",
        (Some(true), false) => "The voters hold it true.",
        (Some(false), false) => "The voters hold it false.",
    };
    let votes = held.ballot.rounds.last().into_iter().flatten();
    let votes: String =
        votes.map(|it| format!("\n- {} ({}): {}", it.member, json!(it.value), it.reason)).collect();
    let choices = ["approve", "reject", "true", "false"];
    let question = Question::new(format!("Verdict on {id}: {title}"), format!("{outcome}\n{votes}"))
        .choices(&choices[..if held.ballot.on_faithfulness { 2 } else { 4 }]);
    match manual_gate(step, "verdict", question).await?.as_str() {
        "approve" => {}
        "reject" => held.truth = None,
        choice => (held.truth, held.overridden) = (Some(choice == "true"), true),
    }
    Ok(())
}
