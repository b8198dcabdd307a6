//! Running the person's `gh`, which holds their sign-in. Coppice never sees the token.

use std::{io::ErrorKind, path::Path, time::Duration};

use coppice_agent::Config;
use coppice_protocol::{Error, ErrorCode, PullRequestObstacle, Result};
use serde::de::DeserializeOwned;
use tokio::io::AsyncWriteExt;

use crate::setup::program;

const PATIENCE: Duration = Duration::from_secs(60);
/// See `gh help exit-codes`.
const NEEDS_SIGN_IN: i32 = 4;

#[derive(Clone, Copy)]
pub struct Gh<'a> {
    pub folder: &'a Path,
    pub config: &'a Config,
}

/// Why there is no answer.
pub enum Failure {
    /// One that has a screen of its own.
    Obstacle(PullRequestObstacle),
    NoPullRequest,
    Other(Error),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

impl Failure {
    pub fn error(self) -> Error {
        match self {
            Failure::Obstacle(obstacle) => obstacle.error(),
            Failure::NoPullRequest => Error::not_found("This branch has no pull request."),
            Failure::Other(error) => error,
        }
    }
}

impl Gh<'_> {
    pub async fn text(self, arguments: &[&str], input: &str) -> Result<String, Failure> {
        let mut command = program::command("gh", self.folder, self.config);
        command.args(arguments).kill_on_drop(true).env_remove("GH_FORCE_TTY").env_remove("CLICOLOR_FORCE");
        command.envs(["GH_PROMPT_DISABLED", "GH_NO_UPDATE_NOTIFIER", "NO_COLOR"].map(|name| (name, "1")));
        let unrun = |cause: std::io::Error| match cause.kind() {
            ErrorKind::NotFound => Failure::Obstacle(PullRequestObstacle::NoGh),
            _ => Error::io("run gh in", self.folder, cause).into(),
        };
        let mut child = command.spawn().map_err(unrun)?;
        let mut stdin = child.stdin.take().expect("it is piped");
        let feed = async move { drop(stdin.write_all(input.as_bytes()).await) };
        let ran =
            tokio::time::timeout(PATIENCE, async { tokio::join!(feed, child.wait_with_output()).1 }).await;
        let output =
            ran.map_err(|_| Error::new(ErrorCode::Io, "gh gave no answer in 60 seconds."))?.map_err(unrun)?;
        let said = String::from_utf8_lossy(&output.stderr);
        Err(match output.status.code() {
            Some(0) => return Ok(String::from_utf8_lossy(&output.stdout).into()),
            Some(NEEDS_SIGN_IN) => Failure::Obstacle(PullRequestObstacle::SignedOut),
            _ if said.contains("HTTP 401") => Failure::Obstacle(PullRequestObstacle::SignedOut),
            _ if said.contains("known GitHub host") => Failure::Obstacle(PullRequestObstacle::NotOnGithub),
            _ if said.contains("no pull requests found") => Failure::NoPullRequest,
            _ => Error::new(ErrorCode::Io, format!("gh failed: {}", crate::clip(said.trim(), 2000))).into(),
        })
    }

    pub async fn json<T: DeserializeOwned>(self, arguments: &[&str]) -> Result<T, Failure> {
        let unreadable =
            |cause| Error::new(ErrorCode::Io, format!("The answer of gh cannot be read: {cause}."));
        Ok(serde_json::from_str(&self.text(arguments, "").await?).map_err(unreadable)?)
    }
}
