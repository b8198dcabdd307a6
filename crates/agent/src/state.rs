//! Reading and changing a [`SessionState`], from a tool, a command or a panel.

use std::{collections::HashMap, sync::Arc};

use coppice_protocol::{Event, EventBody, Result, SessionId, SessionState};
use serde_json::Value;

use crate::{Agent, Conversation, Fold, Signal, run::Log};

#[derive(Default)]
struct States(HashMap<String, Value>);

impl Fold for States {
    fn apply(&mut self, event: &Event) {
        if let EventBody::State { key, value } = &event.body {
            self.0.insert(key.clone(), value.clone());
        }
    }
}

impl Conversation {
    /// As of the start of the step, with no query. [`Store::state`](coppice_store::Store::state) has later changes too.
    pub fn state<S: SessionState>(&self) -> S {
        self.fold(|states: &States| S::deserialize(states.0.get(S::KEY)?).ok()).unwrap_or_default()
    }
}

impl Agent {
    /// The change is stored at once. It is logged now if the session is idle, and else between two steps.
    pub async fn change_state<S: SessionState, T>(
        self: &Arc<Self>,
        session: &SessionId,
        change: impl FnOnce(&mut S) -> Result<T>,
    ) -> Result<T> {
        let answer = self.store.change_state(session, change).await?;
        if self.run(session).is_none() {
            self.wake(session).await?;
        }
        self.signal(Signal::Changed(session.clone()));
        Ok(answer)
    }

    pub async fn set_state<S: SessionState>(self: &Arc<Self>, session: &SessionId, value: S) -> Result<()> {
        self.change_state(session, |state| Ok(std::mem::replace(state, value))).await.map(drop)
    }
}

impl Log {
    pub async fn take_states(&mut self) -> Result<()> {
        let events =
            self.agent.store.deliver_states(self.id(), self.conversation.head(), &self.session.totals);
        for event in events.await? {
            self.adopt(event).await;
        }
        Ok(())
    }
}
