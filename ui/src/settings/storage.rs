//! How much history is kept, and what each workspace's checkpoints hold.

use coppice_protocol::{ChangeSetting, Prune, PruneReport, WorkspaceSummary};

use super::setting;
use crate::{
    panels::{Scope, coverage},
    prelude::*,
};

const LIMITS_MIB: [u32; 6] = [256, 512, 1024, 2048, 8192, 32_768];

pub fn page() -> AnyView {
    let limit = || app().setting(|settings| settings.checkpoint_limit_mib);
    let size = |mib: u32| format::bytes(u64::from(mib) << 20);
    let item = move |mib| {
        let choose = move || app().change_setting(ChangeSetting::CheckpointLimitMib(mib));
        MenuItem::new(size(mib), choose).checked(mib == limit())
    };
    let picker = view! {
        <Menu label=t!("history-limit") class="picker" items=move || Vec::from(LIMITS_MIB.map(item))>
            {move || size(limit())}
            {icon(lu::LuChevronDown)}
        </Menu>
    };
    let workspaces = app().workspaces.get();
    view! {
        {setting(t!("history-limit"), t!("history-limit-text"), picker)}
        {workspaces.is_empty().then(|| empty(lu::LuFolder, t!("no-folder"), t!("no-folder-text")))}
        {workspaces.into_iter().map(section).collect_view()}
    }
    .into_any()
}

fn section(WorkspaceSummary { id, name, path }: WorkspaceSummary) -> AnyView {
    let open = RwSignal::new(app().workspace().is_some_and(|current| current.id == id));
    let body = move || (coverage::view(Scope { workspace: id.clone(), session: None }), pruning(id.clone()));
    view! {
        <section class="storage">
            <button
                type="button"
                class="file-toggle"
                aria-expanded=move || aria(open.get())
                on:click=move |_| open.set(!open.get())
            >
                {icon(lu::LuChevronRight)}
                <strong>{name}</strong>
                <span class="subject muted">{path}</span>
            </button>
            {when(move || open.get(), body)}
        </section>
    }
    .into_any()
}

fn pruning(workspace: WorkspaceId) -> AnyView {
    let workspace = StoredValue::new(workspace);
    let (asking, busy, report) = (RwSignal::new(false), RwSignal::new(false), RwSignal::new(None));
    let prune = move |everything| {
        let request = Prune { workspace: workspace.get_value(), everything };
        asking.set(false);
        busy.set(true);
        spawn_local(async move {
            report.try_set(app().report(call(request).await));
            busy.try_set(false);
        });
    };
    let freed = |report: PruneReport| {
        t!("pruned", size = format::bytes(report.bytes_before.saturating_sub(report.bytes_after)))
    };
    let controls = move || match (busy.get(), asking.get()) {
        (true, _) => spinner(),
        (_, true) => view! {
            <p class="question">{t!("prune-all-text")}</p>
            {button("button small", t!("cancel"), move || asking.set(false))}
            {button("button small danger", t!("delete"), move || prune(true))}
        }
        .into_any(),
        _ => view! {
            {button("button small", t!("prune"), move || prune(false))}
            {button("button small", t!("prune-all"), move || asking.set(true))}
            <span class="muted" role="status">{report.get().map(freed)}</span>
        }
        .into_any(),
    };
    view! { <div class="actions">{controls}</div> }.into_any()
}
