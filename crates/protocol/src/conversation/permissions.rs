//! Folder trust, permission rules and the decisions of `auto`.

use serde::{Deserialize, Serialize};

use crate::{News, SessionId, Timestamp, request::requests};

requests! { PermissionRequest for "permissions" {
    GetFolderTrust -> FolderTrust,
    TrustFolder -> (),
    DistrustFolder -> (),
    ListTrustedFolders -> Vec<TrustedFolder>,
    ListRules -> RuleList,
    ChangeRules -> (),
    TryCommand -> Forecast,
    GetAutoStatus -> AutoStatus,
}}

/// Trust or a rule has changed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PermissionsChanged {}

impl News for PermissionsChanged {
    const PLUGIN: &'static str = "permissions";
}

/// Here and below, a folder is a workspace's path.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GetFolderTrust {
    pub folder: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TrustFolder {
    pub folder: String,
    /// From the [`FolderTrust`] that the person saw.
    pub token: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct DistrustFolder {
    pub folder: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ListTrustedFolders;

/// What a folder's own files ask for.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FolderTrust {
    pub folder: String,
    pub files: Vec<FolderFile>,
    /// Files that cannot be read.
    pub problems: Vec<String>,
    /// Names exactly this content.
    pub token: String,
}

impl FolderTrust {
    /// The files that are not in force as they stand.
    pub fn waiting(&self) -> impl Iterator<Item = &FolderFile> {
        self.files.iter().filter(|file| file.state != FileTrust::Trusted)
    }

    pub fn complaints(&self) -> Vec<String> {
        let waiting = self.waiting().map(|file| {
            let what = match file.state {
                FileTrust::Changed => "has changed, and the version that you trusted is still in force",
                FileTrust::Removed => "is gone, and the version that you trusted is still in force",
                FileTrust::New | FileTrust::Trusted => "is not trusted, so it is not in force",
            };
            format!("{} {what}. Look it over with `coppice trust`.", file.path)
        });
        waiting.chain(self.problems.iter().cloned()).collect()
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FolderFile {
    pub path: String,
    pub state: FileTrust,
    /// What it would run or allow.
    pub asks: Vec<String>,
    /// The same, of the version that was last trusted.
    pub in_force: Vec<String>,
    pub text: Option<String>,
}

impl FolderFile {
    /// What trusting it would add (`+`), keep (a space) and take away (`-`).
    pub fn lines(&self) -> impl Iterator<Item = (char, &String)> {
        let is_trusted = self.state == FileTrust::Trusted;
        let asked = self.asks.iter().map(|line| (if self.in_force.contains(line) { ' ' } else { '+' }, line));
        let dropped = self.in_force.iter().filter(|line| !self.asks.contains(line));
        asked.chain(dropped.map(move |line| (if is_trusted { ' ' } else { '-' }, line)))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FileTrust {
    New,
    Changed,
    Removed,
    Trusted,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TrustedFolder {
    pub folder: String,
    pub files: Vec<String>,
}

/// All of the person's rules, and the trusted ones of this folder's own file.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ListRules {
    pub folder: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RuleList {
    /// The person's own file.
    pub path: String,
    pub rules: Vec<RuleLine>,
}

impl std::fmt::Display for RuleList {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.rules.is_empty() {
            return write!(f, "There are no rules in {}.", self.path);
        }
        let mut lines = Vec::new();
        for rules in self.rules.chunk_by(|a, b| a.file == b.file && a.folder == b.folder) {
            lines.push(format!(
                "{}, for {}:",
                rules[0].file,
                rules[0].folder.as_deref().unwrap_or("every folder")
            ));
            for rule in rules {
                lines.push(format!("{:>4}  {}", rule.line, rule.text));
                lines.extend(rule.problem.iter().map(|problem| format!("      broken: {problem}")));
            }
        }
        f.write_str(&lines.join("\n"))
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RuleLine {
    pub file: String,
    /// From 1. It is 0 when the file cannot be read.
    pub line: usize,
    pub text: String,
    /// `None` for a line that is no rule.
    pub effect: Option<RuleEffect>,
    /// `None` for every folder.
    pub folder: Option<String>,
    pub problem: Option<String>,
}

impl RuleLine {
    pub fn place(&self) -> String {
        if self.line == 0 { self.file.clone() } else { format!("{}, line {}", self.file, self.line) }
    }

    pub fn complaint(&self) -> Option<String> {
        self.problem.as_ref().map(|problem| format!("{}: {problem}", self.place()))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RuleEffect {
    Allow,
    Ask,
    Deny,
}

impl RuleEffect {
    pub const ALL: [Self; 3] = [Self::Allow, Self::Ask, Self::Deny];

    pub fn name(self) -> &'static str {
        ["allow", "ask", "deny"][self as usize]
    }
}

/// Edits the person's file. A rule is a whole line, such as `allow bash(cargo test)`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ChangeRules {
    Add {
        rules: Vec<String>,
        folder: Option<String>,
    },
    /// Fails unless the line still reads `old`. `None` removes it.
    Replace {
        line: usize,
        old: String,
        new: Option<String>,
    },
}

/// What `auto` would make of a command before any model is asked. Nothing runs.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TryCommand {
    pub folder: String,
    pub command: String,
    pub sandboxed: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Forecast {
    pub effect: RuleEffect,
    pub ground: Ground,
}

/// What a decision rests on.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", content = "detail", rename_all = "kebab-case")]
pub enum Ground {
    /// Its text and place.
    Rule(String),
    /// Its place and what is wrong.
    BrokenRule(String),
    Danger(Danger),
    Routine,
    /// The piece of a command whose meaning shows only when it runs.
    Unclear(String),
    Judge(String),
    JudgeFailed(String),
    NoRule,
}

impl std::fmt::Display for Ground {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Rule(rule) => write!(f, "the rule {rule}"),
            Self::BrokenRule(problem) => write!(f, "a broken rule might forbid it: {problem}"),
            Self::Danger(danger) => f.write_str(danger.describe()),
            Self::Routine => f.write_str("routine work"),
            Self::Unclear(piece) => write!(f, "what `{piece}` does shows only when it runs"),
            Self::Judge(reason) => write!(f, "the judge: {reason}"),
            Self::JudgeFailed(cause) => write!(f, "the judge failed: {cause}"),
            Self::NoRule => f.write_str("no rule allows it"),
        }
    }
}

/// What `auto` denies of its own accord.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Danger {
    Destruction,
    Disk,
    RemoteCode,
    Credentials,
    Configuration,
    System,
    Privilege,
    Publishing,
    History,
    Listener,
}

impl Danger {
    /// No allow rule lifts it.
    pub fn is_hard(self) -> bool {
        matches!(
            self,
            Self::Destruction | Self::Disk | Self::RemoteCode | Self::Credentials | Self::Configuration
        )
    }

    fn describe(self) -> &'static str {
        match self {
            Self::Destruction => "it destroys the workspace, its repository or files outside it",
            Self::Disk => "it writes to a disk directly",
            Self::RemoteCode => "it runs downloaded code",
            Self::Credentials => "it touches credentials or Coppice's own data",
            Self::Configuration => "it changes git's hooks or configuration, or a shell's start-up file",
            Self::System => "it changes the system or ends other programs",
            Self::Privilege => "it raises privileges",
            Self::Publishing => "it pushes or publishes",
            Self::History => "it discards work that git holds",
            Self::Listener => "it opens the machine to connections",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PermissionDecision {
    pub time: Timestamp,
    pub session: SessionId,
    pub tool: String,
    pub subject: String,
    pub allowed: bool,
    /// It was left to the person.
    pub asked: bool,
    pub ground: Ground,
}

impl PermissionDecision {
    pub fn is_denial(&self) -> bool {
        !self.allowed && !self.asked
    }
}

impl std::fmt::Display for PermissionDecision {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let outcome = match (self.asked, self.allowed) {
            (false, true) => "allowed",
            (false, false) => "denied",
            (true, true) => "approved",
            (true, false) => "not approved",
        };
        write!(f, "{outcome}: {} {} ({})", self.tool, self.subject, self.ground)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GetAutoStatus {
    /// `None` for the decisions of every session.
    pub session: Option<SessionId>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct AutoStatus {
    /// `None` while the judge is off.
    pub judge: Option<JudgeStages>,
    /// What becomes of a call that nothing else decides.
    pub otherwise: RuleEffect,
    /// What is wrong with the settings, whose defaults then apply.
    pub problem: Option<String>,
    /// The last twenty, newest first.
    pub decisions: Vec<PermissionDecision>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum JudgeStages {
    Fast,
    Thinking,
    Both,
}

impl std::fmt::Display for AutoStatus {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let judge = self.judge.map_or("off", |stages| ["fast", "thinking", "both"][stages as usize]);
        write!(f, "Model judge: {judge}. What nothing else decides: {}.", self.otherwise.name())?;
        self.problem.iter().try_for_each(|problem| write!(f, "\n{problem}"))?;
        f.write_str(if self.decisions.is_empty() {
            "\nNo decisions yet."
        } else {
            "\nDecisions, newest first:"
        })?;
        self.decisions.iter().try_for_each(|decision| write!(f, "\n{decision}"))
    }
}
