use coppice_protocol::{Diff, DiffLine, DiffRow, DiffView, LineEnding};
use coppice_render::{TextDiff, highlight_lines, opaque_diff};

use super::*;

fn diff(path: &str, before: &str, after: &str) -> TextDiff {
    TextDiff::new(path, before.into(), after.into(), line_ops(before.as_bytes(), after.as_bytes()))
}

fn view() -> DiffView {
    DiffView { limit: 1_000, ..Default::default() }
}

fn page(
    diff: &(impl std::borrow::Borrow<TextDiff> + Send + Sync),
    view: &DiffView,
) -> (Vec<DiffRow>, u32, Vec<u32>) {
    let Diff::Text { rows, total, hunks } = diff.borrow().page(view) else { panic!("not text") };
    (rows, total, hunks)
}

fn sketch(diff: &TextDiff, view: &DiffView) -> Vec<String> {
    let side = |sign, line: Option<DiffLine>| line.map(|line| format!("{sign}{} {}", line.number, line.html));
    let describe = |row| match row {
        DiffRow::Gap { id, lines } => format!("gap {id}: {lines}"),
        DiffRow::Same { old, line } => format!("{old},{} {}", line.number, line.html),
        DiffRow::Changed { removed, added } => {
            side('-', removed).into_iter().chain(side('+', added)).collect()
        }
    };
    page(diff, view).0.into_iter().map(describe).collect()
}

fn numbers(count: usize) -> String {
    (1..=count).map(|number| format!("line {number}\n")).collect()
}

#[test]
fn a_change_has_context_gaps_and_marks() {
    let diff = diff("a.txt", &numbers(20), &numbers(20).replace("line 10\n", "new\nline <ten>\n"));
    let expected = [
        "gap 0: 6",
        "7,7 line 7",
        "8,8 line 8",
        "9,9 line 9",
        "-10 line <mark>10</mark>",
        "+10 new",
        "+11 line <mark>&lt;ten&gt;</mark>",
        "11,12 line 11",
        "12,13 line 12",
        "13,14 line 13",
        "gap 13: 7",
    ];
    assert_eq!(sketch(&diff, &view()), expected);
    assert_eq!(page(&diff, &view()).2, [4]);
    assert_eq!(sketch(&diff, &DiffView { split: true, ..view() })[4], "-10 line <mark>10</mark>+10 new");
    let (_, total, hunks) = page(&diff, &DiffView { unfolded: vec![0], ..view() });
    assert_eq!((total, hunks), (16, vec![9]));
}

#[test]
fn marks_wrap_syntax_and_unrelated_lines_get_none() {
    let rows = sketch(&diff("a.rs", "let a = 1;\nfirst\n", "let a = 2;\nsecond\n"), &view());
    assert!(rows[2].ends_with(r#"<mark><span class="hl-number">2</span></mark>;"#), "{rows:?}");
    assert_eq!(rows[3], "+2 second");
    assert_eq!(
        sketch(&diff("a.txt", "今天天气好\n", "今天天气差\n"), &view())[1],
        "+1 今天天气<mark>差</mark>"
    );
}

#[test]
fn an_ending_is_named_only_where_it_changed() {
    let (rows, ..) = page(&diff("a.txt", "a\r\nb\r\nc\n", "A\r\nb\nc"), &DiffView { split: true, ..view() });
    let endings = |row| match row {
        DiffRow::Changed { removed, added } => (removed.unwrap().ending, added.unwrap().ending),
        other => panic!("{other:?}"),
    };
    let (lf, crlf, none) = (Some(LineEnding::Lf), Some(LineEnding::Crlf), Some(LineEnding::None));
    assert_eq!(rows.into_iter().map(endings).collect::<Vec<_>>(), [(None, None), (crlf, lf), (lf, none)]);
}

#[test]
fn a_huge_line_is_clipped_around_its_change() {
    let half = "树 = 1; ".repeat(250_000);
    let rows = sketch(&diff("a.js", &format!("{half}old {half}"), &format!("{half}new {half}")), &view());
    assert!(rows[1].starts_with("+1 …") && rows[1].ends_with('…') && rows[1].len() < 4_200);
    assert!(rows[1].contains("<mark>new</mark>") && !rows[1].contains('\u{fffd}'));
}

#[test]
fn a_page_deep_in_a_large_diff_is_highlighted() {
    let code = "/*\nnote\n*/\nconst A: u8 = 1;\n\n".repeat(10_000);
    let diff = diff("a.rs", "", &code);
    let rows = sketch(&diff, &DiffView { offset: 40_001, limit: 3, ..view() });
    assert_eq!(rows[0], r#"+40002 <span class="hl-comment">note</span>"#);
    assert!(rows[2].contains("hl-number"));
    let (rows, total, _) = page(&diff, &DiffView { limit: u32::MAX, ..view() });
    assert_eq!((rows.len(), total), (1_000, 50_000));
    assert!(page(&diff, &DiffView { offset: u32::MAX, ..view() }).0.is_empty());
    assert_eq!(
        highlight_lines("a.rs", code.as_bytes(), 49_996..60_000)[0],
        r#"<span class="hl-comment">note</span>"#
    );
}

#[test]
fn a_script_is_known_by_its_first_line() {
    assert!(highlight_lines("run", b"#!/bin/sh\nif true; then :; fi\n", 1..2)[0].contains("hl-keyword"));
}

#[test]
fn images_are_known_by_their_content() {
    let png = b"\x89PNG\r\n";
    let url = Some("data:image/png;base64,iVBORw0K".into());
    assert_eq!(opaque_diff("a.bin", None, Some(png)), Diff::Image { before: None, after: url });
    assert_eq!(
        opaque_diff("a.png", Some(b"<svg>"), Some(png)),
        Diff::Binary { before: Some(5), after: Some(6) }
    );
    let huge = [&png[..], &vec![0; 8 << 20]].concat();
    assert!(matches!(opaque_diff("a.png", Some(&huge), None), Diff::Binary { after: None, .. }));
}

proptest! {
    #![proptest_config(seeded(128))]

    #[test]
    fn the_pages_hold_both_files_exactly(
        before in "([ab树<\"& ]{0,3}\n){0,30}",
        (start, length, inserted) in (0..30_usize, 0..4_usize, "([ab树<\"& ]{0,3}\n){0,4}"),
        split: bool,
        limit in 1..20_u32,
    ) {
        let lines: Vec<_> = before.split_inclusive('\n').collect();
        let (start, end) = (start.min(lines.len()), (start + length).min(lines.len()));
        let after = [lines[..start].concat(), inserted, lines[end..].concat()].concat();
        let diff = diff("a.json", &before, &after);
        let mut view = DiffView { split, unfolded: (0..40).collect(), offset: 0, limit };
        let (mut old, mut new) = (String::new(), String::new());
        while view.offset < page(&diff, &view).1 {
            for row in page(&diff, &view).0 {
                let (removed, added) = match row {
                    DiffRow::Same { old, line } => (Some(DiffLine { number: old, ..line.clone() }), Some(line)),
                    DiffRow::Changed { removed, added } => (removed, added),
                    DiffRow::Gap { .. } => panic!("every gap is unfolded"),
                };
                for (file, line) in [(&mut old, removed), (&mut new, added)] {
                    let Some(line) = line else { continue };
                    *file += &(audit(&line.html).0 + "\n");
                    prop_assert_eq!(file.lines().count(), line.number as usize);
                }
            }
            view.offset += limit;
        }
        prop_assert_eq!((old, new), (before, after));
    }

    #[test]
    fn any_bytes_stay_text(before: Vec<u8>, noise: Vec<u8>) {
        let after = [before.clone(), noise].concat();
        let ops = line_ops(&before, &after);
        for row in page(&TextDiff::new("a.rs", before, after, ops), &view()).0 {
            if let DiffRow::Changed { removed, added } = row {
                audit(&removed.or(added).unwrap().html);
            }
        }
    }
}
