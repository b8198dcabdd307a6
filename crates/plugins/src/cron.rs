//! The five fields of a cron line: minute, hour, day, month and weekday.

use coppice_protocol::{Error, Result};
use jiff::{
    Timestamp, ZonedDateTime,
    civil::{Date, DateTime},
};

const RANGES: [(u8, u8); 5] = [(0, 59), (0, 23), (1, 31), (1, 12), (0, 7)];
/// The longest wait for 29 February.
const LONGEST_DAYS: usize = 8 * 366;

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

    fn has(&self, field: usize, value: i8) -> bool {
        self.fields[field] >> value & 1 == 1
    }

    fn runs_on(&self, date: Date) -> bool {
        let weekday = date.weekday().to_monday_one_offset();
        let (day, weekday) = (self.has(2, date.day()), self.has(4, weekday) || self.has(4, weekday % 7));
        self.has(3, date.month()) && if self.either_day { day || weekday } else { day && weekday }
    }

    pub fn is_due(&self, time: DateTime) -> bool {
        self.has(0, time.minute()) && self.has(1, time.hour()) && self.runs_on(time.date())
    }

    /// A time that the clocks skip comes after the gap, and one that they repeat comes once.
    pub fn next_after(&self, now: &ZonedDateTime) -> Option<Timestamp> {
        let days = std::iter::successors(Some(now.date()), |day| day.tomorrow().ok()).take(LONGEST_DAYS);
        let minutes =
            |day: Date| (0..24).flat_map(move |hour| (0..60).map(move |minute| day.at(hour, minute, 0, 0)));
        days.filter(|day| self.runs_on(*day))
            .flat_map(minutes)
            .filter(|time| self.is_due(*time))
            .filter_map(|time| Some(time.to_zoned_datetime(now.time_zone().clone()).ok()?.timestamp()))
            .find(|time| *time > now.timestamp())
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
