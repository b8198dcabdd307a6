//! From a job to its sheets: which files, in which languages, written where.

use std::path::{Path, PathBuf};

use coppice_agent::{Access, Agent, Places, blocking};
use coppice_protocol::{Error, ErrorCode, ModelChoice, RecordAuthor, Result, SubtitleJob, SubtitleSheet};
use coppice_store::records::RecordKey;

use super::{
    document::{self, Format},
    glossary::Glossary,
    sheet::{self, Layout, Sheet},
};
use crate::digest;

const MAX_SHEETS: usize = 500;
const MAX_CUES: usize = 200_000;
/// Of a folder that is searched.
const MAX_ENTRIES: usize = 100_000;
const NOT_SEARCHED: [&str; 2] = ["node_modules", "target"];

/// A folder that jobs are done in.
pub struct Desk<'a> {
    pub agent: &'a Agent,
    pub places: Places,
    /// A person's paths may leave the workspace, and a model's may not.
    by_person: bool,
}

/// Subtitle files in order of their names, without following links.
fn search(folder: &Path) -> Vec<PathBuf> {
    let (mut folders, mut files, mut seen) =
        (std::collections::VecDeque::from([folder.to_owned()]), Vec::new(), 0);
    while let Some(folder) = folders.pop_front().filter(|_| seen < MAX_ENTRIES) {
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            let (name, path) = (entry.file_name().to_string_lossy().into_owned(), entry.path());
            seen += 1;
            match entry.file_type() {
                _ if name.starts_with('.') || NOT_SEARCHED.contains(&name.as_str()) => {}
                Ok(kind) if kind.is_dir() => folders.push_back(path),
                Ok(kind) if kind.is_file() && Format::of(&path).is_some() => files.push(path),
                _ => {}
            }
        }
    }
    files.sort();
    files
}

fn own_key(path: &str) -> RecordKey<'_> {
    RecordKey { kind: "subtitles-output", scope: "", id: path }
}

impl<'a> Desk<'a> {
    pub fn new(agent: &'a Agent, folder: impl Into<PathBuf>, by_person: bool) -> Self {
        let (config, private) = (agent.config_folder().into(), agent.private_folders());
        Self {
            agent,
            places: Places { workspace: folder.into(), scratch: PathBuf::new(), config, private },
            by_person,
        }
    }

    pub fn resolve(&self, path: &str) -> Result<PathBuf> {
        let Places { workspace, private, .. } = &self.places;
        let found = self.places.resolve(path)?;
        let is_private =
            private.iter().any(|folder| found.starts_with(folder) && !workspace.starts_with(folder));
        if !self.by_person && (is_private || !found.starts_with(workspace)) {
            return Err(Error::new(ErrorCode::Forbidden, format!("{path} is outside the workspace.")));
        }
        Ok(found)
    }

    /// As [`Self::resolve`], and a model may not name a file that a rule keeps it from reading.
    pub async fn readable(&self, path: &str) -> Result<PathBuf> {
        let found = self.resolve(path)?;
        if !self.by_person {
            self.agent.obey_rules(&self.places, Access::Read(found.clone())).await?;
        }
        Ok(found)
    }

    /// The digests of the last two texts that Coppice was about to write there.
    async fn written_at(&self, path: &Path) -> Result<Vec<String>> {
        self.agent.store.record_value(own_key(&path.to_string_lossy())).await
    }

    /// Call it before the write, so that a crash between the two leaves no stranger.
    pub async fn note_output(&self, path: &Path, text: &str) -> Result<()> {
        let mut digests = vec![digest(text)];
        // A person's own text, replaced by force and then restored, is still theirs.
        if !self.is_foreign(path).await? {
            digests.push(digest(&std::fs::read_to_string(path).unwrap_or_default()));
        }
        let note = |known: &mut Vec<String>| {
            known.clone_from(&digests);
            Ok(())
        };
        self.agent.store.change_record(own_key(&path.to_string_lossy()), &RecordAuthor::OTHER, note).await
    }

    /// Whether the file holds something that Coppice did not put there.
    pub async fn is_foreign(&self, path: &Path) -> Result<bool> {
        let Some(metadata) = path.metadata().ok().filter(|it| !it.is_file() || it.len() > 0) else {
            return Ok(false);
        };
        let (known, is_file) = (self.written_at(path).await?, metadata.is_file());
        Ok(!(is_file
            && !known.is_empty()
            && std::fs::read_to_string(path).is_ok_and(|it| known.contains(&digest(&it)))))
    }

    /// Without Coppice's own results.
    pub async fn files_in(&self, folder: &Path) -> Result<Vec<PathBuf>> {
        let (folder, mut files) = (folder.to_owned(), Vec::new());
        for path in blocking(move || Ok(search(&folder))).await? {
            if self.written_at(&path).await?.is_empty() {
                files.push(path);
            }
        }
        Ok(files)
    }

    /// Gives the job its languages one by one, and the name of its model, if there is one.
    pub fn settle(
        &self,
        job: &mut SubtitleJob,
        inherited: Option<&ModelChoice>,
    ) -> Result<Option<ModelChoice>> {
        let mut languages = Vec::<String>::new();
        for language in job.to.iter().flat_map(|list| list.split([',', '，'])).map(str::trim) {
            if language.len() > 60 || !language.chars().all(|c| c.is_alphanumeric() || " -_()".contains(c)) {
                return Err(Error::invalid(format!("\"{language}\" is not a language."))
                    .with_hint("Give a tag or a name, such as zh-CN or French."));
            }
            if !language.is_empty() && !languages.iter().any(|known| known.eq_ignore_ascii_case(language)) {
                languages.push(language.into());
            }
        }
        if languages.is_empty() {
            return Err(Error::invalid("Name a language to translate into."));
        }
        job.to = languages;
        let config = self.agent.config()?;
        let mut model = config.choose(inherited);
        if !job.model.trim().is_empty() {
            model = Some(coppice_plugins::parse_model(&config, model, job.model.trim())?);
        } else if let Some(model) = &model {
            job.model = format!("{}/{}", model.provider, model.model);
        }
        Ok(model)
    }

    /// Each file with its place under an output folder.
    async fn sources(&self, job: &SubtitleJob, output: Option<&Path>) -> Result<Vec<(PathBuf, PathBuf)>> {
        let mut sources = Vec::new();
        for name in &job.files {
            let path = self.resolve(name)?;
            if !path.is_dir() {
                sources.push((path.file_name().unwrap_or_default().into(), path));
                continue;
            }
            // Results of another machine are known only by their names.
            let is_result = |file: &PathBuf| {
                let stem = file.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
                let mut marks = job.to.iter().map(String::as_str).chain(["bilingual"]);
                marks.any(|mark| stem.ends_with(&format!(".{}", mark.to_lowercase())))
                    || output.is_some_and(|output| file.starts_with(output) && !path.starts_with(output))
            };
            let files = self.files_in(&path).await?.into_iter().filter(|file| !is_result(file));
            sources.extend(files.map(|file| (file.strip_prefix(&path).unwrap_or(&file).to_owned(), file)));
        }
        match sources.len() * job.to.len() {
            0 => Err(Error::not_found("There is no .srt or .vtt file to translate.")),
            1..=MAX_SHEETS => Ok(sources),
            _ => Err(too_large()),
        }
    }

    /// Of a job that is [settled](Self::settle).
    pub async fn sheets(&self, job: &SubtitleJob) -> Result<Vec<Sheet>> {
        let glossary = match job.glossary.is_empty() {
            true => Glossary::default(),
            false => Glossary::must_read(&self.readable(&job.glossary).await?)?,
        };
        let output = (!job.output.is_empty()).then(|| self.resolve(&job.output)).transpose()?;
        let sources = self.sources(job, output.as_deref()).await?;
        let is_single = sources.len() * job.to.len() == 1;
        let names_folder = job.output.ends_with(['/', '\\'])
            || job.files.iter().any(|it| self.resolve(it).is_ok_and(|it| it.is_dir()));
        let is_file =
            |path: &&PathBuf| !path.is_dir() && (Format::of(path).is_some() || is_single && !names_folder);
        let one_file = output.as_ref().filter(is_file);
        let bilingual = if Layout::named(&job.layout)? == Layout::Translation { "" } else { ".bilingual" };
        let (mut sheets, mut cues) = (Vec::<Sheet>::new(), 0);
        for (place, path) in &sources {
            let file = self.places.display(path);
            let (from, shown, encoding) = (path.clone(), file.clone(), job.encoding.clone());
            let source = blocking(move || document::read(&from, &shown, &encoding)).await?;
            cues += source.cues.len() * job.to.len();
            if cues > MAX_CUES {
                return Err(too_large());
            }
            for language in &job.to {
                let beside = output.as_ref().map_or_else(|| path.clone(), |folder| folder.join(place));
                let ending =
                    format!("{}{bilingual}.{}", language.replace(' ', "-"), source.format.extension());
                let target = one_file.cloned().unwrap_or_else(|| beside.with_extension(ending));
                let target = self.resolve(&target.to_string_lossy())?;
                let output = self.places.display(&target);
                if sources.iter().any(|(_, source)| *source == target) {
                    return Err(Error::invalid(format!(
                        "{output} is a source, which is never written over."
                    )));
                }
                if sheets.iter().any(|sheet| sheet.output == target) {
                    return Err(Error::invalid(format!("Several results would be written to {output}."))
                        .with_hint("Give a folder as the output, or none."));
                }
                let known = sheet::recall(self.agent, &sheet::scope(path, language)).await?;
                let view = SubtitleSheet {
                    file: file.clone(),
                    language: language.clone(),
                    output,
                    ..Default::default()
                };
                let terms = glossary.terms(language);
                sheets.push(Sheet::new((path.clone(), target), view, source.clone(), job, terms, &known)?);
            }
        }
        Ok(sheets)
    }
}

fn too_large() -> Error {
    Error::new(ErrorCode::TooLarge, "A job may write 500 files, with 200,000 cues in all.")
        .with_hint("Split it.")
}
