//! What stands in for a summary when no model can write one.

use coppice_agent::{Shown, both_ends};
use coppice_protocol::EventBody;
use coppice_store::excerpt;

const LABEL: &str =
    "No model could write a summary, so this digest was put together mechanically. It leaves much out.";

/// About `bytes` long at most: earlier summaries, the user's words, and the newest steps.
pub fn digest(blocks: &[Shown], bytes: usize) -> String {
    let (mut earlier, mut asked, mut steps) = (String::new(), Vec::new(), Vec::new());
    for block in blocks.iter().map(Shown::without_secret_files) {
        match &block.event.body {
            EventBody::User(message) if message.source.is_none() => {
                asked.push(both_ends(&message.text, bytes / 5).into())
            }
            EventBody::Assistant(reply) if !reply.text().trim().is_empty() => {
                steps.push(format!("You said: {}", excerpt(&reply.text(), 200)))
            }
            EventBody::ToolResult(result) => steps.push(format!(
                "{} {} → {}",
                result.card.tool,
                result.card.subject,
                excerpt(&result.text, 80)
            )),
            body => {
                earlier.extend(body.compaction().map(|summary| summary.text.trim_start_matches(LABEL).trim()))
            }
        }
    }
    let sections = [
        ("Earlier", both_ends(&earlier, bytes * 2 / 5).into_owned()),
        ("The user's messages", newest(&asked, bytes * 2 / 5)),
        ("The last steps", newest(&steps, bytes / 5)),
    ];
    let filled = sections.into_iter().filter(|(_, text)| !text.is_empty());
    filled.fold(LABEL.into(), |digest, (heading, text)| {
        format!("{digest}\n\n## {heading}\n{}", text.trim_end())
    })
}

fn newest(lines: &[String], mut room: usize) -> String {
    let fits = |line: &&String| room.checked_sub(line.len() + 3).map(|left| room = left).is_some();
    let dropped = lines.len() - lines.iter().rev().take_while(fits).count();
    let count = (dropped > 0).then(|| format!("({dropped} earlier ones left out)"));
    count.iter().chain(&lines[dropped..]).map(|line| format!("- {line}\n")).collect()
}

#[cfg(test)]
mod tests {
    use coppice_protocol::{Event, ToolResult};
    use serde_json::json;

    use super::*;

    #[test]
    fn a_digest_quotes_no_secret_file() {
        let read = |(path, text): (&str, &str)| {
            let card = json!({ "tool": "read", "subject": path, "status": "done", "duration_ms": 0 });
            let card = serde_json::from_value(card).unwrap();
            let result = ToolResult {
                call_id: path.into(),
                text: text.into(),
                card,
                row: path.into(),
                seen: Vec::new(),
            };
            let body = EventBody::ToolResult(result);
            Shown::new(
                0,
                Event { id: path.into(), parent: None, seq: 0, session: "s".into(), time: 0, body }.into(),
            )
        };
        let text = digest(&[(".env", "A=hunter2"), ("a.txt", "plain")].map(read), 4000);
        assert!(text.contains("read .env") && text.contains("plain") && !text.contains("hunter"), "{text}");
    }
}
