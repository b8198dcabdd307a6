//! Adding servers: one by its fields, or any number from a pasted block.

use coppice_protocol::{AddMcpServers, McpAdded, Secret};

use crate::{prelude::*, settings::entries};

const EXAMPLE: &str = r#"{
  "mcpServers": {
    "thinking": {
      "command": "npx",
      "args": ["-y", "@modelcontextprotocol/server-sequential-thinking"]
    }
  }
}"#;

pub fn view(open: RwSignal<bool>) -> AnyView {
    let [name, target, values, block] = [(); 4].map(|()| RwSignal::new(String::new()));
    let (pasting, busy, error) = (RwSignal::new(false), RwSignal::new(false), RwSignal::new(None));
    let taken = RwSignal::new(Vec::<String>::new());
    let is_remote = Memo::new(move |_| AddMcpServers::is_url(&target.read()));
    Effect::watch(
        move || (name.track(), block.track(), pasting.track()),
        move |_, _, _| taken.set(Vec::new()),
        false,
    );
    let is_ready = move || {
        let is_filled = |text: RwSignal<String>| !text.read().trim().is_empty();
        !busy.get() && if pasting.get() { is_filled(block) } else { is_filled(name) && is_filled(target) }
    };
    let save = move |replace| {
        if !is_ready() {
            return;
        }
        let lines: Vec<_> = values.read().lines().map(String::from).collect();
        let request = match pasting.get() {
            true => Ok(AddMcpServers { block: Secret(block.get()), replace }),
            false => AddMcpServers::one(&name.read(), &[target.get()], &lines, replace),
        };
        busy.set(true);
        error.set(None);
        spawn_local(async move {
            let added = async { call(request?).await }.await;
            busy.try_set(false);
            match added {
                Ok(McpAdded::Saved(_)) => _ = open.try_set(false),
                Ok(McpAdded::Taken(names)) => _ = taken.try_set(names),
                Err(failure) => _ = error.try_set(Some(failure)),
            }
        });
    };
    let line = move |label: String, value, placeholder: &str| {
        let placeholder = placeholder.to_owned();
        view! { <div class="field"><span>{label.clone()}</span><TextInput label value placeholder enter=move || save(false) /></div> }
    };
    let area = |label: String, value: RwSignal<String>, placeholder: &'static str, rows: u32| {
        view! {
            <div class="field">
                <span>{label.clone()}</span>
                <textarea class="input code" rows=rows aria-label=label placeholder=placeholder spellcheck="false" bind:value=value />
            </div>
        }
    };
    let fields = move |is_pasting| {
        if is_pasting {
            return area(t!("mcp-block"), block, EXAMPLE, 11).into_any();
        }
        let pairs = move || match is_remote.get() {
            true => area(t!("mcp-headers"), values, "Authorization: Bearer …", 3),
            false => area(t!("mcp-variables"), values, "API_TOKEN=…", 3),
        };
        (
            line(t!("mcp-name"), name, "github"),
            line(t!("mcp-target"), target, &t!("mcp-target-example")),
            pairs,
        )
            .into_any()
    };
    let ways = vec![(false, None, t!("mcp-by-fields")), (true, None, t!("mcp-by-block"))];
    let is_taken = move || !taken.read().is_empty();
    dom::focus_soon(".setup-page .input");
    view! {
        {entries::heading(t!("mcp-add"), t!("mcp-add-text"), ())}
        <div class="form">
            <div>{choice(Choice::Radios, t!("mcp-way"), ways, move || pasting.get(), move |it| pasting.set(it))}</div>
            {keyed(move || pasting.get(), fields)}
            {error_of(error)}
            {move || is_taken().then(|| warning(t!("mcp-taken", names = taken.read().join(", "))))}
            <div class="actions">
                <span class="spacer" />
                {button("button", t!("cancel"), move || open.set(false))}
                <button type="button" class="button primary" disabled=move || !is_ready() on:click=move |_| save(is_taken())>
                    {move || if is_taken() { t!("mcp-replace") } else { t!("save") }}
                </button>
            </div>
        </div>
    }
    .into_any()
}
