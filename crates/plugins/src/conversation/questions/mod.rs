//! `ask_user_question`. It ends the turn and the person's next message is the answer, so a question
//! holds no process, survives a restart, and comes back when its answer is rewound.

use std::sync::Arc;

use async_trait::async_trait;
use coppice_agent::{About, AnyTool, Call, Intent, Moment, Output, Places, Plugin, StepContext, Tool};
use coppice_protocol::{Context, Error, OpenQuestions, QuestionOption, Result, UserQuestion};
use schemars::JsonSchema;
use serde::Deserialize;

const MAX_QUESTIONS: usize = 12;
const MAX_OPTIONS: usize = 20;

pub struct Questions;

#[async_trait]
impl Plugin for Questions {
    fn about(&self) -> About {
        About { id: "questions", name: "Questions", summary: "The agent asks you to choose, or to explain." }
    }

    fn tools(&self) -> Vec<Arc<dyn AnyTool>> {
        vec![Arc::new(Ask)]
    }

    async fn context(&self, step: &StepContext<'_>) -> Result<Vec<Context>> {
        // A forked subagent inherits those that its parent has since had answered.
        let is_subagent = step.session.summary.parent_agent().is_some();
        if step.moment == Moment::TurnStart
            && !step.conversation.state::<OpenQuestions>().questions.is_empty()
            && (is_subagent || step.conversation.opening().is_some_and(|message| message.source.is_none()))
        {
            step.agent.set_state(&step.session.summary.id, OpenQuestions::default()).await?;
        }
        Ok(Vec::new())
    }
}

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    questions: Vec<Question>,
}

#[derive(Deserialize, JsonSchema)]
struct Question {
    #[serde(default)]
    id: String,
    question: String,
    /// A word or two.
    header: Option<String>,
    options: Option<Vec<Choice>>,
    multi_select: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
struct Choice {
    label: String,
    description: Option<String>,
}

impl Question {
    fn check(self) -> Result<UserQuestion> {
        let said = |text: Option<String>| text.filter(|text| !text.trim().is_empty());
        let option = |Choice { label, description }| QuestionOption { label, description: said(description) };
        let options: Vec<_> = self.options.into_iter().flatten().map(option).collect();
        if self.question.trim().is_empty() || options.iter().any(|option| option.label.trim().is_empty()) {
            return Err(Error::invalid("A question or an option's label is empty."));
        }
        if options.len() > MAX_OPTIONS {
            return Err(Error::invalid(format!("A question has {MAX_OPTIONS} options at most.")));
        }
        let multi_select = self.multi_select.unwrap_or(false);
        Ok(UserQuestion {
            id: self.id,
            question: self.question,
            header: said(self.header),
            options,
            multi_select,
        })
    }
}

struct Ask;

#[async_trait]
impl Tool for Ask {
    type Arguments = Arguments;
    const NAME: &str = "ask_user_question";
    const DESCRIPTION: &str = "Ask the user what only they can decide. It ends your turn, and their next message \
        answers. They can always write an answer of their own.";

    fn intent(&self, arguments: &Arguments, _: &Places) -> Result<Intent> {
        let first = arguments.questions.first().ok_or_else(|| Error::invalid("There is no question."))?;
        Intent::about(&first.question)
    }

    async fn run(&self, arguments: Arguments, call: &Call<'_>) -> Result<Output> {
        crate::subagents::refuse_in_subagent(call.session)?;
        let asked: Vec<_> = arguments.questions.into_iter().map(Question::check).collect::<Result<_>>()?;
        let add = |open: &mut OpenQuestions| {
            open.questions.retain(|earlier| asked.iter().all(|new| new.question != earlier.question));
            open.questions.extend(asked);
            match open.questions.len() {
                ..=MAX_QUESTIONS => Ok(()),
                _ => Err(Error::invalid(format!("Ask {MAX_QUESTIONS} questions at most."))),
            }
        };
        call.agent.change_state(&call.session.summary.id, add).await?;
        Ok(Output { ends_turn: true, ..Output::done("Asked. The user's next message is the answer.") })
    }
}
