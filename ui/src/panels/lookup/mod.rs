//! Finding a session again: the messages that match the sidebar's search, and its marks and order.

pub mod actions;
pub mod arrangement;

use coppice_protocol::{MarkedText, MessageHit, OpenWorkspace, Role, SearchMessages, SharingSession};

use crate::{chat, prelude::*};

const PAGE: u32 = 30;
const MOST_HITS: u32 = 300;

pub fn marked(text: &MarkedText) -> AnyView {
    let piece = |(text, is_match): (String, bool)| match is_match {
        true => view! { <mark class="match">{text}</mark> }.into_any(),
        false => text.into_any(),
    };
    text.0.iter().cloned().map(piece).collect_view().into_any()
}

/// Lets the index catch up while the first word is typed.
pub fn prepare_search() {
    spawn_local(async { _ = call(SearchMessages { text: String::new(), limit: 0 }).await });
}

pub fn message_hits(search: RwSignal<String>) -> AnyView {
    let limit = RwSignal::new(PAGE);
    Effect::watch(move || search.track(), move |_, _, _| limit.set(PAGE), false);
    let loaded = load(move || SearchMessages { text: search.get(), limit: limit.get() });
    let hits = Memo::new(move |_| loaded.with(Vec::clone).unwrap_or_default());
    let chosen = RwSignal::new(None);
    let list = move || {
        let nothing = || view! { <p class="entries-empty">{t!("lookup-nothing")}</p> };
        let has_more = move || hits.read().len() >= limit.get() as usize && limit.get() < MOST_HITS;
        let more = move || {
            button("button small quiet hits-more", t!("lookup-more"), move || *limit.write() += 3 * PAGE)
        };
        view! {
            <For each=move || hits.get() key=|hit| (hit.message.to_string(), hit.snippet.clone(), hit.also_in.len()) children=move |hit| row(hit, chosen) />
            {when(move || hits.read().is_empty(), nothing)}
            {when(has_more, more)}
        }
    };
    view! { <section class="hits"><h3 class="entries-heading">{t!("lookup-messages")}</h3>{loaded.view(list)}</section> }
        .into_any()
}

fn row(hit: MessageHit, chosen: RwSignal<Option<String>>) -> AnyView {
    let symbol = match hit.role {
        _ if hit.line.is_some() => lu::LuGitBranch,
        Role::User => lu::LuUser,
        Role::Tool => lu::LuWrench,
        Role::Assistant | Role::Context => lu::LuMessageSquare,
    };
    let (title, snippet, time) = (hit.title.clone(), marked(&hit.snippet), hit.time);
    let (id, place) = (hit.message.to_string(), hit.line.is_some().then(|| t!("line")));
    let others = (!hit.also_in.is_empty()).then(|| also_in(hit.clone(), chosen));
    let click = move |_| {
        chosen.set(Some(hit.message.to_string()));
        app().attempt(go_to(hit.clone()));
    };
    view! {
        <button type="button" class="hit" class:current=move || chosen.read().as_ref() == Some(&id) title=place on:click=click>
            {icon(symbol)}
            <span class="subject">{title}</span>
            <small>{move || format::age(time, app().now.get())}</small>
            <span class="snippet">{snippet}</span>
        </button>
        {others}
    }
    .into_any()
}

/// A message that forks share is listed once, and opens in any of them.
fn also_in(hit: MessageHit, chosen: RwSignal<Option<String>>) -> AnyView {
    let label = t!("lookup-also-in", count = hit.also_in.len());
    let items = move || {
        let item = |other: &SharingSession| {
            let there = MessageHit { session: other.session.clone(), ..hit.clone() };
            MenuItem::new(other.title.clone(), move || {
                chosen.set(Some(there.message.to_string()));
                app().attempt(go_to(there.clone()));
            })
        };
        hit.also_in.iter().map(item).collect::<Vec<_>>()
    };
    view! { <Menu label=label.clone() class="hit-others" items>{label}{icon(lu::LuChevronDown)}</Menu> }
        .into_any()
}

async fn go_to(hit: MessageHit) -> Result<()> {
    let is_listed = |id: &WorkspaceId| app().workspaces.read_untracked().iter().any(|open| open.id == *id);
    if let Some(session) = untrack(|| app().summary(&hit.session)).filter(|it| !is_listed(&it.workspace)) {
        // A folder that is gone leaves its conversations readable.
        app().report(call(OpenWorkspace { path: session.cwd.clone() }).await);
    }
    match hit.line {
        Some(line) => chat::read_line(hit.session, line),
        None => chat::reveal(hit.session, hit.message.to_string()),
    }
    Ok(())
}
