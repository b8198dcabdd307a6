//! One terminal: its rows, its cursor, and the unseen field that takes the typing.

use coppice_protocol::{
    GetTerminalScreen, PointerAction, TerminalColour, TerminalId, TerminalInput, TerminalRow, TerminalRun,
    TerminalSize, TerminalStatus,
};
use wasm_bindgen_futures::JsFuture;

use super::{
    Grid, ROW_HEIGHT,
    controls::{Keyboard, selection},
};
use crate::{prelude::*, widgets::workbench::focus};

#[derive(Clone, Copy)]
struct Shown {
    rows: RwSignal<Vec<ArcRwSignal<TerminalRow>>>,
    status: RwSignal<TerminalStatus>,
    error: RwSignal<Option<Error>>,
}

impl Shown {
    /// Asks again only after a frame is drawn, so the window sets the pace and not the program.
    async fn follow(self, terminal: TerminalId) -> Option<()> {
        let mut known = None;
        loop {
            let screen = call(GetTerminalScreen { terminal, known }).await;
            let screen = screen.map_err(|error| self.error.try_set(Some(error))).ok()?;
            if self.rows.try_read_untracked()?.len() != screen.rows.len() {
                self.rows.write().resize_with(screen.rows.len(), ArcRwSignal::default);
            }
            for (slot, row) in self.rows.get_untracked().iter().zip(screen.rows) {
                row.into_iter().for_each(|row| slot.set(row));
            }
            self.status.set(screen.status);
            known = Some(screen.version);
            let frame = js_sys::Promise::new(&mut |drawn, _| _ = window().request_animation_frame(&drawn));
            JsFuture::from(frame).await.ok()?;
        }
    }
}

fn css_colour(colour: TerminalColour) -> String {
    match colour {
        TerminalColour::Ink => "var(--text)".into(),
        TerminalColour::Paper => "var(--page)".into(),
        TerminalColour::Named(index) => format!("var(--ansi-{index})"),
        TerminalColour::Rgb(red, green, blue) => format!("rgb({red} {green} {blue})"),
    }
}

fn run(TerminalRun { text, cells, style }: TerminalRun) -> impl IntoView {
    let mut css = format!("width:{cells}ch;color:{};", css_colour(style.ink));
    if style.paper != TerminalColour::Paper {
        css += &format!("background:{};", css_colour(style.paper));
    }
    let effects = [
        (style.bold, "font-weight:700;"),
        (style.dim, "opacity:.6;"),
        (style.italic, "font-style:italic;"),
        (style.underline, "text-decoration:underline;"),
        (cells == 2 && !text.is_ascii(), "text-align:center;"),
    ];
    css.extend(effects.into_iter().filter_map(|(is_on, rule)| is_on.then_some(rule)));
    view! { <span style=css>{text}</span> }
}

fn row(row: ArcRwSignal<TerminalRow>) -> impl IntoView {
    let content = move || {
        let TerminalRow { runs, wraps } = row.get();
        // Only a real end of line is copied as one.
        (runs.into_iter().map(run).collect_view(), if wraps { "" } else { "\n" })
    };
    view! { <span class="terminal-row">{content}</span> }
}

pub fn screen(
    terminal: TerminalId,
    grid: Grid,
    size: RwSignal<Option<TerminalSize>>,
    close: impl Fn() + Copy + Send + Sync + 'static,
) -> AnyView {
    let shown = Shown { rows: RwSignal::default(), status: RwSignal::default(), error: RwSignal::default() };
    let (status, keyboard, field) = (shown.status, Keyboard::new(terminal), NodeRef::<html::Textarea>::new());
    spawn_local(async move { _ = shown.follow(terminal).await });
    let size = Memo::new(move |_| size.get());
    Effect::new(move |_| size.get().map(|size| keyboard.send(TerminalInput::Resize(size))));
    let focus = move || _ = field.get_untracked().map(|field| field.focus());
    focus::take_focus("terminal", move || field.get().map(Into::into));

    let is_composing = RwSignal::new(false);
    let take_text = move || {
        if let Some(field) = field.get_untracked().filter(|it| !is_composing.get() && !it.value().is_empty())
        {
            keyboard.send(TerminalInput::Text(field.value()));
            field.set_value("");
        }
    };
    let paste = move |event: ev::ClipboardEvent| {
        event.prevent_default();
        let text = event.clipboard_data().and_then(|data| data.get_data("text/plain").ok());
        text.into_iter().for_each(|text| keyboard.send(TerminalInput::Paste(text)));
    };
    let key_down = move |event: ev::KeyboardEvent| {
        let page = size.get().map_or(1, |size| i32::from(size.rows) - 1);
        field.get().inspect(|field| keyboard.key_down(&event, field, page));
    };
    let unspent = StoredValue::new(0.0);
    let wheel = move |event: ev::WheelEvent| {
        let lines: f64 = unspent.get_value() - event.delta_y() / ROW_HEIGHT;
        unspent.set_value(lines.fract());
        if let Some(at) = grid.cell_at(&event).filter(|_| lines.abs() >= 1.0) {
            keyboard.send(TerminalInput::Wheel { lines: lines as i32, at });
        }
    };
    // With Shift, the pointer selects text even in a program that wants it.
    let point = move |action: PointerAction, event: ev::MouseEvent| {
        let is_programs = status.read().wants_pointer && !event.shift_key() && event.button() == 0;
        if let Some(at) = is_programs.then(|| grid.cell_at(&event)).flatten() {
            event.prevent_default();
            keyboard.send(TerminalInput::Pointer { action, at });
        }
        if action == PointerAction::Release && selection().is_none() {
            focus();
        }
    };
    let place = move || {
        let (row, column) = status.read().cursor.unwrap_or_default();
        format!("--row:{row};--column:{column}")
    };
    let exit = move |code: u32| {
        view! {
            <div class="terminal-exit" role="status">
                <span>{t!("terminal-exited", code = code)}</span>
                {button("button small", t!("close"), close)}
            </div>
        }
    };
    let exit_code = Memo::new(move |_| status.read().exit_code);
    view! {
        <div
            class="terminal-screen"
            tabindex="-1"
            style=place
            on:keydown=key_down
            on:paste=paste
            on:wheel=wheel
            on:mousedown=move |event| point(PointerAction::Press, event)
            on:mousemove=move |event| if event.buttons() == 1 { point(PointerAction::Drag, event) }
            on:mouseup=move |event| point(PointerAction::Release, event)
        >
            <div class="terminal-rows" role="log" aria-live="off" aria-label=t!("terminal-output")>
                {move || shown.rows.get().into_iter().map(row).collect_view()}
            </div>
            <div class="terminal-cursor" hidden=move || status.read().cursor.is_none() />
            <textarea
                node_ref=field
                class:composing=move || is_composing.get()
                aria-label=t!("terminal-input")
                autocapitalize="off"
                autocomplete="off"
                spellcheck="false"
                on:input=move |_| take_text()
                on:compositionstart=move |_| is_composing.set(true)
                on:compositionend=move |_| {
                    is_composing.set(false);
                    take_text();
                }
            />
        </div>
        {when(move || status.read().history > 0, move || scrollbar(status, keyboard))}
        {move || exit_code.get().map(exit)}
        {error_of(shown.error)}
    }
    .into_any()
}

/// A real scroll bar over empty space as tall as the history, which the core holds.
fn scrollbar(status: RwSignal<TerminalStatus>, keyboard: Keyboard) -> AnyView {
    let (node, placed) = (NodeRef::<html::Div>::new(), StoredValue::new(0));
    let lines = Memo::new(move |_| status.with(|status| (status.history, status.scrolled)));
    Effect::new(move |_| {
        let (node, (history, scrolled)) = (node.get()?, lines.get());
        _ = web_sys::HtmlElement::style(&node).set_property("--history", &history.to_string());
        node.set_scroll_top((f64::from(history - scrolled) * ROW_HEIGHT) as i32);
        placed.set_value(node.scroll_top());
        Some(())
    });
    let scroll = move |_| {
        if let Some(top) = node.get().map(|node| node.scroll_top()).filter(|top| *top != placed.get_value()) {
            let above = (f64::from(top) / ROW_HEIGHT).round() as u32;
            keyboard.send(TerminalInput::ScrollBack(lines.get().0.saturating_sub(above)));
        }
    };
    view! { <div class="terminal-scrollbar" aria-hidden="true" tabindex="-1" node_ref=node on:scroll=scroll /> }.into_any()
}
