//! The pressure against the ladder, the health of the routes, and what each summary cost.

use coppice_protocol::{
    Activity, CompactSpan, CompactionReport, CompactionTier, GetCompactionReport, RouteHealth, SummaryAuthor,
    SummaryCause, SummaryRecord, SurfaceChange, UndoSummary,
};

use super::{context_changed, fullness, words};
use crate::{panels::Scope, prelude::*, settings};

pub fn view(Scope { session, .. }: Scope) -> AnyView {
    let Some(session) = session else {
        return empty(lu::LuListCollapse, t!("compaction-empty"), t!("compaction-empty-text"));
    };
    let (changed, session) = (context_changed(session.clone()), StoredValue::new(session));
    let loaded = load(move || {
        changed.track();
        GetCompactionReport { session: session.get_value() }
    });
    let report = Memo::new(move |_| loaded.with(CompactionReport::clone).unwrap_or_default());
    let is_busy = move || app().summary(&session.read_value()).is_none_or(|it| it.activity != Activity::Idle);
    let compact =
        move |_| app().act(CompactSpan { session: session.get_value(), span: None, notes: String::new() });
    let records = move || report.read().summaries.clone();
    loaded.view(move || view! {
        <div class="compaction">
            {move || gauge(&report.read())}
            <div class="actions">
                <button type="button" class="button small" disabled=move || is_busy() || report.read().pressure.tokens == 0 on:click=compact>
                    {t!("compaction-now")}
                </button>
                {button("button small quiet", t!("compaction-settings"), || settings::open(settings::Page::Feature("compaction")))}
            </div>
            {move || figures(&report.read())}
            <h3 class="panel-heading">{t!("compaction-routes")}</h3>
            <ul class="routes">{move || report.read().routes.iter().map(route).collect_view()}</ul>
            <h3 class="panel-heading">{t!("compaction-summaries")}</h3>
            {when(move || report.read().count == 0, || view! { <p class="muted">{t!("compaction-empty-text")}</p> })}
            <For each=records key=|it| (it.id.clone(), it.shown) children=move |it| record(session.get_value(), it) />
        </div>
    })
}

fn gauge(report: &CompactionReport) -> AnyView {
    let mark = |(tier, armed): &(CompactionTier, bool)| {
        let at = format!("{:.0}%", tier.ratio * 100.0);
        view! { <span class="tier" class:spent=!armed style:left=at.clone() title=words::law(tier.law)>{at.clone()}</span> }
    };
    let bar = match report.pressure.percent() {
        None => view! { <p class="muted">{t!("compaction-no-window")}</p> }.into_any(),
        Some(percent) => view! {
            <div class="pressure">
                <span class="meter"><i style:width=format!("{}%", percent.min(100)) /></span>
                {report.tiers.iter().map(mark).collect_view()}
            </div>
        }
        .into_any(),
    };
    view! { <h3 class="panel-heading">{fullness(&report.pressure)}</h3>{bar} }.into_any()
}

fn figures(report: &CompactionReport) -> AnyView {
    let figure =
        |label: String, value: u64| view! { <div><dt>{label}</dt><dd>{format::count(value)}</dd></div> };
    view! {
        <dl class="figures">
            {figure(t!("compaction-summaries"), report.count)}
            {figure(t!("compaction-spent"), report.usage.input + report.usage.output)}
            {figure(t!("compaction-cache-lost"), report.uncached)}
        </dl>
    }
    .into_any()
}

fn route(route: &RouteHealth) -> AnyView {
    let (class, state, why) = match &route.last {
        None => ("badge", t!("compaction-route-untried"), None),
        Some(Ok(())) => ("badge good", t!("compaction-route-working"), None),
        Some(Err(error)) => ("badge bad", error_title(error.code), Some(translated(&error.message))),
    };
    view! { <li title=why><span class="subject spacer">{route.model.model.clone()}</span><span class=class>{state}</span></li> }.into_any()
}

fn record(
    session: SessionId,
    SummaryRecord { id, time, reshape, html, cost, shown }: SummaryRecord,
) -> AnyView {
    let SurfaceChange::Summary(summary) = &reshape.change else { return ().into_any() };
    let mut facts = vec![match &summary.cause {
        SummaryCause::Asked => t!("compaction-cause-asked"),
        SummaryCause::Tier { ratio } => t!("compaction-cause-tier", percent = (ratio * 100.0).round()),
        SummaryCause::Overflow { .. } => t!("compaction-cause-overflow"),
    }];
    facts.push(t!("compaction-covers", count = summary.span.blocks));
    if let SummaryAuthor::Model { model, law, .. } = &summary.author {
        facts.extend([model.model.clone(), words::law(*law)]);
    }
    facts.extend(cost.map(|dollars| format!("${dollars:.4}")));
    let undo = UndoSummary { session, summary: Some(id) };
    view! {
        <details class="summary-record" open=shown>
            <summary>
                <strong class="subject">{words::title(summary)}</strong>
                <span class="muted spacer">{words::shrinkage(&reshape)}</span>
                <small>{move || format::age(time, app().now.get())}</small>
            </summary>
            <div class="summary-card">
                <small>{facts.join(" · ")}</small>
                <div class="summary-text">{markdown(move |show| show(&html, ""))}</div>
                {words::index(&summary.index)}
                {words::failures(&summary.failures)}
                {shown.then(|| view! { <div>{button("button small", t!("compaction-undo"), move || app().act(undo.clone()))}</div> })}
            </div>
        </details>
    }
    .into_any()
}
