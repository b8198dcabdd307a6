//! One card for a chain of `sequentialthinking` calls. The row of its first loaded thought draws it.

use coppice_protocol::{ChainThought, RowBody, SEQUENTIAL_TOOL, ToolCard, ToolStatus};
use serde::Deserialize;

use crate::{chat::Conversation, prelude::*};

pub fn card(conversation: Conversation, card: Memo<ToolCard>, output: Signal<String>) -> AnyView {
    let own = Memo::new(move |_| ChainThought::deserialize(&card.read().data).ok());
    // Empty for every row but the first. A stored result changes the list of rows, so no row needs tracking.
    let thoughts = Memo::new(move |_| {
        let Some(own) = own.get() else { return Vec::new() };
        let mut chain = conversation
            .rows()
            .into_iter()
            .filter_map(|row| match &row.read_untracked().body {
                RowBody::Tool { card, .. }
                    if card.tool == SEQUENTIAL_TOOL && card.data["chain"] == own.chain =>
                {
                    ChainThought::deserialize(&card.data).ok()
                }
                _ => None,
            })
            .peekable();
        if chain.peek() == Some(&own) { chain.collect() } else { Vec::new() }
    });
    let refusal = move || {
        let result = serde_json::from_str::<serde_json::Value>(&output.get()).unwrap_or_default();
        let cause = result["error"].as_str().map_or_else(|| output.get(), str::to_owned);
        view! {
            <p class="fold chain-refusal">
                {icon(lu::LuListOrdered)}
                <span class="verb">{t!("chain-refused")}</span>
                <span class="subject" title=cause.clone()>{cause.clone()}</span>
            </p>
        }
    };
    let is_refused = move || card.read().status == ToolStatus::Failed;
    (when(move || !thoughts.read().is_empty(), move || chain(thoughts)), when(is_refused, refusal)).into_any()
}

fn chain(thoughts: Memo<Vec<ChainThought>>) -> AnyView {
    // A chain that is still growing starts open, and stays so when it ends.
    let open = RwSignal::new(thoughts.read().last().is_some_and(|latest| !latest.last));
    let latest = move |read: fn(&ChainThought) -> String| thoughts.read().last().map(read);
    let lit = RwSignal::new(None);
    let list = move || {
        view! {
            <ol>
                <For each=move || thoughts.get() key=|thought| thought.position children=move |one| thought(one, thoughts, lit) />
            </ol>
        }
    };
    view! {
        <section class="chain" aria-label=t!("chain")>
            <button type="button" class="fold" aria-expanded=move || aria(open.get()) on:click=move |_| open.set(!open.get())>
                {icon(lu::LuListOrdered)}
                <span class="verb">{t!("chain")}</span>
                <span class="badge" class:good=move || thoughts.read().last().is_some_and(|latest| latest.last)>
                    {move || latest(|thought| format!("{}/{}", thought.number, thought.total))}
                </span>
                <span class="subject">{move || latest(|thought| format::one_line(&thought.text)).filter(|_| !open.get())}</span>
                <span class="chevron">{icon(lu::LuChevronRight)}</span>
            </button>
            {when(move || open.get(), list)}
        </section>
    }
    .into_any()
}

/// The latest thought with this number before `citing`: on the same branch if there is one, else on the main line.
fn cited(thoughts: &[ChainThought], citing: &ChainThought, number: u32) -> Option<usize> {
    let earlier = thoughts.iter().filter(|other| other.number == number && other.position < citing.position);
    earlier
        .max_by_key(|other| (other.branch == citing.branch, other.branch.is_none()))
        .map(|other| other.position)
}

/// `lit` is the position of the thought that a link last led to.
fn thought(own: ChainThought, thoughts: Memo<Vec<ChainThought>>, lit: RwSignal<Option<usize>>) -> AnyView {
    let (position, node) = (own.position, NodeRef::<html::Li>::new());
    let link = move |text: String, to: Option<usize>| button("chain-link", text, move || lit.set(to));
    let revisions = Memo::new(move |_| {
        let all = thoughts.read();
        let revises_it = |later: &&ChainThought| {
            later.revises.and_then(|number| cited(&all, later, number)) == Some(position)
        };
        all.iter().filter(revises_it).map(|later| (later.number, later.position)).collect::<Vec<_>>()
    });
    Effect::new(move |_| {
        node.get().filter(|_| lit.get() == Some(position)).inspect(|node| dom::reveal(node))
    });

    let all = thoughts.read();
    let follows_its_branch =
        all.iter().any(|before| before.position + 1 == position && before.branch == own.branch);
    let branch =
        own.branch.clone().filter(|_| !follows_its_branch).map(|(name, from)| {
            link(t!("chain-branch", name = name, number = from), cited(&all, &own, from))
        });
    let revises = match own.revises {
        Some(number) => Some(link(t!("chain-revises", number = number), cited(&all, &own, number))),
        None => {
            own.revision.then(|| view! { <span class="chain-link">{t!("chain-revision")}</span> }.into_any())
        }
    };
    let revised = move || {
        let to_revision = |(number, position)| link(t!("chain-revised", number = number), Some(position));
        revisions.get().into_iter().map(to_revision).collect_view()
    };
    view! {
        <li
            node_ref=node
            class:branch=own.branch.is_some()
            class:revised=move || !revisions.read().is_empty()
            class:lit=move || lit.get() == Some(position)
        >
            <span class="chain-number">{own.number}</span>
            <div><div class="chain-links">{branch}{revises}{revised}</div><p>{own.text}</p></div>
        </li>
    }
    .into_any()
}
