//! A panel may take the focus when the person asks for it, but not when it merely mounts again:
//! a message meant for the composer must never be typed into a shell.

use crate::prelude::*;

thread_local! {
    static IS_FOCUS_OFFERED: ArcRwSignal<bool> = ArcRwSignal::default();
}

/// Call it once, from a view that lasts as long as the frame.
pub fn offer_focus_to_chosen_panels() {
    Effect::watch(|| app().layout.side_panel.track(), |_, _, _| offer_focus(), false);
}

pub fn offer_focus() {
    let is_roving = dom::focused().is_some_and(|it| it.matches("[role=tab]:focus-visible").unwrap_or(false));
    IS_FOCUS_OFFERED.with(|offered| offered.set(!is_roving));
}

/// Takes each offer for the panel `id`, once `target` is there.
pub fn take_focus(id: &'static str, target: impl Fn() -> Option<web_sys::HtmlElement> + 'static) {
    let offered = IS_FOCUS_OFFERED.with(Clone::clone);
    Effect::new(move |_| {
        let is_mine = offered.get() && app().layout.side_panel.read_untracked().as_deref() == Some(id);
        if let Some(target) = target().filter(|_| is_mine) {
            offered.set(false);
            set_timeout(move || _ = target.focus(), std::time::Duration::ZERO);
        }
    });
}
