//! The records as Markdown files.

use std::fmt::Write;

use super::{
    dossier::{Dossier, source_path},
    letters,
    records::{Audit, Brief, Delivery, Item, Kind, Outline, Review},
    review::band,
    text::heading,
};

fn list<'a>(lines: impl IntoIterator<Item = &'a String>) -> String {
    lines.into_iter().map(|line| format!("- {line}\n")).collect()
}

const PRIVATE: (&str, &str) = ("Kept out of searches", "不得用于检索");

/// The terms that a brief's page keeps private, unless that section is gone.
pub fn private_terms(page: &str) -> Option<Vec<String>> {
    let is_start = |line: &str| [PRIVATE.0, PRIVATE.1].map(letters).contains(&letters(line));
    let mut lines = page.lines();
    lines.find(|line| is_start(line))?;
    Some(lines.take_while(|line| heading(line).is_none()).map(String::from).collect())
}

impl Dossier {
    fn heading(&self, level: usize, english: &str, chinese: &str) -> String {
        format!("{} {}\n\n", "#".repeat(level), self.language.pick(english, chinese))
    }

    fn section(&self, english: &str, chinese: &str, text: &str) -> String {
        format!("{}{}\n\n", self.heading(2, english, chinese), text.trim())
    }

    pub fn brief_page(&self, brief: &Brief, uses_web: bool) -> String {
        let pick = |english, chinese| self.language.pick(english, chinese);
        let style = ["APA", "GB/T 7714"][brief.citation_style as usize];
        let form = format!("{} · {} {} · {style}", brief.genre, brief.length, pick("words", "字"));
        let outside = match uses_web {
            true => pick(
                "The text goes to your model's provider, and searches go to the web.",
                "文本会发给你的模型提供方，检索词会发往网络。",
            ),
            false => pick(
                "The text goes to your model's provider only. Evidence comes from this folder.",
                "文本只会发给你的模型提供方。证据取自此文件夹。",
            ),
        };
        [
            format!("# {}\n\n{form}\n\n", brief.title),
            self.section("Question", "问题", &brief.question),
            self.section("Readers", "读者", &brief.audience),
            self.section("To cover", "须涵盖", &list(&brief.points)),
            self.section("Outside services", "外部服务", outside),
            self.section(PRIVATE.0, PRIVATE.1, &list(&brief.keep_private)),
        ]
        .concat()
    }

    pub fn index_page(&self, kind: Kind) -> String {
        let (english, chinese) = [("Literature", "文献"), ("Data", "数据"), ("Cases", "案例")][kind as usize];
        let mut page = self.heading(1, english, chinese);
        for card in self.cards_of(kind) {
            let year = card.year.map(|year| year.to_string()).unwrap_or_default();
            let value = card.value.map(|value| format!("{value} {}", card.unit)).unwrap_or_default();
            let facts = [&card.authors, &card.venue, &year, &format!("{:?}", card.grade), &value];
            let facts: Vec<_> = facts.into_iter().map(|it| it.trim()).filter(|it| !it.is_empty()).collect();
            _ = write!(
                page,
                "## [{}] {}\n\n{}\n\n{}\n\n",
                card.id,
                card.title,
                facts.join(" · "),
                card.finding
            );
            for source in &card.sources {
                let quote = source.quote.replace('\n', "\n> ");
                _ = write!(
                    page,
                    "> {quote}\n\n{} (`{}`)\n\n",
                    source.location,
                    source_path(&source.location)
                );
            }
        }
        let notes = self.notes.get(&kind).map(|notes| notes.replace('\n', "\n> "));
        page + &self.section("Search notes", "检索记录", &format!("> {}", notes.unwrap_or_default()))
    }

    pub fn all_cards(&self) -> String {
        Kind::ALL.map(|kind| self.index_page(kind)).concat()
    }

    pub fn outline_page(&self, outline: &Outline) -> String {
        let mut page = self.heading(1, "Outline", "大纲")
            + &self.section("Thesis", "论点", &outline.thesis)
            + &self.section("Core model", "核心模型", &outline.model);
        let objection = self.language.pick("**Objection.** ", "**反方意见：** ");
        for (claim, number) in outline.claims.iter().zip(1..) {
            let cards = claim.cards.join(", ");
            _ = write!(
                page,
                "## {number}. {}\n\n[{cards}]\n\n{objection}{}\n\n",
                claim.claim, claim.objection
            );
        }
        page
    }

    pub fn items_page(&self, english: &str, chinese: &str, items: &[Item]) -> String {
        self.heading(1, english, chinese) + &list(&items.iter().map(Item::line).collect::<Vec<_>>())
    }

    pub fn audit_page(&self, audit: &Audit) -> String {
        let checked = self.section("Compared with their sources", "已与来源核对", &audit.checked.join(", "));
        self.items_page("Audit", "审计", &audit.items) + "\n" + &checked
    }

    pub fn review_page(&self, review: &Review) -> String {
        let names = ["原创性", "方法", "证据", "结构", "写作", "引用"];
        let mut page = self.heading(1, "Peer review", "同行评审");
        for ((english, score), chinese) in review.scores().into_iter().zip(names) {
            _ = writeln!(
                page,
                "- **{}** {}/5: {}",
                self.language.pick(english, chinese),
                score.score,
                score.reason
            );
        }
        page + "\n" + &self.review_total(review) + "\n"
    }

    pub fn review_total(&self, review: &Review) -> String {
        let bands =
            [("accept", "录用"), ("minor revision", "小修"), ("major revision", "大修"), ("reject", "退稿")];
        let (english, chinese) = bands[band(review.total()) as usize];
        format!("**{}/30: {}**", review.total(), self.language.pick(english, chinese))
    }

    pub fn delivery_page(&self, delivery: &Delivery, waived: &[String]) -> String {
        let waived =
            (!waived.is_empty()).then(|| self.section("Waived by the author", "作者已豁免", &list(waived)));
        self.heading(1, "Delivery notes", "交付说明")
            + &self.section("Summary", "摘要", &delivery.summary)
            + &self.section("Limits", "局限", &delivery.limits)
            + &self.section("To confirm", "待确认", &delivery.to_confirm)
            + &waived.unwrap_or_default()
    }
}

impl Item {
    pub fn line(&self) -> String {
        let severity = self.severity.map(|it| format!(" ({it:?})")).unwrap_or_default();
        format!("**{}**{severity} {}", self.id, self.note.replace('\n', " "))
    }
}
