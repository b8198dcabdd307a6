//! The engine's tools: one for the chat, the board and the mail for members, and the presets' aliases.

mod alias;
mod chat;
mod member;

use coppice_agent::Call;
use coppice_protocol::{Error, Result};
use globset::GlobBuilder;

pub(crate) use self::{
    alias::by_alias,
    chat::{WorkflowTool, access_for, started},
    member::for_members,
};

/// Writes the file that the call was allowed to, unless there is one already.
pub(crate) fn export(call: &Call<'_>, text: &str) -> Result<String> {
    let shown = call.places.display(call.path);
    if call.path.exists() {
        return Err(Error::invalid(format!("{shown} exists already.")).with_hint("Choose another name."));
    }
    crate::engine::replace(call.path, text.as_bytes())
        .map_err(|cause| Error::io("write", call.path, cause))?;
    Ok(format!("Saved as {shown}"))
}

/// Whether a path from the workspace is one of these files, lies in one of these folders, or fits one of these globs.
pub(crate) fn is_within(scopes: &[String], path: &str) -> bool {
    scopes.iter().map(|scope| scope.trim().trim_start_matches("./").trim_end_matches('/')).any(|scope| {
        let fits = || {
            GlobBuilder::new(scope)
                .literal_separator(true)
                .build()
                .is_ok_and(|glob| glob.compile_matcher().is_match(path))
        };
        scope == "." || std::path::Path::new(path).starts_with(scope) && !scope.is_empty() || fits()
    })
}
