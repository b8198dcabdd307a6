//! What a model may not have a run do unasked.

use coppice_protocol::{GateFinding, Ground, Permission, Result, RuleEffect};

use crate::{Question, Run, Step, Verdict};

impl Run {
    /// Why the agent could not have run this command unasked.
    pub(crate) async fn objection(&self, command: &str) -> Result<Option<GateFinding>> {
        let permission = self.session().await?.permission;
        let sandboxed = permission != Permission::DangerFullAccess;
        let found = self.agent.try_command(self.cwd(), command, sandboxed).await?;
        let applies = match found.ground {
            _ if permission == Permission::Auto => true,
            Ground::Rule(_) | Ground::BrokenRule(_) | Ground::Danger(_) => true,
            // Outside `auto` it matters only if a program might be hiding from a rule.
            Ground::Unclear(_) => self
                .agent
                .forecast_command(self.cwd(), command, sandboxed, false)
                .await?
                .is_some_and(|it| it.effect != RuleEffect::Allow),
            _ => false,
        };
        let finding = Verdict::finding("GATE_RULE", format!("`{command}`: {}", found.ground));
        Ok((applies && found.effect != RuleEffect::Allow).then_some(finding))
    }
}

impl Step {
    /// For work outside this machine. Asks the person first, unless they started the run themselves or gave its session full access.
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
