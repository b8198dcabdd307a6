//! WebKit compiles code and finds fonts on first use, which doubles the time of the first chat that
//! is opened. So a window that starts without a chat draws the newest one once, out of sight.

use std::time::Duration;

use coppice_protocol::{Activity, Row, RowBody};

use super::{Conversation, Transcript};
use crate::prelude::*;

/// After the launch, and before a hand has reached a session.
const DELAY: Duration = Duration::from_millis(300);
/// Laying out more would hold up the first keys.
const LONG_REPLY_BYTES: usize = 8000;

pub fn rehearsal(framed: fn(Conversation, AnyView) -> AnyView) -> AnyView {
    let (app, session) = (app(), RwSignal::new(None));
    let begin = move || {
        if app.session.get_untracked().is_none() {
            // A busy one may hold a question, which nobody may answer unseen.
            let sessions = app.sessions.read_untracked();
            session.try_set(sessions.iter().find(|it| it.activity == Activity::Idle).map(|it| it.id.clone()));
        }
    };
    set_timeout(begin, DELAY);
    let stage = move |id: SessionId| {
        let mut conversation = Conversation::new(id, None);
        // Its views never hear that they were drawn, so the features that wait for that stay out of it.
        let drawn = std::mem::take(&mut conversation.drawn);
        Effect::new(move |_| drawn.get().then(|| session.set(None)));
        let is_long = |row: &ArcRwSignal<Row>| matches!(&row.read().body, RowBody::Text { text, .. } if text.len() > LONG_REPLY_BYTES);
        when(
            move || !conversation.rows().iter().any(is_long),
            move || view! { <div class="centre rehearsal" inert>{framed(conversation, view! { <Transcript conversation /> }.into_any())}</div> },
        )
    };
    keyed(move || session.get(), move |id| id.map(stage))
}
