//! An invented corpus about an invented town, and what each role of the article pipeline says about it.

use serde_json::{Value, json};

use crate::Say;

/// By name, in English and Chinese. Each line is one card's quotation.
const PAGES: [(&str, &str, &str); 4] = [
    (
        "study.txt",
        "Across 40 streets, shade explained most of the difference in afternoon heat.\nThe cooling fades after sunset, when crowns hold warm air near the ground.",
        "在四十条街道中，树荫解释了午后温差的大部分。\n日落之后降温效果减弱，因为树冠把暖空气留在近地面。",
    ),
    (
        "survey.txt",
        "Streets without trees reached 36.5 degrees in July.\nStreets with young trees reached 34.8 degrees in July.\nStreets with mature trees reached 32.1 degrees in July.",
        "七月里没有行道树的街道达到 36.5 度。\n七月里种有幼树的街道达到 34.8 度。\n七月里种有成年树的街道达到 32.1 度。",
    ),
    (
        "council.txt",
        "A third of the trees planted on Mill Road died in their first dry summer.",
        "磨坊路新栽的树有三分之一死于第一个旱季。",
    ),
    (
        "gazette.txt",
        "Nobody had been paid to water the Mill Road saplings.",
        "当时没有人受雇为磨坊路的树苗浇水。",
    ),
];

const PARAGRAPHS: [(&str, &str); 5] = [
    (
        "On a July afternoon in Elmford, the side of town that you walk through decides how hot you get. Streets without trees reached 36.5 degrees, and those under mature crowns 32.1 [D01, D03]. A study of forty streets puts most of that gap down to shade [L01].",
        "七月的午后走在榆津，经过哪一片街区，就决定了你会有多热。没有行道树的街道达到 36.5 度，成年树下则是 32.1 度[D01, D03]。一项覆盖四十条街道的研究认为，这个差距主要来自树荫[L01]。",
    ),
    (
        "Young trees earn much less. Their streets reached 34.8 degrees [D02], so a town that plants today buys its relief for a later decade. That delay is the part of the bargain that a planting ceremony leaves out, and it changes what a council should count as success.",
        "幼树的作用要小得多，它们所在的街道仍有 34.8 度[D02]。今天种树的城镇，换来的是十几年后的凉意。植树仪式不会提到这段等待，可是它改变了衡量成败的标准。",
    ),
    (
        "Mill Road shows how the wait can be lost. A third of its new trees died in their first dry summer, when nobody had been paid to water them [C01]. One road proves no rule, but it names a failure that is cheap to prevent and dear to repair.",
        "磨坊路说明了这段等待怎样落空。那里新栽的树有三分之一死于第一个旱季，当时没有人受雇浇水[C01]。一条路证明不了规律，却指出了一种预防便宜而补救昂贵的失败。",
    ),
    (
        "There is a fair objection. The cooling fades after sunset, when crowns hold warm air near the ground [L02], and hot nights are what wear people down. Trees are therefore an answer to the afternoon, and bedrooms will need another.",
        "反对意见也有道理。日落之后降温效果减弱，树冠还会把暖空气留在近地面[L02]，而真正耗人的恰是炎热的夜晚。所以树木解决的是午后，卧室需要别的办法。",
    ),
    (
        "My own conclusion is modest. Elmford should plant fewer trees than it has promised and pay to keep each of them alive, then report how many still stand after five summers. That figure would say more about the coming heat than any count of holes dug.",
        "结论并不宏大。榆津应当少种一些，把钱花在养活每一棵树上，再公布五个夏天之后还有多少棵活着。比起挖了多少树坑，这个数字更能说明将来的街道会有多热。",
    ),
];

/// The parameters that fit a corpus of this size.
pub const PARAMS: [&str; 3] = ["least_literature=2", "least_data=3", "wanted_cases=1"];

#[derive(Clone)]
pub struct Sample {
    pub chinese: bool,
    /// What stands before a page's name: a folder of the workspace, or a site.
    pub place: String,
    /// The draft repeats its paragraphs until it has so many characters.
    pub characters: usize,
}

impl Sample {
    pub fn in_files(chinese: bool) -> Self {
        Self { chinese, place: "notes".into(), characters: 0 }
    }

    fn pick(&self, english: &'static str, chinese: &'static str) -> &'static str {
        if self.chinese { chinese } else { english }
    }

    /// Each with its location.
    pub fn pages(&self) -> [(String, &'static str); 4] {
        PAGES.map(|(name, english, chinese)| (format!("{}/{name}", self.place), self.pick(english, chinese)))
    }

    pub fn title(&self) -> &'static str {
        self.pick("Shade takes twenty years", "树荫需要二十年")
    }

    pub fn draft(&self) -> String {
        let mut text = format!("# {}\n", self.title());
        for (at, (english, chinese)) in PARAGRAPHS.into_iter().cycle().enumerate() {
            if at >= PARAGRAPHS.len() && text.chars().count() >= self.characters {
                break;
            }
            text += &format!("\n{}\n", self.pick(english, chinese));
        }
        text
    }

    fn card(&self, pages: &[usize], line: usize, value: Option<f64>) -> Value {
        let all = self.pages();
        let quote = |page: usize| all[page].1.lines().nth(line);
        let sources: Vec<_> =
            pages.iter().map(|&page| json!({ "location": all[page].0, "quote": quote(page) })).collect();
        let titles = [
            ("Shade and street heat", "树荫与街道高温"),
            ("Summer survey", "夏季调查"),
            ("Mill Road report", "磨坊路报告"),
        ];
        json!({
            "title": self.pick(titles[pages[0]].0, titles[pages[0]].1), "authors": self.pick("Elmford Observatory", "榆津观测站"),
            "year": 2025, "finding": quote(pages[0]), "grade": if value.is_some() { "A" } else { "B" },
            "value": value, "unit": "°C", "sources": sources,
        })
    }

    /// An audit, or with `letter` C a critique, that finds nothing.
    pub fn items(letter: char, numbers: std::ops::RangeInclusive<u8>) -> Value {
        numbers.map(|number| json!({ "id": format!("{letter}{number}"), "note": "Compared with the cards; nothing is wrong." })).collect()
    }

    /// The calls that a member makes for this prompt, and then its reply.
    pub fn turn(&self, member: &str, prompt: &str) -> (Vec<Say>, Value) {
        let haul = |pages: &[usize], cards: Vec<Value>| {
            let fetch = |page: &usize| Say::call("web_fetch", json!({ "url": self.pages()[*page].0 }));
            let search = Say::call("web_search", json!({ "queries": ["street trees heat"] }));
            let calls =
                [search].into_iter().chain(pages.iter().map(fetch)).filter(|_| self.place.contains("://"));
            (calls.collect(), json!({ "cards": cards, "notes": "All of the corpus was read." }))
        };
        let reply = match member {
            "literature" => return haul(&[0], vec![self.card(&[0], 0, None), self.card(&[0], 1, None)]),
            "data" => {
                return haul(
                    &[1],
                    [36.5, 34.8, 32.1]
                        .into_iter()
                        .zip(0..)
                        .map(|(value, line)| self.card(&[1], line, Some(value)))
                        .collect(),
                );
            }
            "cases" => return haul(&[2, 3], vec![self.card(&[2, 3], 0, None)]),
            "coordinator" if prompt.contains("Write the delivery notes.") => {
                json!({ "summary": "Plant fewer trees, and keep them alive.", "limits": "One town.", "to_confirm": "The survey's year." })
            }
            "coordinator" => {
                let draft = self.draft();
                let length = if self.chinese {
                    draft.chars().count() * 4 / 5
                } else {
                    draft.split_whitespace().count()
                };
                json!({
                    "title": self.title(), "question": "Do street trees cool Elmford?", "audience": "Councillors", "genre": "Essay",
                    "length": length, "citation_style": self.pick("apa", "gb-t-7714"), "points": ["How much", "How soon"],
                    "keep_private": ["Project Acorn"],
                })
            }
            "analyst" => {
                json!({ "thesis": "Keeping trees alive matters more than planting.", "model": "Shade lowers heat.", "claims": [
                    { "claim": "Mature trees cool streets.", "cards": ["L01", "D01", "D03"], "objection": "Not at night." },
                    { "claim": "Young trees are fragile.", "cards": ["D02", "C01"], "objection": "It is one road." },
                ]})
            }
            "writer" if prompt.contains("Which bar charts") => json!({ "figures": [{
                "title": self.pick("July afternoons by kind of street", "各类街道七月午后的气温"),
                "bars": [
                    { "label": self.pick("No trees", "无树"), "card": "D01" },
                    { "label": self.pick("Young trees", "幼树"), "card": "D02" },
                    { "label": self.pick("Mature trees", "成年树"), "card": "D03" },
                ],
            }]}),
            "writer" if prompt.contains("Write the article there.") => {
                return (vec![write_draft(prompt, &self.draft())], json!("Written."));
            }
            "writer" => json!("Nothing needed to change."),
            "critic" => json!({ "attacks": Self::items('C', 1..=7) }),
            "auditor" => {
                json!({ "items": Self::items('G', 0..=13), "checked": ["C01", "D01", "L02"], "personal_voice": true, "sound": true })
            }
            _ => {
                let score = |score: u8, reason: &str| json!({ "score": score, "reason": reason });
                json!({
                    "originality": score(3, "The finding is known; the advice is new."), "method": score(3, "It compares streets, not years."),
                    "evidence": score(4, "Three kinds agree."), "structure": score(5, "Each paragraph is needed."),
                    "writing": score(4, "Plain and exact."), "citations": score(4, "All can be traced."),
                    "fields": ["cities", "environment"], "style": "empirical",
                })
            }
        };
        (Vec::new(), reply)
    }
}

/// The file that a prompt to the writer names.
pub fn draft_path(prompt: &str) -> &str {
    prompt
        .split_once("The draft is the file ")
        .and_then(|(_, rest)| rest.split_once(". "))
        .map_or("", |it| it.0)
}

fn write_draft(prompt: &str, content: &str) -> Say {
    Say::call("write", json!({ "file_path": draft_path(prompt), "content": content }))
}
