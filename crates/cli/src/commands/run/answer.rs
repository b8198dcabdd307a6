//! What a turn left for the person: questions, or a plan to review.

use coppice_protocol::{
    GetState, GoalState, GoalStatus, OpenQuestions, PlanMode, QuestionAnswer, Result, SessionId,
    SessionState, UserQuestion,
};
use serde_json::json;

use super::Ending;
use crate::{client::Client, terminal};

async fn state<S: SessionState>(client: &Client, session: &SessionId) -> Result<S> {
    let value = client.call(GetState { session: session.clone(), key: S::KEY.into() }).await?;
    Ok(value.and_then(|value| S::deserialize(value).ok()).unwrap_or_default())
}

/// The next message, from someone at a terminal. Without one, the ending says what is awaited.
pub(super) async fn answer(client: &Client, ending: &mut Ending) -> Result<Option<String>> {
    let session = ending.session.clone();
    let go_on = format!("coppice run --session {session}");
    let questions = state::<OpenQuestions>(client, &session).await?.questions;
    let (text, advice) = if !questions.is_empty() {
        if client.interactive
            && let Some(answers) = ask_all(&questions).await
        {
            return Ok(Some(answers));
        }
        ending.extra.push(("questions", json!(questions)));
        let text = questions.iter().map(describe).collect::<Vec<_>>().join("\n");
        (text, format!("The agent waits for an answer. Give it with: {go_on} \"ANSWER\""))
    } else if let Some(plan) = state::<PlanMode>(client, &session).await?.proposal {
        if client.interactive
            && let Some(verdict) = review(&plan).await
        {
            return Ok(Some(verdict));
        }
        ending.extra.push(("plan", json!(plan)));
        (plan, format!("The plan waits for review. Approve it with: {go_on} \"/plan approve\""))
    } else {
        if let Some(goal) = state::<GoalState>(client, &session).await?.goal {
            if matches!(goal.status, GoalStatus::Blocked | GoalStatus::OutOfBudget) {
                terminal::note(&goal.to_string());
            }
            ending.extra.push(("goal", json!(goal)));
        }
        return Ok(None);
    };
    if !client.json && !client.interactive {
        terminal::line(&text);
    }
    terminal::note(&advice);
    (ending.status, ending.text) = ("waiting", text);
    Ok(None)
}

fn describe(question: &UserQuestion) -> String {
    let options = question.options.iter().zip(1..).map(|(option, number)| {
        let description = option.description.as_ref().map(|text| format!(": {text}")).unwrap_or_default();
        format!("\n  {number}. {}{description}", option.label)
    });
    question.question.clone() + &options.collect::<String>()
}

/// `None` when every question is passed over.
async fn ask_all(questions: &[UserQuestion]) -> Option<String> {
    let (mut parts, mut any) = (Vec::new(), false);
    for question in questions {
        terminal::note(&format!("\n{}", describe(question)));
        let prompt = match (question.options.is_empty(), question.multi_select) {
            (true, _) => "Your answer: ",
            (false, true) => "Numbers, or your own words: ",
            (false, false) => "A number, or your own words: ",
        };
        let answer = interpret(question, &terminal::read_line(prompt).await?);
        any |= !answer.is_empty();
        parts.push(question.answered(&answer));
    }
    any.then(|| parts.join("\n\n"))
}

/// Anything but the numbers of options is the person's own words.
fn interpret(question: &UserQuestion, typed: &str) -> QuestionAnswer {
    let index =
        |word: &str| word.parse::<usize>().ok()?.checked_sub(1).filter(|at| *at < question.options.len());
    let words = typed.split([',', '，', ' ']).filter(|word| !word.is_empty());
    match words.map(index).collect::<Option<Vec<_>>>() {
        Some(chosen) if question.multi_select || chosen.len() == 1 => {
            QuestionAnswer { chosen, text: String::new() }
        }
        _ => QuestionAnswer { chosen: Vec::new(), text: typed.into() },
    }
}

async fn review(plan: &str) -> Option<String> {
    terminal::note(&format!("\n{plan}\n"));
    let typed = terminal::read_line("Approve (y), refuse (n), or say what to change: ").await?;
    match typed.to_lowercase().as_str() {
        "" => None,
        "y" | "yes" => Some("/plan approve".into()),
        "n" | "no" => Some("/plan refuse".into()),
        _ => Some(typed),
    }
}

#[cfg(test)]
mod tests {
    use coppice_protocol::QuestionOption;

    use super::*;

    #[test]
    fn numbers_choose_and_all_else_is_kept_as_typed() {
        let options =
            ["Red", "Green", "Blue"].map(|label| QuestionOption { label: label.into(), description: None });
        let (id, question) = ("c".into(), "Which?".into());
        let many = UserQuestion { id, question, header: None, options: options.into(), multi_select: true };
        let one = UserQuestion { multi_select: false, ..many.clone() };
        let cases = [
            (&many, "3, 1", "Red; Blue"),
            (&many, "1 or 2", "1 or 2"),
            (&one, "2", "Green"),
            (&one, "1 2", "1 2"),
            (&one, "0", "0"),
            (&one, "8080", "8080"),
            (&one, "", "—"),
        ];
        for (question, typed, said) in cases {
            assert_eq!(question.answered(&interpret(question, typed)), format!("• Which?\n→ {said}"));
        }
    }
}
