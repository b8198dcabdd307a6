//! The Usage page: totals, the chart, where it went, and the prices.

use coppice_protocol::{GetUsage, UsageLine, UsageReport};

use super::{
    chart::{Measure, chart},
    money, prices,
};
use crate::prelude::*;

const MOST_LINES: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Group {
    Models,
    Sessions,
    Purposes,
}

pub fn view() -> AnyView {
    let days = RwSignal::new(30);
    let report = load(move || {
        app().settings.track();
        GetUsage { days: days.get(), session: None }
    });
    let periods = [1, 7, 30, 90].map(|count| (count, None, t!("usage-days", count = count))).into();
    let body = move || {
        let is_empty = move || report.with(|it| it.total.requests) == Some(0);
        let nothing = || empty(lu::LuChartColumn, t!("usage-empty"), t!("usage-empty-text"));
        (when(is_empty, nothing), when(move || !is_empty(), move || figures(report)))
    };
    view! {
        <div class="usage">
            {choice(Choice::Radios, t!("usage-period"), periods, move || days.get(), move |count| days.set(count))}
            {report.view(body)}
            {prices::editor()}
        </div>
    }
    .into_any()
}

fn figures(report: Loaded<UsageReport>) -> AnyView {
    let totals = move |UsageReport { total, .. }: &UsageReport| {
        let figure = |name: String, value: String| view! { <div><dt>{name}</dt><dd>{value}</dd></div> };
        [
            figure(t!("usage-cost"), money(total)),
            figure(t!("usage-input"), format::count(total.usage.input)),
            figure(t!("usage-cache-hits"), format!("{}%", total.cache_percent().unwrap_or(0))),
            figure(t!("usage-output"), format::count(total.usage.output)),
        ]
    };
    let (chosen, group) = (RwSignal::new(None), RwSignal::new(Group::Models));
    let has_cost = move || report.with(|it| it.total.cost > Some(0.0)) == Some(true);
    let measure = move || chosen.get().unwrap_or(if has_cost() { Measure::Cost } else { Measure::Tokens });
    let measures = move || {
        let options =
            vec![(Measure::Cost, None, t!("usage-cost")), (Measure::Tokens, None, t!("usage-tokens"))];
        let picker =
            choice(Choice::Radios, t!("usage-measure"), options, measure, move |it| chosen.set(Some(it)));
        view! {
            <div class="settings-heading"><h3>{t!("usage-by-day")}</h3>{picker}</div>
            {move || report.with(|it| chart(&it.days, measure()))}
        }
    };
    let groups = vec![
        (Group::Models, None, t!("usage-models")),
        (Group::Sessions, None, t!("usage-sessions")),
        (Group::Purposes, None, t!("usage-purposes")),
    ];
    view! {
        <dl class="figures">{move || report.with(totals)}</dl>
        {when(move || report.with(|it| it.days.len() > 1) == Some(true), measures)}
        <div class="settings-heading">
            <h3>{t!("usage-where")}</h3>
            {choice(Choice::Radios, t!("usage-where"), groups, move || group.get(), move |it| group.set(it))}
        </div>
        {move || report.with(|it| table(it, group.get()))}
    }
    .into_any()
}

fn purpose(name: String) -> String {
    match name.as_str() {
        "reply" => t!("usage-for-replies"),
        "title" => t!("usage-for-titles"),
        "summary" => t!("usage-for-summaries"),
        "judge" => t!("usage-for-judging"),
        "memory" => t!("usage-for-memory"),
        _ => name,
    }
}

fn table(report: &UsageReport, group: Group) -> AnyView {
    let lines = match group {
        Group::Models => &report.models,
        Group::Sessions => &report.sessions,
        Group::Purposes => &report.purposes,
    };
    let row = move |UsageLine { name, session, spent }: UsageLine| {
        let name = match (group, session) {
            (_, Some(session)) => button("usage-link", name, move || {
                app().open(Some(session.clone()));
                app().close_dialog();
            }),
            (Group::Sessions, None) => t!("usage-deleted").into_any(),
            (Group::Purposes, _) => purpose(name).into_any(),
            (Group::Models, _) => name.into_any(),
        };
        view! {
            <tr>
                <th scope="row">{name}</th>
                <td>{spent.requests}</td>
                <td>{format::count(spent.usage.input)}</td>
                <td>{spent.cache_percent().unwrap_or(0)}"%"</td>
                <td>{format::count(spent.usage.output)}</td>
                <td class:muted=spent.cost.is_none()>{money(&spent)}</td>
            </tr>
        }
    };
    let heads =
        [t!("usage-requests"), t!("usage-input"), t!("usage-cached"), t!("usage-output"), t!("usage-cost")];
    let (lines, shown) = (StoredValue::new(lines.clone()), RwSignal::new(MOST_LINES));
    let more =
        move || button("button small quiet", t!("usage-more"), move || shown.update(|count| *count *= 5));
    view! {
        <table class="usage-table" aria-label=t!("usage-where")>
            <thead><tr><td />{heads.map(|head| view! { <th scope="col">{head}</th> })}</tr></thead>
            <tbody>{move || lines.read_value().iter().take(shown.get()).cloned().map(row).collect_view()}</tbody>
        </table>
        {when(move || lines.read_value().len() > shown.get(), more)}
    }
    .into_any()
}
