//! What a round of votes decides, in each of the four presets.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Vote;

/// v3 ends a debate whose votes are all on one side, with a mean this close to it.
const NEAR: f64 = 0.15 + 1e-9;
/// The field of a vote that says how a Lean statement misses its claim.
pub const DEFECT: &str = "defect";

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Disagreement {
    /// It counts as 0.5.
    Flat,
    /// The mean, with each voter weighted by its past accuracy.
    Forced,
    #[default]
    Mean,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Rules {
    /// So many exact votes decide, if none is opposite. Without it every voter is needed.
    pub quorum_cap: Option<usize>,
    pub near_consensus: bool,
    pub verdict_mode: Disagreement,
}

fn cast(votes: &[Vote]) -> Vec<f64> {
    votes.iter().filter_map(|vote| vote.value).collect()
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// Of the first voter who reports one. A vote of 1 with a remark in that field reports none.
pub fn defect(votes: &[Vote]) -> Option<String> {
    votes.iter().filter(|vote| vote.value != Some(1.0)).find_map(|vote| {
        let note = vote.more.get(DEFECT)?.as_str()?.trim();
        (!note.is_empty()).then(|| format!("{}: {note}", vote.member))
    })
}

impl Rules {
    /// Whether the claim holds, if the votes decide that.
    pub fn truth(self, votes: &[Vote]) -> Option<bool> {
        let needed = self.quorum_cap.map_or(votes.len(), |cap| cap.min(votes.len())).max(1);
        let count = |side: f64| votes.iter().filter(|vote| vote.value == Some(side)).count();
        match (count(1.0), count(0.0)) {
            (yes, 0) if yes >= needed => Some(true),
            (0, no) if no >= needed => Some(false),
            _ => None,
        }
    }

    fn near(self, votes: &[Vote]) -> Option<f64> {
        let values = cast(votes);
        let is_near = |side: f64| {
            values.iter().all(|value| (value - side).abs() < 0.5) && (mean(&values) - side).abs() <= NEAR
        };
        (self.near_consensus && values.len() == votes.len() && (is_near(1.0) || is_near(0.0)))
            .then(|| mean(&values))
    }

    /// What an undecided claim keeps. `accuracy` is above zero for every voter.
    pub fn probability(self, votes: &[Vote], accuracy: &dyn Fn(&str) -> f64) -> Option<f64> {
        let values = cast(votes);
        let first = *values.first()?;
        let weights = votes.iter().filter(|vote| vote.value.is_some()).map(|vote| accuracy(&vote.member));
        let weighted = weights.clone().zip(&values).map(|(weight, value)| weight * value).sum::<f64>();
        Some(self.near(votes).unwrap_or(match self.verdict_mode {
            _ if values.iter().all(|value| *value == first) => first,
            Disagreement::Flat => 0.5,
            Disagreement::Forced => weighted / weights.sum::<f64>(),
            Disagreement::Mean => mean(&values),
        }))
    }
}

/// The engine's rule: any answer ends the debate.
pub fn ends_debate(votes: &[Vote], rules: &Value) -> Option<f64> {
    let rules = Rules::deserialize(rules).unwrap_or_default();
    defect(votes).map(|_| 0.5).or_else(|| rules.truth(votes).map(f64::from)).or_else(|| rules.near(votes))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// In tenths, so that the expectations below need no floating point.
    const TENTHS: [Option<u32>; 8] = [None, Some(0), Some(1), Some(3), Some(5), Some(7), Some(9), Some(10)];
    const V2: Rules = Rules { quorum_cap: None, near_consensus: false, verdict_mode: Disagreement::Flat };
    const V3: Rules = Rules { quorum_cap: None, near_consensus: true, verdict_mode: Disagreement::Forced };
    const V4: Rules = Rules { quorum_cap: None, near_consensus: false, verdict_mode: Disagreement::Mean };

    fn votes(tenths: &[Option<u32>]) -> Vec<Vote> {
        let vote = |(tenths, seat): (&Option<u32>, u32)| Vote {
            member: seat.to_string(),
            value: tenths.map(|it| f64::from(it) / 10.0),
            ..Vote::default()
        };
        tenths.iter().zip(1..).map(vote).collect()
    }

    /// Every round of one to five voters.
    fn rounds() -> impl Iterator<Item = Vec<Option<u32>>> {
        let of = |size: u32| {
            (0..8usize.pow(size)).map(move |case| (0..size).map(|at| TENTHS[case >> (3 * at) & 7]).collect())
        };
        (1..=5).flat_map(of)
    }

    #[test]
    fn v2_to_v4_decide_only_when_every_voter_is_certain() {
        for round in rounds() {
            let all = |side| round.iter().all(|vote| *vote == Some(side));
            let expected = all(10).then_some(true).or(all(0).then_some(false));
            assert_eq!([V2, V3, V4].map(|rules| rules.truth(&votes(&round))), [expected; 3], "{round:?}");
        }
        assert_eq!(V4.truth(&[]), None);
    }

    #[test]
    fn v5_needs_its_quorum_and_no_opposite_vote() {
        for (round, cap) in rounds().flat_map(|round| (1..=6).map(move |cap| (round.clone(), cap))) {
            let carries = |side, opposite| {
                let enough = round.iter().filter(|vote| **vote == Some(side)).count() >= round.len().min(cap);
                enough && !round.contains(&Some(opposite))
            };
            let expected = carries(10, 0).then_some(true).or(carries(0, 10).then_some(false));
            assert_eq!(
                Rules { quorum_cap: Some(cap), ..V4 }.truth(&votes(&round)),
                expected,
                "{round:?} {cap}"
            );
        }
    }

    #[test]
    fn an_undecided_claim_keeps_the_probability_of_its_preset() {
        for round in rounds() {
            let cast: Vec<(u32, u32)> =
                round.iter().zip(1..).filter_map(|(vote, seat)| Some(((*vote)?, seat))).collect();
            let found =
                [V2, V3, V4].map(|rules| rules.probability(&votes(&round), &|seat| seat.parse().unwrap()));
            if cast.is_empty() {
                assert_eq!(found, [None; 3]);
                continue;
            }
            let (sum, count) = (cast.iter().map(|it| it.0).sum::<u32>(), cast.len() as u32);
            let mean = f64::from(sum) / f64::from(10 * count);
            let weighted = cast.iter().map(|it| f64::from(it.0 * it.1)).sum::<f64>()
                / cast.iter().map(|it| f64::from(10 * it.1)).sum::<f64>();
            let is_near = cast.len() == round.len()
                && (cast.iter().all(|it| it.0 > 5) && 10 * sum >= 85 * count
                    || cast.iter().all(|it| it.0 < 5) && 10 * sum <= 15 * count);
            let flat = if cast.iter().all(|it| it.0 == cast[0].0) { mean } else { 0.5 };
            for (found, expected) in
                found.into_iter().zip([flat, if is_near { mean } else { weighted }, mean])
            {
                assert!((found.unwrap() - expected).abs() < 1e-9, "{round:?}: {found:?}, not {expected}");
            }
            assert_eq!(ends_debate(&votes(&round), &json!(V3)).is_some(), is_near, "{round:?}");
        }
    }

    #[test]
    fn a_defect_ends_the_debate_even_against_a_quorum() {
        let (mut round, v5) = (votes(&[Some(10), Some(10), Some(10), Some(5)]), json!({ "quorum_cap": 3 }));
        round[0].more.insert(DEFECT.into(), "none".into());
        assert_eq!((defect(&round), ends_debate(&round, &v5)), (None, Some(1.0)));
        round[3].more.insert(DEFECT.into(), "n = 0 is left out".into());
        assert_eq!(
            (defect(&round).unwrap().as_str(), ends_debate(&round, &v5)),
            ("4: n = 0 is left out", Some(0.5))
        );
    }
}
