//! The journal of operations on branches.

use coppice_protocol::{Operation, OperationState, RecoverOperation};

use super::{Mode, Overview};
use crate::{panels::branches::words, prelude::*};

fn operations(overview: Overview) -> Vec<Operation> {
    overview.list.with(|list| list.operations.clone()).unwrap_or_default()
}

fn recover_button(operation: &Operation) -> Option<AnyView> {
    let id = (operation.state == OperationState::RecoveryRequired).then(|| operation.id.clone())?;
    Some(button("button small", t!("branch-recover"), move || {
        app().act(RecoverOperation { operation: id.clone() })
    }))
}

/// An interrupted creation has no node yet, so it would go unseen.
pub(super) fn banner(overview: Overview) -> AnyView {
    let oldest = Memo::new(move |_| {
        operations(overview).into_iter().rfind(|it| it.state == OperationState::RecoveryRequired)
    });
    let banner = |operation: Operation| {
        let text =
            t!("overview-interrupted", action = words::action(operation.kind), name = operation.name.clone());
        view! { <div class="overview-banner">{icon(lu::LuTriangleAlert)}<span class="subject spacer">{text}</span>{recover_button(&operation)}</div> }
    };
    (move || oldest.get().filter(|_| overview.mode.get() != Mode::Operations).map(banner)).into_any()
}

pub(super) fn view(overview: Overview) -> AnyView {
    let shown = Memo::new(move |_| {
        let search = overview.filter.read().search.clone();
        operations(overview).into_iter().filter(|it| format::matches(&it.name, &search)).collect::<Vec<_>>()
    });
    let rows = move || match shown.get() {
        none if none.is_empty() => {
            empty(lu::LuScrollText, t!("overview-no-operations"), t!("overview-no-operations-text"))
        }
        some => {
            view! { <ul class="overview-journal">{some.into_iter().map(row).collect_view()}</ul> }.into_any()
        }
    };
    overview.list.view(move || rows)
}

fn row(operation: Operation) -> AnyView {
    let detail = match &operation.error {
        Some(error) if operation.is_unfinished() => {
            format!("{} · {}", words::phase(operation.phase), translated(&error.message))
        }
        Some(error) => translated(&error.message),
        None if operation.is_unfinished() => words::phase(operation.phase),
        None => operation.conflicts.join(", "),
    };
    view! {
        <li>
            <strong>{words::action(operation.kind)}</strong>
            <div>{operation.name.clone()}<small>{detail}</small></div>
            <div class="actions">{recover_button(&operation)}{words::outcome_badge(operation.state)}</div>
            <small class="overview-age">{move || format::age(operation.time, app().now.get())}</small>
        </li>
    }
    .into_any()
}
