//! The model's subtitle tools. None takes an address or a key: requests go by the configured routes.

use std::{path::Path, sync::Arc};

use async_trait::async_trait;
use coppice_agent::{Access, AnyTool, Call, Conversation, Intent, Output, Places, Tool, read_text};
use coppice_protocol::{Error, Result, SubtitleJob, SubtitleSheet};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    ID,
    document::{self, Document, Format},
    glossary::{Glossary, Term},
    job::Desk,
    sheet::Layout,
};
use crate::Run;

const SHOWN_CUES: usize = 200;

pub fn all() -> Vec<Arc<dyn AnyTool>> {
    vec![Arc::new(Parse), Arc::new(Translate), Arc::new(Export), Arc::new(Terms)]
}

fn is_wanted(conversation: &Conversation) -> bool {
    conversation.asks_about(&["subtitles", ".srt", ".vtt", "字幕"])
}

fn desk<'a>(call: &'a Call<'_>) -> Desk<'a> {
    Desk::new(call.agent, &call.places.workspace, false)
}

fn save(call: &Call<'_>, text: &str) -> Result<Output> {
    crate::engine::replace(call.path, text.as_bytes())
        .map_err(|cause| Error::io("write", call.path, cause))?;
    Ok(Output::done(format!("Wrote {}.", call.places.display(call.path))))
}

struct Parse;

#[derive(Deserialize, JsonSchema)]
struct ParseArguments {
    path: String,
    /// The first cue to show, from 1.
    offset: Option<usize>,
    encoding: Option<String>,
}

#[async_trait]
impl Tool for Parse {
    type Arguments = ParseArguments;
    const NAME: &str = "sub_parse";
    const DESCRIPTION: &str = "Checks an SRT or WebVTT file and lists its cues.";
    const CONCURRENT: bool = true;

    fn offered(&self, conversation: &Conversation) -> bool {
        is_wanted(conversation)
    }

    fn intent(&self, arguments: &ParseArguments, places: &Places) -> Result<Intent> {
        Ok(Intent::new(&arguments.path, Access::Read(places.resolve(&arguments.path)?)))
    }

    async fn run(&self, arguments: ParseArguments, call: &Call<'_>) -> Result<Output> {
        let Document { format, cues, mut warnings, .. } =
            document::read(call.path, &arguments.path, &arguments.encoding.unwrap_or_default())?;
        warnings.insert(0, format!("{} cues, in {}.", cues.len(), format.extension()));
        let shown = (1..).zip(&cues).skip(arguments.offset.unwrap_or(1).saturating_sub(1)).take(SHOWN_CUES);
        let time = |at| document::time(at, format);
        warnings.extend(
            shown.map(|(at, cue)| format!("{at} {} {} {}", time(cue.start), time(cue.end), json!(cue.text))),
        );
        Ok(Output::done(warnings.join("\n")))
    }
}

struct Translate;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
struct TranslateArguments {
    /// A file or a folder.
    path: String,
    /// Languages, separated by commas.
    target: String,
    source: String,
    glossary_path: String,
    /// A file, or a folder. By default beside the source.
    output_path: String,
    /// translation (the default), or for both languages stacked or interleaved.
    layout: String,
    model: String,
    encoding: String,
    chunk_chars: u32,
    /// Only say what it would cost.
    estimate: bool,
}

#[async_trait]
impl Tool for Translate {
    type Arguments = TranslateArguments;
    const NAME: &str = "sub_translate";
    const DESCRIPTION: &str = "Translates subtitle files in the background and keeps their times. You are told when it ends, so do not wait.";

    fn offered(&self, conversation: &Conversation) -> bool {
        is_wanted(conversation)
    }

    fn intent(&self, arguments: &TranslateArguments, places: &Places) -> Result<Intent> {
        Ok(Intent::new(
            format!("{} → {}", arguments.path, arguments.target),
            Access::Read(places.resolve(&arguments.path)?),
        ))
    }

    async fn run(&self, arguments: TranslateArguments, call: &Call<'_>) -> Result<Output> {
        let job = SubtitleJob {
            files: vec![arguments.path],
            to: vec![arguments.target],
            from: arguments.source,
            layout: arguments.layout,
            output: arguments.output_path,
            glossary: arguments.glossary_path,
            model: arguments.model,
            encoding: arguments.encoding,
            chunk_chars: arguments.chunk_chars,
            ..SubtitleJob::default()
        };
        let sheets = super::show(&desk(call), job.clone(), call.session.model.as_ref(), false).await?;
        let mut lines: Vec<_> = sheets.iter().map(SubtitleSheet::summary).collect();
        if !arguments.estimate {
            lines.push(format!("Started the run {}.", Run::start_for(call, ID, job.params()).await?.id));
        }
        Ok(Output::done(lines.join("\n")))
    }
}

struct Export;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ExportArguments {
    input_path: String,
    /// Ends in .srt or .vtt, which chooses the format.
    output_path: String,
    /// A JSON file to merge in: {"entries": [{"index": 1, "text": "…"}]}, that list, or a map from index to text.
    translation: Option<String>,
    /// stacked (the default), interleaved or translation.
    layout: Option<String>,
}

fn translations(path: &Path, count: usize) -> Result<Vec<Option<String>>> {
    let wrong = |cause: &dyn std::fmt::Display| {
        Error::invalid(format!("{} is not a translation: {cause}.", path.display()))
    };
    let text = read_text(path)?.ok_or_else(|| wrong(&"there is no such file"))?;
    let file: Value = serde_json::from_str(&text).map_err(|cause| wrong(&cause))?;
    let pairs: Vec<_> = match file.get("entries").unwrap_or(&file) {
        Value::Array(entries) => {
            entries.iter().map(|entry| (entry["index"].to_string(), &entry["text"])).collect()
        }
        Value::Object(map) => map.iter().map(|(index, text)| (index.clone(), text)).collect(),
        _ => return Err(wrong(&"it is neither a list nor a map")),
    };
    let mut texts = vec![None; count];
    for (index, text) in pairs {
        let at = index.trim_matches('"').parse::<usize>().ok().and_then(|number| number.checked_sub(1));
        let place = at.and_then(|at| texts.get_mut(at)).filter(|place| place.is_none());
        let place = place.ok_or_else(|| {
            wrong(&format!("the index {index} is given twice, or is not from 1 to {count}"))
        })?;
        *place = text.as_str().map(document::tidy).filter(|text| !text.is_empty());
    }
    Ok(texts)
}

#[async_trait]
impl Tool for Export {
    type Arguments = ExportArguments;
    const NAME: &str = "sub_export";
    const DESCRIPTION: &str =
        "Converts between SRT and WebVTT, and can merge in a translation that was made elsewhere.";

    fn offered(&self, conversation: &Conversation) -> bool {
        is_wanted(conversation)
    }

    fn intent(&self, arguments: &ExportArguments, places: &Places) -> Result<Intent> {
        let output = places.resolve(&arguments.output_path)?;
        if places.resolve(&arguments.input_path)? == output {
            return Err(
                Error::invalid("The output would replace the source.").with_hint("Choose another name.")
            );
        }
        Ok(Intent::new(&arguments.output_path, Access::Write(output)))
    }

    async fn run(&self, arguments: ExportArguments, call: &Call<'_>) -> Result<Output> {
        let format =
            Format::of(call.path).ok_or_else(|| Error::invalid("The output must end in .srt or .vtt."))?;
        let mut source =
            document::read(&desk(call).readable(&arguments.input_path).await?, &arguments.input_path, "")?;
        if let Some(path) = arguments.translation {
            let texts = translations(&desk(call).readable(&path).await?, source.cues.len())?;
            source = Layout::named(arguments.layout.as_deref().unwrap_or("stacked"))?.merge(&source, &texts);
        }
        let marked =
            source.cues.iter().filter(|cue| cue.text.starts_with(super::sheet::UNTRANSLATED)).count();
        let mut output = save(call, &source.write(format))?;
        output.text += &format!(" Cues marked as untranslated: {marked}.");
        Ok(output)
    }
}

struct Terms;

#[derive(Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Verb {
    List,
    Add,
    Remove,
    Merge,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct TermsArguments {
    action: Verb,
    glossary_path: String,
    /// To add.
    entry: Option<Term>,
    /// The term to remove.
    source: Option<String>,
    /// The glossary to merge in.
    with: Option<String>,
}

#[async_trait]
impl Tool for Terms {
    type Arguments = TermsArguments;
    const NAME: &str = "sub_glossary";
    const DESCRIPTION: &str =
        "Lists or changes a JSON glossary of terms that subtitles must translate one way.";

    fn offered(&self, conversation: &Conversation) -> bool {
        is_wanted(conversation)
    }

    fn intent(&self, arguments: &TermsArguments, places: &Places) -> Result<Intent> {
        let access = if arguments.action == Verb::List { Access::Read } else { Access::Write };
        Ok(Intent::new(&arguments.glossary_path, access(places.resolve(&arguments.glossary_path)?)))
    }

    async fn run(
        &self,
        TermsArguments { action, entry, source, with, .. }: TermsArguments,
        call: &Call<'_>,
    ) -> Result<Output> {
        let mut glossary = Glossary::read(call.path)?.unwrap_or_default();
        match (action, entry, source, with) {
            (Verb::List, ..) => return Ok(Output::done(json!(glossary.entries).to_string())),
            (Verb::Add, Some(term), ..) => glossary.add(term),
            (Verb::Remove, _, Some(source), _) => glossary.entries.retain(|term| term.source != source),
            (Verb::Merge, .., Some(other)) => {
                Glossary::must_read(&desk(call).readable(&other).await?)?
                    .entries
                    .into_iter()
                    .for_each(|term| glossary.add(term));
            }
            _ => return Err(Error::invalid("add needs entry, remove needs source, and merge needs with.")),
        }
        save(call, &format!("{:#}\n", json!(glossary)))
    }
}
