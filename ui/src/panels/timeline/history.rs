//! A workspace's checkpoints. The newest come at once, and older pages follow behind them.

use std::{collections::HashMap, time::Duration};

use coppice_protocol::{
    Author, Cause, ChatChange, CheckpointId, EventId, GetTimeline, TimelineNode, TimelinePage, Update,
};

use crate::{prelude::*, state::listen};

const FIRST_PAGE: u32 = 200;
const PAGE: u32 = 1000;
/// Lets what is on screen load its diff before the older pages take their turn.
const HEAD_START: Duration = Duration::from_millis(200);
/// Enough to say what a small step touched.
const PATHS: u32 = 3;

#[derive(Clone, Copy)]
pub struct History {
    /// Newest first.
    pub nodes: RwSignal<Vec<TimelineNode>>,
    /// Counting those still on their way.
    pub total: RwSignal<usize>,
    /// The newest page, for its loading and error states.
    pub state: Loaded<TimelinePage>,
    causes: RwSignal<HashMap<EventId, Cause>>,
}

impl History {
    /// `filter` gives the session, if only one is wanted, and part of a path.
    pub fn open(
        workspace: WorkspaceId,
        filter: impl Fn() -> (Option<SessionId>, String) + Send + Sync + 'static,
    ) -> Self {
        let id = workspace.clone();
        let request = Memo::new(move |_| {
            let (workspace, (session, path)) = (id.clone(), filter());
            let path = Some(path.trim().to_owned());
            GetTimeline {
                workspace,
                session,
                with_person: true,
                path,
                paths: PATHS,
                offset: None,
                limit: FIRST_PAGE,
            }
        });
        let fetcher = Fetcher {
            request,
            nodes: RwSignal::default(),
            total: RwSignal::default(),
            causes: RwSignal::default(),
            complete: StoredValue::new(None),
            round: StoredValue::new(0),
        };
        let state = load(move || request.get());
        Effect::new(move |_| {
            let (page, is_latest) = (state.with(TimelinePage::clone)?, !state.pending.get());
            (is_latest || fetcher.is_complete()).then(|| fetcher.catch_up(page))
        });
        listen(move |numbered| {
            match &numbered.update {
                Update::Files(changed) if *changed == workspace => {}
                // Which messages are abandoned may have changed on any page.
                Update::Chat { change: ChatChange::Moved, .. } | Update::Resync => {
                    fetcher.complete.set_value(None)
                }
                _ => return,
            }
            state.reload();
        });
        Self { nodes: fetcher.nodes, total: fetcher.total, causes: fetcher.causes, state }
    }

    pub fn node(self, index: usize) -> Option<TimelineNode> {
        self.nodes.read().get(index).cloned()
    }

    pub fn position(self, checkpoint: &CheckpointId) -> Option<usize> {
        self.nodes.read().iter().position(|node| node.checkpoint == *checkpoint)
    }

    pub fn cause(self, node: &TimelineNode) -> Option<Cause> {
        self.causes.read().get(message_of(node)?).cloned()
    }
}

/// The user message that a node answers, where that is certain.
pub fn message_of(node: &TimelineNode) -> Option<&EventId> {
    node.steps.first().filter(|_| node.author == Author::Agent).map(|step| &step.message)
}

#[derive(Clone, Copy)]
struct Fetcher {
    request: Memo<GetTimeline>,
    nodes: RwSignal<Vec<TimelineNode>>,
    total: RwSignal<usize>,
    causes: RwSignal<HashMap<EventId, Cause>>,
    /// The request whose older nodes are up to date, or on their way.
    complete: StoredValue<Option<GetTimeline>>,
    /// Counts the passes over the older pages. Only the last one goes on.
    round: StoredValue<u64>,
}

impl Fetcher {
    fn is_complete(self) -> bool {
        self.complete.read_value().as_ref() == Some(&self.request.read_untracked())
    }

    /// Takes in the newest page, and asks for older ones only if those that are here may be wrong.
    fn catch_up(self, page: TimelinePage) {
        let (request, older, was_complete) =
            (self.request.get_untracked(), page.timeline.offset, self.is_complete());
        self.complete.set_value(Some(request.clone()));
        self.total.set(page.timeline.total as usize);
        self.learn(page.causes);
        let holds = join(&mut self.nodes.write(), page.timeline.nodes, older as usize);
        if !(was_complete && holds) {
            self.round.update_value(|round| *round += 1);
            let rest = self.fetch_older(request, older, self.round.get_value());
            set_timeout(move || app().attempt(rest), HEAD_START);
        }
    }

    async fn fetch_older(self, request: GetTimeline, mut end: u32, round: u64) -> Result<()> {
        while end > 0 {
            let offset = end.saturating_sub(PAGE);
            let page =
                call(GetTimeline { offset: Some(offset), limit: end - offset, ..request.clone() }).await?;
            if self.round.try_get_value() != Some(round) {
                break;
            }
            self.learn(page.causes);
            // New nodes may have come meanwhile, so the place is counted from the oldest.
            let (mut nodes, total) = (self.nodes.write(), self.total.get_untracked());
            let [first, last] = [end, offset].map(|at| total.saturating_sub(at as usize).min(nodes.len()));
            nodes.splice(first..last, page.timeline.nodes.into_iter().rev());
            end = offset;
        }
        Ok(())
    }

    fn learn(self, causes: Vec<Cause>) {
        self.causes.write().extend(causes.into_iter().map(|cause| (cause.message.clone(), cause)));
    }
}

/// Puts the newest `page` (oldest first) in front of the known nodes that are older than it.
/// True if those, `older` in all, are sure to be unchanged.
fn join(known: &mut Vec<TimelineNode>, page: Vec<TimelineNode>, older: usize) -> bool {
    let seam =
        page.first().and_then(|oldest| known.iter().position(|node| node.checkpoint == oldest.checkpoint));
    let seam = seam.map(|at| at + 1).filter(|seam| known.len() - seam <= older);
    // A restore marks earlier nodes as undone, however old they are.
    let has_restore = page.iter().skip(seam.unwrap_or(0)).any(|node| node.author == Author::Restore);
    known.splice(..seam.unwrap_or(known.len()), page.into_iter().rev());
    seam.is_some() && !has_restore
}

#[cfg(test)]
pub mod tests {
    use super::*;

    /// Each node is named after its number, and follows the one before.
    pub fn nodes(numbers: impl Iterator<Item = u32>) -> Vec<TimelineNode> {
        let node = |number: u32| TimelineNode {
            checkpoint: format!("c{number}").into(),
            previous: number.checked_sub(1).map(|before| format!("c{before}").into()),
            time: 0,
            author: Author::Agent,
            label: String::new(),
            session: None,
            steps: Vec::new(),
            restore: None,
            added: 1,
            modified: 0,
            deleted: 0,
            undone: 0,
            paths: Vec::new(),
        };
        numbers.map(node).collect()
    }

    #[test]
    fn a_new_step_costs_one_page() {
        let mut known = nodes((0..6).rev());
        assert!(join(&mut known, nodes(4..7), 4));
        assert_eq!(known, nodes((0..7).rev()));
    }

    #[test]
    fn a_restore_a_gap_or_pruning_puts_older_pages_in_doubt() {
        let mut restore = nodes(4..7);
        restore[2].author = Author::Restore;
        assert!(!join(&mut nodes((0..6).rev()), restore, 4));
        for (page, older) in [(8..11, 8), (3..6, 1)] {
            let mut known = nodes((0..6).rev());
            assert!(!join(&mut known, nodes(page.clone()), older));
            assert_eq!(known, nodes(page.rev()));
        }
    }
}
