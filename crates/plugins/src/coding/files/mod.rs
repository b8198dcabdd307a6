//! `read`, `write` and `edit`, and keeping the model from acting on files that have changed.

pub(crate) mod disk;
mod edit;
mod read;
mod seen;
mod text;
mod write;

use std::sync::Arc;

use async_trait::async_trait;
use coppice_agent::{About, Access, AnyTool, Intent, Moment, Places, Plugin, StepContext};
use coppice_protocol::{Context, Result};
pub(crate) use read::shown;

const ID: &str = "files";

pub struct Files;

#[async_trait]
impl Plugin for Files {
    fn about(&self) -> About {
        About { id: ID, name: "Files", summary: "Reads, writes and edits files." }
    }

    fn tools(&self) -> Vec<Arc<dyn AnyTool>> {
        vec![Arc::new(read::Read), Arc::new(write::Write), Arc::new(edit::Edit)]
    }

    async fn context(&self, step: &StepContext<'_>) -> Result<Vec<Context>> {
        Ok(match step.moment {
            Moment::TurnStart => seen::news(step).await?.into_iter().collect(),
            Moment::Step | Moment::Idle => Vec::new(),
        })
    }
}

fn intent(path: &str, places: &Places, access: fn(std::path::PathBuf) -> Access) -> Result<Intent> {
    let path = places.resolve(path)?;
    Ok(Intent::new(places.display(&path), access(path)))
}

/// Each line on a new one after `sign`, as in a diff.
fn marked(sign: char, text: &str) -> String {
    text.lines().map(|line| format!("\n{sign} {line}")).collect()
}
