//! The five fields of a cron line: minute, hour, day, month and weekday.

use coppice_protocol::{Error, Result};
use jiff::civil::DateTime;

const RANGES: [(u8, u8); 5] = [(0, 59), (0, 23), (1, 31), (1, 12), (0, 7)];

pub struct Cron {
    /// For each field, a bit for each value that it takes.
    fields: Vec<u64>,
    /// As in cron, a line that names both a day and a weekday runs on either.
    either_day: bool,
}

fn bits(field: &str, (least, most): (u8, u8)) -> Option<u64> {
    let mut bits = 0;
    for part in field.split(',') {
        let (span, step) = part.split_once('/').unwrap_or((part, "1"));
        let (from, to) = match span.split_once('-') {
            _ if span == "*" => (least, most),
            Some((from, to)) => (from.parse().ok()?, to.parse().ok()?),
            None => (span.parse().ok()?, if span == part { span.parse().ok()? } else { most }),
        };
        let step = step.parse().ok().filter(|step| *step > 0 && least <= from && from <= to && to <= most)?;
        bits = (from..=to).step_by(step).fold(bits, |bits, value| bits | 1 << value);
    }
    Some(bits)
}

impl Cron {
    pub fn parse(line: &str) -> Result<Self> {
        let words: Vec<_> = line.split_whitespace().collect();
        let fields = words.iter().zip(RANGES).map(|(word, range)| bits(word, range)).collect::<Option<_>>();
        let fields = fields.filter(|_| words.len() == RANGES.len()).ok_or_else(|| {
            Error::invalid(format!("\"{line}\" is not a schedule."))
                .with_hint("Give minute, hour, day, month and weekday as numbers, such as 30 8 * * 1-5.")
        })?;
        Ok(Self { fields, either_day: !words[2].starts_with('*') && !words[4].starts_with('*') })
    }

    pub fn is_due(&self, time: DateTime) -> bool {
        let has = |field: usize, value: i8| self.fields[field] >> value & 1 == 1;
        let weekday = time.weekday().to_monday_one_offset();
        let (day, weekday) = (has(2, time.day()), has(4, weekday) || has(4, weekday % 7));
        let is_the_day = if self.either_day { day || weekday } else { day && weekday };
        has(0, time.minute()) && has(1, time.hour()) && has(3, time.month()) && is_the_day
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    #[test]
    fn a_line_is_due_when_cron_would_run_it() {
        let sunday = jiff::civil::datetime(2027, 1, 3, 8, 30, 0, 0);
        for line in ["* * * * *", "*/15 8-9 * * 0", "0,30 8 * 1 7", "10/10 * 9 * 0", "30 8 3 * 1"] {
            assert!(Cron::parse(line).unwrap().is_due(sunday), "{line}");
        }
        for line in ["30 8 * * 1-5", "*/20 * * * *", "30 8 4 * *", "30 8 * 2 *"] {
            assert!(!Cron::parse(line).unwrap().is_due(sunday), "{line}");
        }
        for line in ["", "* * * *", "* * * * * *", "60 * * * *", "*/0 * * * *", "5-1 * * * *", "* * 0 * *"] {
            assert!(Cron::parse(line).is_err(), "{line}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), ..ProptestConfig::default() })]

        #[test]
        fn no_line_makes_it_panic(line in "([0-9*/,-]{1,4} ){5}") {
            _ = Cron::parse(&line).map(|cron| cron.is_due(DateTime::default()));
        }
    }
}
