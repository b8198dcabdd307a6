//! One card: what it says, its Lean proof, and each round of its ballots.

use coppice_protocol::{
    ClaimBallot, ClaimDetail, ClaimKind, ClaimNode, ClaimVote, GetClaim, LeanProof, MAIL_FROM_PERSON,
    Standing, Steering,
};

use super::{Study, words};
use crate::{panels::workflows::words::badge, prelude::*};

pub fn view(study: Study, id: String) -> AnyView {
    let revision = study.run.part(|it| it.revision);
    let loaded = load(move || {
        revision.get();
        GetClaim { run: study.run.id(), id: id.clone() }
    });
    let card = Memo::new(move |_| loaded.with(ClaimDetail::clone).unwrap_or_default());
    loaded.view(move || page(study, card))
}

fn page(study: Study, card: Memo<ClaimDetail>) -> AnyView {
    let (node, proof) =
        (Memo::new(move |_| card.read().node.clone()), Memo::new(move |_| card.read().proof.clone()));
    let (ballots, notes) =
        (Memo::new(move |_| card.read().ballots.clone()), Memo::new(move |_| card.read().notes.clone()));
    let lean_note = Memo::new(move |_| card.read().lean_note.clone());
    let ClaimDetail { node: first, author, statement_html, argument_html, .. } = card.get_untracked();
    let argument = (!argument_html.is_empty()).then(|| section(t!("claims-argument"), prose(argument_html)));
    let standing = move || {
        let (tone, _, name) = words::of_node(&node.read());
        badge(tone, name)
    };
    let shaken = move || {
        let ids = node.read().shaken_by.join(", ");
        (!ids.is_empty()).then(|| warning(t!("claims-shaken-text", ids = ids)))
    };
    let objection = move || {
        let note = lean_note.get();
        (!note.is_empty())
            .then(|| section(t!("claims-no-proof"), view! { <pre>{translated(&note)}</pre> }.into_any()))
    };
    let progress = move || {
        let note = |(author, html): (String, String)| said(&author, None, html);
        let notes: Vec<_> = notes.get().into_iter().map(note).collect();
        (!notes.is_empty()).then(|| section(t!("claims-progress"), notes.into_any()))
    };
    view! {
        <section class="claims-card" aria-label=first.id.clone()>
            <header>
                <h3>{first.id.clone()}</h3>
                {standing}
                <small class="subject">{t!("claims-by", author = name_of(&author))}</small>
                <span class="spacer" />
                {controls(study, card, node)}
            </header>
            {shaken}
            {prose(statement_html)}
            <p class="muted">{move || words::meaning(&node.read())}</p>
            {links(study, t!("claims-rests-on"), first.depends)}
            {links(study, t!("claims-bears-on"), Vec::from_iter(first.parent))}
            {argument}
            {move || proof.get().map(formal)}
            {objection}
            {move || ballots.get().into_iter().rev().map(ballot).collect::<Vec<_>>()}
            {progress}
        </section>
    }
    .into_any()
}

fn name_of(author: &str) -> String {
    if author == MAIL_FROM_PERSON { t!("claims-you") } else { author.into() }
}

fn prose(html: String) -> AnyView {
    markdown(move |show| show(&html, ""))
}

fn section(title: String, body: AnyView) -> AnyView {
    view! { <section><h4>{title}</h4>{body}</section> }.into_any()
}

fn links(study: Study, label: String, ids: Vec<String>) -> Option<AnyView> {
    let link = |id: String| button("chip", id.clone(), move || study.chosen.set(Some(id.clone())));
    let links: Vec<_> = ids.into_iter().map(link).collect();
    (!links.is_empty()).then(|| view! { <div class="actions"><small>{label}</small>{links}</div> }.into_any())
}

fn controls(study: Study, card: Memo<ClaimDetail>, node: Memo<ClaimNode>) -> AnyView {
    let steer = move |make: &dyn Fn(String) -> Steering| {
        app().act(study.request(make(node.read_untracked().id.clone())))
    };
    let items = move || {
        let (ClaimNode { kind, standing, .. }, present) =
            (node.get_untracked(), card.read_untracked().priority);
        let again = move || steer(&|id| Steering::Verify { id });
        if standing == Standing::Withdrawn {
            return vec![MenuItem::new(t!("claims-restore"), again).icon(lu::LuUndo2)];
        }
        let mut items = Vec::from_iter(
            (kind == ClaimKind::Claim).then(|| MenuItem::new(t!("claims-verify"), again).icon(lu::LuScale)),
        );
        let withdraw = move || steer(&|id| Steering::Withdraw { id });
        items.push(MenuItem::new(t!("claims-withdraw"), withdraw).icon(lu::LuBan).danger());
        let priorities = [
            (Some(0), t!("claims-first")),
            (Some(10), t!("claims-normal")),
            (Some(20), t!("claims-last")),
            (None, t!("claims-never")),
        ];
        for (priority, name) in priorities.into_iter().filter(|_| kind != ClaimKind::Method) {
            let item = MenuItem::new(name, move || steer(&|id| Steering::Prioritise { id, priority }));
            items.push(item.group(t!("claims-priority")).checked(priority == present));
        }
        items
    };
    let waive =
        move || button("button small", t!("claims-waive"), move || steer(&|id| Steering::Waive { id }));
    view! {
        {when(move || node.read().standing == Standing::FormalRequired, waive)}
        <Menu label=t!("claims-actions") class="icon-button" items>{icon(lu::LuEllipsis)}</Menu>
    }
    .into_any()
}

fn formal(proof: LeanProof) -> AnyView {
    let axioms = match proof.axioms.join(", ") {
        none if none.is_empty() => t!("claims-no-axioms"),
        axioms => t!("claims-axioms", axioms = axioms),
    };
    let statement = proof.shown();
    let body = view! {
        <pre>{statement}</pre>
        <small>{axioms}</small>
        <details><summary>{t!("claims-source")}</summary><pre>{proof.source}</pre></details>
    };
    section(t!("claims-lean"), body.into_any())
}

fn said(member: &str, vote: Option<AnyView>, html: String) -> AnyView {
    let member = name_of(member);
    view! { <div class="claims-said"><header><strong>{member}</strong>{vote}</header>{prose(html)}</div> }
        .into_any()
}

fn ballot(ClaimBallot { on_faithfulness, rounds }: ClaimBallot) -> AnyView {
    let vote = |ClaimVote { member, value, reason }| {
        let value = match value {
            Some(1.0) => badge("agreed", t!("claims-yes")),
            Some(0.0) => badge("bad", t!("claims-no")),
            Some(value) => badge("warn", format!("{value:.2}")),
            None => badge("", t!("claims-silent")),
        };
        said(&member, Some(value), reason)
    };
    let round = |(votes, number): (Vec<ClaimVote>, usize)| {
        let name = if number == 1 { t!("claims-sealed") } else { t!("claims-debate", round = number) };
        let votes: Vec<_> = votes.into_iter().map(vote).collect();
        view! { <small>{name}</small><div class="claims-round">{votes}</div> }.into_any()
    };
    let title = if on_faithfulness { t!("claims-on-faithfulness") } else { t!("claims-on-truth") };
    section(title, rounds.into_iter().zip(1..).map(round).collect::<Vec<_>>().into_any())
}
