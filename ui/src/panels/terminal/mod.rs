//! The person's own shells in the workspace. They live in the core, so leaving the panel ends none.

mod controls;
mod screen;

use coppice_protocol::{
    CloseTerminal, GetTerminalText, ListTerminals, OpenTerminal, TerminalId, TerminalSize,
};

use super::{Panel, Scope};
use crate::{
    extensions::Feature,
    prelude::*,
    widgets::workbench::focus,
    widgets::workbench::{kept, workbench},
};

#[rustfmt::skip]
pub static FEATURE: Feature = Feature {
    panels: &[Panel { id: "terminal", title: || t!("terminal"), icon: lu::LuSquareTerminal, tab: false, side: true, view }],
    ..Feature::NONE
};

/// The style sheet has the same numbers, in pixels.
const ROW_HEIGHT: f64 = 18.0;
const PADDING: f64 = 10.0;
/// The ruler holds this many characters.
const RULER: usize = 100;

#[derive(Clone, Copy)]
struct Grid {
    area: NodeRef<html::Div>,
    ruler: NodeRef<html::Div>,
}

impl Grid {
    fn cell_width(self) -> Option<f64> {
        Some(self.ruler.try_get_untracked()??.get_bounding_client_rect().width() / RULER as f64)
    }

    fn size(self) -> Option<TerminalSize> {
        let area = self.area.try_get_untracked()??.get_bounding_client_rect();
        let cells = |length: f64, cell: f64| ((length - 2.0 * PADDING) / cell) as u16;
        let size = TerminalSize {
            rows: cells(area.height(), ROW_HEIGHT),
            columns: cells(area.width(), self.cell_width()?),
        };
        (size.rows > 0).then_some(size)
    }

    /// The row and column under the pointer.
    fn cell_at(self, event: &web_sys::MouseEvent) -> Option<(u16, u16)> {
        let area = self.area.get_untracked()?.get_bounding_client_rect();
        let row = (f64::from(event.client_y()) - area.top() - PADDING) / ROW_HEIGHT;
        let column = (f64::from(event.client_x()) - area.left() - PADDING) / self.cell_width()?;
        Some((row as u16, column as u16))
    }
}

fn view(Scope { workspace, .. }: Scope) -> AnyView {
    let wanted = kept::<Option<TerminalId>>("terminal", workspace.as_str(), None);
    let workspace = StoredValue::new(workspace);
    let listed = load(move || ListTerminals { workspace: workspace.get_value() });
    let all = Memo::new(move |_| listed.with(Vec::clone).unwrap_or_default());
    let shown =
        Memo::new(move |_| wanted.get().filter(|id| all.read().contains(id)).or(all.read().last().copied()));
    let (grid, size) = (Grid { area: NodeRef::new(), ruler: NodeRef::new() }, RwSignal::new(None));
    // The ruler changes when its font arrives.
    for node in [grid.area, grid.ruler] {
        dom::on_resize(node, move || _ = grid.size().map(|now| size.try_set(Some(now))));
    }
    let is_starting = RwSignal::new(false);
    let open = move |is_asked_for: bool| {
        let size = grid.size().unwrap_or(TerminalSize { rows: 24, columns: 80 });
        let request = OpenTerminal { workspace: workspace.get_value(), size };
        is_starting.set(true);
        spawn_local(async move {
            let opened = app().report(call(request).await);
            if is_starting.try_set(false).is_none() {
                listed.answer.write().iter_mut().flatten().for_each(|all| all.extend(opened));
                wanted.set(opened);
                if is_asked_for {
                    request_animation_frame(focus::offer_focus);
                }
            }
        });
    };
    let close = move |terminal: TerminalId| {
        app().attempt(async move { call(CloseTerminal { terminal }).await.map(|()| listed.reload()) });
    };
    // Only on arrival: closing the last one must not start another.
    Effect::new(move |has_listed: Option<bool>| {
        let is_empty = listed.with(Vec::is_empty);
        if has_listed != Some(true) && is_empty == Some(true) {
            open(false);
        }
        is_empty.is_some()
    });
    let tabs = move || {
        let tab =
            |(id, number): (&TerminalId, usize)| (Some(*id), None, t!("terminal-numbered", number = number));
        let tabs = all.read().iter().zip(1..).map(tab).collect();
        choice(
            Choice::Tabs,
            t!("terminal-tabs"),
            tabs,
            move || shown.get(),
            move |id| {
                wanted.set(id);
                request_animation_frame(focus::offer_focus);
            },
        )
    };
    let tools = move |terminal: TerminalId| {
        let copy_all = move |event: ev::MouseEvent| {
            let Some(button) = dom::closest(&event, "button") else { return };
            app().attempt(
                async move { call(GetTerminalText { terminal }).await.map(|text| copy(&text, button)) },
            );
        };
        (
            view! {
                <button type="button" class="icon-button copy" aria-label=t!("terminal-copy") title=t!("terminal-copy") on:click=copy_all>
                    {icon(lu::LuCopy)}
                    {icon(lu::LuCheck)}
                </button>
            },
            icon_button(lu::LuTrash2, t!("terminal-close"), move || close(terminal)),
        )
    };
    let none = move || {
        view! {
            <div class="marker">
                {empty(lu::LuSquareTerminal, t!("terminal-empty"), t!("terminal-empty-text"))}
                {button("button primary", t!("terminal-open"), move || open(true))}
            </div>
        }
    };
    let content = move |terminal: Option<TerminalId>| match terminal {
        Some(terminal) => screen::screen(terminal, grid, size, move || close(terminal)),
        None => when(move || !is_starting.get() && !listed.pending.get(), none),
    };
    let body = view! {
        <div class="toolbar">
            {tabs}
            {icon_button(lu::LuPlus, t!("terminal-new"), move || open(true))}
            <span class="spacer" />
            {move || shown.get().map(tools)}
        </div>
        <div class="terminal-area" node_ref=grid.area>
            <div class="terminal-ruler" aria-hidden="true" node_ref=grid.ruler style:width=format!("{RULER}ch") />
            {listed.view(move || keyed(move || shown.get(), content))}
        </div>
    };
    workbench("terminals", |_, _| false, body.into_any())
}
