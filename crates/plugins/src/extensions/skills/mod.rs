//! Skills. The model sees their names and descriptions, and loads a body when it needs one.

mod file;
mod library;
mod load;

use std::{path::Path, sync::Arc};

use async_trait::async_trait;
use coppice_agent::{About, Agent, AnyTool, CommandContext, Moment, Plugin, PluginRequest, StepContext};
use coppice_protocol::{
    Caller, Check, CommandInfo, CommandOutcome, Context, Delivery, Result, SkillInfo, SkillList,
    SkillRequest, route,
};
use coppice_store::{Mail, excerpt};
use serde_json::Value;

use self::library::{Library, Skill};
pub(crate) use self::library::{of_plugin, own_folder};
use crate::setup::new_messages;

const ID: &str = "skills";
const CATALOGUE: &str = "Skills";
/// Descriptions are cut shorter until the list fits in this. Names are never left out.
const CATALOGUE_BYTES: usize = 8 * 1024;
const DESCRIPTION_CHARS: [usize; 4] = [1024, 400, 160, 60];

pub struct Skills;

/// Each skill's command. One whose name a built-in command has gets `skill-` before it.
fn commands<'a>(agent: &Agent, library: &'a Library) -> Vec<(&'a Skill, Option<CommandInfo>)> {
    let taken: Vec<_> = agent.plugins().iter().flat_map(|plugin| plugin.commands()).collect();
    let command = |skill: &Skill| {
        let file::Parsed { name, hint, description, for_person, .. } = &skill.file;
        (*for_person && name.is_ascii()).then(|| CommandInfo {
            name: if taken.iter().any(|it| it.name == *name) {
                format!("skill-{name}")
            } else {
                name.clone()
            },
            usage: excerpt(hint, 40),
            summary: excerpt(description, 160),
        })
    };
    library.skills.iter().map(|skill| (skill, command(skill))).collect()
}

fn catalogue(library: &Library) -> Option<String> {
    let open: Vec<_> = library.skills.iter().map(|skill| &skill.file).filter(|file| file.for_model).collect();
    let described = |chars| {
        open.iter().map(|it| format!("\n- {}: {}", it.name, excerpt(&it.description, chars))).collect()
    };
    let list: Option<String> =
        DESCRIPTION_CHARS.into_iter().map(described).find(|list: &String| list.len() <= CATALOGUE_BYTES);
    let list = list.unwrap_or_else(|| open.iter().map(|file| format!("\n- {}", file.name)).collect());
    (!open.is_empty()).then(|| {
        format!(
            "These skills are there now. When one covers the task, load it first with the skill tool.{list}"
        )
    })
}

/// A preset or a role may leave the tool out.
fn may_load(step: &StepContext<'_>) -> bool {
    let mut tools = Skills.tools();
    step.agent.enabled_plugins().iter().for_each(|plugin| plugin.withhold(step.conversation, &mut tools));
    !tools.is_empty()
}

/// Those that the model may load in the folder.
pub async fn skill_names(agent: &Agent, folder: &Path) -> Vec<String> {
    let skills = Library::of(agent, Some(folder)).await.skills.into_iter();
    skills.filter(|skill| skill.file.for_model).map(|skill| skill.file.name).collect()
}

async fn list(agent: &Agent, folder: Option<&Path>) -> SkillList {
    let library = Library::of(agent, folder).await;
    let info = |(skill, command): (&Skill, _)| SkillInfo {
        name: skill.file.name.clone(),
        description: skill.file.description.clone(),
        path: skill.path.display().to_string(),
        personal: skill.personal,
        for_model: skill.file.for_model,
        command,
        body: crate::clip(&skill.file.body, 4000).into(),
    };
    SkillList {
        skills: commands(agent, &library).into_iter().map(info).collect(),
        problems: library.problems,
        path: library::own_folder(agent).display().to_string(),
    }
}

fn summary(list: SkillList) -> String {
    let line = |skill: &SkillInfo| match &skill.command {
        Some(command) => format!("/{}: {}", command.name, skill.description),
        None => format!("{}: {}", skill.name, skill.description),
    };
    let lines: Vec<_> = list.skills.iter().map(line).chain(list.problems).collect();
    match lines.is_empty() {
        true => format!("There are no skills. Put one in .agents/skills/NAME/SKILL.md, or in {}.", list.path),
        false => lines.join("\n"),
    }
}

#[async_trait]
impl Plugin for Skills {
    fn about(&self) -> About {
        About {
            id: ID,
            name: "Skills",
            summary: "Instructions in SKILL.md files, which the agent loads when a task calls for them.",
        }
    }

    fn tools(&self) -> Vec<Arc<dyn AnyTool>> {
        vec![Arc::new(load::Load)]
    }

    fn commands(&self) -> Vec<CommandInfo> {
        crate::commands(&[(ID, "", "List the skills")])
    }

    async fn found_commands(&self, agent: &Arc<Agent>, folder: &Path) -> Vec<CommandInfo> {
        commands(agent, &Library::of(agent, Some(folder)).await)
            .into_iter()
            .filter_map(|(_, it)| it)
            .collect()
    }

    /// A skill's command is sent as it was typed, so that it queues and rewinds as any message does.
    async fn run_command(&self, command: &CommandContext<'_>) -> Result<CommandOutcome> {
        let CommandContext { agent, session, name, arguments, .. } = command;
        if *name == ID {
            let text = summary(list(agent, Some(session.summary.cwd.as_ref())).await);
            return Ok(CommandOutcome::Panel { panel: ID.into(), focus: None, text });
        }
        let mail = Mail::new(format!("/{name} {arguments}").trim_end(), Delivery::Queue);
        Ok(CommandOutcome::Turn { message: agent.send(&session.summary.id, mail).await? })
    }

    async fn context(&self, step: &StepContext<'_>) -> Result<Vec<Context>> {
        let typed =
            new_messages(step.conversation).into_iter().filter(|(_, message)| message.source.is_none());
        let invoked: Vec<_> =
            typed.filter_map(|(_, message)| message.text.trim().strip_prefix('/')).collect();
        if step.moment == Moment::Idle || !step.starts_afresh() && invoked.is_empty() {
            return Ok(Vec::new());
        }
        let library = Library::of(step.agent, Some(&step.places.workspace)).await;
        let gone = || step.has_told(ID, CATALOGUE).then(|| "There are no skills any more.".into());
        let listed = catalogue(&library)
            .filter(|_| may_load(step))
            .or_else(gone)
            .and_then(|text| step.tell(ID, CATALOGUE, usize::MAX, text));
        let mut contexts = Vec::from_iter(listed);
        for line in invoked {
            let (name, arguments) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
            let is_it = |command: &CommandInfo| command.name.eq_ignore_ascii_case(name);
            let found =
                commands(step.agent, &library).into_iter().find(|(_, it)| it.as_ref().is_some_and(is_it));
            if let Some((skill, _)) = found {
                let text = load::text(skill, arguments.trim(), step.places).await;
                let text = format!("The user's /{name} asks for this, which is now loaded.\n{text}");
                contexts.push(Context {
                    source: ID.into(),
                    label: format!("/{name}"),
                    text,
                    data: Value::Null,
                });
            }
        }
        Ok(contexts)
    }

    async fn checks(&self, agent: &Arc<Agent>, folder: Option<&Path>) -> Vec<Check> {
        let Library { skills, problems } = Library::of(agent, folder).await;
        vec![Check::of(ID, format!("{} found", skills.len()), problems)]
    }

    async fn answer(&self, agent: &Arc<Agent>, _: Caller, request: PluginRequest) -> Result<Value> {
        route! { request.parse()?, SkillRequest {
            ListSkills(call) => list(agent, call.folder.as_deref().map(Path::new)).await,
        }}
    }
}
