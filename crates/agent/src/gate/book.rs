//! The two rules files: the person's own, and a folder's.

use std::{
    collections::VecDeque,
    path::{Path, PathBuf},
    sync::Arc,
};

use coppice_db::FileLock;
use coppice_protocol::{ChangeRules, Error, ErrorCode, Result, RuleEffect, RuleLine, RuleList};
use parking_lot::Mutex;

use super::rule::{self, KINDS, Rule, Subject, tool_key};
use crate::{Agent, TrustFile, read_text, replace_text};

const FOLDER_RULES: &str = ".coppice/permissions.rules";

impl TrustFile {
    pub const RULES: Self =
        Self { path: FOLDER_RULES, asks: |text| rule::statements(text).map(|(_, line)| line).collect() };
}

const PREAMBLE: &str = "# One rule a line: allow, ask or deny, then TOOL(PATTERN), as in `deny bash(git push)`.\n\
    # The rules below a line such as [/path/to/project] apply in that folder only.\n";
const CACHED_FILES: usize = 16;

type Parsed = Arc<Vec<Rule>>;

/// By file and text, since compiling patterns takes longer than a step may.
static CACHE: Mutex<VecDeque<(String, String, Parsed)>> = Mutex::new(VecDeque::new());

/// The rules that apply in one folder.
#[derive(Default)]
pub struct Rules {
    pub(super) files: Vec<Parsed>,
    pub(super) lineage: Vec<PathBuf>,
}

impl Rules {
    pub fn is_empty(&self) -> bool {
        self.files.iter().all(|rules| rules.is_empty())
    }

    pub fn with_effect(&self, effect: RuleEffect) -> impl Iterator<Item = &Rule> {
        let is_here = |folder: &PathBuf| {
            let real = folder.canonicalize().ok();
            self.lineage.iter().any(|own| own == folder || real.is_some() && own.canonicalize().ok() == real)
        };
        let all = self.files.iter().flat_map(|rules| rules.iter());
        all.filter(move |rule| rule.effect() == effect && rule.folder.as_ref().is_none_or(is_here))
    }

    pub fn find(&self, effect: RuleEffect, subject: &Subject<'_>) -> Option<&Rule> {
        self.with_effect(effect).find(|rule| rule.matches(subject))
    }
}

impl Agent {
    fn rules_path(&self) -> PathBuf {
        self.options.config_folder.join("permissions.rules")
    }

    fn parse_rules(&self, file: &str, text: &str) -> Vec<Rule> {
        let tools = self.plugins().iter().flat_map(|plugin| plugin.tools());
        let names: Vec<_> = tools.map(|tool| tool_key(tool.name())).chain(KINDS.map(String::from)).collect();
        let is_tool = |name: &str| {
            name.contains('*') || name.to_lowercase().starts_with("mcp__") || names.contains(&tool_key(name))
        };
        rule::parse(text, file, &is_tool)
    }

    fn parsed(&self, file: &str, text: Result<Option<String>>) -> Option<Parsed> {
        let text = match text {
            Ok(text) => text?,
            Err(error) => return Some(Arc::new(vec![Rule::unreadable(file, error.to_string())])),
        };
        let mut cache = CACHE.lock();
        if let Some((.., rules)) = cache.iter().find(|known| known.0 == file && known.1 == text) {
            return Some(rules.clone());
        }
        let rules = Arc::new(self.parse_rules(file, &text));
        cache.push_front((file.into(), text, rules.clone()));
        cache.truncate(CACHED_FILES);
        Some(rules)
    }

    pub(crate) async fn rules(&self, folder: Option<&Path>) -> Result<Rules> {
        let path = self.rules_path();
        let mut rules = Rules::default();
        rules.files.extend(self.parsed(&path.to_string_lossy(), read_text(&path)));
        if let Some(folder) = folder {
            rules.files.extend(self.parsed(FOLDER_RULES, self.trusted_file(folder, FOLDER_RULES).await));
            rules.lineage = self.lineage(folder).await?;
        }
        Ok(rules)
    }

    pub async fn list_rules(&self, folder: Option<&Path>) -> Result<RuleList> {
        let shown = |rule: &Rule| {
            let own =
                folder.filter(|_| rule.shown.file == FOLDER_RULES).map(|it| it.to_string_lossy().into());
            RuleLine { folder: rule.shown.folder.clone().or(own), ..rule.shown.clone() }
        };
        let rules =
            self.rules(folder).await?.files.iter().flat_map(|rules| rules.iter()).map(shown).collect();
        Ok(RuleList { path: self.rules_path().to_string_lossy().into(), rules })
    }

    /// Leaves the rest of the file as the person wrote it.
    pub async fn change_rules(&self, change: ChangeRules) -> Result<()> {
        let _lock = FileLock::acquire(&self.lock_path("rules")).await?;
        let path = self.rules_path();
        let text = read_text(&path)?.unwrap_or_else(|| PREAMBLE.into());
        let mut lines = rule::lines(&text);
        match change {
            ChangeRules::Add { rules, folder } => {
                // A branch's worktree is temporary, and has the rules of the folder that it came from.
                let folder = match folder {
                    Some(folder) => self.lineage(Path::new(&folder)).await?.pop(),
                    None => None,
                };
                for rule in rules {
                    insert(&mut lines, self.checked(&rule)?, folder.as_deref())?;
                }
            }
            ChangeRules::Replace { line, old, new } => {
                let at = line.checked_sub(1).filter(|at| lines.get(*at).is_some_and(|it| it.trim() == old));
                let at = at.ok_or_else(|| {
                    Error::new(
                        ErrorCode::StalePreview,
                        format!("Line {line} of {} has changed.", path.display()),
                    )
                    .with_hint("Look at the rules again.")
                })?;
                match new {
                    Some(new) if matches!(rule::heading(&new), Some(Ok(_))) && !new.contains('\n') => {
                        lines[at] = new
                    }
                    Some(new) => lines[at] = self.checked(&new)?,
                    None => drop(lines.remove(at)),
                }
            }
        }
        let ending = if text.contains("\r\n") { "\r\n" } else { "\n" };
        replace_text(&path, &(lines.join(ending) + ending))
    }

    fn checked(&self, text: &str) -> Result<String> {
        let problem = match self.parse_rules("", text).as_slice() {
            [rule] if rule::lines(text.trim()).len() == 1 => rule.shown.problem.clone(),
            _ => Some("a rule is one line.".into()),
        };
        problem.map_or(Ok(text.trim().into()), |problem| {
            Err(Error::invalid(format!("The rule was not saved: {problem}"))
                .with_hint("For example: allow bash(cargo test), or deny read(\\.env$)."))
        })
    }
}

/// At the end of the folder's section, unless it is there already.
fn insert(lines: &mut Vec<String>, rule: String, folder: Option<&Path>) -> Result<()> {
    let start = match folder {
        None => 0,
        Some(folder) => {
            let heading = format!("[{}]", folder.display());
            if !folder.is_absolute() || heading.contains(['\n', '\r']) {
                return Err(Error::invalid(format!("The rules file cannot name the folder {folder:?}.")));
            }
            let found = lines.iter().position(|line| rule::heading(line) == Some(Ok(Some(folder.into()))));
            found.map(|at| at + 1).unwrap_or_else(|| {
                lines.extend([String::new(), heading]);
                lines.len()
            })
        }
    };
    let section: Vec<_> = lines[start..].iter().take_while(|line| rule::heading(line).is_none()).collect();
    if !section.iter().any(|line| line.trim() == rule) {
        let used = section.iter().rposition(|line| !line.trim().is_empty()).map_or(0, |last| last + 1);
        lines.insert(start + used, rule);
    }
    Ok(())
}
