//! A tool call: its line, its output, and what it did to the files.

use coppice_protocol::{
    ChangeSet, Changes, Focus, NO_OUTPUT, RestoreTarget, RollbackExtent, Row, RowBody, ToolCard, ToolStatus,
};

use super::fold::Fold;
use crate::{
    chat::{Conversation, restore},
    extensions::each,
    i18n, panels,
    prelude::*,
};

/// Steps that changed more files than this start folded.
const FEW_FILES: u64 = 3;
const MOST_CARDS: usize = 5;
/// How much of the end of an output is in the page, in bytes.
const MOST_OUTPUT: usize = 64 * 1024;

pub fn call_row(conversation: Conversation, row: RwSignal<Row>, watched: bool) -> AnyView {
    let card = Memo::new(move |_| match &row.read().body {
        RowBody::Tool { card, .. } => card.clone(),
        _ => unreachable!("a slot keeps its kind of row"),
    });
    let output = move || match &row.read().body {
        RowBody::Tool { output, .. } => output.clone(),
        _ => String::new(),
    };
    if let Some((_, custom)) = each(|it| it.tool_cards).find(|(tool, _)| *tool == card.read().tool) {
        return custom(conversation, card, Signal::derive(output));
    }
    let changes = Memo::new(move |_| card.read().changes.clone().unwrap_or_default());
    let images = Memo::new(move |_| card.read().images.clone());
    let is_command = move || card.read().tool == "bash";
    let is_unfinished = move || matches!(card.read().status, ToolStatus::Pending | ToolStatus::Running);
    // A command that ran before the person's eyes stays open when it ends.
    let open = Signal::derive(move || {
        let changes = changes.read();
        let has_small_diff = (1..=FEW_FILES).contains(&changes.total) && changes.files.iter().all(is_small);
        has_small_diff
            || changes.total > 0 && has_failed(&card.read())
            || watched && is_command() && card.read().status != ToolStatus::Pending
    });
    // The diff of a file tool says all that its output would.
    let shows_output = move || {
        let card = card.read();
        !(matches!(card.tool.as_str(), "write" | "edit")
            && card.status == ToolStatus::Done
            && changes.read().total > 0)
    };

    let files = move || {
        let first = Memo::new(move |_| {
            let mut first = changes.get();
            first.files.truncate(MOST_CARDS);
            first
        });
        let elsewhere = Callback::new(move |()| show_all(&changes.read()));
        view! { <FileList workspace=conversation.workspace() changes=first of=None elsewhere /> }
    };
    view! {
        <Fold
            symbol=Signal::derive(move || symbol(&card.read().tool))
            verb=Signal::derive(move || verb(&card.read().tool))
            subject=Signal::derive(move || format::one_line(&card.read().subject))
            busy=Signal::derive(is_unfinished)
            open
            status=(move || (counts(&changes.read()), status(&card.read()))).into_any()
        >
            {when(shows_output, move || terminal(card, Signal::derive(output)))}
            {when(move || changes.read().total > 0, files)}
            {move || undo_button(conversation, &card.read())}
        </Fold>
        {move || panels::images::gallery(images.get())}
    }
    .into_any()
}

fn show_all(changes: &Changes) {
    // An abandoned line is read in a dialog, which would cover the panel.
    app().close_dialog();
    let Some(checkpoint) = changes.checkpoint.clone() else {
        panels::open("changes");
        return;
    };
    let focus = Focus::Changes { of: ChangeSet::Checkpoint(checkpoint) };
    app().layout.focus.set(Some(("timeline".to_owned(), focus)));
    panels::open("timeline");
}

fn has_failed(card: &ToolCard) -> bool {
    matches!(card.status, ToolStatus::Failed | ToolStatus::Interrupted)
        || card.exit_code.is_some_and(|code| code != 0)
}

/// A command that failed halfway may have left a mess.
fn undo_button(conversation: Conversation, card: &ToolCard) -> Option<AnyView> {
    let checkpoint = card
        .changes
        .as_ref()?
        .checkpoint
        .clone()
        .filter(|_| has_failed(card) && conversation.line().is_none())?;
    let (workspace, session) = (conversation.workspace(), Some(conversation.session()));
    let target = RestoreTarget::Rollback { workspace, session, checkpoint, extent: RollbackExtent::Step };
    let quote = format::one_line(&card.subject);
    let ask = move || restore::ask(target.clone(), Default::default(), Some(quote.clone()));
    Some(
        view! { <div class="actions">{button("button small", t!("take-its-changes-back"), ask)}</div> }
            .into_any(),
    )
}

/// The subject of an MCP call names its server and tool.
fn verb(tool: &str) -> String {
    if tool.starts_with("mcp__") { t!("mcp-call") } else { i18n::text_or(&format!("tool-{tool}"), tool) }
}

fn symbol(tool: &str) -> Icon {
    match tool {
        "read" => lu::LuFileText,
        "read_image" => lu::LuImage,
        "write" => lu::LuFilePlus,
        "edit" => lu::LuPencil,
        "bash" => lu::LuSquareTerminal,
        "glob" => lu::LuFolderSearch,
        "grep" => lu::LuSearch,
        "skill" => lu::LuGraduationCap,
        "schedule_task" => lu::LuCalendarClock,
        "web_fetch" => lu::LuGlobe,
        _ if tool.starts_with("mcp__") => lu::LuPlug,
        "ask_user_question" => lu::LuMessageCircleQuestion,
        "send_message" | "interrupt_agent" | "list_agents" => lu::LuBot,
        _ if tool.starts_with("job_") => lu::LuSquareTerminal,
        _ if tool.ends_with("_goal") => lu::LuTarget,
        _ if tool.starts_with("preset_") => lu::LuBlocks,
        _ if tool.starts_with("git_") => lu::LuGitCommitHorizontal,
        _ if tool.starts_with("thinking_") => lu::LuLightbulb,
        _ if tool.starts_with("session_") => lu::LuSend,
        _ if tool.starts_with("rewind_") => lu::LuHistory,
        _ => lu::LuWrench,
    }
}

fn counts(changes: &Changes) -> AnyView {
    let files = (changes.total > 1)
        .then(|| view! { <span class="badge">{t!("files", count = changes.total)}</span> });
    (files, (changes.files.len() as u64 == changes.total).then(|| line_counts(&changes.files))).into_any()
}

pub fn status(card: &ToolCard) -> Option<AnyView> {
    let (class, text) = match (card.status, card.exit_code) {
        (ToolStatus::Failed, _) => ("badge bad", t!("call-failed")),
        (ToolStatus::Denied, _) => ("badge warn", t!("call-denied")),
        (ToolStatus::Interrupted, _) => ("badge", t!("interrupted")),
        (_, Some(code)) if code != 0 => ("badge bad", t!("exit-code", code = code)),
        _ => return None,
    };
    Some(view! { <span class=class>{text}</span> }.into_any())
}

fn terminal(card: Memo<ToolCard>, output: Signal<String>) -> AnyView {
    let node = NodeRef::<html::Pre>::new();
    let is_command = move || card.read().tool == "bash";
    let is_running = move || matches!(card.read().status, ToolStatus::Pending | ToolStatus::Running);
    let shown = Memo::new(move |_| {
        let is_ours = card.read().status == ToolStatus::Failed && card.read().exit_code.is_none();
        let output = if is_ours { translated(&output.get()) } else { output.get() };
        // The head of the card already shows the code that the model is told at the end.
        let told = card.read().exit_code.map(|code| format!("[exit code: {code}]")).unwrap_or_default();
        let output = output.trim_end().strip_suffix(&told).unwrap_or(&output);
        let output = if output == NO_OUTPUT { "" } else { output };
        output[output.ceil_char_boundary(output.len().saturating_sub(MOST_OUTPUT))..].trim_end().to_owned()
    });
    Effect::new(move |_| {
        let (node, text) = (node.get()?, shown.read());
        let was_at_end = node.scroll_height() - node.client_height() - node.scroll_top() < 8;
        node.set_text_content(Some(&text));
        if was_at_end && untrack(is_command) {
            node.set_scroll_top(node.scroll_height());
        }
        Some(())
    });
    let outcome = move || {
        let card = card.read();
        let code = card.exit_code?;
        let text = format!("{} · {}", t!("exit-code", code = code), format::duration(card.duration_ms));
        Some(view! { <span class="outcome" class:bad={code != 0}>{text}</span> })
    };
    let head = move || {
        view! {
            <div class="terminal-head">
                <code class:command=is_command>{move || card.read().input.clone()}</code>
                {outcome}
                {copy_button(move || output.get())}
            </div>
        }
    };
    view! {
        <div class="terminal">
            {when(move || card.read().input.is_some(), head)}
            <pre
                class="output"
                node_ref=node
                data-empty=move || if is_running() { t!("no-output-yet") } else { t!("no-output") }
            />
        </div>
    }
    .into_any()
}
