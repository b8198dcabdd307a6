//! The results, as a Markdown table that also reads well on a terminal.

use std::{fmt, time::Duration};

#[derive(Clone, Copy)]
pub enum Amount {
    Time(Duration),
    Bytes(u64),
}

#[derive(Clone, Copy)]
pub enum Target {
    /// The other figure is at least this many times ours.
    TimesLess(f64),
    /// Ours is at most this many times the other.
    AtMostTimes(f64),
    UnderMib(u64),
    None,
}

#[derive(Default)]
pub struct Table {
    rows: Vec<[String; 6]>,
    notes: Vec<String>,
}

impl Table {
    pub fn add(&mut self, what: &str, ours: Amount, beside: Option<(&str, Amount)>, target: Target) {
        let share = beside.map(|(_, other)| ours.number() / other.number());
        let (goal, met) = match target {
            Target::TimesLess(times) => (format!("{times}x less"), share.map(|share| share * times <= 1.0)),
            Target::AtMostTimes(times) => (format!("at most {times}x"), share.map(|share| share <= times)),
            Target::UnderMib(limit) => {
                (format!("under {limit} MiB"), Some(ours.number() < (limit << 20) as f64))
            }
            Target::None => (String::new(), None),
        };
        let ratio = share.map(|share| match target {
            Target::TimesLess(_) if share <= 1.0 => format!("{:.1}x less", 1.0 / share),
            Target::TimesLess(_) => format!("{share:.1}x more"),
            _ => format!("{share:.2}x"),
        });
        self.rows.push([
            what.to_owned(),
            ours.to_string(),
            beside.map(|(name, other)| format!("{other} ({name})")).unwrap_or_default(),
            ratio.unwrap_or_default(),
            goal,
            met.map_or("", |met| if met { "met" } else { "MISSED" }).to_owned(),
        ]);
    }

    pub fn within(&mut self, what: &str, time: Duration, limit_ms: u64) {
        let limit = ("the limit", Amount::Time(Duration::from_millis(limit_ms)));
        self.add(what, Amount::Time(time), Some(limit), Target::AtMostTimes(1.0));
    }

    pub fn note(&mut self, note: impl Into<String>) {
        self.notes.push(note.into());
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.rows.is_empty() {
            let head = ["", "Coppice", "Beside", "Ratio", "Target", "Result"].map(str::to_owned);
            let widths: [usize; 6] = std::array::from_fn(|column| {
                self.rows.iter().chain([&head]).map(|row| row[column].len()).max().unwrap_or(0)
            });
            for row in [&head, &widths.map(|width| "-".repeat(width))].into_iter().chain(&self.rows) {
                row.iter().zip(widths).try_for_each(|(cell, width)| write!(f, "| {cell:width$} "))?;
                writeln!(f, "|")?;
            }
        }
        self.notes.iter().try_for_each(|note| writeln!(f, "\n{note}"))
    }
}

impl Amount {
    fn number(self) -> f64 {
        match self {
            Self::Time(time) => time.as_secs_f64(),
            Self::Bytes(bytes) => bytes as f64,
        }
    }
}

impl fmt::Display for Amount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self, self.number()) {
            (Self::Time(_), seconds @ ..0.1) => write!(f, "{:.2} ms", seconds * 1e3),
            (Self::Time(_), seconds @ ..10.0) => write!(f, "{:.0} ms", seconds * 1e3),
            (Self::Time(_), seconds) => write!(f, "{seconds:.1} s"),
            (Self::Bytes(_), bytes @ ..1e6) => write!(f, "{:.1} KiB", bytes / 1024.0),
            (Self::Bytes(_), bytes) => write!(f, "{:.1} MiB", bytes / 1024.0 / 1024.0),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn verdict(ours: u64, other: Option<u64>, target: Target) -> String {
        let mut table = Table::default();
        table.add("", Amount::Bytes(ours), other.map(|other| ("peer", Amount::Bytes(other))), target);
        table.rows[0][5].clone()
    }

    #[test]
    fn a_target_is_met_up_to_its_bound_and_not_without_a_peer() {
        assert_eq!(verdict(1, Some(4), Target::TimesLess(4.0)), "met");
        assert_eq!(verdict(10, Some(39), Target::TimesLess(4.0)), "MISSED");
        assert_eq!(verdict(1, None, Target::TimesLess(4.0)), "");
        assert_eq!(verdict(15, Some(10), Target::AtMostTimes(1.5)), "met");
        assert_eq!(verdict(16, Some(10), Target::AtMostTimes(1.5)), "MISSED");
        assert_eq!(verdict(5 << 20, None, Target::UnderMib(5)), "MISSED");
    }
}
