//! The whole article: the draft, with the figures and the end matter that the host makes from the cards.

use std::fmt::Write;

use super::{
    dossier::Dossier,
    records::{Card, CitationStyle, Figure, Kind},
    text::{Article, DISCLOSURE, END_HEADINGS},
};

const DISCLOSURES: (&str, &str) = (
    "Language models searched for the evidence, drafted this article and checked it. The author approved \
     its brief and outline, and is responsible for the text.",
    "本文的证据检索、起草和核查使用了大语言模型。写作要求与大纲经作者确认，文责由作者承担。",
);

impl Dossier {
    pub fn assemble(&self, draft: &str) -> String {
        let article = Article::parse(draft);
        let mut text = self.illustrated(article.body.trim());
        let heading = |index: usize| self.language.pick(END_HEADINGS[index].0, END_HEADINGS[index].1);
        for kind in Kind::ALL {
            let cited = self.cards_of(kind).filter(|card| article.cited.contains(card.id.as_str()));
            let entries: String = cited.map(|card| self.entry(card)).collect();
            if !entries.is_empty() {
                _ = write!(text, "\n## {}\n\n{entries}", heading(kind as usize));
            }
        }
        _ = write!(
            text,
            "\n## {}\n\n{}\n",
            heading(DISCLOSURE),
            self.language.pick(DISCLOSURES.0, DISCLOSURES.1)
        );
        for section in article.end.iter().filter(|section| section.known.is_none_or(|it| it > DISCLOSURE)) {
            _ = write!(text, "\n## {}\n\n{}\n", section.heading, section.text);
        }
        text
    }

    /// Each figure follows the first paragraph that cites its data, and the figure before it.
    fn illustrated(&self, body: &str) -> String {
        let mut waiting = self.figures.iter().zip(1..).peekable();
        let (mut text, mut paragraphs) = (String::new(), body.split("\n\n").peekable());
        while let Some(paragraph) = paragraphs.next() {
            text.extend([paragraph, "\n\n"]);
            let is_last = paragraphs.peek().is_none();
            let is_due = |(figure, _): &(&Figure, usize)| {
                is_last || figure.bars.iter().any(|bar| text.contains(&bar.card))
            };
            let due: Vec<_> = std::iter::from_fn(|| waiting.next_if(is_due)).collect();
            for (figure, number) in due {
                let name = format!("{} {number}", self.language.pick("Figure", "图"));
                let cards: Vec<_> = figure.bars.iter().map(|bar| bar.card.as_str()).collect();
                let (title, cards) = (figure.title.replace('\n', " "), cards.join(", "));
                _ = write!(text, "![{name}](figure-{number}.svg)\n{name}. {title} [{cards}]\n\n");
            }
        }
        text.pop();
        text
    }

    fn entry(&self, card: &Card) -> String {
        let Card { id, authors, title, venue, grade, .. } = card;
        let (authors, title) = (authors.trim_end_matches('.'), title.trim_end_matches('.'));
        let places: Vec<_> = card.sources.iter().map(|source| source.location.as_str()).collect();
        let year =
            card.year.map_or(self.language.pick("n.d.", "日期不详").into(), |year| year.to_string());
        let venue = |after| if venue.is_empty() { String::new() } else { format!("{venue}{after} ") };
        let reference = match self.brief.as_ref().map(|brief| brief.citation_style) {
            Some(CitationStyle::Gb7714) => {
                let medium = if places.iter().any(|place| place.contains("://")) { "EB/OL" } else { "Z" };
                format!("{authors}. {title}[{medium}]. {}{year}.", venue(','))
            }
            _ => format!("{authors} ({year}). {title}. {}", venue('.')),
        };
        let trust = self.language.pick("trust", "可信度");
        format!("- [{id}] {} {} ({trust} {grade:?})\n", reference.trim_end(), places.join(" ; "))
    }

    /// A bar chart whose numbers are those of the cards.
    pub fn chart(&self, figure: &Figure) -> String {
        let escaped = |text: &str| {
            text.replace(char::is_control, " ")
                .replace('&', "&amp;")
                .replace('<', "&lt;")
                .replace('>', "&gt;")
        };
        let bars = figure.bars.iter().filter_map(|bar| Some((bar, self.card(&bar.card)?)));
        let bars: Vec<_> =
            bars.map(|(bar, card)| (&bar.label, card.value.unwrap_or(0.0), &card.unit)).collect();
        let (low, high) = bars.iter().fold((0.0, 0.0), |(low, high), bar| (bar.1.min(low), bar.1.max(high)));
        let x = |value: f64| 16.0 + (value - low) / f64::max(high - low, f64::MIN_POSITIVE) * 528.0;
        let height = 20 + 48 * bars.len();
        let mut svg = format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"560\" height=\"{height}\" viewBox=\"0 0 560 {height}\" \
             font-family=\"sans-serif\" font-size=\"15\">\n<title>{}</title>\n\
             <rect width=\"560\" height=\"{height}\" fill=\"#fff\"/>\n",
            escaped(&figure.title)
        );
        for ((label, value, unit), row) in bars.into_iter().zip(0..) {
            let (y, from, to) = (28 + 48 * row, x(value.min(0.0)), x(value.max(0.0)));
            _ = writeln!(
                svg,
                "<text x=\"16\" y=\"{y}\">{}</text><text x=\"544\" y=\"{y}\" text-anchor=\"end\">{value} {}</text>\
                 <rect x=\"{from:.1}\" y=\"{}\" width=\"{:.1}\" height=\"16\" fill=\"#21734d\"/>",
                escaped(label),
                escaped(unit),
                y + 7,
                to - from
            );
        }
        svg + "</svg>\n"
    }
}

/// The draft in an article that the person has edited: all but the figures, which are put in again.
pub fn without_figures(article: &str) -> String {
    let (mut kept, mut lines) = (String::new(), article.split_inclusive('\n').peekable());
    while let Some(line) = lines.next() {
        match line.strip_prefix("![").and_then(|rest| rest.split_once("](figure-")) {
            Some((name, _)) => {
                lines.next_if(|caption| caption.starts_with(&format!("{name}. ")));
                lines.next_if(|line| line.trim().is_empty());
            }
            None => kept += line,
        }
    }
    kept
}
