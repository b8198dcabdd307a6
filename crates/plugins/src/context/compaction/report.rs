//! What the ring, the Compaction panel and `/compaction` show.

use std::sync::Arc;

use coppice_agent::{Agent, Config, Conversation};
use coppice_protocol::{
    CompactionReport, CompactionSettings, Event, EventBody, ModelChoice, Pressure, Result, RouteHealth,
    SessionId, SummaryAuthor, SummaryRecord, SurfaceChange,
};

use super::{ladder::Ladder, summarise::routes};

const LISTED: usize = 50;

/// As the provider last counted it.
pub async fn pressure(agent: &Agent, session: &SessionId) -> Result<Pressure> {
    let (session, config) = (agent.store.session(session).await?, agent.config()?);
    let window = config.choose(session.model.as_ref()).and_then(|model| config.facts(&model).context_window);
    let counted = |event: &Event| match &event.body {
        EventBody::Assistant(reply) if reply.usage.input > 0 => Some(reply.usage.input + reply.usage.output),
        EventBody::Reshape(reshape) => Some(reshape.after),
        _ => None,
    };
    for depth in [4, 64] {
        if let Some(tokens) =
            agent.store.path(&session.head, None, depth).await?.iter().rev().find_map(counted)
        {
            return Ok(Pressure { tokens, window });
        }
    }
    Ok(Pressure { tokens: 0, window })
}

pub async fn report(agent: &Arc<Agent>, session: &SessionId) -> Result<CompactionReport> {
    let (config, settings) = (agent.config()?, super::settings(agent)?);
    let read = agent.read_conversation(session, |session, conversation| {
        Ok(of(conversation, &config, &settings, &config.model(session.model.as_ref())?.choice))
    });
    read.await?
}

fn of(
    conversation: &Conversation,
    config: &Config,
    settings: &CompactionSettings,
    own: &ModelChoice,
) -> CompactionReport {
    let (surface, tiers) = (conversation.surface(), settings.active_tiers());
    let window = super::window(config, conversation, own);
    let armed = conversation.fold(|ladder: &Ladder| ladder.armed(tiers, window.unwrap_or(u64::MAX)));
    let mut report = CompactionReport {
        pressure: Pressure { tokens: surface.tokens(), window },
        tiers: tiers.iter().map(|tier| (*tier, armed.contains(tier))).collect(),
        routes: routes(settings, own).into_iter().map(|model| RouteHealth { model, last: None }).collect(),
        ..CompactionReport::default()
    };
    let mut note = |model: &ModelChoice, outcome: Result<()>| {
        report
            .routes
            .iter_mut()
            .find(|route| route.model == *model)
            .map(|route| route.last.get_or_insert(outcome));
    };
    for event in conversation.events().iter().rev() {
        let EventBody::Reshape(reshape) = &event.body else { continue };
        let failures = match &reshape.change {
            SurfaceChange::Failed { failures } => failures,
            SurfaceChange::Summary(summary) => {
                let mut cost = None;
                if let SummaryAuthor::Model { model, usage, .. } = &summary.author {
                    note(model, Ok(()));
                    report.usage += *usage;
                    cost = config.facts(model).cost(*usage, event.time);
                }
                report.count += 1;
                report.uncached += summary.uncached;
                if report.summaries.len() < LISTED {
                    let (id, shown) = (event.id.clone(), surface.position(&event.id).is_some());
                    report.summaries.push(SummaryRecord {
                        id,
                        time: event.time,
                        reshape: reshape.clone(),
                        html: coppice_render::markdown(&summary.text),
                        cost,
                        shown,
                    });
                }
                &summary.failures
            }
            _ => continue,
        };
        failures.iter().for_each(|failure| note(&failure.model, Err(failure.error.clone())));
    }
    report
}

pub fn text(report: &CompactionReport) -> String {
    let CompactionReport { pressure, tiers, routes, summaries, count, usage, uncached } = report;
    let mut lines = vec![match pressure.window.zip(pressure.percent()) {
        Some((window, percent)) => format!("Context: {} of {window} tokens ({percent}%).", pressure.tokens),
        None => format!("Context: {} tokens. The model's window is not known.", pressure.tokens),
    }];
    let armed: Vec<_> = tiers
        .iter()
        .filter(|(_, armed)| *armed)
        .map(|(tier, _)| format!("{:.0}%", tier.ratio * 100.0))
        .collect();
    lines.push(format!(
        "Compacts at: {}.",
        if armed.is_empty() { "overflow".into() } else { armed.join(", ") }
    ));
    lines.extend(routes.iter().map(|RouteHealth { model, last }| {
        let state = last.as_ref().map_or("not tried", |last| {
            last.as_ref().map_or_else(|error| error.message.as_str(), |()| "working")
        });
        format!("Route {}/{}: {state}", model.provider, model.model)
    }));
    lines.push(format!(
        "Summaries: {count}, for {} tokens in and {} out. {uncached} cached tokens had to be read again.",
        usage.input, usage.output
    ));
    lines.extend(summaries.first().map(|last| format!("Last: {}", last.reshape)));
    lines.join("\n")
}
