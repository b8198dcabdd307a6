//! When a task runs: reading what was typed, finding the next time, and saying it.

use coppice_protocol::{Error, Recurrence, Result, ScheduleTime, Timestamp};
use coppice_store::excerpt;
use jiff::{Span, SpanRelativeTo, ZonedDateTime, civil};

use crate::Cron;

const MINUTE_MS: i64 = 60_000;
const LONGEST_MINUTES: i64 = 366 * 24 * 60;

/// With the time of the first run.
pub fn read(time: &ScheduleTime, now: &ZonedDateTime) -> Result<(Recurrence, Timestamp)> {
    let now_ms = now.timestamp().as_millisecond();
    let recurrence = match time {
        ScheduleTime::At(text) => {
            return match moment(text.trim(), now) {
                Some(at) if at > now_ms => Ok((Recurrence::Once, at)),
                Some(_) => Err(Error::invalid(format!("{} has already passed.", text.trim()))
                    .with_hint(format!("It is now {}.", crate::local_minute(now_ms)))),
                None => Err(Error::invalid(format!("\"{}\" is not a time.", excerpt(text, 60)))
                    .with_hint("Write it as 2030-01-31 09:00, as 09:00, or as in 20m.")),
            };
        }
        ScheduleTime::Every(text) => {
            let minutes = length(text).filter(|ms| ms % MINUTE_MS == 0).map(|ms| ms / MINUTE_MS);
            let minutes =
                minutes.filter(|minutes| (1..=LONGEST_MINUTES).contains(minutes)).ok_or_else(|| {
                    Error::invalid(format!("\"{}\" is not an interval.", excerpt(text, 60)))
                        .with_hint("Give whole minutes, from 1m to 366d, such as 30m, 2h or 1d.")
                })?;
            Recurrence::Every { minutes: minutes as u32 }
        }
        ScheduleTime::Cron(line) => {
            Cron::parse(line)?;
            Recurrence::Cron { line: line.split_whitespace().collect::<Vec<_>>().join(" ") }
        }
    };
    let first = next(&recurrence, now_ms, now);
    Ok((recurrence, first.ok_or_else(|| Error::invalid("That cron line names a day that never comes."))?))
}

/// In milliseconds.
fn length(text: &str) -> Option<i64> {
    let span: Span = text.trim().to_lowercase().parse().ok()?;
    span.to_duration(SpanRelativeTo::days_are_24_hours()).ok()?.as_millis().try_into().ok()
}

fn moment(text: &str, now: &ZonedDateTime) -> Option<Timestamp> {
    if let Some(wait) = text.to_lowercase().strip_prefix("in ") {
        return now.timestamp().as_millisecond().checked_add(length(wait)?);
    }
    if let Ok(exact) = text.parse::<jiff::Timestamp>() {
        return Some(exact.as_millisecond());
    }
    let civil = text.parse::<civil::DateTime>().ok().or_else(|| {
        let time = civil::Time::strptime("%H:%M", text).ok()?;
        let day = if time > now.time() { now.date() } else { now.date().tomorrow().ok()? };
        Some(civil::DateTime::from_parts(day, time))
    })?;
    Some(civil.to_zoned_datetime(now.time_zone().clone()).ok()?.timestamp().as_millisecond())
}

/// The first time after `now`, however many were missed. An interval keeps in step with `due`.
pub fn next(recurrence: &Recurrence, due: Timestamp, now: &ZonedDateTime) -> Option<Timestamp> {
    match recurrence {
        Recurrence::Once => None,
        Recurrence::Every { minutes } => {
            let period = i64::from(*minutes) * MINUTE_MS;
            Some(due + ((now.timestamp().as_millisecond() - due).checked_div_euclid(period)? + 1) * period)
        }
        Recurrence::Cron { line } => Some(Cron::parse(line).ok()?.next_after(now)?.as_millisecond()),
    }
}

pub fn as_typed(recurrence: &Recurrence, next: Option<Timestamp>) -> ScheduleTime {
    match recurrence {
        Recurrence::Once => ScheduleTime::At(next.map(crate::local_minute).unwrap_or_default()),
        Recurrence::Every { minutes } => ScheduleTime::Every(match minutes {
            _ if minutes % 1440 == 0 => format!("{}d", minutes / 1440),
            _ if minutes % 60 == 0 => format!("{}h", minutes / 60),
            _ => format!("{minutes}m"),
        }),
        Recurrence::Cron { line } => ScheduleTime::Cron(line.clone()),
    }
}

pub fn describe(recurrence: &Recurrence, next: Option<Timestamp>) -> String {
    let how = match as_typed(recurrence, next) {
        ScheduleTime::At(_) => "once".into(),
        ScheduleTime::Every(interval) => format!("every {interval}"),
        ScheduleTime::Cron(line) => format!("cron {line}"),
    };
    match next {
        Some(next) => format!("{how}, next at {}", crate::local_minute(next)),
        None => how,
    }
}

#[cfg(test)]
mod tests {
    use ScheduleTime::{At, Cron, Every};

    use jiff::tz::TimeZone;

    use super::*;

    /// In a zone that skips 02:00 to 03:00 on 28 March 2027, and repeats that hour on 31 October.
    fn at(time: &str) -> ZonedDateTime {
        let zone = TimeZone::posix("CET-1CEST,M3.5.0,M10.5.0/3").unwrap();
        time.parse::<civil::DateTime>().unwrap().to_zoned_datetime(zone).unwrap()
    }

    fn ms(time: &str) -> Timestamp {
        at(time).timestamp().as_millisecond()
    }

    #[test]
    fn each_way_to_say_a_time_gives_its_first_run() {
        for (time, first) in [
            (At("9:30".into()), "2027-01-09 09:30"),
            (At("18:00".into()), "2027-01-08 18:00"),
            (At(" In 1h 30m".into()), "2027-01-08 13:30"),
            (At("2027-02-01 07:05".into()), "2027-02-01 07:05"),
            (At("2027-02-01T07:05:00Z".into()), "2027-02-01 08:05"),
            (Every("2 Days".into()), "2027-01-10 12:00"),
            (Cron("30 8 * * 1-5".into()), "2027-01-11 08:30"),
            (Cron("0 12 * * *".into()), "2027-01-09 12:00"),
            (Cron("0 0 29 2 *".into()), "2028-02-29 00:00"),
        ] {
            assert_eq!(read(&time, &at("2027-01-08 12:00")).unwrap().1, ms(first), "{time:?}");
        }
    }

    #[test]
    fn a_time_that_cannot_be_kept_is_refused_with_its_cause() {
        for (time, cause) in [
            (At("2020-01-01 09:00".into()), "already passed"),
            (At("soon".into()), "not a time"),
            (Every("30s".into()), "not an interval"),
            (Every("-5m".into()), "not an interval"),
            (Every("1 month".into()), "not an interval"),
            (Cron("0 0 30 2 *".into()), "never comes"),
        ] {
            let error = read(&time, &at("2027-01-08 12:00")).unwrap_err();
            assert!(error.message.contains(cause), "{time:?}: {error}");
        }
    }

    #[test]
    fn missed_times_are_passed_over_and_a_change_of_the_clocks_gives_one_run() {
        let hourly = Recurrence::Every { minutes: 60 };
        assert_eq!(
            next(&hourly, ms("2027-01-01 09:15"), &at("2027-01-08 12:00")),
            Some(ms("2027-01-08 12:15"))
        );
        let nightly = Recurrence::Cron { line: "30 2 * * *".into() };
        assert_eq!(next(&nightly, 0, &at("2027-03-28 01:00")), Some(ms("2027-03-28 03:30")));
        assert_eq!(next(&nightly, 0, &at("2027-10-31 02:30")), Some(ms("2027-11-01 02:30")));
    }
}
