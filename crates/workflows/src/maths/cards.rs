//! Problems, claims and methods. How each stands is computed from its ballots, never stored.

use coppice_protocol::{ClaimBallot, ClaimKind, ClaimNode, Error, LeanProof, Result, Standing};
use serde::{Deserialize, Serialize};

pub const DEFAULT_PRIORITY: u32 = 10;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Card {
    pub id: String,
    pub kind: ClaimKind,
    pub title: String,
    pub statement: String,
    pub argument: String,
    pub author: String,
    pub depends: Vec<String>,
    /// The problem that a claim settles, or the card that a problem came from.
    pub parent: Option<String>,
    /// `None` is never.
    pub priority: Option<u32>,
    /// How much its author thinks it matters, from 0 to 1.
    pub value: f64,
    pub withdrawn: bool,
    /// The person lets the vote stand without Lean.
    pub waived: bool,
    pub proof: Option<LeanProof>,
    /// How many proofs have passed, the withdrawn ones too.
    pub proofs: usize,
    pub lean_note: String,
    pub notes: Vec<(String, String)>,
    /// How many ballots have been asked for.
    pub asked: usize,
    /// The last of those requests that has been dealt with.
    pub answered: usize,
    pub ballots: Vec<Held>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Held {
    /// Its step's.
    pub key: String,
    pub ballot: ClaimBallot,
    /// The number of the proof whose faithfulness it judged.
    pub proof: usize,
    pub truth: Option<bool>,
    pub probability: Option<f64>,
    /// Lean was required when it was held.
    pub required: bool,
    /// The person decided in place of the voters.
    pub overridden: bool,
}

/// A run's cards, oldest first. One can rest only on older ones.
pub struct Library {
    pub cards: Vec<Card>,
    /// Of the same cards, without their HTML.
    pub nodes: Vec<ClaimNode>,
}

impl Card {
    pub fn is_machine_checked(&self) -> bool {
        let last = self.ballots.iter().rfind(|held| held.ballot.on_faithfulness && held.proof == self.proofs);
        self.proof.is_some() && last.is_some_and(|held| held.truth == Some(true))
    }

    fn standing(&self, requires_lean: bool) -> (Standing, Option<f64>) {
        // A vote on faithfulness says nothing against the claim itself.
        let on_truth = self.ballots.iter().rfind(|held| !held.ballot.on_faithfulness);
        let standing = match on_truth.and_then(|held| Some((held, held.truth?))) {
            _ if self.withdrawn => Standing::Withdrawn,
            _ if self.is_machine_checked() => Standing::MachineChecked,
            None if self.ballots.is_empty() => Standing::Open,
            None => return (Standing::Undecided, on_truth.and_then(|held| held.probability)),
            Some((held, _)) if held.required && requires_lean && !self.waived && !held.overridden => {
                Standing::FormalRequired
            }
            Some((_, false)) => Standing::Refuted,
            Some((held, true)) if self.waived || held.overridden => Standing::Waived,
            Some((_, true)) => Standing::Agreed,
        };
        (standing, None)
    }
}

impl Library {
    pub fn new(cards: Vec<Card>, requires_lean: bool) -> Self {
        let mut nodes = Vec::<ClaimNode>::new();
        for card in &cards {
            let (standing, probability) = card.standing(requires_lean);
            // A Lean proof holds all that it uses.
            let rests_on = nodes
                .iter()
                .filter(|it| standing != Standing::MachineChecked && card.depends.contains(&it.id));
            let mut shaken_by: Vec<_> = rests_on
                .flat_map(|it| match it.standing {
                    Standing::Refuted | Standing::Withdrawn => std::slice::from_ref(&it.id),
                    // A verdict is worth no more than the lemmas under it.
                    lemma
                        if it.kind == ClaimKind::Claim
                            && !lemma.is_established()
                            && standing.is_established() =>
                    {
                        std::slice::from_ref(&it.id)
                    }
                    _ => &it.shaken_by,
                })
                .cloned()
                .collect();
            shaken_by.sort();
            shaken_by.dedup();
            nodes.push(ClaimNode {
                id: card.id.clone(),
                kind: card.kind,
                title: card.title.clone(),
                title_html: String::new(),
                standing,
                probability,
                depends: card.depends.clone(),
                parent: card.parent.clone(),
                shaken_by,
            });
        }
        let mut library = Self { cards, nodes };
        for at in 0..library.nodes.len() {
            let best = library.answer(&library.nodes[at].id).map(|answer| answer.standing);
            let problem = &mut library.nodes[at];
            if problem.kind == ClaimKind::Problem && problem.standing == Standing::Open {
                problem.standing = best.unwrap_or_default();
            }
        }
        library
    }

    pub fn all(&self) -> impl Iterator<Item = (&Card, &ClaimNode)> {
        self.cards.iter().zip(&self.nodes)
    }

    pub fn of_kind(&self, kind: ClaimKind) -> impl Iterator<Item = (&Card, &ClaimNode)> {
        self.all().filter(move |(card, _)| card.kind == kind)
    }

    pub fn find(&self, id: &str) -> Result<(&Card, &ClaimNode)> {
        let found = self.all().find(|(card, _)| card.id.eq_ignore_ascii_case(id.trim()));
        found.ok_or_else(|| Error::not_found(format!("There is no card {id}.")))
    }

    /// The best established claim that settles a problem.
    pub fn answer(&self, problem: &str) -> Option<&ClaimNode> {
        let settles =
            |node: &&ClaimNode| node.kind == ClaimKind::Claim && node.parent.as_deref() == Some(problem);
        self.nodes.iter().filter(settles).filter(|node| node.stands()).min_by_key(|node| node.standing as u8)
    }

    /// The person's problems that are neither solved nor set aside.
    pub fn unsolved(&self) -> Vec<&Card> {
        let is_asked = |card: &Card| card.parent.is_none() && card.priority.is_some();
        let open = self
            .of_kind(ClaimKind::Problem)
            .filter(|(card, node)| is_asked(card) && node.standing == Standing::Open);
        open.map(|(card, _)| card).collect()
    }

    /// The share of a voter's sealed votes that were on the side of the outcome, starting from one half.
    pub fn accuracy(&self, member: &str) -> f64 {
        let decided = self.cards.iter().flat_map(|card| &card.ballots).filter_map(|held| {
            let vote = held.ballot.rounds.first()?.iter().find(|vote| vote.member == member)?;
            Some((vote.value? - f64::from(held.truth?)).abs() < 0.5)
        });
        let (right, all) =
            decided.fold((1.0, 2.0), |(right, all), is_right| (right + f64::from(is_right), all + 1.0));
        right / all
    }
}
