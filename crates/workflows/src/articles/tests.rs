//! One clean article, one planted defect for each check, and the counts at each threshold.

use coppice_protocol::ReviewBand;
use proptest::{prelude::*, test_runner::RngSeed};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{
    checks::{Stage, check},
    dossier::*,
    evidence::{locate, sample, verify},
    records::*,
    review::{Journals, band},
    style::{Phrases, habits, revisions},
    text::Article,
};

const SOURCE: &str = "Bare streets reached 36.5 degrees, and shaded ones 32.1 degrees.";

fn of<T: DeserializeOwned>(value: Value) -> T {
    serde_json::from_value(value).unwrap()
}

fn phrases() -> Phrases {
    toml::from_str(include_str!("../../presets/article/phrases.toml")).unwrap()
}

fn card(id: &str, grade: &str, value: Option<f64>, places: &[&str]) -> Card {
    let sources: Vec<_> = places.iter().map(|place| json!({ "location": place, "quote": SOURCE })).collect();
    of(
        json!({ "id": id, "title": "Heat", "authors": "Observatory", "finding": "Hot.", "grade": grade, "value": value, "sources": sources }),
    )
}

fn items(letter: char, numbers: std::ops::RangeInclusive<u8>) -> Value {
    numbers.map(|number| json!({ "id": format!("{letter}{number}"), "note": "Fine." })).collect()
}

fn review(scores: [u8; 6]) -> Review {
    let [originality, method, evidence, structure, writing, citations] =
        scores.map(|it| json!({ "score": it, "reason": "" }));
    of(json!({
        "originality": originality, "method": method, "evidence": evidence, "structure": structure, "writing": writing,
        "citations": citations, "fields": ["cities", "environment"], "style": "review",
    }))
}

fn clean(language: Language) -> Dossier {
    let draft = language.pick(
        "# Shade\n\nBare streets are hotter [D01, D02], as is known [L01].\n\nOne town showed it [C01]. Done.\n",
        "# 树荫\n\n无树的街道更热[D01, D02]，研究亦然[L01]。\n\n有一座小城为证[C01]。Done.\n",
    );
    let audit = json!({ "items": items('G', 0..=14), "checked": [], "personal_voice": true, "sound": true });
    let bars = json!([{ "label": "Bare", "card": "D01" }, { "label": "<Shaded>", "card": "D02" }]);
    let mut dossier = Dossier {
        cards: vec![
            card("L01", "A", None, &["a"]),
            card("D01", "A", Some(36.5), &["a"]),
            card("D02", "B", Some(32.1), &["a"]),
            card("C01", "B", None, &["a", "b"]),
        ],
        notes: Kind::ALL.map(|kind| (kind, "Searched.".into())).into(),
        critique: Some(of(json!({ "attacks": items('C', 1..=7) }))),
        audit: Some((of(audit), digest(draft))),
        figures: vec![of(json!({ "title": "Heat", "bars": bars }))],
        review: Some(review([4; 6])),
        delivery: Some(of(json!({ "summary": "A", "limits": "B", "to_confirm": "C" }))),
        ..Dossier::new(language, [1, 2, 0])
    };
    let claims = json!([{ "claim": "Shade cools.", "cards": ["D01", "C01"], "objection": "" }]);
    let outline = dossier.outline_page(&of(json!({ "thesis": "", "model": "", "claims": claims })));
    dossier.approved = ["brief", "outline", "insight"].map(|gate| (gate.into(), digest(&outline))).into();
    let mut files = vec![
        (OUTLINE.into(), outline),
        (DRAFT.into(), draft.into()),
        (DELIVERY.into(), "Notes".into()),
        (ARTICLE.into(), dossier.assemble(draft)),
        (REVIEW.into(), dossier.review_page(&review([4; 6]))),
        (figure_path(1), dossier.chart(&dossier.figures[0])),
    ];
    files.extend(["a", "b"].map(|place| (source_path(place), SOURCE.into())));
    files.extend(Kind::ALL.map(|kind| (index_path(kind), dossier.index_page(kind))));
    dossier.files.extend(files);
    dossier.files.insert(MANIFEST.into(), dossier.manifest());
    dossier
}

/// Keeps the manifest right, so that only the check in question fails.
fn swap(dossier: &mut Dossier, path: &str, old: &str, new: &str) {
    assert!(dossier.file(path).contains(old), "{path} lacks {old}");
    dossier.files.insert(path.into(), dossier.file(path).replacen(old, new, 1));
    dossier.files.insert(MANIFEST.into(), dossier.manifest());
}

fn failing(dossier: &Dossier) -> Vec<String> {
    let checks = check(dossier, dossier.file(ARTICLE), &phrases(), Stage::Final).into_iter();
    checks.filter(|check| !check.faults.as_ref().unwrap().is_empty()).map(|check| check.id).collect()
}

type Plant = fn(&mut Dossier);

const DEFECTS: [(&str, Plant); 23] = [
    ("F1", |it| swap(it, ARTICLE, "Done.", "【L1】")),
    ("F2", |it| {
        let disclosure = format!("## {}", it.file(ARTICLE).rsplit_once("## ").unwrap().1);
        swap(it, ARTICLE, &disclosure, "")
    }),
    ("F3", |it| swap(it, ARTICLE, "Done.", it.language.pick("TODO", "[待补]"))),
    ("F4", |it| swap(it, ARTICLE, "Done.", it.language.pick("The Data Scout found it.", "据数据检索员所见"))),
    ("F5", |it| swap(it, ARTICLE, "Done.", it.language.pick("As requested.", "本轮修改如上"))),
    ("F6", |it| swap(it, ARTICLE, it.language.pick("(trust A)", "(可信度 A)"), "")),
    ("F7", |it| swap(it, ARTICLE, "- [C01]", "- [C01] (trust B)\n## Afterword\n")),
    ("F8", |it| {
        swap(it, OUTLINE, "D01, C01", "D01, D02");
        it.approved.insert("outline".into(), digest(it.file(OUTLINE)));
    }),
    ("F9", |it| swap(it, &figure_path(1), ">36.5", ">46.5")),
    ("F10", |it| swap(it, &index_path(Kind::Data), "## [D02]", "## [D03]")),
    ("F11", |it| swap(it, &source_path("b"), "36.5", "26.5")),
    ("E1", |it| swap(it, ARTICLE, "[L01]", "")),
    ("E2", |it| drop(it.files.insert(DELIVERY.into(), "Changed".into()))),
    ("E3", |it| swap(it, ARTICLE, " B)", " A)")),
    ("E4", |it| it.audit.as_mut().unwrap().0.items[2].severity = Some(Severity::P1)),
    ("E5", |it| drop(it.approved.remove("insight"))),
    ("E6", |it| swap(it, REVIEW, "24/30", "27/30")),
    ("E7", |it| it.delivery.as_mut().unwrap().limits.clear()),
    ("E8", |it| drop(it.critique.as_mut().unwrap().attacks.pop())),
    ("E9", |it| it.audit.as_mut().unwrap().0.items[9].note.clear()),
    ("E10", |it| swap(it, OUTLINE, "Shade cools.", "Shade warms.")),
    ("I1", |it| it.least[1] = 3),
    ("I2", |it| it.audit.as_mut().unwrap().0.sound = false),
];

#[test]
fn each_check_passes_a_clean_article_and_alone_fails_its_planted_defect() {
    for language in [Language::En, Language::Zh] {
        assert_eq!(failing(&clean(language)), [""; 0]);
        for (id, plant) in DEFECTS {
            let mut dossier = clean(language);
            plant(&mut dossier);
            assert_eq!(failing(&dossier), [id]);
        }
    }
}

#[test]
fn what_is_missing_fails_and_a_waiver_covers_only_its_faults_and_its_draft() {
    let missing = failing(&Dossier::new(Language::En, [0; 3])).join(" ");
    assert_eq!(missing, "F1 F2 F8 E2 E4 E5 E6 E7 E8 E9 E10 I1 I2");

    let mut dossier = clean(Language::En);
    let waiver = (vec!["A placeholder is left: TODO".into()], digest(dossier.file(DRAFT)));
    dossier.waivers.insert("F3".into(), waiver);
    let blocks = |dossier: &Dossier, text| check(dossier, text, &phrases(), Stage::Draft)[2].blocks();
    assert!(!blocks(&dossier, "TODO") && blocks(&dossier, "TODO and TBD"));
    swap(&mut dossier, DRAFT, "Done.", "Changed.");
    assert!(blocks(&dossier, "TODO"));
}

#[test]
fn each_habit_begins_at_its_threshold_and_the_end_matter_is_exempt() {
    let count = |text: &str, has_voice| habits(&Article::parse(text), &phrases(), has_voice).len();
    let filled = |text: String, length: usize| text + &"树".repeat(length);
    type Text<'a> = &'a dyn Fn(usize) -> String;
    let thresholds: [(usize, Text); 11] = [
        (3, &|n| "综上所述。".repeat(n)),
        (3, &|n| "It is worth noting. ".repeat(n)),
        (3, &|n| "城市很热。\n\n".repeat(n)),
        (3, &|n| "The town is hot.\n\n".repeat(n)),
        (5, &|n| "赋能。".repeat(n)),
        (5, &|n| "Synergy. ".repeat(n)),
        (4, &|n| filled("——".repeat(n), 100)),
        (3, &|n| "这是热，这是光，这是风。".repeat(n)),
        (3, &|n| "We need shade, we need water, and we need time. ".repeat(n)),
        (2, &|n| filled("我".repeat(n), 100 - n)),
        (3, &|n| "砥砺前行。".repeat(n)),
    ];
    for (threshold, text) in thresholds {
        assert_eq!([threshold - 1, threshold].map(|n| count(&text(n), true)), [0, 1], "{}", text(threshold));
        assert_eq!(count(&format!("正文。\n\n## 参考文献\n\n{}", text(threshold)), true), 0);
    }
    assert_eq!(count("正文。", false), 1);
    assert_eq!([0, 2, 3, 4, 5, 8].map(revisions), [0, 0, 1, 1, 2, 2]);
}

#[test]
fn the_review_has_its_bands_and_its_journals_their_weights() {
    use ReviewBand::*;
    assert_eq!(
        [6, 15, 16, 20, 21, 25, 26, 30].map(band),
        [Reject, Reject, Major, Major, Minor, Minor, Accept, Accept]
    );
    let journals: Journals = toml::from_str(include_str!("../../presets/article/journals.toml")).unwrap();
    let percents = |scores| {
        let best = journals.best(&review(scores), Language::En);
        best.iter().map(|it| (100.0 * it.fit).round() as u32).collect::<Vec<_>>()
    };
    assert_eq!((percents([5; 6]), percents([1; 6])), (vec![100, 75, 45], vec![80, 55, 25]));
}

#[test]
fn the_auditor_gets_all_of_grade_c_half_of_b_and_a_tenth_of_a() {
    let cards: Vec<_> =
        ["A", "B", "C"].iter().flat_map(|grade| vec![card(grade, grade, None, &[]); 11]).collect();
    assert_eq!(sample(&cards.iter().collect::<Vec<_>>()).concat(), "CCCCCCCCCCCBBBBBBAA");
}

#[test]
fn a_quotation_is_found_as_the_source_has_it_and_never_in_part_of_a_number() {
    assert_eq!(locate("It fell by **1.2**\ndegrees, they say.", "2 Degrees"), Some("1.2**\ndegrees,"));
    assert_eq!(locate("他说：“街道，很热。”", "街道很热"), Some("街道，很热"));
    assert_eq!((locate(SOURCE, "reached 37.5"), locate(SOURCE, "…")), (None, None));
}

#[test]
fn a_section_on_data_stays_in_the_body_and_an_appendix_is_kept_and_checked() {
    let mut dossier = clean(Language::En);
    let table = "| a | b |\n| - | - |\n| 1 | [D09] |";
    let more = "\n## 2. Data sources\n\nTwo surveys.\n\n## Use of AI\n\nTowns use it.\n\n## End\n\nSo.\n";
    let draft = format!("{}{more}\n## References\n\nMine.\n\n## Appendix\n\n{table}\n", dossier.file(DRAFT));
    let text = dossier.assemble(&draft);
    assert!(text.contains(more) && text.contains(table) && !text.contains("Mine."), "{text}");
    dossier.files.insert(ARTICLE.into(), text);
    swap(&mut dossier, DELIVERY, "Notes", "");
    assert_eq!(failing(&dossier), ["F1", "E1", "E7"]);
}

#[test]
fn one_text_under_two_names_is_not_two_sources() {
    let stands = |other| {
        verify(&mut card("", "B", None, &["a", "./a"]), Kind::Case, &[Some(SOURCE), Some(other)]).is_ok()
    };
    let other = format!("We confirm: {SOURCE}");
    assert_eq!([SOURCE, &other].map(stands), [false, true]);
}

#[test]
fn an_appendix_is_read_for_placeholders_roles_and_talk_of_the_process() {
    let mut dossier = clean(Language::En);
    let text =
        format!("{}\n## Appendix\n\nTODO. As requested, the Data Scout found it.\n", dossier.file(ARTICLE));
    dossier.files.insert(ARTICLE.into(), text);
    dossier.files.insert(MANIFEST.into(), dossier.manifest());
    assert_eq!(failing(&dossier), ["F3", "F4", "F5"]);
}

#[test]
fn a_value_has_the_sign_of_its_quotation() {
    let stands = |text: &str, value: f64| {
        let mut card = card("", "A", Some(value), &["a"]);
        card.sources[0].quote = text.into();
        verify(&mut card, Kind::Data, &[Some(text)]).is_ok()
    };
    let text = "The change was −1.2 degrees in 10-20 streets.";
    assert_eq!([-1.2, 1.2, 20.0, -20.0].map(|value| stands(text, value)), [true, false, true, false]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_text_can_be_checked_and_holds_its_own_parts(text in r"(\[|\]|【|】|L0|D1|, |\n|## |References|İ|树|a|!\[|\(|\)|—| ){0,40}") {
        let dossier = clean(Language::En);
        prop_assert_eq!(check(&dossier, &dossier.assemble(&text), &phrases(), Stage::Final).len(), 23);
        let part: String = text.chars().skip(3).take(9).collect();
        prop_assert_eq!(locate(&text, &part).is_some(), part.contains(char::is_alphanumeric));
    }
}

#[test]
fn a_mutated_article_can_be_checked() {
    let (dossier, phrases) = (clean(Language::Zh), phrases());
    coppice_testkit::fuzz(&[dossier.file(ARTICLE), clean(Language::En).file(ARTICLE)], |text| {
        let article = Article::parse(text);
        assert!(text.starts_with(article.body) && habits(&article, &phrases, true).len() < 8);
        assert_eq!(check(&dossier, &dossier.assemble(text), &phrases, Stage::Final).len(), 23);
    });
}

#[test]
fn a_value_is_read_as_other_countries_and_spreadsheets_write_it() {
    let stands = |value: f64| {
        let text =
            "Es waren −36,5 Grad, 1\u{202f}234 Bäume, 7.654,25 Euro, 2.5E+02 Tage, ４．５度 und 8,765 Orte.";
        let mut card = card("", "A", Some(value), &["a"]);
        card.sources[0].quote = text.into();
        verify(&mut card, Kind::Data, &[Some(text)]).is_ok()
    };
    assert_eq!([-36.5, 1234.0, 7654.25, 250.0, 4.5, 8765.0].map(stands), [true; 6]);
    assert_eq!([36.5, 365.0, 2.5, 8.765].map(stands), [false; 4]);
}

#[test]
fn what_the_author_wrote_just_under_a_figure_outlives_it() {
    let figure = "![Figure 1](figure-1.svg)\nFigure 1. Heat [D01]\n";
    for gap in ["", "\n", " \n"] {
        assert_eq!(super::assemble::without_figures(&format!("A.\n\n{figure}{gap}Mine.\n")), "A.\n\nMine.\n");
    }
}

#[test]
fn private_terms_are_found_under_a_restyled_heading_and_past_a_hash() {
    let page = "**Kept\u{a0}out of searches:**\n#acorn\n- Birch\n## Other\nNot this";
    assert_eq!(super::pages::private_terms(page).unwrap(), ["#acorn", "- Birch"]);
}
