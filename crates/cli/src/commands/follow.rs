//! Staying with running work until it ends, and answering its questions.

use std::collections::{HashSet, VecDeque};

use coppice_host::Subscription;
use coppice_protocol::{
    Activity, AnswerApproval, Approval, EndJobsWhenIdle, Error, EventId, GetChat, GetSession, JobEnd,
    JobInfo, ListSessions, Result, SessionDetail, SessionId, Stop, TurnStatus, Update,
};
use serde_json::json;

use super::{
    progress::Progress,
    run::{Ending, failed},
};
use crate::{client::Client, terminal};

const PAGE_EVENTS: u32 = 500;

/// Shows the message's turn, in whichever process it runs, and the turns that a goal, a job or a
/// subagent then starts, until nothing is left to do.
pub(super) async fn follow(
    client: &Client,
    session: &SessionId,
    message: EventId,
    mut updates: Subscription,
    interruption: impl Future<Output = ()>,
) -> Result<Ending> {
    let mut progress = Progress::new(message.clone(), client.json);
    let mut interruption = std::pin::pin!(interruption);
    let (mut stopped, mut over, mut cut_short) = (false, false, false);
    let (mut asked, mut unasked) = (HashSet::new(), VecDeque::new());
    let mut question = None;
    // It fails only when jobs are switched off.
    _ = client.call(EndJobsWhenIdle).await;
    let waiting = 'following: loop {
        if question.is_none() {
            question = unasked.pop_front().map(|(of, title, approval): (SessionId, String, Approval)| {
                Box::pin(async move {
                    if of != *session {
                        terminal::note(&format!("\nIn \"{title}\":"));
                    }
                    ask(client, &of, approval).await;
                })
            });
        }
        let batch = tokio::select! {
            batch = updates.next() => batch,
            () = client.host.settled(), if over => break false,
            () = &mut interruption, if !stopped => {
                (stopped, cut_short) = (true, over);
                client.call(Stop { session: session.clone() }).await?;
                continue;
            }
            Some(()) = async { question.as_mut()?.await; Some(()) } => {
                question = None;
                continue;
            }
        };
        for update in batch.into_iter().map(|numbered| numbered.update) {
            match update {
                Update::Chat { session: of, change } if of == *session => {
                    progress.show(change);
                    if progress.lost_its_log() {
                        break 'following false;
                    }
                }
                Update::Capturing { progress, .. } => terminal::progress(progress),
                Update::SessionDeleted(of) if of == *session => {
                    return Err(Error::not_found("The session was deleted."));
                }
                Update::Session(detail) if detail.approval.is_some() => {
                    let SessionDetail { summary, approval, .. } = *detail;
                    let new = approval.filter(|approval| asked.insert(approval.id.clone()));
                    unasked.extend(new.map(|approval| (summary.id, summary.title, approval)));
                }
                Update::Plugin { .. } => {
                    let killed = update.news::<JobInfo>().filter(|job| job.end == Some(JobEnd::Killed));
                    killed.iter().for_each(|job| terminal::note(&format!("· job {job}")));
                }
                Update::Session(detail)
                    if detail.summary.id != *session || detail.summary.activity == Activity::Running => {}
                // An update may predate the message, so only the session as it is now can say that it is over.
                Update::Session(_) | Update::Resync => {
                    let now = client.call(page(session, None, 1)).await?.session;
                    let waits_elsewhere = now.summary.activity == Activity::Waiting
                        && now.approval.is_none()
                        && asked.is_empty();
                    over = is_over(&now, &message);
                    if waits_elsewhere || over && (stopped || progress.has_broken_off()) {
                        break 'following waits_elsewhere;
                    }
                }
                _ => {}
            }
        }
    };
    catch_up(client, session, &mut progress).await?;
    let (text, end) = progress.finish(session);
    let session = session.clone();
    Ok(match end {
        Some(end) => {
            let extra = vec![("usage", json!(end.totals.usage))];
            match (end.status, &end.error) {
                (TurnStatus::Completed, _) if !cut_short => {
                    Ending { session, status: "completed", text, extra }
                }
                (_, Some(error)) => failed(session, text, error),
                _ => Ending { session, status: "interrupted", text, extra },
            }
        }
        None => {
            terminal::note(match waiting {
                true => "The session waits for an approval in another window. The message is in its queue.",
                false => {
                    "The session stopped before this message's turn ended. Any unsent message stays in its queue."
                }
            });
            Ending {
                session,
                status: if waiting { "waiting" } else { "interrupted" },
                text,
                extra: Vec::new(),
            }
        }
    })
}

fn is_over(detail: &SessionDetail, message: &EventId) -> bool {
    let still_due =
        detail.queue.iter().any(|queued| queued.id.as_str() == message.as_str() && !queued.parked);
    detail.summary.activity == Activity::Idle && !still_due
}

fn page(session: &SessionId, upto: Option<EventId>, limit: u32) -> GetChat {
    GetChat { session: session.clone(), upto, after: None, limit }
}

/// Shows whatever the stream had not brought by the time the session went idle.
async fn catch_up(client: &Client, session: &SessionId, progress: &mut Progress) -> Result<()> {
    let (mut pages, mut upto) = (Vec::new(), None);
    let head = client.call(GetSession { session: session.clone() }).await?.head;
    while !progress.has_ended_at(&head) {
        let page = client.call(page(session, upto, PAGE_EVENTS)).await?;
        let reached = page.rows.iter().any(|row| progress.knows(row));
        pages.push(page.rows);
        upto = page.earlier;
        if reached || upto.is_none() {
            break;
        }
    }
    let rows: Vec<_> = pages.into_iter().rev().flatten().collect();
    let from = rows.iter().position(|row| progress.knows(row)).unwrap_or(rows.len());
    rows.into_iter().skip(from).for_each(|row| progress.stored(row));
    Ok(())
}

/// Waits for the work that was started in other sessions, and asks its questions. False if it is interrupted.
pub(super) async fn outlast_other_work(client: &Client) -> bool {
    _ = client.call(EndJobsWhenIdle).await;
    let questions = async {
        // From the start of the stream, since a question may already be open.
        let (mut updates, mut asked) = (client.host.subscribe(Some(0)), HashSet::new());
        loop {
            updates.next().await;
            ask_approvals(client, &mut asked).await;
        }
    };
    tokio::select! {
        () = client.host.settled() => true,
        () = terminal::interruption() => false,
        never = questions, if client.interactive => never,
    }
}

/// Asks for what any session of this process waits for, unless it is among `asked`.
pub(super) async fn ask_approvals(client: &Client, asked: &mut HashSet<coppice_protocol::ApprovalId>) {
    let sessions = client.call(ListSessions).await.unwrap_or_default().sessions;
    for session in sessions.into_iter().filter(|session| session.activity == Activity::Waiting) {
        let open = client
            .call(GetSession { session: session.id.clone() })
            .await
            .ok()
            .and_then(|detail| detail.approval);
        if let Some(approval) = open.filter(|approval| asked.insert(approval.id.clone())) {
            terminal::note(&format!("\nIn \"{}\":", session.title));
            ask(client, &session.id, approval).await;
        }
    }
}

async fn ask(client: &Client, session: &SessionId, approval: Approval) {
    let allow = super::permissions::approve(client, session, &approval).await;
    let allow = allow.inspect_err(terminal::report).unwrap_or(false);
    if let Err(error) =
        client.call(AnswerApproval { session: session.clone(), approval: approval.id, allow }).await
    {
        terminal::report(&error);
    }
}
