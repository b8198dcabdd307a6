//! The frame of a modal dialog. `App::show_dialog` puts one on screen.

use crate::prelude::*;

#[component]
pub fn Dialog(title: String, #[prop(optional)] class: &'static str, children: Children) -> AnyView {
    let node = NodeRef::<html::Dialog>::new();
    let opener = dom::focused();
    Effect::new(move |_| {
        let dialog = node.get()?;
        _ = dialog.show_modal();
        dom::focus_in(&dialog, &[".input", ".dialog-frame"]);
        Some(())
    });
    // The browser gives the focus back only when a dialog closes, not when it is removed.
    dom::until_cleanup(move || {
        queue_microtask(move || {
            let is_lost = dom::focused().is_none_or(|focused| focused.tag_name() == "BODY");
            opener.filter(|_| is_lost).inspect(|opener| _ = opener.focus());
        });
    });
    let cancel = |event: ev::Event| {
        event.prevent_default();
        app().close_dialog();
    };
    let press = |event: ev::MouseEvent| {
        // The second half of a double click on the opener lands here.
        if event.detail() <= 1 && dom::closest(&event, ".dialog-frame, .toast").is_none() {
            app().close_dialog();
        }
    };
    view! {
        <dialog node_ref=node class=format!("dialog {class}") aria-labelledby="dialog-title" on:cancel=cancel on:mousedown=press>
            <div class="dialog-frame" tabindex="-1">
                <header>
                    <h2 id="dialog-title">{title}</h2>
                    {icon_button(lu::LuX, t!("close"), || app().close_dialog())}
                </header>
                {children()}
            </div>
            {toast()}
        </dialog>
    }
    .into_any()
}

pub fn cancel_button() -> AnyView {
    button("button", t!("cancel"), || app().close_dialog())
}
