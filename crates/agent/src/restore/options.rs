//! What plugins offer in the preview of a rewind, and telling them once it is applied.

use std::sync::Arc;

use coppice_protocol::{Event, FileChoices, RestoreOption, RestoredFile, Result};
use coppice_store::{Move, Session};
use coppice_workspace::Goal;

use super::course::Course;
use crate::{Agent, RewindOption, Rewound};

fn is_ticked(offer: &RewindOption, choices: &FileChoices) -> bool {
    choices.options.iter().any(|id| id == offer.id)
}

/// An unticked option stands in for its files, which leave the list.
pub(super) fn shown(
    offers: Vec<RewindOption>,
    choices: &FileChoices,
    files: &mut Vec<RestoredFile>,
) -> Vec<RestoreOption> {
    let show = |mut offer: RewindOption| {
        offer
            .items
            .extend(files.iter().map(|file| &file.path).filter(|path| offer.files.contains(path)).cloned());
        if !is_ticked(&offer, choices) {
            files.retain(|file| !offer.files.contains(&file.path));
        }
        (!offer.items.is_empty()).then(|| RestoreOption {
            id: offer.id.into(),
            text: offer.text.into(),
            items: offer.items,
        })
    };
    offers.into_iter().filter_map(show).collect()
}

impl Agent {
    /// Also has `choices` leave the files of unticked options alone.
    pub(super) async fn offers(
        self: &Arc<Self>,
        course: &Course,
        withdrawn: &[Event],
        choices: &mut FileChoices,
    ) -> Result<Vec<RewindOption>> {
        // A redo reverses whatever was done, and a rollback does just what it says.
        let takes_turns_back =
            matches!(course.goal, Some(Goal::Steps { .. } | Goal::Resume(_))) || !withdrawn.is_empty();
        let mut offers = Vec::new();
        for plugin in
            self.enabled_plugins().iter().filter(|_| takes_turns_back && course.head_move.reverses.is_none())
        {
            offers.extend(plugin.rewind_options(self, &course.session, withdrawn).await?);
        }
        let kept: Vec<_> = offers
            .iter()
            .filter(|offer| !is_ticked(offer, choices))
            .flat_map(|offer| offer.files.clone())
            .collect();
        choices.untick.extend(kept);
        Ok(offers)
    }

    /// The move has happened, whatever a plugin makes of it.
    pub(super) async fn announce_move(self: &Arc<Self>, session: &Session, done: &Move, options: &[String]) {
        let Ok(path) = self.store.divergence(&done.from, &done.to).await else { return };
        let forks = done.landing != done.session;
        let rewound = Rewound { session, withdrawn: &path.left, returned: &path.entered, forks, options };
        for plugin in self.enabled_plugins() {
            if let Err(error) = plugin.rewound(self, &rewound).await {
                tracing::warn!(plugin = plugin.about().id, %error, "a plugin did not follow a rewind");
            }
        }
    }
}
