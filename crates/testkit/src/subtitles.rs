//! Invented subtitles, and a scripted translator.

use serde_json::{Value, json};

use crate::{Received, Say};

/// An SRT file in which each sentence runs over two cues.
pub fn film(cues: usize) -> String {
    let time = |ms: usize| {
        format!("{:02}:{:02}:{:02},{:03}", ms / 3_600_000, ms / 60_000 % 60, ms / 1000 % 60, ms % 1000)
    };
    let cue = |number: usize| {
        let text = match number % 2 {
            1 => format!("When ferry {number} comes in at dawn,"),
            _ => format!("we unload crate {number} first."),
        };
        format!("{number}\n{} --> {}\n{text}\n\n", time(number * 3001), time(number * 3001 + 2750))
    };
    (1..=cues).map(cue).collect()
}

/// The JSON of a request for a translation.
pub fn request(received: &Received) -> Value {
    let text = received.messages()[1]["content"].as_str().expect("a request of plain text");
    serde_json::from_str(text.split_once('\n').expect("a line that names the language").1).expect("JSON")
}

/// The id and the text of each cue that is asked for.
pub fn asked(received: &Received) -> Vec<(String, String)> {
    let request = request(received);
    let cues = request["sentences"].as_array().into_iter().flatten().filter_map(Value::as_array).flatten();
    cues.filter_map(|cue| Some((cue["id"].as_str()?.into(), cue["text"].as_str()?.into()))).collect()
}

pub fn answer(cues: impl IntoIterator<Item = (String, String)>) -> Say {
    let cues: Vec<_> = cues.into_iter().map(|(id, text)| json!({ "id": id, "text": text })).collect();
    Say::text(json!({ "cues": cues }).to_string())
}

/// Puts `Fr ` before each cue that is asked for.
pub fn translated(received: &Received) -> Vec<(String, String)> {
    asked(received).into_iter().map(|(id, text)| (id, format!("Fr {text}"))).collect()
}
