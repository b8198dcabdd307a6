//! An article run's tab: its texts, its evidence, what the checks found, and its export.

mod findings;
mod reader;

use coppice_protocol::{ArticlePage, ArticleView, EvidenceCard, ExportArticle, GetArticle};

use super::{
    branches::start::Job,
    workflows::{PresetView, RunView, words::badge},
};
use crate::prelude::*;

pub const VIEW: PresetView =
    PresetView { fits: |run| run.params.get("least_literature").is_some(), title: || t!("article"), view };

type Part = fn(RunView, Memo<ArticleView>) -> AnyView;

fn view(run: RunView) -> AnyView {
    let (revision, chosen) = (run.part(|it| it.revision), RwSignal::new(0usize));
    let loaded = load(move || {
        // The files may have been edited, which the journal does not hear of.
        _ = (revision.get(), chosen.get());
        GetArticle { run: run.id() }
    });
    let article = Memo::new(move |_| loaded.with(ArticleView::clone).unwrap_or_default());
    let (job, saved) = (Job::new(), RwSignal::new(None::<String>));
    let export = move || job.run(call(ExportArticle { run: run.id() }), move |path| saved.set(Some(path)));
    let parts: [Part; 4] = [reader::view, evidence, findings::checks, findings::review];
    loaded.view(move || {
        let names = [t!("article-text"), t!("article-evidence"), t!("article-findings"), t!("article-review")];
        let options = names.into_iter().zip(0..).map(|(name, at)| (at, None, name)).collect();
        let is_finished = move || article.read().pages.contains(&ArticlePage::Final);
        let report = |path: String| view! { <p class="muted article-saved" role="status">{t!("article-saved", path = path)}</p> };
        view! {
            <div class="actions">
                {choice(Choice::Radios, t!("article-parts"), options, move || chosen.get(), move |at| chosen.set(at))}
                <span class="spacer" />
                {job.button("button small", t!("article-export"), is_finished, export)}
            </div>
            {move || saved.get().map(report)}
            {error_of(job.error)}
            {keyed(move || chosen.get(), move |at| parts[at](run, article))}
        }
    })
}

fn evidence(_: RunView, article: Memo<ArticleView>) -> AnyView {
    let cards = Memo::new(move |_| article.read().cards.clone());
    let card = |EvidenceCard { id, title, origin, finding, grade, cited, quotes }| {
        let quote = |(location, words): (String, String)| {
            view! { <blockquote><p>{words}</p><small>{icon(lu::LuCheck)}{t!("article-found-in", place = location)}</small></blockquote> }
        };
        let tone = if grade == "C" { "warn" } else { "" };
        view! {
            <li class="article-card">
                <header>
                    <code>{id}</code>
                    <strong>{title}</strong>
                    {cited.then(|| badge("good", t!("article-cited")))}
                    {badge(tone, t!("article-trust", grade = grade))}
                </header>
                <small>{origin}</small>
                <p>{finding}</p>
                {quotes.into_iter().map(quote).collect_view()}
            </li>
        }
    };
    view! {
        {when(move || cards.read().is_empty(), || empty(lu::LuQuote, t!("article-no-cards"), t!("article-no-cards-text")))}
        <ul class="article-cards"><For each=move || cards.get() key=|card| (card.id.clone(), card.cited) children=card /></ul>
    }
    .into_any()
}
