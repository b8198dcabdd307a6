//! The message of a `run`: plain, with images, or sent again after a rewind.

use coppice_protocol::{
    ApplyRestore, AttachImage, ChooseAgentPreset, CommandOutcome, Error, ErrorCode, FileChoices,
    PreviewRestore, Resend, Result, SendAgain, SendMessage, SendWithImages, Sent, as_command,
};

use super::restore;
use crate::{arguments::Run, client::Client, terminal};

pub async fn send(client: &Client, message: SendMessage, arguments: &Run) -> Result<Sent> {
    if let Some(id) = arguments.preset.clone() {
        client.call(ChooseAgentPreset { session: message.session.clone(), id }).await?;
    }
    if arguments.image.is_empty() {
        return match client.call(message).await? {
            Sent::Command(CommandOutcome::Resend(resend)) => send_again(client, resend, arguments.yes).await,
            sent => Ok(sent),
        };
    }
    let SendMessage { session, text, delivery } = message;
    if as_command(&text).is_some() {
        return Err(Error::invalid("A slash command takes no images.").with_hint("Send them with a message."));
    }
    let mut images = Vec::new();
    for path in &arguments.image {
        images.push(client.call(AttachImage::File { path: path.clone() }).await?);
    }
    client.call(SendWithImages { session, text, images, delivery }).await.map(Sent::Message)
}

async fn send_again(client: &Client, resend: Resend, yes: bool) -> Result<Sent> {
    let (target, choices) = (resend.rewind(), FileChoices::default());
    let preview = client.call(PreviewRestore { target: target.clone(), choices: choices.clone() }).await?;
    if !Resend::needs_a_look(&preview) {
        client.call(ApplyRestore { target, choices, token: Some(preview.token) }).await?;
    } else if !yes && !client.interactive {
        // Shown as the preview of any other restore is.
        return Ok(Sent::Command(CommandOutcome::Restore { target, choices, preview_only: false }));
    } else {
        let report = restore::restore(client, target, choices, yes).await?;
        if !report.applied {
            return Ok(Sent::Command(CommandOutcome::Notice { text: "Nothing was changed.".into() }));
        }
        report.files.iter().for_each(|file| terminal::note(&format!("  {file}")));
        if restore::has_failures(&report) {
            return Err(Error::new(
                ErrorCode::Io,
                "Some files could not be taken back, so nothing was sent.",
            )
            .with_hint("`coppice redo` reverses the rewind."));
        }
    }
    client.call(SendAgain(resend)).await.map(Sent::Message)
}
