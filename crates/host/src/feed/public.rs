//! What another program hears of the updates.

use std::collections::HashSet;

use coppice_agent::SecretFiles;
use coppice_protocol::{BranchNews, ChatChange, News, RowBody, RowKey, Update};

/// Sees one reader's updates in order.
#[derive(Default)]
pub struct PublicUpdates {
    /// The live rows that are known to hold the model's words.
    spoken: HashSet<RowKey>,
}

impl PublicUpdates {
    /// A program hears only of what it could ask for. The rest has the settings and the person's terminal.
    pub fn pass(&mut self, update: &Update) -> Option<Update> {
        match update {
            Update::Settings(_) => None,
            Update::Plugin { plugin, .. } if plugin != BranchNews::PLUGIN => None,
            Update::Chat { session, change } => {
                Some(Update::Chat { session: session.clone(), change: self.pass_change(change.clone())? })
            }
            Update::Session(detail) => {
                let mut detail = detail.clone();
                detail.approval.iter_mut().for_each(SecretFiles::leave_out_of_approval);
                Some(Update::Session(detail))
            }
            _ => Some(update.clone()),
        }
    }

    /// A call's output comes once it is stored: a piece of it does not say which file it is from.
    fn pass_change(&mut self, mut change: ChatChange) -> Option<ChatChange> {
        match &mut change {
            ChatChange::Stored { rows, .. } => {
                for row in rows {
                    self.spoken.remove(&row.key);
                    SecretFiles::leave_out_of_row(&mut row.body);
                }
            }
            ChatChange::Put { row } => {
                SecretFiles::leave_out_of_row(&mut row.body);
                match &mut row.body {
                    RowBody::Tool { output, .. } => output.clear(),
                    _ => _ = self.spoken.insert(row.key.clone()),
                }
            }
            ChatChange::Append { key, .. } if !self.spoken.contains(key) => return None,
            ChatChange::Append { .. } | ChatChange::Moved | ChatChange::Clear => {}
        }
        Some(change)
    }
}
