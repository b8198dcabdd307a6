//! The menu of a session.

use std::sync::Arc;

use coppice_protocol::SessionSummary;

pub use crate::panels::lookup::actions::title;
use crate::{
    panels::{import, lookup::actions},
    prelude::*,
};

pub fn items(session: Arc<SessionSummary>) -> Vec<MenuItem> {
    let item = |(label, symbol): (String, Icon), action: fn(&SessionSummary)| {
        let session = session.clone();
        MenuItem::new(label, move || action(&session)).icon(symbol)
    };
    let pin =
        if session.pinned { (t!("session-unpin"), lu::LuPinOff) } else { (t!("session-pin"), lu::LuPin) };
    let unread = match session.unread {
        true => (t!("session-mark-read"), lu::LuMailOpen),
        false => (t!("session-mark-unread"), lu::LuMail),
    };
    let archive = if session.archived {
        (t!("unarchive"), lu::LuArchiveRestore)
    } else {
        (t!("archive"), lu::LuArchive)
    };
    vec![
        item(pin, actions::toggle_pin),
        item(unread, actions::toggle_unread),
        item((t!("rename"), lu::LuPencil), actions::rename),
        item((t!("session-fork"), lu::LuGitFork), actions::fork),
        item((t!("export-markdown"), lu::LuFileText), |session| import::export(session, false)),
        item((t!("export-whole"), lu::LuDownload), |session| import::export(session, true)),
        item(archive, actions::toggle_archive),
        item((t!("delete"), lu::LuTrash2), actions::delete).danger(),
    ]
}
