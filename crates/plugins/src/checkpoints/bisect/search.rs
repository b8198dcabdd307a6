//! Which checkpoint to try next.
//!
//! The oldest checkpoint often fails too, because the test did not exist yet. So the search goes
//! back from now in doubling strides until the command passes, and only then halves.

use std::ops::RangeInclusive;

use coppice_protocol::Verdict;

/// Up to this many, every checkpoint is tried before the search says that none passes.
const EXHAUSTIVE_UP_TO: usize = 32;

pub struct Search(Vec<Option<Verdict>>);

#[derive(Debug, PartialEq)]
pub enum Next {
    Try(usize),
    /// It fails here, and passes at the checkpoint before.
    Found(usize),
    PassesNow,
    NeverPassed,
    /// One of these broke it, and those before the last were skipped.
    Undecided(RangeInclusive<usize>),
}

impl Search {
    pub fn new(checkpoints: usize) -> Self {
        Self(vec![None; checkpoints])
    }

    pub fn record(&mut self, index: usize, verdict: Verdict) {
        self.0[index] = Some(verdict);
    }

    pub fn untried_after(&self, index: usize) -> impl DoubleEndedIterator<Item = usize> {
        (index..self.0.len()).filter(|later| self.0[*later].is_none())
    }

    /// Goes on as if this checkpoint were the newest.
    pub fn end_at(&mut self, index: usize) {
        self.0.truncate(index + 1);
    }

    /// The newest checkpoint known to pass, and the first after it that is known to fail.
    fn bounds(&self) -> (Option<usize>, usize) {
        let good = self.0.iter().rposition(|verdict| *verdict == Some(Verdict::Passes));
        let bad = (good.unwrap_or(0)..self.0.len()).find(|index| self.0[*index] == Some(Verdict::Fails));
        (good, bad.unwrap_or(self.0.len() - 1))
    }

    pub fn suspects(&self) -> usize {
        let (good, bad) = self.bounds();
        good.map_or(self.0.len(), |good| bad - good)
    }

    pub fn next(&self) -> Next {
        let last = self.0.len() - 1;
        let untried = |index: &usize| self.0[*index].is_none();
        match (self.0[last], self.bounds()) {
            (None, _) => Next::Try(last),
            (Some(Verdict::Passes), _) => Next::PassesNow,
            (Some(Verdict::Skipped), _) => Next::Undecided(0..=last),
            (_, (None, _)) => {
                let strides = (0..usize::BITS).map_while(|power| last.checked_sub(1 << power)).chain([0]);
                let the_rest = (0..last).rev().filter(|_| last < EXHAUSTIVE_UP_TO);
                strides.chain(the_rest).find(untried).map_or(Next::NeverPassed, Next::Try)
            }
            (_, (Some(good), bad)) if good + 1 == bad => Next::Found(bad),
            (_, (Some(good), bad)) => {
                let nearest =
                    (good + 1..bad).filter(untried).min_by_key(|index| index.abs_diff(good.midpoint(bad)));
                nearest.map_or(Next::Undecided(good + 1..=bad), Next::Try)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// One letter for each checkpoint. Answers with the outcome and the number of trials.
    fn run(history: &str) -> (Next, usize) {
        let mut search = Search::new(history.len());
        for trials in 0.. {
            match search.next() {
                Next::Try(index) => search.record(
                    index,
                    match history.as_bytes()[index] {
                        b'p' => Verdict::Passes,
                        b'f' => Verdict::Fails,
                        _ => Verdict::Skipped,
                    },
                ),
                outcome => return (outcome, trials),
            }
        }
        unreachable!()
    }

    #[test]
    fn finds_every_place_in_few_trials() {
        for broken in 1..300 {
            let (outcome, trials) = run(&("p".repeat(broken) + &"f".repeat(300 - broken)));
            assert!(outcome == Next::Found(broken) && trials <= 18, "{broken}: {outcome:?} after {trials}");
        }
    }

    #[test]
    fn says_what_it_can_of_untidy_histories() {
        assert_eq!(run("ffffpffffffff").0, Next::Found(5));
        assert_eq!(run("psspff").0, Next::Found(4));
        assert_eq!(run("ppssf").0, Next::Undecided(2..=4));
        assert_eq!(run("pfp").0, Next::PassesNow);
        assert_eq!(run("fff").0, Next::NeverPassed);
        assert_eq!(run("f").0, Next::NeverPassed);
    }
}
