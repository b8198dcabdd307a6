//! A bar for each day.

use coppice_protocol::{Spent, UsageLine, dollars};

use crate::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Measure {
    Cost,
    Tokens,
}

impl Measure {
    /// A bar's parts, from the bottom up, each with its class.
    fn parts(self, Spent { usage, cost, .. }: &Spent) -> Vec<(&'static str, f64)> {
        match self {
            Self::Cost => vec![("fresh", cost.unwrap_or(0.0))],
            Self::Tokens => vec![
                ("cached", usage.cached as f64),
                ("fresh", usage.input.saturating_sub(usage.cached) as f64),
                ("written", usage.output as f64),
            ],
        }
    }

    fn label(self, value: f64) -> String {
        if self == Self::Cost { dollars(value) } else { format::count(value as u64) }
    }
}

fn describe(UsageLine { name, spent, .. }: &UsageLine) -> String {
    let (input, output) = (format::count(spent.usage.input), format::count(spent.usage.output));
    match spent.requests {
        0 => format!("{name} · {}", t!("usage-idle-day")),
        _ => format!("{name} · {} · {}", t!("tokens", input = input, output = output), super::money(spent)),
    }
}

pub fn chart(days: &[UsageLine], measure: Measure) -> AnyView {
    let height = |day: &UsageLine| measure.parts(&day.spent).iter().map(|part| part.1).sum::<f64>();
    let top = days.iter().map(height).fold(0.0, f64::max);
    let today = days.last().map(describe).unwrap_or_default();
    let pointed = RwSignal::new(None);
    let bar = |day: &UsageLine| {
        let parts =
            measure.parts(&day.spent).into_iter().filter(|part| part.1 > 0.0).map(|(class, value)| {
                view! { <i class=class style=format!("height: {:.2}%", 100.0 * value / top) /> }
            });
        let text = describe(day);
        let label = text.clone();
        let is_unknown = measure == Measure::Cost && day.spent.unpriced > 0;
        view! {
            <li aria-label=label on:mouseenter=move |_| pointed.set(Some(text.clone()))>
                {parts.collect_view()}
                {is_unknown.then(|| view! { <i class="unknown" /> })}
            </li>
        }
    };
    let key = |class, text: String| view! { <span><i class=class />{text}</span> };
    let legend = match measure {
        Measure::Tokens => {
            vec![
                key("cached", t!("usage-cached")),
                key("fresh", t!("usage-uncached")),
                key("written", t!("usage-output")),
            ]
        }
        Measure::Cost => Vec::from_iter(
            days.iter().any(|day| day.spent.unpriced > 0).then(|| key("unknown", t!("usage-no-price"))),
        ),
    };
    let date = |day: Option<&UsageLine>| day.map(|day| day.name.clone());
    view! {
        <figure class="usage-chart">
            <figcaption>
                <span class="subject">{move || pointed.get().unwrap_or_else(|| today.clone())}</span>
                <span class="muted">{(top > 0.0).then(|| t!("usage-peak", value = measure.label(top)))}</span>
            </figcaption>
            <ol aria-label=t!("usage-by-day") on:mouseleave=move |_| pointed.set(None)>{days.iter().map(bar).collect_view()}</ol>
            <div class="usage-axis">
                <span>{date(days.first())}</span>
                <span class="usage-legend">{legend}</span>
                <span>{date(days.last())}</span>
            </div>
        </figure>
    }
    .into_any()
}
