//! Work outside this machine, in a run that a model started.

use coppice_protocol::{Permission, Result};

use crate::{Question, Step};

impl Step {
    /// Asks the person first, unless they started the run themselves or gave its session full access.
    pub async fn consent(&self, title: &str, what: &str) -> Result<()> {
        let is_trusted =
            self.run.is_by_person() || self.run.session().await?.permission == Permission::DangerFullAccess;
        if is_trusted && self.status_of("consent").is_none() {
            return Ok(());
        }
        let question = Question::new(title, quoted(what)).choices(&["approve", "stop"]);
        self.ask_person("consent", question).await.map(drop)
    }
}

/// Markdown that shows text from elsewhere as it is.
pub fn quoted(text: &str) -> String {
    text.split(['\n', '\r']).map(|line| format!("    {line}\n")).collect()
}
