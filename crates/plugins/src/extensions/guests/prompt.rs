//! What a guest is sent for a turn.

use base64::{Engine, prelude::BASE64_STANDARD};
use coppice_acp::Content;
use coppice_agent::{Conversation, Shown, StepContext, both_ends};
use coppice_protocol::{Block, EventBody, Result, as_command};

const TRANSCRIPT_BYTES: usize = 200 * 1024;
const MESSAGE_BYTES: usize = 32 * 1024;
const RESULT_BYTES: usize = 1500;
const PREFACE: &str = "You are taking over a conversation. Its transcript follows, as background: do none of it again. \
    Anything that came after it was taken back, and files may have changed, so read them before you rely on them. \
    The user's new message comes after the transcript.";

/// Where the turn's message stands among what a model would see.
fn opening(conversation: &Conversation) -> usize {
    let message = conversation.last_turn().first();
    message.and_then(|event| conversation.surface().position(&event.id)).unwrap_or_default()
}

fn quote(block: &Shown) -> Option<String> {
    let (tag, text, limit) = match &block.event.body {
        EventBody::User(_) => ("user", block.text().into_owned(), MESSAGE_BYTES),
        EventBody::Assistant(reply) if reply.blocks.iter().any(|it| matches!(it, Block::Text { .. })) => {
            ("assistant", reply.text(), MESSAGE_BYTES)
        }
        EventBody::ToolResult(result) => {
            let (card, text) = (&result.card, &result.text);
            (
                "tool",
                format!("{} {}\n{text}", card.tool, card.input.as_ref().unwrap_or(&card.subject)),
                RESULT_BYTES,
            )
        }
        EventBody::Reshape(_) => ("summary", block.text().into_owned(), MESSAGE_BYTES),
        _ => return None,
    };
    // What a tool printed must not pass for the end of its quotation.
    let closing = |text: String, tag| text.replace(&format!("</{tag}"), &format!("<\\/{tag}"));
    let text = [tag, "transcript"].into_iter().fold(both_ends(&text, limit).into_owned(), closing);
    Some(format!("<{tag}>\n{}\n</{tag}>", text.trim_end()))
}

/// The newest of what came before the turn's message. `None` when nothing did.
pub fn transcript(conversation: &Conversation) -> Option<String> {
    let (mut quotes, mut bytes) = (Vec::new(), 0);
    for quote in conversation.surface().blocks()[..opening(conversation)].iter().rev().filter_map(quote) {
        bytes += quote.len();
        if bytes > TRANSCRIPT_BYTES {
            quotes.push("[Earlier messages are left out.]".into());
            break;
        }
        quotes.push(quote);
    }
    quotes.reverse();
    (!quotes.is_empty()).then(|| format!("{PREFACE}\n<transcript>\n{}\n</transcript>\n\n", quotes.join("\n")))
}

/// The message, with its images and the context that was logged since the last turn.
pub async fn contents(
    step: &StepContext<'_>,
    transcript: Option<String>,
    sees: bool,
) -> Result<Vec<Content>> {
    let (blocks, at) = (step.conversation.surface().blocks(), opening(step.conversation));
    let is_context = |block: &Shown| matches!(block.event.body, EventBody::Context(_));
    let ended = step.conversation.events().iter().rfind(|event| matches!(event.body, EventBody::TurnEnd(_)));
    let is_new = |block: &&Shown| is_context(block) && ended.is_none_or(|end| block.event.seq > end.seq);
    let before = blocks[..at].iter().rev().take_while(is_new).count();
    let (mut contents, mut images) = (Vec::new(), Vec::new());
    for block in blocks[at..].iter().chain(&blocks[at - before..at]) {
        if !matches!(&block.event.body, EventBody::Context(context) if context.source == super::ID) {
            contents.extend(Some(block.text()).filter(|text| !text.trim().is_empty()).map(Content::text));
            images.extend(block.images());
        }
    }
    for image in images {
        contents.push(match sees {
            true => {
                let (kind, bytes) = step.agent.load_image(image, false).await?;
                Content::Image { data: BASE64_STANDARD.encode(bytes), mime_type: kind.into() }
            }
            false => Content::text(format!("[The user attached {}, but you take no images.]", image.name)),
        });
    }
    // A guest knows a command of its own only at the very start.
    let is_command = step.conversation.opening().is_some_and(|message| as_command(&message.text).is_some());
    if let Some(transcript) = transcript {
        contents.insert(usize::from(is_command), Content::text(transcript));
    }
    Ok(contents)
}
