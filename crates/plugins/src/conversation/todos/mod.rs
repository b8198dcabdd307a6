//! `todo_write`, and the list that it keeps.

use std::sync::Arc;

use async_trait::async_trait;
use coppice_agent::{
    About, AnyTool, Call, CommandContext, Fold, Intent, Moment, Output, Places, Plugin, StepContext, Tool,
};
use coppice_protocol::{
    CommandInfo, CommandOutcome, Context, Error, Event, EventBody, Result, Todo, TodoList, TodoStatus,
    ToolStatus,
};
use coppice_store::excerpt;
use schemars::JsonSchema;
use serde::Deserialize;

const ID: &str = "todos";
const MAX_TODOS: usize = 200;
const MAX_CHARS: usize = 1000;
const TOLD_BYTES: usize = 8 * 1024;

pub struct Todos;

#[async_trait]
impl Plugin for Todos {
    fn about(&self) -> About {
        About { id: ID, name: "Todos", summary: "The agent keeps a list of its steps above the composer." }
    }

    fn tools(&self) -> Vec<Arc<dyn AnyTool>> {
        vec![Arc::new(Write)]
    }

    fn commands(&self) -> Vec<CommandInfo> {
        crate::commands(&[("todos", "", "Show the agent's todo list")])
    }

    async fn run_command(&self, command: &CommandContext<'_>) -> Result<CommandOutcome> {
        let list: TodoList = command.agent.store.state(&command.session.summary.id).await?;
        let text = if list.todos.is_empty() { "There are no todos.".into() } else { checklist(&list) };
        Ok(CommandOutcome::Notice { text })
    }

    /// An unfinished list outlives the summary that covers its last call.
    async fn context(&self, step: &StepContext<'_>) -> Result<Vec<Context>> {
        if step.moment == Moment::Idle || step.conversation.fold(|seen: &InSight| seen.0) {
            return Ok(Vec::new());
        }
        let list: TodoList = step.conversation.state();
        let text = list.current().map(|_| format!("Your todo list:\n{}", checklist(&list)));
        Ok(text.and_then(|text| step.tell(ID, "Todos", TOLD_BYTES, text)).into_iter().collect())
    }
}

/// Whether the model still sees a call that wrote the list.
#[derive(Default)]
struct InSight(bool);

impl Fold for InSight {
    const ENDS_AT_SUMMARY: bool = true;

    fn apply(&mut self, event: &Event) {
        if let EventBody::ToolResult(result) = &event.body {
            self.0 |= result.card.tool == Write::NAME && result.card.status == ToolStatus::Done;
        }
    }
}

fn checklist(list: &TodoList) -> String {
    let line = |todo: &Todo| match todo.status {
        TodoStatus::Pending => format!("[ ] {}", todo.content),
        TodoStatus::InProgress => format!("[>] {}", todo.content),
        TodoStatus::Completed => format!("[x] {}", todo.content),
    };
    list.todos.iter().map(line).collect::<Vec<_>>().join("\n")
}

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    todos: Vec<Item>,
}

#[derive(Deserialize, JsonSchema)]
struct Item {
    content: String,
    #[schemars(with = "String", extend("enum" = ["pending", "in_progress", "completed"]))]
    status: TodoStatus,
}

impl Arguments {
    fn list(&self) -> Result<TodoList> {
        if self.todos.len() > MAX_TODOS {
            return Err(Error::invalid(format!("A list holds {MAX_TODOS} todos at most.")));
        }
        let todo = |item: &Item| match excerpt(&item.content, MAX_CHARS) {
            content if content.is_empty() => Err(Error::invalid("A todo has no content.")),
            content => Ok(Todo { content, status: item.status }),
        };
        Ok(TodoList { todos: self.todos.iter().map(todo).collect::<Result<_>>()? })
    }
}

struct Write;

#[async_trait]
impl Tool for Write {
    type Arguments = Arguments;
    const NAME: &str = "todo_write";
    const DESCRIPTION: &str = "Replace the todo list that the user sees. Use it for work of three or more steps, \
        and update it as each step starts and ends.";

    fn intent(&self, arguments: &Arguments, _: &Places) -> Result<Intent> {
        let list = arguments.list()?;
        let current = list.current().map(|todo| format!(" · {}", todo.content)).unwrap_or_default();
        Intent::about(format!("{}/{}{current}", list.done(), list.todos.len()))
    }

    async fn run(&self, arguments: Arguments, call: &Call<'_>) -> Result<Output> {
        let list = arguments.list()?;
        let text = format!("Saved: {} of {} completed.", list.done(), list.todos.len());
        let data = serde_json::json!(list);
        call.agent.set_state(&call.session.summary.id, list).await?;
        Ok(Output { data, ..Output::done(text) })
    }
}
