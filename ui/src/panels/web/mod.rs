//! Setting up web search, and the card of its results.

use coppice_protocol::{
    GetSearchService, SearchService, SearchServiceDraft, SearchServiceView, Secret, SetSearchService,
    ToolCard, ToolStatus, TrySearchService, WebHit,
};

use crate::{
    chat::{Conversation, Fold, call_status},
    extensions::{Feature, SettingsPage},
    prelude::*,
    settings::entries,
    transport,
};

pub static FEATURE: Feature = Feature {
    settings_pages: &[SettingsPage { id: "web", title: || t!("web-search"), icon: lu::LuGlobe, view: page }],
    tool_cards: &[("web_search", card)],
    ..Feature::NONE
};

fn page() -> AnyView {
    let saved = load(|| GetSearchService);
    let current = Memo::new(move |_| saved.with(Clone::clone).flatten());
    let body = move || {
        let chosen = RwSignal::new(current.get().map_or(SearchService::Brave, |it| it.service));
        let options = SearchService::ALL.map(|service| (service, None, service.name().to_owned())).into();
        view! {
            <div class="presets">{choice(Choice::Radios, t!("web-service"), options, move || chosen.get(), move |it| chosen.set(it))}</div>
            {keyed(move || chosen.get(), move |service| form(service, current, saved))}
        }
    };
    let state = move || match current.get() {
        Some(view) => entries::badge("good", t!("web-in-use", name = view.service.name())),
        None => entries::badge("", t!("web-off")),
    };
    view! { <div class="setup-page">{entries::heading(t!("web-search"), t!("web-search-text"), state)}{saved.view(body)}</div> }.into_any()
}

fn form(
    service: SearchService,
    current: Memo<Option<SearchServiceView>>,
    saved: Loaded<Option<SearchServiceView>>,
) -> AnyView {
    let own = move || current.get().filter(|view| view.service == service);
    let url = RwSignal::new(
        own().map(|view| view.url).or(service.usual_url().map(String::from)).unwrap_or_default(),
    );
    let (key, busy, error, found) =
        (RwSignal::new(String::new()), RwSignal::new(false), RwSignal::new(None), RwSignal::new(None));
    let draft = move || SearchServiceDraft { service, url: url.get(), key: Secret(key.get()) };
    let submit = move |work: std::pin::Pin<Box<dyn Future<Output = Result<()>>>>| {
        busy.set(true);
        error.set(None);
        found.set(None);
        spawn_local(async move {
            error.try_set(work.await.err());
            busy.try_set(false);
        });
    };
    let set = move |draft| {
        submit(Box::pin(async move {
            call(SetSearchService(draft)).await?;
            if key.try_set(String::new()).is_none() {
                saved.reload();
            }
            Ok(())
        }));
    };
    let check = move || {
        let request = TrySearchService(draft());
        submit(Box::pin(async move { call(request).await.map(|hits| _ = found.try_set(Some(hits.len()))) }));
    };
    let field = move |label: String, value, placeholder: String, secret| {
        view! { <div class="field"><span>{label.clone()}</span><TextInput label value placeholder secret enter=move || set(Some(draft())) /></div> }
    };
    let key_field = move || {
        let hint = if own().is_some() { t!("key-keep") } else { t!("key-paste") };
        service.usual_url().map(|_| field(t!("api-key"), key, hint, true))
    };
    let works = |count: usize| view! { <span class="connected" role="status">{icon(lu::LuCircleCheck)}{t!("web-works", count = count)}</span> };
    view! {
        <div class="form">
            {field(t!("web-address"), url, "http://localhost:8888".to_owned(), false)}
            {key_field}
            {error_of(error)}
            <div class="actions">
                {move || found.get().map(works)}
                {when(move || busy.get(), spinner)}
                <span class="spacer" />
                {when(move || own().is_some(), move || button("button", t!("web-forget"), move || set(None)))}
                {button("button", t!("web-try"), check)}
                {button("button primary", t!("save"), move || set(Some(draft())))}
            </div>
        </div>
    }
    .into_any()
}

fn card(_: Conversation, card: Memo<ToolCard>, output: Signal<String>) -> AnyView {
    let hits = Memo::new(move |_| {
        serde_json::from_value::<Vec<WebHit>>(card.read().data.clone()).unwrap_or_default()
    });
    let status = move || match card.read().status {
        ToolStatus::Done => Some(entries::badge("", t!("web-results", count = hits.read().len()))),
        _ => call_status(&card.read()),
    };
    let body = move || match hits.get() {
        hits if hits.is_empty() => view! { <pre class="output">{output}</pre> }.into_any(),
        hits => view! { <ul class="web-hits">{hits.into_iter().map(hit).collect_view()}</ul> }.into_any(),
    };
    view! {
        <Fold
            symbol=lu::LuGlobe
            verb=t!("tool-web_search")
            subject=Signal::derive(move || card.read().subject.clone())
            busy=Signal::derive(move || matches!(card.read().status, ToolStatus::Pending | ToolStatus::Running))
            status=status.into_any()
        >
            {body}
        </Fold>
    }
    .into_any()
}

fn hit(WebHit { title, url, snippet }: WebHit) -> AnyView {
    let (host, full) = (url.split('/').nth(2).unwrap_or_default().to_owned(), url.clone());
    view! {
        <li>
            <button type="button" role="link" title=full on:click=move |_| app().attempt(transport::open_link(url.clone()))>
                <strong>{title}</strong><small>{host}</small>
            </button>
            <p>{snippet}</p>
        </li>
    }
    .into_any()
}
