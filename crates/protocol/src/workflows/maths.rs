//! Mathematics research: problems, claims and methods, and how each came to stand.

use serde::{Deserialize, Serialize};

use crate::{RunSummary, WorkspaceId, request::requests};

requests! { MathsRequest for "maths" {
    ListClaims -> Vec<ClaimNode>,
    GetClaim -> ClaimDetail,
    SteerStudy -> (),
    ListMathsProjects -> Vec<MathsProject>,
    ChooseMathsProject -> Vec<MathsProject>,
}}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ListMathsProjects {
    pub workspace: WorkspaceId,
}

/// Makes it the one that new runs go to. An empty name is none.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ChooseMathsProject {
    pub workspace: WorkspaceId,
    pub name: String,
    pub is_new: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct MathsProject {
    pub name: String,
    pub is_current: bool,
    /// Its last, which has all its cards.
    pub run: Option<RunSummary>,
}

impl MathsProject {
    /// For a terminal or a model.
    pub fn listed(projects: &[Self]) -> String {
        let line = |Self { name, run, .. }: &Self| match run {
            Some(run) => format!("{name}  {}  {}  {}", run.id, run.status.name(), run.title),
            None => name.clone(),
        };
        let current = match projects.iter().find(|project| project.is_current) {
            Some(project) => format!("New runs go to the project {}.", project.name),
            None => "No project is current, so each run has a folder of its own.".into(),
        };
        projects.iter().map(line).chain([current]).collect::<Vec<_>>().join("\n")
    }
}

/// Oldest first, so each comes after those that it rests on.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ListClaims {
    pub run: String,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ClaimKind {
    Problem,
    #[default]
    Claim,
    Method,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Standing {
    /// No ballot has been held on it as it is now.
    #[default]
    Open,
    Undecided,
    /// The voters decided, but Lean is required and no proof has passed.
    FormalRequired,
    /// Lean accepted a proof, and the voters found its statement faithful.
    MachineChecked,
    /// Models voted for it. That is no proof.
    Agreed,
    /// Models voted for it, and the person let it stand without the required proof.
    Waived,
    Refuted,
    Withdrawn,
}

impl Standing {
    pub fn name(self) -> &'static str {
        [
            "open",
            "undecided",
            "formal-required",
            "machine-checked",
            "agreed",
            "waived",
            "refuted",
            "withdrawn",
        ][self as usize]
    }

    pub fn is_established(self) -> bool {
        matches!(self, Self::MachineChecked | Self::Agreed | Self::Waived)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ClaimNode {
    pub id: String,
    pub kind: ClaimKind,
    pub title: String,
    /// The title, with its formulas.
    pub title_html: String,
    /// A problem has that of its best answer.
    pub standing: Standing,
    /// From the last ballot, if that left it undecided.
    pub probability: Option<f64>,
    pub depends: Vec<String>,
    /// The problem that a claim settles, or the card that a problem came from.
    pub parent: Option<String>,
    /// The claims that it rests on, directly or not, and that are not established.
    pub shaken_by: Vec<String>,
}

impl ClaimNode {
    /// It is established, and nothing under it has given way.
    pub fn stands(&self) -> bool {
        self.standing.is_established() && self.shaken_by.is_empty()
    }

    /// For a terminal or a prompt.
    pub fn line(&self) -> String {
        let shaken: String = self.shaken_by.iter().map(|id| format!(", shaken by {id}")).collect();
        let standing = if self.kind == ClaimKind::Method { "method" } else { self.standing.name() };
        format!("{} ({standing}{shaken}) {}", self.id, self.title)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GetClaim {
    pub run: String,
    pub id: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ClaimDetail {
    pub node: ClaimNode,
    pub author: String,
    pub statement_html: String,
    pub argument_html: String,
    /// Lower numbers go first, and `None` never.
    pub priority: Option<u32>,
    pub proof: Option<LeanProof>,
    /// Why there is no proof: Lean's objection, a member's excuse or a voter's defect.
    pub lean_note: String,
    /// Each an author and HTML.
    pub notes: Vec<(String, String)>,
    pub ballots: Vec<ClaimBallot>,
}

/// What the audit of a Lean file found, not what the file says of itself.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LeanProof {
    pub theorem: String,
    pub statement: String,
    /// The file's own definitions that the statement uses.
    pub definitions: Vec<String>,
    pub axioms: Vec<String>,
    pub source: String,
}

impl LeanProof {
    /// What a reader must compare with the claim.
    pub fn shown(&self) -> String {
        let definitions: String =
            self.definitions.iter().map(|definition| format!("{definition}\n")).collect();
        format!("{definitions}theorem {} : {}", self.theorem, self.statement)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ClaimBallot {
    /// It asked whether the Lean statement says what the claim says.
    pub on_faithfulness: bool,
    /// The first was sealed.
    pub rounds: Vec<Vec<ClaimVote>>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ClaimVote {
    pub member: String,
    /// `None` for no vote.
    pub value: Option<f64>,
    /// HTML in a [`ClaimDetail`].
    pub reason: String,
}

/// For a person, at any time. A run that has ended takes it up when it is resumed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SteerStudy {
    pub run: String,
    pub steering: Steering,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "verb", rename_all = "lowercase")]
pub enum Steering {
    Add {
        kind: ClaimKind,
        statement: String,
    },
    Prioritise {
        id: String,
        priority: Option<u32>,
    },
    /// Asks for another ballot. It also takes back a withdrawal.
    Verify {
        id: String,
    },
    Withdraw {
        id: String,
    },
    Waive {
        id: String,
    },
    Meeting {
        agenda: String,
    },
    Hire {
        direction: String,
    },
    Fire {
        member: String,
    },
}
