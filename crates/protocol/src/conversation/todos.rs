//! The agent's list of things to do.

use serde::{Deserialize, Serialize};

use crate::SessionState;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct TodoList {
    pub todos: Vec<Todo>,
}

impl SessionState for TodoList {
    const KEY: &'static str = "todos";
}

impl TodoList {
    pub fn done(&self) -> usize {
        self.todos.iter().filter(|todo| todo.status == TodoStatus::Completed).count()
    }

    /// The one in progress, or else the next.
    pub fn current(&self) -> Option<&Todo> {
        let first = |status| self.todos.iter().find(|todo| todo.status == status);
        first(TodoStatus::InProgress).or_else(|| first(TodoStatus::Pending))
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Todo {
    pub content: String,
    pub status: TodoStatus,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TodoStatus {
    Pending,
    InProgress,
    Completed,
}
