//! The timeline.

use coppice_agent::SecretFiles;
use coppice_protocol::{Caller, GetTimeline, Result, TimelineFilter, TimelinePage};

use crate::Host;

const MAX_PAGE_NODES: u32 = 2000;

impl Host {
    pub(crate) async fn timeline(&self, caller: Caller, call: GetTimeline) -> Result<TimelinePage> {
        let GetTimeline { workspace, session, with_person, path, paths, offset, limit } = call;
        let path = path.filter(|path| !path.is_empty());
        let filter = TimelineFilter {
            session: session.clone(),
            with_person,
            path,
            paths,
            ..TimelineFilter::default()
        };
        let mut timeline = self.agent.timeline(&workspace, filter, offset, limit.min(MAX_PAGE_NODES)).await?;
        if caller == Caller::Program {
            timeline.nodes.iter_mut().for_each(SecretFiles::leave_out_of_node);
        }
        Ok(TimelinePage { causes: self.agent.causes(&timeline.nodes, session.as_ref()).await?, timeline })
    }
}
