//! The cards as Markdown, for the members and for the project's folder.

use std::{collections::BTreeMap, fmt::Write};

use coppice_protocol::{ClaimKind, ClaimNode, LeanProof, Standing};

use super::cards::{Card, Library};

pub const CONCLUSION: &str = "Problems/conclusion.md";
const FOOTER: &str = "\n---\nWritten from the run's journal. An edit here is overwritten.\n";

pub fn formal_statement(proof: &LeanProof) -> String {
    format!("```lean\n{}\n```", proof.shown())
}

/// Without its debates, for a voter who should come to it fresh.
pub fn substance(card: &Card, node: &ClaimNode) -> String {
    let mut page = format!("# {} {}\n\n- status: {}\n", card.id, card.title, node.standing.name());
    let fields = [
        ("probability", node.probability.map(|it| format!("{it:.2}")).unwrap_or_default()),
        ("priority", card.priority.map_or("never".into(), |it| it.to_string())),
        ("author", card.author.clone()),
        (
            if card.kind == ClaimKind::Claim { "settles" } else { "comes from" },
            card.parent.clone().unwrap_or_default(),
        ),
        ("depends on", card.depends.join(", ")),
        ("shaken by", node.shaken_by.join(", ")),
    ];
    for (name, value) in fields.iter().filter(|(_, value)| !value.is_empty()) {
        _ = writeln!(page, "- {name}: {value}");
    }
    page + &section("Statement", &card.statement) + &section("Argument", &card.argument)
}

fn section(heading: &str, text: &str) -> String {
    if text.trim().is_empty() { String::new() } else { format!("\n## {heading}\n\n{}\n", text.trim()) }
}

pub fn page(card: &Card, node: &ClaimNode) -> String {
    let formal = card.proof.as_ref().map_or_else(|| card.lean_note.clone(), formal_statement);
    let notes: String = card.notes.iter().map(|(author, text)| format!("**{author}:** {text}\n\n")).collect();
    let mut page = substance(card, node) + &section("Lean", &formal) + &section("Progress", &notes);
    for (held, number) in card.ballots.iter().zip(1..) {
        let mut votes = String::new();
        for (vote, round) in held
            .ballot
            .rounds
            .iter()
            .zip(1..)
            .flat_map(|(votes, round)| votes.iter().map(move |it| (it, round)))
        {
            let value = vote.value.map_or("no vote".into(), |value| value.to_string());
            _ = writeln!(
                votes,
                "- Round {round}, {} ({value}): {}",
                vote.member,
                vote.reason.replace('\n', "\n  ")
            );
        }
        let subject = if held.ballot.on_faithfulness { "faithfulness" } else { "truth" };
        page += &section(&format!("Ballot {number}, on {subject}"), &votes);
    }
    page
}

impl Library {
    /// A line for each card.
    pub fn overview(&self) -> String {
        self.nodes.iter().map(|node| format!("- {}\n", node.line())).collect()
    }

    pub fn conclusion(&self) -> String {
        let mut text = "# Conclusion\n\nMachine-checked means that Lean accepted a proof. Agreed means only that models \
                        voted for it, and waived that you let it stand.\n"
            .to_owned();
        for (problem, _) in self.of_kind(ClaimKind::Problem).filter(|(card, _)| card.parent.is_none()) {
            let answer = self.answer(&problem.id).and_then(|node| self.find(&node.id).ok());
            let answer = answer.map_or("Not solved.".into(), |(card, node)| {
                format!("**{}, {}.** {}", card.id, node.standing.name(), card.statement)
            });
            text += &section(&format!("{} {}", problem.id, problem.title), &answer);
        }
        text
    }

    /// By their path in the project's folder. `None` for a file that must not be there.
    pub fn files(&self) -> BTreeMap<String, Option<String>> {
        let (mut files, mut todo) = (BTreeMap::new(), String::new());
        for (card, node) in self.all() {
            let (id, page) = (&card.id, page(card, node) + FOOTER);
            if card.kind == ClaimKind::Claim {
                let source = card.proof.as_ref().map(|proof| proof.source.clone());
                let is_checked = node.standing == Standing::MachineChecked;
                files.insert(format!("Verified/{id}.md"), node.stands().then(|| page.clone()));
                files.insert(format!("Verified/Lean/{id}.lean"), source.clone().filter(|_| is_checked));
                files.insert(format!("Formal/{id}.lean"), source.filter(|_| !is_checked));
            }
            if node.standing == Standing::FormalRequired {
                _ = writeln!(
                    todo,
                    "- {id} {} {}",
                    card.title,
                    card.lean_note.lines().next().unwrap_or_default()
                );
            }
            files.insert(
                format!("{}/{id}.md", ["Problems", "Propos", "Methods"][card.kind as usize]),
                Some(page),
            );
        }
        let todo = (!todo.is_empty()).then(|| format!("# Waiting for a Lean proof\n\n{todo}{FOOTER}"));
        files.insert("Formal/TODO.md".into(), todo);
        files.insert(CONCLUSION.into(), (!self.cards.is_empty()).then(|| self.conclusion() + FOOTER));
        files
    }
}
