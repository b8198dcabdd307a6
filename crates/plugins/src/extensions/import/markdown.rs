//! A conversation as a page for people.

use coppice_agent::{Agent, SecretFiles};
use coppice_protocol::{Block, EventBody, Result, SessionId, ToolResult, ToolStatus};
use serde_json::Value;

pub async fn export(agent: &Agent, session: &SessionId) -> Result<String> {
    let session = agent.store.session(session).await?;
    let mut parts = vec![format!("# {}", session.summary.title), fenced(&session.summary.cwd)];
    let (mut calls, mut is_agents_turn) = (Vec::new(), false);
    let mut secret_files = SecretFiles::default();
    for mut event in agent.store.path(&session.head, None, u32::MAX).await? {
        secret_files.leave_out(&mut event.body);
        match event.body {
            EventBody::User(message) => {
                is_agents_turn = false;
                let author = message.source.map_or("User".into(), |source| format!("From {}", source.label));
                parts.extend([format!("## {author}"), message.text]);
                parts.extend(message.images.iter().map(|image| format!("*Image: {}*", escaped(&image.name))));
            }
            EventBody::Assistant(reply) => {
                if !std::mem::replace(&mut is_agents_turn, true) {
                    parts.push(format!("## Assistant ({})", reply.model.model));
                }
                calls.clear();
                for block in reply.blocks {
                    match block {
                        Block::Text { text } => parts.push(text),
                        Block::Thought { text, .. } if !text.trim().is_empty() => {
                            parts.push(folded("Thought", &fenced(&text)))
                        }
                        Block::ToolCall(call) => calls.push(call),
                        _ => {}
                    }
                }
            }
            EventBody::ToolResult(result) => {
                let call = calls.iter().find(|call| call.id == result.call_id);
                parts.push(tool(&result, call.map_or("", |call| &call.arguments)));
            }
            EventBody::TurnEnd(end) => {
                parts.extend(end.error.map(|error| folded("The turn failed", &fenced(&error.message))))
            }
            body => {
                parts.extend(body.compaction().map(|it| folded("Summary of the messages so far", &it.text)))
            }
        }
    }
    parts.retain(|part| !part.trim().is_empty());
    Ok(parts.join("\n\n") + "\n")
}

fn tool(ToolResult { card, text, .. }: &ToolResult, arguments: &str) -> String {
    let pretty = || serde_json::from_str::<Value>(arguments).map_or(arguments.into(), |it| format!("{it:#}"));
    let input = card.input.clone().unwrap_or_else(pretty);
    let outcome = if card.status == ToolStatus::Done { "" } else { " (did not finish)" };
    let body = format!("{}\n\n{}", fenced(&input), fenced(&coppice_render::plain(text)));
    folded(&format!("{} {}{outcome}", card.tool, card.subject), &body)
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('\n', " ")
}

fn folded(summary: &str, body: &str) -> String {
    format!("<details><summary>{}</summary>\n\n{body}\n\n</details>", escaped(summary.trim()))
}

/// With a fence that nothing inside can close.
fn fenced(text: &str) -> String {
    let longest = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}\n{}\n{fence}", text.trim_end())
}
