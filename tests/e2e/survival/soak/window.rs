//! The process that does the window's work, driven over its pipe as the window drives it.

use std::{
    io::{BufRead, BufReader, Write},
    process::{Child, Stdio},
    sync::{Arc, Mutex},
    thread::JoinHandle,
};

use coppice_protocol::{
    ChatChange, CoreCall, Delivery, Numbered, Result, RowBody, SendMessage, Update, pipe_line, read_pipe_line,
};
use coppice_testkit::wait_until;
use serde_json::Value;

use super::oracle::Told;
use crate::rig::Rig;

const FOLLOW: u64 = 1;
const STREAM: u64 = 2;
const SEND: u64 = 3;

#[derive(Default)]
struct Heard {
    is_following: bool,
    session: String,
    prompt: String,
    /// The stream may still bring the end of the session's previous turn.
    has_begun: bool,
    told: Told,
}

pub struct WindowCore {
    process: Child,
    heard: Arc<Mutex<Heard>>,
    listener: Option<JoinHandle<()>>,
}

impl WindowCore {
    pub fn start(rig: &Rig) -> Self {
        let mut process =
            rig.command(&["core"]).stdin(Stdio::piped()).stderr(Stdio::inherit()).spawn().unwrap();
        let (output, heard) =
            (BufReader::new(process.stdout.take().unwrap()), Arc::<Mutex<Heard>>::default());
        let shared = heard.clone();
        let hear = move |line: String| shared.lock().unwrap().hear(&line);
        let listener =
            std::thread::spawn(move || output.lines().map_while(std::io::Result::ok).for_each(hear));
        let mut core = Self { process, heard, listener: Some(listener) };
        core.write(FOLLOW, CoreCall::Follow { after: None, stream: STREAM });
        wait_until("the core opens", || core.heard.lock().unwrap().is_following);
        core
    }

    fn write(&mut self, number: u64, call: CoreCall) {
        let line = pipe_line(number, &serde_json::to_string(&call).unwrap());
        self.process.stdin.as_mut().unwrap().write_all(line.as_bytes()).unwrap();
    }

    pub fn send(&mut self, session: &str, text: &str) {
        *self.heard.lock().unwrap() =
            Heard { is_following: true, session: session.into(), prompt: text.into(), ..Heard::default() };
        let message = SendMessage { session: session.into(), text: text.into(), delivery: Delivery::Queue };
        self.write(SEND, CoreCall::Request(message.into()));
    }

    pub fn told(&self) -> Told {
        self.heard.lock().unwrap().told.clone()
    }

    /// Afterwards `told` has all that it wrote.
    pub fn kill(&mut self) {
        let _ = (self.process.kill(), self.process.wait());
        self.listener.take().into_iter().for_each(|listener| _ = listener.join());
    }
}

impl Drop for WindowCore {
    fn drop(&mut self) {
        self.kill();
    }
}

impl Heard {
    fn hear(&mut self, line: &str) {
        match read_pipe_line(line) {
            Some((FOLLOW, _)) => self.is_following = true,
            Some((SEND, json)) => match serde_json::from_str::<Result<Value>>(json) {
                Ok(Ok(_)) => self.told.message = true,
                Ok(Err(error)) => self.told.end = Some(error.to_string()),
                Err(_) => {}
            },
            // A kill may cut the last line short.
            Some((STREAM, json)) => {
                serde_json::from_str::<Vec<Numbered>>(json)
                    .into_iter()
                    .flatten()
                    .for_each(|it| self.update(it.update));
            }
            _ => {}
        }
    }

    fn update(&mut self, update: Update) {
        let Update::Chat { session, change: ChatChange::Stored { rows, .. } } = update else { return };
        for row in rows.into_iter().filter(|_| session.as_str() == self.session) {
            self.has_begun |= matches!(&row.body, RowBody::User { text, .. } if *text == self.prompt);
            match row.body {
                _ if !self.has_begun => {}
                RowBody::User { .. } | RowBody::Text { .. } => self.told.rows.push(row.event.to_string()),
                RowBody::TurnEnd(end) => {
                    self.told.end = Some(
                        end.error
                            .map_or_else(|| format!("{:?}", end.status).to_lowercase(), |it| it.to_string()),
                    );
                }
                _ => {}
            }
        }
    }
}
