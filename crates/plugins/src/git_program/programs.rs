//! The programs that git's configuration names. The agent can have made the repository or edited
//! a script in it, so in a call that nobody approved they run in the sandbox or not at all.

use std::{
    collections::{BTreeMap, HashSet},
    path::{Path, PathBuf},
};

use coppice_protocol::{Error, Result};
use coppice_sandbox::Policy;
use tempfile::TempDir;

use super::{Git, SUBMODULE, git, line, records, surroundings};

const KEYS: &str = concat!(
    r"^filter\..*\.(clean|smudge|process)$|^merge\..*\.driver$|^hook\..*\.command$",
    r"|^core\.(sshcommand|askpass|alternaterefscommand)$|^credential\.(.*\.)?helper$",
    r"|^lfs\.extension\..*\.(clean|smudge)$|^lfs\.customtransfer\..*\.path$|^core\.worktree$",
);
const QUERY: [&str; 5] = ["config", "--null", "--show-scope", "--get-regexp", KEYS];
/// What `git lfs install` writes, with or without `--skip-smudge`.
const LFS: [&str; 5] =
    ["clean -- %f", "smudge -- %f", "smudge --skip -- %f", "filter-process", "filter-process --skip"];
/// The placeholders of a merge driver, but for `%A`.
const MERGE_INPUTS: [&str; 7] = ["%O", "%B", "%L", "%P", "%S", "%X", "%Y"];
const NO_SANDBOX: &str =
    "echo 'Coppice runs this program only in the sandbox, and there is none.' >&2; false";

struct Program {
    command: String,
    /// The person's global or system configuration names this very command.
    is_personal: bool,
}

impl Program {
    /// A filter that is an extension of git, and so loads no code from the folder that it runs in.
    fn is_trusted_filter(&self) -> bool {
        let is_plain = self.command.chars().all(|it| it.is_ascii_alphanumeric() || " -_%".contains(it));
        let is_lfs = self.command.strip_prefix("git-lfs ").is_some_and(|rest| LFS.contains(&rest));
        is_lfs || self.is_personal && is_plain && self.command.starts_with("git-")
    }
}

/// What one call runs with in place of the configuration's own values.
#[derive(Default)]
pub(super) struct Restraints {
    pub settings: BTreeMap<String, String>,
    /// The words that confine a command, and its temporary folder.
    sandbox: Option<(String, TempDir)>,
}

impl Restraints {
    pub async fn of(call: &Git<'_>) -> Result<Self> {
        let mut restraints = Self::default();
        if call.verb == "add" {
            restraints.settings = in_submodules(call).await?;
        }
        for (key, program) in programs(call.beside(".", &QUERY)).await? {
            let command = match section(&key) {
                "filter" if program.command.is_empty() => program.command,
                "filter" => {
                    // Or git would go on with the unfiltered content when the sandbox stops the filter.
                    restraints.settings.insert(required(&key), "true".into());
                    restraints.filter(call, &key, program).await?
                }
                "merge" => merge_driver(&restraints.sandbox(call).await?, &program.command),
                section if program.is_personal && section != "hook" => continue,
                _ => disarmed(&key),
            };
            restraints.settings.insert(key, command);
        }
        restraints.complete_filters();
        // In order, since a filter may be a script that the same checkout writes.
        let workers = if restraints.sandbox.is_some() { "1" } else { "0" };
        restraints.settings.insert("checkout.workers".into(), workers.into());
        Ok(restraints)
    }

    /// A required filter must work in both directions.
    fn complete_filters(&mut self) {
        let required = self.settings.iter().filter(|(_, value)| *value == "true");
        let filters: Vec<_> =
            required.filter_map(|(key, _)| Some(key.strip_suffix(".required")?.to_owned())).collect();
        for key in filters.iter().flat_map(|filter| [format!("{filter}.clean"), format!("{filter}.smudge")]) {
            if self.settings.get(&key).is_none_or(String::is_empty) {
                self.settings.insert(key, "cat".into());
            }
        }
    }

    async fn filter(&mut self, call: &Git<'_>, key: &str, program: Program) -> Result<String> {
        if program.is_trusted_filter() {
            return Ok(program.command);
        }
        let sandbox = self.sandbox(call).await?;
        Ok(match key.ends_with(".process") {
            true => format!("{sandbox} sh -c {}", shell_words::quote(&program.command)),
            false => with_placeholders(&sandbox, &program.command, &["%f"]),
        })
    }

    /// Reads the repository, writes only a folder of its own, and has no network.
    async fn sandbox(&mut self, call: &Git<'_>) -> Result<String> {
        if let Some((words, _)) = &self.sandbox {
            return Ok(words.clone());
        }
        if coppice_sandbox::probe().await.is_err() {
            return Ok(NO_SANDBOX.into());
        }
        let folder = TempDir::new().map_err(|cause| Error::io("write in", &std::env::temp_dir(), cause))?;
        let (scratch, script) = (folder.path().join("tmp"), folder.path().join("sandbox"));
        coppice_db::create_private_dir(&scratch)?;
        let places = ["rev-parse", "--path-format=absolute", "--show-toplevel", "--git-common-dir"];
        let places = call.beside(".", &places).spawn().await?.output()?;
        let policy = Policy {
            read_only: String::from_utf8_lossy(&places).lines().map(PathBuf::from).collect(),
            hidden: [surroundings::private_folders(), coppice_sandbox::credential_paths()].concat(),
            scratch: scratch.clone(),
            ..Policy::default()
        };
        let mut words = vec!["env".to_owned()];
        words.extend(surroundings::tokens().into_iter().flat_map(|name| ["-u".into(), name]));
        words.push(format!("TMPDIR={}", scratch.display()));
        words.extend(policy.command().iter().map(|word| word.to_string_lossy().into()));
        // In a file, since git quotes a command that fails.
        std::fs::write(&script, format!("exec {} \"$@\"", shell_words::join(words)))
            .map_err(|cause| Error::io("write", &script, cause))?;
        let words = shell_words::join(["sh", &script.to_string_lossy()]);
        Ok(self.sandbox.insert((words, folder)).0.clone())
    }
}

/// By key, with the value that counts.
async fn programs(query: Git<'_>) -> Result<BTreeMap<String, Program>> {
    let top = query.beside(".", &["rev-parse", "--show-toplevel"]);
    let ran = query.spawn().await?;
    if !matches!(ran.code, Some(0 | 1)) {
        return Err(ran.error());
    }
    let listing = String::from_utf8(ran.out).map_err(|_| {
        Error::invalid("The repository has a filter whose name cannot be read, so git was not run.")
    })?;
    let (mut fields, mut programs) = (listing.split('\0'), BTreeMap::<String, Program>::new());
    while let Some((scope, entry)) = fields.next().zip(fields.next()) {
        let (key, command) = entry.split_once('\n').unwrap_or((entry, ""));
        let is_personal = match programs.get(key) {
            _ if !matches!(scope, "local" | "worktree") => true,
            earlier => earlier.is_some_and(|it| it.is_personal && it.command == command),
        };
        // Git runs every credential helper, not only the last.
        let adds_up = key.starts_with("credential.");
        let is_personal = is_personal && !(adds_up && programs.get(key).is_some_and(|it| !it.is_personal));
        programs.insert(key.into(), Program { command: command.into(), is_personal });
    }
    if programs.remove("core.worktree").is_some_and(|setting| !setting.is_personal) {
        check_work_tree(top).await?;
    }
    Ok(programs)
}

/// `core.worktree` could aim git at files that the sandbox hides. A submodule sets it too, but to its own folder.
async fn check_work_tree(top: Git<'_>) -> Result<()> {
    let folder = top.folder.canonicalize().map_err(|cause| Error::io("find", &top.folder, cause))?;
    let top = line(&top.spawn().await?.output()?);
    let own = folder.ancestors().find(|above| above.join(".git").exists());
    if own.is_some() && Path::new(&top).canonicalize().ok().as_deref() == own {
        return Ok(());
    }
    Err(Error::invalid(format!(
        "The repository's core.worktree names another folder, {top}, so git was not run."
    ))
    .with_hint("`git config --unset core.worktree` makes it use its own."))
}

/// Fails if git, run in `folder`, would work on another folder's files.
pub async fn check_repository(folder: &Path) -> Result<()> {
    programs(git(folder, &QUERY)).await.map(drop)
}

/// Settings under which git runs no filter, no hook and nothing else of the repository's choice.
pub async fn switched_off(folder: &Path) -> Result<BTreeMap<String, String>> {
    let mut settings = BTreeMap::new();
    for (key, program) in programs(git(folder, &QUERY)).await? {
        match section(&key) {
            "filter" => drop(settings.insert(required(&key), "false".into())),
            "hook" => {}
            _ if program.is_personal => continue,
            _ => {}
        }
        settings.insert(key.clone(), disarmed(&key));
    }
    Ok(settings)
}

/// `git add` runs `git status` in each submodule and has no use for the answer, so their programs are switched off.
async fn in_submodules(call: &Git<'_>) -> Result<BTreeMap<String, String>> {
    let (mut settings, mut folders, mut seen) = (BTreeMap::new(), vec![PathBuf::from(".")], HashSet::new());
    while let Some(folder) = folders.pop() {
        let index =
            call.beside(&folder, &["ls-files", "-z", "--stage", "--", ":/"]).spawn().await?.output()?;
        for entry in records(&index).filter(|entry| entry.starts_with(SUBMODULE)) {
            let inner = coppice_workspace::disk_path(&folder, entry.split_once('\t').unwrap_or_default().1);
            if !call.folder.join(&inner).join(".git").canonicalize().is_ok_and(|git| seen.insert(git)) {
                continue;
            }
            settings.extend(switched_off(&call.folder.join(&inner)).await?);
            folders.push(inner);
        }
    }
    Ok(settings)
}

fn section(key: &str) -> &str {
    key.split('.').next().unwrap_or_default()
}

/// The value under which git runs nothing of the repository's choice.
fn disarmed(key: &str) -> String {
    if key == "core.sshcommand" { "ssh" } else { "" }.into()
}

fn required(filter_key: &str) -> String {
    format!("{}.required", filter_key.rsplit_once('.').unwrap_or_default().0)
}

/// Git fills in quoted file names, so they are passed as arguments and never into the quoted script.
fn with_placeholders(sandbox: &str, script: &str, placeholders: &[&str]) -> String {
    let numbered = |part: &str| {
        (1..)
            .zip(placeholders)
            .fold(part.to_owned(), |part, (at, it)| part.replace(it, &format!("\"${at}\"")))
    };
    let script = script.split("%%").map(numbered).collect::<Vec<_>>().join("%");
    let command = format!("{sandbox} sh -c {} sh", shell_words::quote(&script));
    format!("{} {}", command.replace('%', "%%"), placeholders.join(" "))
}

/// A driver leaves its result in the file `%A`, so a copy goes in and out by the standard streams.
fn merge_driver(sandbox: &str, command: &str) -> String {
    let command = command.replace("%A", "\"$ours\"");
    let script =
        format!("ours=$(mktemp); cat >\"$ours\"; ({command}\n) >&2; code=$?; cat \"$ours\"; exit $code");
    format!("{{ rm %A; {} >%A; }} <%A", with_placeholders(sandbox, &script, &MERGE_INPUTS))
}
