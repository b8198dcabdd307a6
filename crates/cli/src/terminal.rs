//! Results to standard output, everything else to standard error, and never a terminal escape from
//! a model or a file. A closed pipe is not an error.

use std::{
    io::{ErrorKind, IsTerminal, Read, Write},
    path::Path,
    sync::OnceLock,
};

use coppice_protocol::Error;
use serde::Serialize;

/// As much as a message may hold.
const MAX_INPUT_BYTES: u64 = 4 << 20;

static LOST_OUTPUT: OnceLock<Error> = OnceLock::new();

pub fn is_interactive() -> bool {
    std::io::stdin().is_terminal() && std::io::stderr().is_terminal()
}

/// Without control characters no escape can form, even across two writes.
fn harmless(text: &str) -> String {
    text.replace(|character: char| character.is_control() && !matches!(character, '\n' | '\t'), "")
}

pub fn write(text: &str) {
    bytes(harmless(text).as_bytes());
}

/// As they are, for output that another program reads.
pub fn bytes(bytes: &[u8]) {
    let mut stdout = std::io::stdout().lock();
    if let Err(cause) = stdout.write_all(bytes).and_then(|()| stdout.flush())
        && cause.kind() != ErrorKind::BrokenPipe
    {
        let _ = LOST_OUTPUT.set(Error::io("write to", "standard output".as_ref(), cause));
    }
}

/// To a new file, or else to standard output, where it is left `exact` only for another program to read.
pub fn export(text: &str, file: Option<&Path>, exact: bool) -> Result<(), Error> {
    match file {
        Some(file) => std::fs::File::create_new(file)
            .and_then(|mut made| made.write_all(text.as_bytes()))
            .map_err(|cause| Error::io("write", file, cause))?,
        None if exact => bytes(text.as_bytes()),
        None => write(text),
    }
    Ok(())
}

/// Fails if some result could not be written, as on a full disk.
pub fn all_written() -> Result<(), Error> {
    LOST_OUTPUT.get().cloned().map_or(Ok(()), Err)
}

/// Prints nothing for empty text.
pub fn line(text: &str) {
    if !text.is_empty() {
        write(&format!("{text}\n"));
    }
}

pub fn json(value: &impl Serialize) {
    bytes((serde_json::to_string(value).unwrap_or_default() + "\n").as_bytes());
}

pub fn note(text: &str) {
    let _ = writeln!(std::io::stderr(), "{}", harmless(text));
}

pub fn report(error: &Error) {
    note(&format!("error: {}", error.message));
    error.hint.iter().for_each(|hint| note(&format!("hint: {hint}")));
}

/// A long checkpoint's progress, on one line of a terminal. `None` wipes it.
pub fn progress(progress: Option<coppice_protocol::Progress>) {
    let text = match progress {
        Some(progress) if progress.total > 0 => {
            format!("· checkpoint: {} of {} files", progress.done, progress.total)
        }
        Some(progress) => format!("· checkpoint: {} files", progress.done),
        None => String::new(),
    };
    status(&text);
}

/// One line of a terminal, which the next takes the place of.
pub fn status(text: &str) {
    if std::io::stderr().is_terminal() {
        let _ = write!(std::io::stderr(), "{text:<50}\r");
    }
}

/// Anything but yes is no.
pub async fn confirm(question: &str) -> bool {
    let answer = read_line(&format!("{question} [y/N] ")).await;
    answer.is_some_and(|answer| matches!(answer.to_lowercase().as_str(), "y" | "yes"))
}

/// Trimmed. `None` on Ctrl-C, and at the end of the input.
pub async fn read_line(prompt: &str) -> Option<String> {
    let _ = write!(std::io::stderr(), "{prompt}");
    let answer = tokio::select! {
        answer = tokio::task::spawn_blocking(|| std::io::stdin().lines().next()?.ok()) => answer,
        () = interruption() => Ok(None),
    };
    answer.ok().flatten().map(|answer| answer.trim().to_owned())
}

/// All the text of a file or a pipe, which may never end.
pub fn read_all(name: &str, input: impl Read) -> Result<String, Error> {
    let unreadable = |cause: &dyn std::fmt::Display| Error::io("read", name.as_ref(), cause);
    let mut bytes = Vec::new();
    let length =
        input.take(MAX_INPUT_BYTES + 1).read_to_end(&mut bytes).map_err(|cause| unreadable(&cause))?;
    match encoding_rs::UTF_8.decode(&bytes) {
        _ if length as u64 > MAX_INPUT_BYTES => Err(unreadable(&"it is longer than 4 MiB")),
        (text, _, false) => Ok(text.into()),
        (_, _, true) => Err(unreadable(&"it is not UTF-8")),
    }
}

/// The words of a message, or for a lone `-` standard input.
pub fn message(words: &[String]) -> Result<String, Error> {
    if words == ["-"] { read_input() } else { Ok(words.join(" ")) }
}

pub fn read_input() -> Result<String, Error> {
    read_all("standard input", std::io::stdin())
}

pub fn count(number: impl Into<u64>, noun: &str) -> String {
    match number.into() {
        1 => format!("1 {noun}"),
        number => format!("{number} {noun}s"),
    }
}

/// Ctrl-C, a closed terminal, or the system's request to end.
pub fn interruption() -> impl Future<Output = ()> {
    #[cfg(unix)]
    {
        use tokio::signal::unix::{SignalKind, signal};
        // Without a terminal, as under nohup, a hang-up is none of our business.
        let hang_up = std::io::stderr().is_terminal().then(SignalKind::hangup);
        let kinds = [SignalKind::interrupt(), SignalKind::terminate()].into_iter().chain(hang_up);
        let mut signals: Vec<_> = kinds.filter_map(|kind| signal(kind).ok()).collect();
        std::future::poll_fn(move |context| {
            match signals.iter_mut().any(|signal| signal.poll_recv(context).is_ready()) {
                true => std::task::Poll::Ready(()),
                false => std::task::Poll::Pending,
            }
        })
    }
    #[cfg(windows)]
    {
        let signal = tokio::signal::windows::ctrl_c();
        async {
            match signal {
                Ok(mut signal) => _ = signal.recv().await,
                Err(_) => std::future::pending().await,
            }
        }
    }
}
