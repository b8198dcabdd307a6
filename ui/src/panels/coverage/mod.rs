//! What a workspace's checkpoints cost, and what they leave out.

use coppice_protocol::{Coverage, GetCoverage, Uncovered, UncoveredReason};

use super::Scope;
use crate::{prelude::*, state::files_changed};

pub fn view(Scope { workspace, .. }: Scope) -> AnyView {
    let changed = files_changed(workspace.clone());
    let loaded = load(move || {
        changed.track();
        GetCoverage { workspace: workspace.clone() }
    });
    let shown = RwSignal::new(FILES_PER_PAGE as usize);
    loaded.view(move || move || loaded.with(|coverage| report(coverage, shown)))
}

fn report(coverage: &Coverage, shown: RwSignal<usize>) -> AnyView {
    if coverage.checkpoints == 0 && coverage.files == 0 {
        return empty(lu::LuShield, t!("coverage-empty"), t!("coverage-empty-text"));
    }
    let figure = |label: String, value: String| view! { <div><dt>{label}</dt><dd>{value}</dd></div> };
    let entry =
        |entry: &Uncovered| view! { <li>{path_label(&entry.path)}<small>{reason(entry.reason)}</small></li> };
    let left = coverage.uncovered.len().saturating_sub(shown.get());
    let more = move || *shown.write() += FILES_PER_PAGE as usize;
    view! {
        <dl class="figures">
            {figure(t!("coverage-files"), format::count(coverage.files))}
            {figure(t!("coverage-checkpoints"), format::count(coverage.checkpoints))}
            {figure(t!("coverage-size"), format::bytes(coverage.store_bytes))}
        </dl>
        <h3 class="panel-heading">{t!("coverage-uncovered")}</h3>
        <p class="muted">
            {if coverage.uncovered.is_empty() { t!("coverage-complete") } else { t!("coverage-uncovered-text") }}
        </p>
        <ul class="uncovered">{coverage.uncovered.iter().take(shown.get()).map(entry).collect_view()}</ul>
        {(left > 0).then(|| button("button quiet small", t!("files-more", count = left), more))}
    }
    .into_any()
}

fn reason(reason: UncoveredReason) -> String {
    match reason {
        UncoveredReason::Rebuildable => t!("uncovered-rebuildable"),
        UncoveredReason::OverBudget => t!("uncovered-over-budget"),
        UncoveredReason::TooLarge => t!("uncovered-too-large"),
        UncoveredReason::Excluded => t!("uncovered-excluded"),
        UncoveredReason::Unreadable => t!("uncovered-unreadable"),
        UncoveredReason::Special => t!("uncovered-special"),
        UncoveredReason::Reserved => t!("uncovered-reserved"),
    }
}
