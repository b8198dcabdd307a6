//! The actions, rules and rankings that any preset can use.

use std::time::Duration;

use async_trait::async_trait;
use coppice_agent::Access;
use coppice_protocol::{BoardTask, Error, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    Action, Parts, Step, arguments,
    engine::{HOST, majority, unanimous},
    preset::plain,
    schedule::by_priority,
};

const NAMES: [&str; 8] = ["value", "command", "read", "write", "artifact", "mail", "record", "tasks"];

pub fn register(parts: &mut Parts) {
    parts.actions.extend(NAMES.map(|name| Box::new(BuiltIn(name)) as Box<dyn Action>));
    parts.rules.extend([("unanimous", unanimous as crate::Rule), ("majority", majority)]);
    parts.rankings.push(("priority", by_priority));
}

struct BuiltIn(&'static str);

#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "lowercase", deny_unknown_fields)]
enum Call {
    Command {
        command: String,
        /// Read by [`Action::is_safe`].
        #[serde(default, rename = "repeatable")]
        _repeatable: bool,
        timeout_seconds: Option<u64>,
    },
    Read {
        path: String,
    },
    Write {
        path: String,
        text: Value,
    },
    Artifact {
        path: String,
        #[serde(default)]
        title: String,
    },
    Mail {
        to: String,
        text: Value,
    },
    Record {
        kind: String,
        id: Value,
        value: Value,
    },
    Tasks {
        add: Vec<BoardTask>,
    },
}

#[async_trait]
impl Action for BuiltIn {
    fn name(&self) -> &'static str {
        self.0
    }

    fn is_safe(&self, with: &Value) -> bool {
        self.0 != "command" || with["repeatable"] == true
    }

    async fn run(&self, step: &Step, mut with: Value) -> Result<Value> {
        let run = &step.run;
        match with.as_object_mut() {
            Some(fields) if self.0 != "value" => fields.insert("action".into(), self.0.into()),
            _ if self.0 == "value" => return Ok(with),
            _ => None,
        };
        Ok(match arguments(with)? {
            Call::Command { command, timeout_seconds, .. } => {
                let ran =
                    run.command(&command, None, Duration::from_secs(timeout_seconds.unwrap_or(1800))).await?;
                ran.fault(&command).map_or(Ok(ran.output.into()), |fault| Err(Error::invalid(fault)))?
            }
            Call::Read { path } => {
                let file = run.resolve(&path).await?;
                run.obey_rules(Access::Read(file.clone())).await?;
                let text = coppice_agent::read_text(&file)?;
                text.ok_or_else(|| Error::not_found(format!("{path} does not exist.")))?.into()
            }
            Call::Write { path, text } => run.write_file(&path, plain(&text)).await.map(|()| path.into())?,
            Call::Artifact { path, title } => {
                run.artifact(run.resolve(&path).await?, &title).await.map(|()| path.into())?
            }
            Call::Mail { to, text } => {
                run.send_once(step.key(), &to, &plain(&text)).await.map(|()| Value::Null)?
            }
            Call::Record { kind, id, value } => {
                run.put(&kind, &plain(&id), value.clone()).await.map(|()| value)?
            }
            Call::Tasks { add } => {
                let mut ids = Vec::new();
                for (mut task, number) in add.into_iter().zip(1..) {
                    // The same id on a resume, so that nothing is added twice.
                    if task.id.is_empty() {
                        task.id = format!("{}-{number}", step.key().replace('/', "-"));
                    }
                    ids.push(run.add_task(task).await?.id);
                }
                json!(ids)
            }
        })
    }
}

impl crate::Run {
    /// A step that was interrupted just after it sent its mail does not send it again.
    async fn send_once(&self, step: &str, to: &str, text: &str) -> Result<()> {
        let was_sent = {
            let state = self.state();
            let since = state.steps.get(step).map_or(0, |step| step.mail_before);
            state.mail[since..].iter().any(|(mail, _)| mail.from == HOST && mail.text == text)
        };
        if was_sent { Ok(()) } else { self.send(HOST, to, text).await.map(drop) }
    }
}
