//! Summaries in words, for the chat and the panel.

use coppice_protocol::{Compaction, KeywordIndex, Reshape, RouteFailure, SummaryAuthor, SummaryLaw};

use crate::prelude::*;

pub fn title(summary: &Compaction) -> String {
    match summary.author {
        SummaryAuthor::Model { .. } => t!("compaction-by-model"),
        SummaryAuthor::Digest => t!("compaction-by-digest"),
        SummaryAuthor::Agent => t!("compaction-by-agent"),
        SummaryAuthor::Person => t!("compaction-by-person"),
    }
}

pub fn shrinkage(reshape: &Reshape) -> String {
    t!("compaction-shrinkage", before = format::count(reshape.before), after = format::count(reshape.after))
}

pub fn index(index: &KeywordIndex) -> AnyView {
    let headings = [t!("compaction-paths"), t!("compaction-terms"), t!("compaction-versions")];
    let lines = headings.into_iter().zip(index.shown()).filter(|(_, (_, names))| !names.is_empty());
    let lines: Vec<_> =
        lines.map(|(heading, (_, names))| view! { <dt>{heading}</dt><dd>{names.join(", ")}</dd> }).collect();
    (!lines.is_empty()).then(|| view! { <dl class="keyword-index">{lines}</dl> }).into_any()
}

pub fn failures(failures: &[RouteFailure]) -> AnyView {
    let line = |it: &RouteFailure| view! { <p class="route-failure"><strong>{it.model.model.clone()}</strong>" "{translated(&it.error.message)}</p> };
    failures.iter().map(line).collect_view().into_any()
}

pub fn law(law: SummaryLaw) -> String {
    match law {
        SummaryLaw::Gentle => t!("compaction-law-gentle"),
        SummaryLaw::Standard => t!("compaction-law-standard"),
        SummaryLaw::Consolidating => t!("compaction-law-consolidating"),
        SummaryLaw::Maximum => t!("compaction-law-maximum"),
    }
}
