//! The page of MCP servers.

mod form;

use coppice_protocol::{
    ADDON_SERVER_PREFIX, ChangeMcpServer, ListMcpServers, McpChange, McpServer, McpServers, McpStatus,
    McpTool,
};

use crate::{
    extensions::{Feature, SettingsPage},
    prelude::*,
    settings::entries::{self, badge},
};

pub static FEATURE: Feature = Feature {
    settings_pages: &[SettingsPage { id: "mcp", title: || t!("plugin-mcp"), icon: lu::LuPlug, view: page }],
    ..Feature::NONE
};

fn page() -> AnyView {
    let adding = RwSignal::new(false);
    let screen = move |is_adding| if is_adding { form::view(adding) } else { list(adding) };
    view! { <div class="setup-page">{keyed(move || adding.get(), screen)}</div> }.into_any()
}

fn list(adding: RwSignal<bool>) -> AnyView {
    let loaded = load(|| ListMcpServers { folder: entries::folder(), wait: false });
    entries::keep_fresh(loaded, "mcp");
    let list: Memo<McpServers> = Memo::new(move |_| loaded.with(Clone::clone).unwrap_or_default());
    // A row stays mounted, and unfolded, while its status changes.
    let key = |server: &McpServer| (server.name.clone(), server.path.clone(), server.target.clone());
    let row = move |first: McpServer| {
        row(Memo::new(move |_| {
            list.read().servers.iter().find(|it| key(it) == key(&first)).unwrap_or(&first).clone()
        }))
    };
    let body = move || {
        let is_waiting = move || list.read().servers.iter().any(|it| it.status == McpStatus::Untrusted);
        view! {
            {entries::problems(move || list.read().problems.clone())}
            {when(is_waiting, || entries::awaiting_trust(t!("mcp-awaiting-trust")))}
            <For each=move || list.get().servers key=key children=row />
            {when(move || list.read().servers.is_empty(), || empty(lu::LuPlug, t!("mcp-none"), t!("mcp-none-text")))}
        }
    };
    let add = button("button small", t!("mcp-add"), move || adding.set(true));
    (entries::heading(t!("plugin-mcp"), t!("plugin-mcp-summary"), add), loaded.view(body)).into_any()
}

fn status(server: &McpServer) -> AnyView {
    match server.status {
        McpStatus::Connecting => (spinner(), badge("", t!("mcp-connecting"))).into_any(),
        McpStatus::Connected => badge("good", t!("mcp-connected", count = server.tools.len())),
        McpStatus::Failed => badge("bad", t!("mcp-failed")),
        McpStatus::Broken => badge("bad", t!("mcp-broken")),
        McpStatus::Off => badge("", t!("mcp-off")),
        McpStatus::Untrusted => badge("warn", t!("entries-untrusted")),
    }
}

fn row(server: Memo<McpServer>) -> AnyView {
    let McpServer { name, target, path, personal, .. } = server.get_untracked();
    let change =
        move |change| app().act(ChangeMcpServer { name: server.read_untracked().name.clone(), change });
    let on = Signal::derive(move || server.read().status != McpStatus::Off);
    let set = move |on| change(McpChange::Enable(on));
    let marks = view! {
        {(!personal).then(|| badge("", if name.starts_with(ADDON_SERVER_PREFIX) { t!("addons-server") } else { t!("entries-this-folder") }))}
        <span class="setup-status" role="status">{move || status(&server.read())}</span>
        {personal.then(|| view! { <Switch label=t!("mcp-switch", name = name.clone()) on set /> })}
    };
    let details = move || {
        let removing = RwSignal::new(false);
        let actions = move || match removing.get() {
            true => (
                button("button small", t!("cancel"), move || removing.set(false)),
                button("button small danger", t!("mcp-remove-really"), move || change(McpChange::Remove)),
            )
                .into_any(),
            false => {
                let runs = move || {
                    matches!(
                        server.read().status,
                        McpStatus::Connecting | McpStatus::Connected | McpStatus::Failed
                    )
                };
                let remove = move || {
                    removing.set(true);
                    dom::focus_soon(".setup-entry .button.danger");
                };
                (
                    when(runs, move || {
                        button("button small", t!("mcp-reconnect"), move || change(McpChange::Reconnect))
                    }),
                    personal.then(|| button("button small", t!("mcp-remove"), remove)),
                )
                    .into_any()
            }
        };
        let (log, tools) =
            (Memo::new(move |_| server.read().log.clone()), Memo::new(move |_| server.read().tools.clone()));
        view! {
            <ul class="mcp-tools">{move || tools.get().into_iter().map(tool).collect_view()}</ul>
            {when(move || !log.read().is_empty(), move || view! { <pre class="output" tabindex="0" aria-label=t!("mcp-log")>{log}</pre> })}
            {entries::place(t!("entries-file"), path.clone())}
            <div class="actions">{actions}</div>
        }
    };
    let error = Memo::new(move |_| server.read().error.clone());
    let trouble = move || {
        let Error { message, hint, .. } = error.get()?;
        Some(
            view! { <p class="setup-error">{translated(&entries::short_path(&message))}" "<span class="muted">{hint.as_deref().map(translated)}</span></p> },
        )
    };
    view! { <div class="mcp-server">{entries::entry(name, target, marks, details)}{trouble}</div> }.into_any()
}

fn tool(McpTool { name, summary, read_only }: McpTool) -> AnyView {
    let title = summary.clone();
    view! {
        <li>
            <code>{name}</code>
            <span class="subject muted" title=title>{summary}</span>
            {read_only.then(|| badge("", t!("mcp-read-only")))}
        </li>
    }
    .into_any()
}
