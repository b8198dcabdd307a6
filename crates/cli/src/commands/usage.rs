//! `usage` and `models`.

use std::process::ExitCode;

use coppice_protocol::{
    ChangeSetting, GetSettings, GetUsage, KnownModel, ListModels, MAX_USAGE_DAYS, Result, Spent, UsageLine,
};

use crate::{client::Client, terminal};

const MOST_SESSIONS: usize = 10;

pub async fn usage(client: &Client, days: Option<u32>, session: Option<String>) -> Result<ExitCode> {
    let session = match session {
        Some(prefix) => Some(client.host.find_session(&prefix).await?),
        None => None,
    };
    let days = days.unwrap_or(if session.is_some() { MAX_USAGE_DAYS } else { 30 });
    let mut report = client.call(GetUsage { days, session }).await?;
    report.days.retain(|day| day.spent.requests > 0);
    client.answer(&report, || {
        if report.total.requests == 0 {
            return "No tokens were used in this period.".into();
        }
        let sessions = &report.sessions[..report.sessions.len().min(MOST_SESSIONS)];
        let groups = [
            ("TURN", &report.turns[..]),
            ("DAY", &report.days),
            ("MODEL", &report.models),
            ("SESSION", sessions),
            ("PURPOSE", &report.purposes),
        ];
        let mut lines = Vec::new();
        for (title, group) in groups.into_iter().filter(|(_, group)| !group.is_empty()) {
            lines.push(columns(["REQUESTS", "INPUT", "CACHED", "OUTPUT", "COST"].map(Into::into), title));
            lines.extend(group.iter().map(|line| row(&line.spent, &name(line))));
            lines.push(String::new());
        }
        lines.push(row(&report.total, "Total"));
        if report.total.unpriced > 0 {
            lines.push(
                "\nSome models have no prices. Set them in Settings, or under [models] in config.toml."
                    .into(),
            );
        }
        lines.join("\n")
    })
}

fn name(line: &UsageLine) -> String {
    match &line.session {
        Some(session) => format!("{session}  {}", line.name),
        None if line.name.is_empty() => "(none)".into(),
        None => line.name.clone(),
    }
}

fn row(spent: &Spent, name: &str) -> String {
    let cached = spent.cache_percent().map_or("-".into(), |percent| format!("{percent}%"));
    let cost = spent.money().unwrap_or_else(|| if spent.requests == 0 { "-" } else { "unknown" }.into());
    columns(
        [
            spent.requests.to_string(),
            spent.usage.input.to_string(),
            cached,
            spent.usage.output.to_string(),
            cost,
        ],
        name,
    )
}

/// The name comes last, where its width cannot shift the figures.
fn columns(figures: [String; 5], name: &str) -> String {
    figures.map(|figure| format!("{figure:>10}")).join(" ") + "  " + name
}

pub async fn models(client: &Client, fetch: bool) -> Result<ExitCode> {
    let mut failed = false;
    for provider in client.call(GetSettings).await?.providers.into_iter().filter(|_| fetch) {
        // One provider that is down must not hide the others.
        if let Err(error) = client.call(ChangeSetting::FetchModels(provider.id)).await {
            terminal::report(&error);
            failed = true;
        }
    }
    let models = client.call(ListModels).await?;
    let line = |KnownModel { choice, facts, .. }: &KnownModel| {
        let figures = [
            facts.context_window.map(|tokens| tokens.to_string()),
            facts.vision.map(|sees| if sees { "yes" } else { "no" }.into()),
            facts.prices.map(|prices| format!("${}", prices.input)),
            facts.prices.map(|prices| format!("${}", prices.cached)),
            facts.prices.map(|prices| format!("${}", prices.output)),
        ];
        let figures = figures.map(|figure| figure.unwrap_or_else(|| "unknown".into()));
        columns(figures, &format!("{}/{}", choice.provider, choice.model))
    };
    client.answer(&models, || {
        let heading =
            columns(["CONTEXT", "IMAGES", "INPUT/M", "CACHED/M", "OUTPUT/M"].map(Into::into), "MODEL");
        std::iter::once(heading).chain(models.iter().map(line)).collect::<Vec<_>>().join("\n")
    })?;
    Ok(if failed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}
