//! Markdown that the core has rendered and sanitised.

use super::controls::copy;
use crate::{prelude::*, transport};

/// `read` lends the finished HTML and the tail. Finished HTML that only grew is appended to, so
/// what is on screen is neither parsed nor laid out again, and a selection in it survives.
pub fn markdown(read: impl Fn(&mut dyn FnMut(&str, &str)) + 'static) -> AnyView {
    let (finished, unfinished) = (NodeRef::<html::Div>::new(), NodeRef::<html::Div>::new());
    let shown = StoredValue::new(String::new());
    Effect::new(move |_| {
        let (Some(finished), Some(unfinished)) = (finished.get(), unfinished.get()) else { return };
        read(&mut |html, tail| {
            let mut shown = shown.write_value();
            // While there is a tail the rest only grows, and comparing it would slow every frame.
            let has_grown = if tail.is_empty() {
                html.starts_with(shown.as_str())
            } else {
                html.is_char_boundary(shown.len())
            };
            if !has_grown {
                shown.clear();
                finished.set_inner_html("");
            }
            let added = &html[shown.len()..];
            if !added.is_empty() {
                _ = finished.insert_adjacent_html("beforeend", added);
                if added.contains("code-head") {
                    add_copy_buttons(&finished);
                }
                shown.push_str(added);
            }
            if finished.hidden() != shown.is_empty() {
                finished.set_hidden(shown.is_empty());
            }
            unfinished.set_inner_html(tail);
        });
    });
    view! {
        <div class="markdown" on:click=click on:auxclick=follow_link>
            <div node_ref=finished />
            <div node_ref=unfinished />
        </div>
    }
    .into_any()
}

fn add_copy_buttons(root: &web_sys::Element) {
    for head in dom::all(root, ".code-head:not(:has(button))") {
        let button = copy_markup();
        _ = head.insert_adjacent_html("beforeend", &button);
        for button in dom::all(&head, "button") {
            button.set_title(&t!("copy-code"));
            _ = button.set_attribute("aria-label", &t!("copy-code"));
        }
    }
}

fn copy_markup() -> String {
    let svg = |icon: Icon| {
        format!(r#"<svg class="icon" viewBox="0 0 24 24" aria-hidden="true">{}</svg>"#, icon.data)
    };
    format!(
        r#"<button type="button" class="icon-button copy">{}{}</button>"#,
        svg(lu::LuCopy),
        svg(lu::LuCheck)
    )
}

fn click(event: ev::MouseEvent) {
    let code = dom::closest(&event, ".code").and_then(|block| dom::all(&block, "pre").pop()?.text_content());
    match (dom::closest(&event, ".copy"), code) {
        (Some(button), Some(code)) => copy(&code, button),
        _ => follow_link(event),
    }
}

/// The page itself never navigates.
fn follow_link(event: ev::MouseEvent) {
    if let Some(url) = dom::closest(&event, "a").and_then(|link| link.get_attribute("href")) {
        event.prevent_default();
        if event.button() < 2 {
            app().attempt(transport::open_link(url));
        }
    }
}

/// What stands between backticks is set as code.
pub fn with_code(text: &str) -> Vec<AnyView> {
    let part = |(at, part): (usize, &str)| match (at % 2, part.to_owned()) {
        (0, part) => part.into_any(),
        (_, part) => view! { <code>{part}</code> }.into_any(),
    };
    text.split('`').enumerate().map(part).collect()
}
