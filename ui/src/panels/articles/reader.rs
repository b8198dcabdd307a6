//! The brief, the outline, each draft with its changes, and the final text.

use coppice_protocol::{ArticlePage, ArticleView, ArtifactContent, ReadArticle};

use crate::{panels::workflows::RunView, prelude::*};

fn name(page: ArticlePage) -> String {
    match page {
        ArticlePage::Brief => t!("article-brief"),
        ArticlePage::Outline => t!("article-outline"),
        ArticlePage::Draft(number) | ArticlePage::Changes(number) => t!("article-draft", number = number),
        ArticlePage::Final => t!("article-final"),
        ArticlePage::Delivery => t!("article-delivery"),
    }
}

pub fn view(run: RunView, article: Memo<ArticleView>) -> AnyView {
    let (chosen, compares) = (RwSignal::new(None), RwSignal::new(false));
    // Until the person chooses, the newest text.
    let page = Memo::new(move |_| {
        chosen
            .get()
            .or_else(|| article.read().pages.iter().copied().rfind(|page| *page != ArticlePage::Delivery))
    });
    let shown = Memo::new(move |_| match page.get()? {
        ArticlePage::Draft(number @ 2..) if compares.get() => Some(ArticlePage::Changes(number)),
        page => Some(page),
    });
    let items = move || {
        let item = |it: ArticlePage| {
            MenuItem::new(name(it), move || chosen.set(Some(it))).checked(Some(it) == page.get())
        };
        article.read().pages.iter().copied().map(item).collect::<Vec<_>>()
    };
    let switch = move || {
        view! {
            <span class="muted">{t!("article-changes")}</span>
            <Switch label=t!("article-changes") on=compares set=move |on: bool| compares.set(on) />
        }
    };
    let bar = move || {
        view! {
            <div class="actions article-bar">
                <Menu label=t!("article-page") class="picker" items>
                    {move || page.get().map(name)}
                    {icon(lu::LuChevronDown)}
                </Menu>
                <span class="spacer" />
                {when(move || matches!(page.get(), Some(ArticlePage::Draft(2..))), switch)}
            </div>
        }
    };
    let body = move |page: Option<ArticlePage>| match page {
        Some(page) => text(run, page),
        None => empty(lu::LuFileText, t!("article-none"), t!("article-none-text")),
    };
    (when(move || page.get().is_some(), bar), keyed(move || shown.get(), body)).into_any()
}

fn text(run: RunView, page: ArticlePage) -> AnyView {
    let revision = run.part(|it| it.revision);
    let loaded = load(move || {
        revision.get();
        ReadArticle { run: run.id(), page }
    });
    let parts = Memo::new(move |_| loaded.with(Vec::clone).unwrap_or_default());
    let part = move |part: ArtifactContent| match (part, page) {
        (ArtifactContent::Html(html), ArticlePage::Changes(_)) => {
            view! { <div class="article-changes" inner_html=html /> }.into_any()
        }
        (ArtifactContent::Html(html), _) => markdown(move |show| show(&html, "")),
        (ArtifactContent::Image(url), _) => view! { <img src=url alt=t!("article-figure") /> }.into_any(),
        _ => ().into_any(),
    };
    loaded.view(move || {
        view! { <article class="article-text">{move || parts.get().into_iter().map(part).collect::<Vec<_>>()}</article> }
    })
}
