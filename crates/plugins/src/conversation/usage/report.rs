//! Adding up the ledger, at the prices as they are now.

use std::{collections::HashMap, ops::RangeInclusive};

use coppice_agent::Agent;
use coppice_protocol::{
    Error, Event, EventBody, GetSpent, GetUsage, MAX_USAGE_DAYS, Result, SessionId, Spent, Timestamp,
    UsageLine, UsageReport,
};
use coppice_store::{Booking, excerpt};
use jiff::{ToSpan, ZonedDateTime};

const ALL_TIME: RangeInclusive<Timestamp> = 0..=Timestamp::MAX;

type Priced = (Booking, Option<f64>);

async fn priced(
    agent: &Agent,
    times: RangeInclusive<Timestamp>,
    session: Option<&SessionId>,
) -> Result<Vec<Priced>> {
    let (config, mut facts) = (agent.config()?, HashMap::new());
    let price = |booking: Booking| {
        let facts = facts.entry(booking.model.key()).or_insert_with(|| config.facts(&booking.model));
        let cost = facts.cost(booking.usage, booking.time);
        (booking, cost)
    };
    Ok(agent.store.bookings(times, session).await?.into_iter().map(price).collect())
}

fn sum<'a>(bookings: impl IntoIterator<Item = &'a Priced>) -> Spent {
    let mut spent = Spent::default();
    bookings.into_iter().for_each(|(booking, cost)| spent.add(booking.usage, *cost));
    spent
}

pub async fn spent(agent: &Agent, of: GetSpent) -> Result<Spent> {
    match of {
        GetSpent::Session(session) => Ok(sum(&priced(agent, ALL_TIME, Some(&session)).await?)),
        GetSpent::Turn(end) => turn(agent, &agent.store.event(&end).await?).await,
    }
}

/// What the session that ran it spent meanwhile. That may be the source of a fork.
async fn turn(agent: &Agent, event: &Event) -> Result<Spent> {
    let EventBody::TurnEnd(end) = &event.body else {
        return Err(Error::invalid(format!("{} is not the end of a turn.", event.id)));
    };
    let times = event.time - end.duration_ms as i64 + 1..=event.time;
    let bookings = priced(agent, times, Some(&event.session)).await?;
    Ok(sum(bookings.iter().filter(|(booking, _)| booking.purpose != crate::titles::PURPOSE)))
}

pub async fn usage(agent: &Agent, GetUsage { days, session }: GetUsage) -> Result<UsageReport> {
    if !(1..=MAX_USAGE_DAYS).contains(&days) {
        return Err(Error::invalid(format!("A report covers 1 to {MAX_USAGE_DAYS} days.")));
    }
    let now = ZonedDateTime::now();
    let first = now.date().saturating_sub(i64::from(days - 1).days());
    let (mut starts, mut by_day) = (Vec::new(), Vec::new());
    for date in first.series(1.day()).take(days as usize) {
        starts.push(
            date.to_zoned_datetime(now.time_zone().clone())
                .map_err(Error::internal)?
                .timestamp()
                .as_millisecond(),
        );
        by_day.push(UsageLine { name: date.to_string(), session: None, spent: Spent::default() });
    }
    let bookings = priced(agent, starts[0]..=Timestamp::MAX, session.as_ref()).await?;
    for (booking, cost) in &bookings {
        by_day[starts.partition_point(|start| *start <= booking.time) - 1].spent.add(booking.usage, *cost);
    }
    let mut titles: HashMap<_, _> =
        agent.store.sessions().await?.into_iter().map(|it| (it.id, it.title)).collect();
    let mut sessions =
        grouped(&bookings, |booking| booking.session.as_ref().map(ToString::to_string).unwrap_or_default());
    for line in &mut sessions {
        let id = SessionId(std::mem::take(&mut line.name));
        if let Some(title) = titles.remove(&id) {
            (line.name, line.session) = (title, Some(id));
        }
    }
    Ok(UsageReport {
        total: sum(&bookings),
        days: by_day,
        models: grouped(&bookings, |booking| format!("{}/{}", booking.model.provider, booking.model.model)),
        purposes: grouped(&bookings, |booking| booking.purpose.clone()),
        sessions,
        turns: match &session {
            Some(session) => turns(agent, session, starts[0]).await?,
            None => Vec::new(),
        },
    })
}

fn grouped(bookings: &[Priced], name: impl Fn(&Booking) -> String) -> Vec<UsageLine> {
    let mut groups = HashMap::<_, Spent>::new();
    for (booking, cost) in bookings {
        groups.entry(name(booking)).or_default().add(booking.usage, *cost);
    }
    let mut lines: Vec<_> =
        groups.into_iter().map(|(name, spent)| UsageLine { name, session: None, spent }).collect();
    let cost = |line: &UsageLine| line.spent.cost.unwrap_or(0.0);
    lines.sort_by(|a, b| {
        cost(b)
            .total_cmp(&cost(a))
            .then(b.spent.usage.input.cmp(&a.spent.usage.input))
            .then(a.name.cmp(&b.name))
    });
    lines
}

async fn turns(agent: &Agent, session: &SessionId, since: Timestamp) -> Result<Vec<UsageLine>> {
    let head = agent.store.session(session).await?.head;
    let (mut lines, mut name) = (Vec::new(), String::new());
    for event in agent.store.path(&head, None, u32::MAX).await? {
        match &event.body {
            EventBody::User(message) if !message.steered => name = excerpt(&message.text, 60),
            EventBody::TurnEnd(_) if event.session == *session && event.time >= since => {
                lines.push(UsageLine {
                    name: name.clone(),
                    session: None,
                    spent: turn(agent, &event).await?,
                });
            }
            _ => {}
        }
    }
    Ok(lines)
}
