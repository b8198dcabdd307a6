//! Coppice's own JSON Lines: a session, its images and its events, and then each subagent's.

use std::{
    collections::{HashMap, HashSet},
    path::Path,
};

use base64::{Engine, engine::general_purpose::STANDARD};
use coppice_agent::{Agent, SecretFiles};
use coppice_protocol::{Error, ErrorCode, EventBody, EventId, Image, OriginKind, Result, SessionId};
use coppice_store::{Session, imports::Portable};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Loose,
    conveyor::Parcel,
    find::Opening,
    outlet::{self, Outlet},
    scribe::Scribe,
};

pub const SESSION: &str = "coppice-session";
const VERSION: u64 = 1;

pub async fn export(agent: &Agent, top: SessionId) -> Result<String> {
    let (mut text, mut sessions) = (String::new(), vec![agent.store.session(&top).await?]);
    sessions.extend(agent.store.all_subagents(&top).await?);
    let mut write = |line: Value| text.extend([line.to_string().as_str(), "\n"]);
    for Session { summary, head, model, totals, .. } in sessions {
        let lines = agent.store.lines(&summary.id).await?;
        let mut events = agent.store.path(&head, None, u32::MAX).await?;
        for line in &lines {
            events.extend(agent.store.path(&line.tip, Some(&line.base), u32::MAX).await?);
        }
        events.sort_by_key(|event| event.seq);
        events.dedup_by_key(|event| event.seq);
        let mut secret_files = SecretFiles::default();
        events.iter_mut().for_each(|event| secret_files.leave_out(&mut event.body));
        let session = Portable {
            id: summary.id,
            title: summary.title,
            cwd: summary.cwd,
            head,
            updated_at: summary.updated_at,
            origin: summary.origin,
            model,
            archived: summary.archived,
            pinned: summary.pinned,
            totals,
            lines,
        };
        write(json!({ "type": SESSION, "version": VERSION, "session": session }));
        for mut event in events {
            for image in images_of(&mut event.body).cloned().unwrap_or_default() {
                if let Ok((_, bytes)) = agent.load_image(&image, false).await {
                    write(json!({ "type": "image", "id": image.id, "data": STANDARD.encode(bytes) }));
                }
            }
            write(
                json!({ "type": "event", "id": event.id, "parent": event.parent, "time": event.time, "body": event.body }),
            );
        }
    }
    Ok(text)
}

fn images_of(body: &mut EventBody) -> Option<&mut Vec<Image>> {
    match body {
        EventBody::User(message) => Some(&mut message.images),
        EventBody::ToolResult(result) => Some(&mut result.card.images),
        _ => None,
    }
}

/// Ids become the names of files.
fn checked(id: &str) -> Result<String> {
    let is_id =
        (1..=64).contains(&id.len()) && id.bytes().all(|it| it.is_ascii_lowercase() || it.is_ascii_digit());
    if is_id { Ok(id.into()) } else { Err(Error::invalid("It holds an id that Coppice did not write.")) }
}

fn session(line: &Value) -> Result<Portable> {
    if line["version"].count() > VERSION {
        return Err(Error::new(ErrorCode::NewerVersion, "It was written by a newer version of Coppice."));
    }
    let mut session = Portable::deserialize(&line["session"])
        .map_err(|cause| Error::invalid(format!("Its session cannot be read: {cause}.")))?;
    checked(session.id.as_str())?;
    // Its worktree or its tree of thoughts does not come along.
    for origin in session.origin.iter_mut().filter(|origin| origin.kind != OriginKind::Subagent) {
        origin.kind = OriginKind::Fork;
    }
    Ok(session)
}

pub fn opening(line: &Value) -> Result<Opening> {
    let Portable { id, cwd, origin, .. } = session(line)?;
    Ok(Opening { id, conversation: None, cwd, origin, hides_forks: false, read })
}

/// One session of the file, as far as it has been read.
struct Reading {
    session: Portable,
    events: HashSet<EventId>,
    last: EventId,
    /// An image is encoded afresh when it is stored, which may change its id.
    images: HashMap<String, Image>,
}

fn read(path: &Path, scribe: &mut Scribe) -> Result<()> {
    let mut reading: Option<Reading> = None;
    outlet::read(path, &[], scribe, &mut |scribe, line| {
        let out = &mut scribe.out;
        match (line["type"].text(), &mut reading) {
            (SESSION, reading) => {
                let session = session(&line)?;
                if let Some(earlier) = reading.take() {
                    earlier.end(out);
                    out.send(Parcel::Begin(session.id.clone()));
                }
                let last = session.head.clone();
                *reading = Some(Reading { session, events: HashSet::new(), last, images: HashMap::new() });
            }
            ("image", Some(reading)) => {
                let image = out.encoded_image("image", line["data"].text());
                reading.images.extend(image.map(|image| (line["id"].text().into(), image)));
            }
            ("event", Some(reading)) => reading.event(&line, out)?,
            _ => {}
        }
        Ok(true)
    })?;
    reading.into_iter().for_each(|reading| reading.end(&mut scribe.out));
    Ok(())
}

impl Reading {
    fn event(&mut self, line: &Value, out: &mut Outlet) -> Result<()> {
        let id = EventId(checked(line["id"].text())?);
        let mut body = EventBody::deserialize(&line["body"]).unwrap_or(EventBody::Unknown);
        if let Some(images) = images_of(&mut body) {
            let stored =
                |old: &Image| Some(Image { name: old.name.clone(), ..self.images.get(&old.id)?.clone() });
            *images = images.iter().filter_map(stored).collect();
        }
        // The event before stands in for a parent whose line was damaged.
        let parent = line["parent"].as_str().map(EventId::from).filter(|parent| self.events.contains(parent));
        let parent = parent.or_else(|| (!self.events.is_empty()).then(|| self.last.clone()));
        let is_later_kind = body == EventBody::Unknown
            && line["body"]["type"].is_string()
            && EventBody::deserialize(&line["body"]).is_ok();
        let json = if is_later_kind { serde_json::to_vec(&line["body"]) } else { serde_json::to_vec(&body) };
        out.push(
            id.clone(),
            parent,
            line["time"].time().unwrap_or(0),
            &body,
            &json.map_err(Error::internal)?,
        );
        self.events.insert(id.clone());
        self.last = id;
        Ok(())
    }

    /// A file that was cut short keeps what it has.
    fn end(self, out: &mut Outlet) {
        let Self { mut session, events, last, .. } = self;
        if !events.contains(&session.head) {
            out.warn("It ends before the session does.".into());
            session.head = last;
        }
        session.lines.retain(|line| events.contains(&line.base) && events.contains(&line.tip));
        if !events.is_empty() {
            out.end(session, events.len() as i64);
        }
    }
}
