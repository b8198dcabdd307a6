//! `coppice acp`: Coppice as an agent for an editor, over the Agent Client Protocol.
//!
//! The editor is where the person sits, as a terminal is for `coppice run`: it was started with their
//! rights, and it puts each approval before them.

mod approvals;
mod calls;
mod options;
mod prompt;
mod relay;
mod sessions;

use std::{collections::HashMap, sync::Arc};

use coppice_acp::{Fault, Incoming, Peer, SessionUpdate, VERSION};
use coppice_host::{Caller, Host};
use coppice_protocol::{Call, Error, ErrorCode, Result, SessionId, Stop};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::{fs::File, sync::watch};
use tokio_util::sync::CancellationToken;

use self::relay::Relay;

struct Editor {
    host: Host,
    peer: Peer,
    /// The sessions that the editor has open.
    relays: tokio::sync::Mutex<HashMap<SessionId, Relay>>,
    /// The number of the last update that was passed on.
    relayed: watch::Sender<u64>,
    /// The prompts that are not answered yet.
    prompts: parking_lot::Mutex<HashMap<SessionId, CancellationToken>>,
}

/// Serves on the standard streams until the editor closes them, or `stop` comes.
pub async fn serve(host: Host, stop: impl Future<Output = ()>) -> Result<()> {
    let (input, output) = standard_streams().map_err(Error::internal)?;
    let (peer, mut incoming) = Peer::start(Box::new(input), Box::new(output));
    let updates = host.subscribe(Some(0));
    let (relays, relayed, prompts) = Default::default();
    let editor = Arc::new(Editor { host, peer, relays, relayed, prompts });
    let relaying = tokio::spawn(editor.clone().relay(updates));
    let (mut stop, mut answers) = (std::pin::pin!(stop), tokio::task::JoinSet::new());
    while let Some(message) = tokio::select! { message = incoming.recv() => message, () = &mut stop => None }
    {
        while answers.try_join_next().is_some() {}
        let cancel = editor.admit(&message);
        answers.spawn(editor.clone().answer(message, cancel));
    }
    editor.prompts.lock().values().for_each(CancellationToken::cancel);
    let last_words = async {
        while answers.join_next().await.is_some() {}
        editor.peer.close();
        editor.peer.written().await;
    };
    _ = tokio::time::timeout(std::time::Duration::from_secs(5), last_words).await;
    relaying.abort();
    editor.host.shutdown().await;
    Ok(())
}

fn standard_streams() -> std::io::Result<(File, File)> {
    let (input, output) = (std::io::stdin(), std::io::stdout());
    #[cfg(unix)]
    let handles = [std::os::fd::AsFd::as_fd(&input), std::os::fd::AsFd::as_fd(&output)];
    #[cfg(windows)]
    let handles = [
        std::os::windows::io::AsHandle::as_handle(&input),
        std::os::windows::io::AsHandle::as_handle(&output),
    ];
    let [input, output] = handles.map(|it| it.try_clone_to_owned().map(|owned| File::from_std(owned.into())));
    Ok((input?, output?))
}

fn parse<T: DeserializeOwned>(params: &Value) -> Result<T> {
    T::deserialize(params).map_err(|cause| Error::invalid(format!("The request is not valid: {cause}.")))
}

fn session_of(params: &Value) -> Result<SessionId> {
    params["sessionId"]
        .as_str()
        .map(SessionId::from)
        .ok_or_else(|| Error::invalid("The request has no sessionId."))
}

fn fault(error: Error) -> Fault {
    let code = match error.code {
        ErrorCode::Invalid | ErrorCode::Taken | ErrorCode::TooLarge => Fault::INVALID_PARAMS,
        ErrorCode::NotFound | ErrorCode::CheckpointsGone => Fault::NOT_FOUND,
        _ => Fault::INTERNAL,
    };
    Fault::new(code, error.to_string())
}

/// As Markdown that shows `text` as it is.
fn fenced(text: &str) -> String {
    let longest = text.split(|character| character != '`').map(str::len).max().unwrap_or_default();
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}\n{}\n{fence}\n", text.trim_end())
}

impl Editor {
    async fn call<C: Call>(&self, call: C) -> Result<C::Answer> {
        self.host.call(Caller::Person, call).await
    }

    fn notify(&self, session: &SessionId, update: Value) {
        self.peer.notify("session/update", json!({ "sessionId": session, "update": update }));
    }

    fn tell(&self, session: &SessionId, update: SessionUpdate) {
        self.notify(session, json!(update));
    }

    /// Words of Coppice's own, which are no part of the conversation.
    fn say(&self, session: &SessionId, text: &str) {
        let content = coppice_acp::Content::text(format!("\n\n{text}\n\n"));
        self.tell(session, SessionUpdate::words(content));
    }

    /// What must happen in the order of the messages: a cancel may follow its prompt at once.
    /// Answers with a prompt's token, unless its session is busy with another.
    fn admit(&self, message: &Incoming) -> Option<CancellationToken> {
        let (session, mut prompts) = (session_of(&message.params).ok()?, self.prompts.lock());
        match message.method.as_str() {
            "session/prompt" if message.id.is_some() && !prompts.contains_key(&session) => {
                return Some(prompts.entry(session).or_default().clone());
            }
            "session/cancel" | "session/close" => prompts.get(&session)?.cancel(),
            _ => {}
        }
        None
    }

    async fn answer(
        self: Arc<Self>,
        Incoming { id, method, params, .. }: Incoming,
        cancel: Option<CancellationToken>,
    ) {
        let Some(id) = id else {
            // A prompt stops its own turn. This is one that a goal or a job began.
            if method == "session/cancel"
                && let Ok(session) = self.open_session(&params).await
                && !self.prompts.lock().contains_key(&session)
                && self.is_running(&session).await
            {
                _ = self.call(Stop { session }).await;
            }
            return;
        };
        let mut opened = None;
        let answer = match method.as_str() {
            "initialize" => Ok(greeting()),
            "session/new" | "session/load" | "session/resume" => {
                self.open(&method, &params).await.map(|(session, answer)| {
                    opened = Some(session);
                    answer
                })
            }
            "session/list" => self.list(&params).await,
            "session/close" => self.close(&params).await,
            "session/set_mode" => {
                self.set_option(&params, "mode", &params["modeId"]).await.map(|_| json!({}))
            }
            "session/set_config_option" => {
                self.set_option(&params, params["configId"].as_str().unwrap_or_default(), &params["value"])
                    .await
            }
            "session/prompt" => self.prompt(&params, cancel).await,
            _ => return self.peer.respond(id, Err(Fault::no_method(&method))),
        };
        self.peer.respond(id, answer.map_err(fault));
        // Only now does the editor know the session.
        if let Some(session) = opened {
            self.list_commands(&session).await;
        }
    }
}

fn greeting() -> Value {
    json!({
        "protocolVersion": VERSION,
        "agentInfo": { "name": "coppice", "title": "Coppice", "version": env!("CARGO_PKG_VERSION") },
        "authMethods": [],
        "agentCapabilities": {
            "loadSession": true,
            "promptCapabilities": { "image": true, "embeddedContext": true },
            "mcpCapabilities": { "http": true },
            "sessionCapabilities": { "list": {}, "resume": {}, "close": {} },
        },
    })
}
