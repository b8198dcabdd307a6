//! Numbers, times and paths as people read them.

use coppice_protocol::Timestamp;

/// 950, 12.3K, 1.2M.
pub fn count(number: u64) -> String {
    scaled(number, 1000.0, &["", "K", "M", "B"])
}

pub fn bytes(size: u64) -> String {
    scaled(size, 1024.0, &[" B", " KiB", " MiB", " GiB"])
}

fn scaled(number: u64, step: f64, units: &[&str]) -> String {
    let (mut value, mut unit) = (number as f64, 0);
    while value >= step - 0.05 && unit + 1 < units.len() {
        value /= step;
        unit += 1;
    }
    format!("{}{}", format!("{value:.1}").trim_end_matches(".0"), units[unit])
}

pub fn duration(ms: u64) -> String {
    match ms / 1000 {
        0..10 => t!("duration-seconds", seconds = format!("{:.1}", ms.max(100) as f64 / 1000.0)),
        seconds @ 10..60 => t!("duration-seconds", seconds = seconds),
        seconds => t!("duration-minutes", minutes = seconds / 60, seconds = seconds % 60),
    }
}

pub fn age(then: Timestamp, now: Timestamp) -> String {
    match (now - then) / 60_000 {
        ..1 => t!("age-now"),
        minutes @ 1..60 => t!("age-minutes", count = minutes),
        minutes @ 60..1440 => t!("age-hours", count = minutes / 60),
        minutes => t!("age-days", count = minutes / 1440),
    }
}

/// The folder, with its closing separator, and the name.
pub fn split_path(path: &str) -> (&str, &str) {
    path.split_at(path.trim_end_matches(['/', '\\']).rfind(['/', '\\']).map_or(0, |at| at + 1))
}

/// As much of a text as one line could show.
pub fn one_line(text: &str) -> String {
    let start: String = text.trim_start().chars().take(240).collect();
    start.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Whether every word of a search occurs in a text, in any case.
pub fn matches(text: &str, search: &str) -> bool {
    search.split_whitespace().all(|word| text.to_lowercase().contains(&word.to_lowercase()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_take_the_unit_that_fits() {
        assert_eq!([0, 950, 12_340, 999_999].map(count), ["0", "950", "12.3K", "1M"]);
        assert_eq!([10, 1536, 5 << 20].map(bytes), ["10 B", "1.5 KiB", "5 MiB"]);
        assert_eq!([3, 4200, 42_000, 125_000].map(duration), ["0.1s", "4.2s", "42s", "2m 5s"]);
    }

    #[test]
    fn a_clock_that_went_back_reads_as_now() {
        assert_eq!([age(9_000_000, 0), age(0, 7_200_000)], ["now", "2h"]);
    }

    #[test]
    fn a_path_splits_before_its_name() {
        assert_eq!(
            ["a.rs", "src/a.rs", "a/b/"].map(split_path),
            [("", "a.rs"), ("src/", "a.rs"), ("a/", "b/")]
        );
    }
}
