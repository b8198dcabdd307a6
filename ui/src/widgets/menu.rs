//! A button that opens a list of actions or choices.

use std::sync::Arc;

use crate::prelude::*;

/// Longer menus get a search field.
const SEARCH_ABOVE: usize = 12;
const MOST_SHOWN: usize = 200;
/// The gap to the button, and to the window's edge, in pixels.
const GAP: f64 = 6.0;

#[derive(Clone)]
pub struct MenuItem {
    label: String,
    icon: Option<Icon>,
    hint: Option<String>,
    group: Option<String>,
    checked: Option<bool>,
    danger: bool,
    run: Arc<dyn Fn() + Send + Sync>,
}

impl MenuItem {
    pub fn new(label: String, run: impl Fn() + Send + Sync + 'static) -> Self {
        Self { label, icon: None, hint: None, group: None, checked: None, danger: false, run: Arc::new(run) }
    }

    pub fn icon(self, icon: Icon) -> Self {
        Self { icon: Some(icon), ..self }
    }

    pub fn hint(self, hint: String) -> Self {
        Self { hint: Some(hint), ..self }
    }

    /// The heading of the run of items that it belongs to.
    pub fn group(self, group: String) -> Self {
        Self { group: Some(group), ..self }
    }

    pub fn checked(self, checked: bool) -> Self {
        Self { checked: Some(checked), ..self }
    }

    pub fn danger(self) -> Self {
        Self { danger: true, ..self }
    }
}

#[component]
pub fn Menu(
    label: String,
    /// The class of the button.
    class: &'static str,
    #[prop(into)] items: Callback<(), Vec<MenuItem>>,
    #[prop(optional)] open: RwSignal<bool>,
    /// What the button shows.
    children: Children,
) -> AnyView {
    let anchor = NodeRef::<html::Button>::new();
    let name = label.clone();
    view! {
        <button
            type="button"
            node_ref=anchor
            class=class
            aria-label=label.clone()
            title=label
            aria-haspopup="menu"
            aria-expanded=move || aria(open.get())
            on:click=move |_| open.set(true)
        >
            {children()}
        </button>
        {when(move || open.get(), move || popup(name.clone(), items.run(()), anchor, open))}
    }
    .into_any()
}

fn popup(
    label: String,
    items: Vec<MenuItem>,
    anchor: NodeRef<html::Button>,
    open: RwSignal<bool>,
) -> AnyView {
    let node = NodeRef::<html::Div>::new();
    let search = RwSignal::new(String::new());
    let close = move || {
        open.set(false);
        anchor.get_untracked().inspect(|anchor| _ = anchor.focus());
    };
    Effect::new(move |_| {
        let (menu, anchor) = (node.get()?, anchor.get()?);
        place(&menu, &anchor);
        dom::focus_in(&menu, &["input", "[aria-checked=true]", "button"]);
        Some(())
    });
    let keydown = move |event: ev::KeyboardEvent| {
        event.stop_propagation();
        dom::rove(&event, dom::UP_DOWN, ".menu", "input, button");
        if matches!(event.key().as_str(), "Escape" | "Tab") && !dom::composing(&event) {
            event.prevent_default();
            close();
        }
    };
    let pick_first = move || {
        node.get()
            .and_then(|menu| dom::all(&menu, "button").into_iter().next())
            .inspect(|first| first.click());
    };
    let field = (items.len() > SEARCH_ABOVE).then(
        || view! { <TextInput label=t!("filter") placeholder=t!("filter") value=search enter=pick_first /> },
    );
    let list = move || {
        let search = search.get();
        let found = items.iter().filter(|item| format::matches(&item.label, &search)).take(MOST_SHOWN);
        let mut group = &None;
        let mut rows = Vec::new();
        for item in found {
            if std::mem::replace(&mut group, &item.group) != &item.group {
                rows.push(view! { <div class="menu-group">{item.group.clone()}</div> }.into_any());
            }
            rows.push(row(item.clone(), close));
        }
        if rows.is_empty() {
            rows.push(view! { <div class="menu-group">{t!("no-matches")}</div> }.into_any());
        }
        rows
    };
    view! {
        <div class="menu-backdrop" on:click=move |_| close() />
        <div class="menu" role="menu" tabindex="-1" aria-label=label node_ref=node on:keydown=keydown>
            {field}
            <div class="menu-items">{list}</div>
        </div>
    }
    .into_any()
}

fn row(item: MenuItem, close: impl Fn() + 'static) -> AnyView {
    let MenuItem { label, icon: symbol, hint, checked, danger, run, .. } = item;
    let click = move |_| {
        close();
        run();
    };
    view! {
        <button
            type="button"
            class="menu-item"
            class:danger=danger
            role=if checked.is_some() { "menuitemradio" } else { "menuitem" }
            aria-label=label.clone()
            aria-checked=checked.map(aria)
            on:click=click
        >
            {symbol.map(icon)}
            <span class="menu-text">{label.clone()}{hint.map(|hint| view! { <small>{hint}</small> })}</span>
            {(checked == Some(true)).then(|| icon(lu::LuCheck))}
        </button>
    }
    .into_any()
}

/// Opens towards whichever side of the window has more room.
fn place(menu: &web_sys::HtmlElement, anchor: &web_sys::Element) {
    let Some(page) = document().document_element() else { return };
    let (width, height) = (f64::from(page.client_width()), f64::from(page.client_height()));
    let button = anchor.get_bounding_client_rect();
    let set = |name, pixels: f64| _ = menu.style().set_property(name, &format!("{pixels}px"));
    let (above, below) = (button.top(), height - button.bottom());
    let downwards = below >= above || below > f64::from(menu.offset_height()) + 2.0 * GAP;
    let (edge, offset, room) =
        if downwards { ("top", button.bottom(), below) } else { ("bottom", height - above, above) };
    set(edge, offset + GAP);
    set("--room", room - 2.0 * GAP);
    let own = f64::from(menu.offset_width());
    let left = if button.left() > width * 0.55 { button.right() - own } else { button.left() };
    set("left", left.min(width - own - GAP).max(GAP));
    set("width", own + 1.0);
}
