//! `coppice tour`.

use std::process::ExitCode;

use coppice_protocol::{GetSession, Result, StartTour, TOUR_RACERS, TOUR_TEST};
use serde_json::json;

use crate::client::Client;

pub async fn start(client: &Client) -> Result<ExitCode> {
    let session = client.call(StartTour).await?;
    let cwd = client.call(GetSession { session: session.clone() }).await?.summary.cwd;
    let [careful, hasty] = TOUR_RACERS;
    client.answer(&json!({ "session": session, "cwd": cwd }), || {
        format!(
            "A sample project is ready. Its model is a script; the files, commands and checkpoints are real.

  cd \"{cwd}\"
  coppice run --session {session} \"Add discount codes\"
  coppice bisect -- {TOUR_TEST}
  coppice rewind {session} --to 1 --yes
  coppice run --session {session} \"Let's brainstorm\"
  coppice run --session {session} /thinking explore-all
  coppice branch race {session} \"Add discount codes\" --model {careful} --model {hasty} --check \"{TOUR_TEST}\""
        )
    })
}
