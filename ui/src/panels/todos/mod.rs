//! The agent's todo list, above the composer and in its calls.

use coppice_protocol::{Activity, Todo, TodoList, TodoStatus, ToolCard, ToolStatus};
use serde::Deserialize;

use crate::{
    chat::{Conversation, Fold},
    extensions::Feature,
    prelude::*,
};

pub static FEATURE: Feature =
    Feature { docks: &[dock], tool_cards: &[("todo_write", card)], ..Feature::NONE };

fn dock(conversation: Conversation) -> AnyView {
    let list = conversation.state::<TodoList>();
    let is_running = Memo::new(move |_| conversation.activity() != Activity::Idle);
    let open = RwSignal::new(false);
    let tray = move || {
        let summary = Signal::derive(move || {
            list.read().current().map(|todo| todo.content.clone()).unwrap_or_default()
        });
        let count = move || list.with(|list| format!("{}/{}", list.done(), list.todos.len()));
        view! {
            <Tray symbol=lu::LuListTodo title=t!("todos") summary open end=view! { <span class="tray-count">{count}</span> }.into_any()>
                {move || items(&list.read(), is_running.get())}
            </Tray>
        }
    };
    // A finished list stays in the chat, with the call that finished it.
    when(move || list.read().current().is_some(), tray)
}

fn items(list: &TodoList, is_running: bool) -> AnyView {
    let item = |todo: &Todo| {
        let (class, mark, status) = match todo.status {
            TodoStatus::Pending => ("", icon(lu::LuCircle), t!("todos-pending")),
            TodoStatus::InProgress => (
                "current",
                if is_running { spinner() } else { icon(lu::LuCircleDot) },
                t!("todos-in-progress"),
            ),
            TodoStatus::Completed => ("done", icon(lu::LuCircleCheck), t!("todos-completed")),
        };
        view! { <li class=class><span role="img" aria-label=status>{mark}</span><span>{todo.content.clone()}</span></li> }
    };
    view! { <ul class="todos">{list.todos.iter().map(item).collect_view()}</ul> }.into_any()
}

fn card(_: Conversation, card: Memo<ToolCard>, output: Signal<String>) -> AnyView {
    let body = move || match TodoList::deserialize(&card.read().data) {
        Ok(list) => items(&list, false),
        Err(_) => view! { <pre class="output">{output}</pre> }.into_any(),
    };
    view! {
        <Fold
            symbol=lu::LuListTodo
            verb=t!("tool-todo_write")
            subject=Signal::derive(move || card.read().subject.clone())
            busy=Signal::derive(move || matches!(card.read().status, ToolStatus::Pending | ToolStatus::Running))
            status=(move || crate::chat::call_status(&card.read())).into_any()
        >
            {body}
        </Fold>
    }
    .into_any()
}
