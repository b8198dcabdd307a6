//! Questions for the person. They end the turn, and the next message answers them.

use serde::{Deserialize, Serialize};

use crate::SessionState;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct OpenQuestions {
    pub questions: Vec<UserQuestion>,
}

impl SessionState for OpenQuestions {
    const KEY: &'static str = "questions";
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct UserQuestion {
    pub id: String,
    pub question: String,
    pub header: Option<String>,
    pub options: Vec<QuestionOption>,
    pub multi_select: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct QuestionOption {
    pub label: String,
    pub description: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct QuestionAnswer {
    /// Indices of options.
    pub chosen: Vec<usize>,
    pub text: String,
}

impl QuestionAnswer {
    pub fn is_empty(&self) -> bool {
        self.chosen.is_empty() && self.text.trim().is_empty()
    }
}

impl UserQuestion {
    /// Its part of the answering message. The bullet keeps a question from being read as a slash command.
    pub fn answered(&self, answer: &QuestionAnswer) -> String {
        let chosen = self.options.iter().enumerate().filter(|(index, _)| answer.chosen.contains(index));
        let own = Some(answer.text.trim()).filter(|text| !text.is_empty());
        let parts: Vec<_> = chosen.map(|(_, option)| option.label.as_str()).chain(own).collect();
        format!("• {}\n→ {}", self.question, if parts.is_empty() { "—".into() } else { parts.join("; ") })
    }
}
