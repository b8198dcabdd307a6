//! Feeds a parser mutations of valid samples.

use std::time::{Duration, Instant};

use proptest::{
    prelude::*,
    sample::{Index, select},
    test_runner::{Config, RngSeed, TestError, TestRunner},
};

const CASES: u32 = 128;
/// In a long run, a case that takes more is taken for quadratic.
const PATIENCE: Duration = Duration::from_secs(5);
/// Characters of every width, one that grows in lower case, brackets, and numbers that fit no integer.
const PIECES: &str = "é¦树¦🌳¦İ¦\u{feff}¦\u{a0}¦\u{202e}¦\0¦\r¦\r\n¦\n¦\t¦ ¦\\¦\"¦'¦`¦$¦#¦*¦-¦:¦,¦.¦/¦=¦@¦(¦)¦[¦]¦{¦}¦<¦>¦\
    0¦-1¦255¦4294967296¦18446744073709551615¦1e999¦null";

#[derive(Debug, Clone)]
enum Change {
    Insert(&'static str),
    Replace(&'static str),
    Delete,
    Truncate,
    Repeat(usize),
    MoveTo(Index),
}

/// A change to the bytes from a place on, and how many of them.
type Edit = (Change, Index, usize);

fn edit(most_repeats: usize) -> impl Strategy<Value = Edit> {
    let piece = || select(PIECES.split('¦').collect::<Vec<_>>());
    let change = prop_oneof![
        6 => piece().prop_map(Change::Insert),
        4 => piece().prop_map(Change::Replace),
        4 => Just(Change::Delete),
        1 => Just(Change::Truncate),
        2 => (2..4_usize).prop_map(Change::Repeat),
        1 => (2..most_repeats).prop_map(Change::Repeat),
        2 => any::<Index>().prop_map(Change::MoveTo),
    ];
    (change, any::<Index>(), prop_oneof![1..4_usize, 1..24_usize])
}

fn mutated(sample: &str, edits: &[Edit]) -> Vec<u8> {
    let mut bytes = sample.as_bytes().to_vec();
    for (change, place, length) in edits {
        let start = place.index(bytes.len() + 1);
        let mut after = bytes.split_off(start);
        let mut span: Vec<_> = after.drain(..after.len().min(*length)).collect();
        match change {
            Change::Insert(piece) => bytes.extend(piece.bytes().chain(span)),
            Change::Replace(piece) => bytes.extend(piece.bytes()),
            Change::Delete => {}
            Change::Truncate => after.clear(),
            Change::Repeat(times) => bytes.extend(span.repeat(*times)),
            Change::MoveTo(target) => {
                span.extend(after.split_off(target.index(after.len() + 1)));
                after.extend(span);
            }
        }
        bytes.extend(after);
    }
    bytes
}

/// `check` passes by not panicking. The cases are always the same, unless `COPPICE_FUZZ_SECONDS`
/// asks for new and larger ones for that long.
pub fn fuzz_bytes(samples: &[&str], check: impl Fn(&[u8])) {
    let seconds = std::env::var("COPPICE_FUZZ_SECONDS").ok();
    let length = seconds.map(|it| Duration::from_secs(it.parse().expect("a whole number of seconds")));
    let (rng_seed, cases, most_repeats) =
        if length.is_some() { (RngSeed::Random, 8, 10_000) } else { (RngSeed::Fixed(1), CASES, 40) };
    let config =
        Config { rng_seed, cases, max_shrink_time: 10_000, failure_persistence: None, ..Config::default() };
    let strategy = (0..samples.len(), prop::collection::vec(edit(most_repeats), 1..5));
    let (began, mut done) = (Instant::now(), 0);
    while done == 0 || length.is_some_and(|length| began.elapsed() < length) {
        let outcome = TestRunner::new(config.clone()).run(&strategy, |(sample, edits)| {
            let began = Instant::now();
            check(&mutated(samples[sample], &edits));
            prop_assert!(length.is_none() || began.elapsed() < PATIENCE, "it took {:?}", began.elapsed());
            Ok(())
        });
        if let Err(TestError::Fail(reason, (sample, edits))) = outcome {
            let bytes = mutated(samples[sample], &edits);
            let start = format!("{:?}", String::from_utf8_lossy(&bytes));
            panic!("{reason}\nafter {edits:?}, on {} bytes: {start:.3000}", bytes.len());
        }
        done += cases;
    }
    println!("{done} mutations passed");
}

/// [`fuzz_bytes`] for a parser of text.
pub fn fuzz(samples: &[&str], check: impl Fn(&str)) {
    fuzz_bytes(samples, |bytes| check(&String::from_utf8_lossy(bytes)));
}
