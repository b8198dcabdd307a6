//! The `auto` permission's settings, status and limits.

use std::path::Path;

use coppice_protocol::{
    AutoStatus, Error, ErrorCode, Forecast, Ground, JudgeStages, ModelChoice, Result, RuleEffect, SessionId,
};
use serde::Deserialize;

use super::Case;
use crate::{Access, Agent, Config, Intent, Places, turn::Turn};

const MAX_DENIALS_IN_A_ROW: usize = 3;
const MAX_DENIALS: usize = 20;
const SHOWN_DECISIONS: u32 = 20;
const SUBJECT_CHARS: usize = 300;

/// `[plugins.permissions]`, whose keys arrive in lower case.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Table {
    #[serde(alias = "llmjudge")]
    llm_judge: bool,
    #[serde(alias = "judgestages")]
    judge_stages: Option<String>,
    judge_model: Option<String>,
    #[serde(alias = "defaultdecision")]
    default_decision: Option<String>,
}

#[derive(Default)]
pub(crate) struct AutoSettings {
    pub judge: Option<JudgeStages>,
    pub judge_model: Option<ModelChoice>,
    /// What nothing else decides is denied, where it would be asked.
    pub denies: bool,
}

impl AutoSettings {
    pub fn of(config: &Config) -> Result<Self> {
        let table: Table = config.plugin_settings("permissions")?;
        let wrong = |what: &str| {
            Error::new(ErrorCode::Config, format!("config.toml, [plugins.permissions]: {what}."))
        };
        let word = |value: Option<String>| value.map(|word| word.trim().to_lowercase());
        let stages = match word(table.judge_stages).as_deref() {
            Some("fast") => JudgeStages::Fast,
            Some("thinking") => JudgeStages::Thinking,
            Some("both") | None => JudgeStages::Both,
            Some(_) => return Err(wrong("judge_stages is fast, thinking or both")),
        };
        let denies = match word(table.default_decision).as_deref() {
            Some("ask") | None => false,
            Some("deny") => true,
            Some(_) => return Err(wrong("default_decision is ask or deny")),
        };
        let judge_model = table.judge_model.map(|name| {
            let (provider, model) =
                name.trim().split_once('/').ok_or_else(|| wrong("judge_model is PROVIDER/MODEL"))?;
            Ok(ModelChoice { provider: provider.to_lowercase(), model: model.into(), effort: None })
        });
        Ok(Self { judge: table.llm_judge.then_some(stages), judge_model: judge_model.transpose()?, denies })
    }

    pub fn otherwise(&self) -> RuleEffect {
        if self.denies { RuleEffect::Deny } else { RuleEffect::Ask }
    }
}

impl Config {
    pub fn check_auto_settings(&self) -> Result<()> {
        AutoSettings::of(self).map(drop)
    }
}

impl Agent {
    pub async fn auto_status(&self, session: Option<&SessionId>) -> Result<AutoStatus> {
        let settings = self.config().and_then(|config| AutoSettings::of(&config));
        let problem = settings.as_ref().err().map(|error| error.message.clone());
        let settings = settings.unwrap_or_default();
        let decisions = self.store.decisions(session, None, SHOWN_DECISIONS).await?;
        Ok(AutoStatus { judge: settings.judge, otherwise: settings.otherwise(), problem, decisions })
    }

    /// See [`TryCommand`](coppice_protocol::TryCommand).
    pub async fn try_command(&self, folder: &Path, command: &str, sandboxed: bool) -> Result<Forecast> {
        let found = self.forecast_command(folder, command, sandboxed, true).await?;
        let otherwise = AutoSettings::of(&*self.config()?).unwrap_or_default().otherwise();
        Ok(found.unwrap_or(Forecast { effect: otherwise, ground: Ground::NoRule }))
    }

    /// What the rules say of a command, and with `auto` the built-in lists too.
    pub async fn forecast_command(
        &self,
        folder: &Path,
        command: &str,
        sandboxed: bool,
        auto: bool,
    ) -> Result<Option<Forecast>> {
        let places = Places {
            workspace: folder.into(),
            scratch: self.scratch("trial"),
            config: self.options.config_folder.clone(),
            private: self.private_folders(),
        };
        let access =
            Access::Command { text: command.into(), folder: folder.into(), widening: Default::default() };
        let (intent, rules) = (Intent::new(command, access), self.rules(Some(folder)).await?);
        Ok(Case::new("bash", &intent, &places, &rules, sandboxed).forecast(auto))
    }
}

/// One line, and never a file's content.
pub(crate) fn logged_subject(intent: &Intent, places: &Places) -> String {
    let text = match &intent.access {
        Access::Command { text, .. } | Access::Fetch(text) => text.trim().replace('\n', " ⏎ "),
        Access::Read(path) | Access::Write(path) => places.display(path),
        Access::None | Access::External { .. } => intent.subject.clone(),
    };
    coppice_store::excerpt(&text, SUBJECT_CHARS)
}

/// Fails once `auto` has denied so much that the person should look.
pub(crate) async fn check_denials(turn: &Turn<'_>) -> Result<()> {
    let decisions = turn.log.agent.store.decisions(None, Some(&turn.message), u32::MAX).await?;
    let in_a_row = decisions.iter().take_while(|it| !it.allowed).filter(|it| it.is_denial()).count();
    let in_all = decisions.iter().filter(|it| it.is_denial()).count();
    let count = match (in_a_row, in_all) {
        (MAX_DENIALS_IN_A_ROW.., _) => format!("{in_a_row} calls in a row"),
        (_, MAX_DENIALS..) => format!("{in_all} calls"),
        _ => return Ok(()),
    };
    Err(Error::new(
        ErrorCode::Forbidden,
        format!("The auto permission denied {count}, so the turn was stopped."),
    )
    .with_hint("Give guidance, add a rule, or choose another permission. /permissions shows the decisions."))
}
