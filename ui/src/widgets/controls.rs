//! Icons, buttons and inputs.

use std::time::Duration;

use wasm_bindgen_futures::JsFuture;

use crate::prelude::*;

pub fn icon(icon: Icon) -> AnyView {
    view! { <svg class="icon" viewBox="0 0 24 24" aria-hidden="true" inner_html=icon.data /> }.into_any()
}

pub fn logo() -> AnyView {
    view! { <img class="logo" src="icon.svg" alt="" draggable="false" /> }.into_any()
}

pub fn spinner() -> AnyView {
    view! { <span class="spinner" aria-hidden="true" /> }.into_any()
}

pub fn icon_button(symbol: Icon, label: String, action: impl Fn() + 'static) -> AnyView {
    let action: Box<dyn Fn()> = Box::new(action);
    view! {
        <button type="button" class="icon-button" aria-label=label.clone() title=label on:click=move |_| action()>
            {icon(symbol)}
        </button>
    }
    .into_any()
}

/// `class` is `button`, alone or with `primary`, `danger`, `quiet` or `small`.
pub fn button(class: &'static str, label: String, action: impl Fn() + 'static) -> AnyView {
    let action: Box<dyn Fn()> = Box::new(action);
    view! { <button type="button" class=class on:click=move |_| action()>{label}</button> }.into_any()
}

pub fn copy_button(text: impl Fn() -> String + 'static) -> AnyView {
    let click = move |event: ev::MouseEvent| {
        if let Some(button) = dom::closest(&event, "button") {
            copy(&text(), button);
        }
    };
    view! {
        <button type="button" class="icon-button copy" aria-label=t!("copy") title=t!("copy") on:click=click>
            {icon(lu::LuCopy)}
            {icon(lu::LuCheck)}
        </button>
    }
    .into_any()
}

/// Copies text, and marks the button for a moment once the clipboard has it.
pub fn copy(text: &str, button: web_sys::Element) {
    let written = JsFuture::from(window().navigator().clipboard().write_text(text));
    app().attempt(async move {
        written.await.map_err(|_| Error::internal(t!("copy-failed")))?;
        _ = button.class_list().add_1("copied");
        set_timeout(move || _ = button.class_list().remove_1("copied"), Duration::from_millis(1500));
        Ok(())
    });
}

#[component]
pub fn Switch(
    label: String,
    #[prop(into)] on: Signal<bool>,
    #[prop(into)] set: Callback<(bool,)>,
) -> AnyView {
    view! {
        <button
            type="button"
            class="switch"
            role="switch"
            aria-label=label
            aria-checked=move || aria(on.get())
            on:click=move |_| set.run((!on.get(),))
        />
    }
    .into_any()
}

/// One of a few values, shown side by side. `Radios` and `Tabs` differ in role and look.
#[derive(Clone, Copy, PartialEq)]
pub enum Choice {
    Radios,
    Tabs,
}

pub fn choice<T: Clone + PartialEq + Send + Sync + 'static>(
    kind: Choice,
    label: String,
    options: Vec<(T, Option<Icon>, String)>,
    chosen: impl Fn() -> T + Copy + Send + Sync + 'static,
    choose: impl Fn(T) + Copy + 'static,
) -> AnyView {
    let is_tabs = kind == Choice::Tabs;
    let option = move |(value, symbol, text): (T, Option<Icon>, String)| {
        let value = StoredValue::new(value);
        let is_chosen = Signal::derive(move || chosen() == *value.read_value());
        choice_button(is_tabs, symbol, text, is_chosen, Box::new(move || choose(value.get_value())))
    };
    choice_list(is_tabs, label, options.into_iter().map(option).collect_view().into_any())
}

/// Holds [`choice_button`]s, among which the arrow keys move.
pub fn choice_list(is_tabs: bool, label: String, options: AnyView) -> AnyView {
    let arrows = |event: ev::KeyboardEvent| {
        let rove = |keys| dom::rove(&event, keys, ".tabs, .radios", "button");
        if let Some(next) = rove(dom::LEFT_RIGHT).or_else(|| rove(dom::UP_DOWN)) {
            next.click();
        }
    };
    let (class, role) = if is_tabs { ("tabs", "tablist") } else { ("radios", "radiogroup") };
    view! { <div class=class role=role aria-label=label on:keydown=arrows>{options}</div> }.into_any()
}

pub fn choice_button(
    tab: bool,
    symbol: Option<Icon>,
    text: String,
    on: Signal<bool>,
    pick: Box<dyn Fn()>,
) -> AnyView {
    view! {
        <button
            type="button"
            role=if tab { "tab" } else { "radio" }
            aria-selected=move || tab.then(|| aria(on.get()))
            aria-checked=move || (!tab).then(|| aria(on.get()))
            tabindex=move || if on.get() { 0 } else { -1 }
            on:click=move |_| pick()
        >
            {symbol.map(icon)}
            {text}
        </button>
    }
    .into_any()
}

/// A line of text. `enter` never fires for the Enter that ends an input method's composition.
#[component]
pub fn TextInput(
    label: String,
    value: RwSignal<String>,
    #[prop(optional)] placeholder: String,
    #[prop(optional)] secret: bool,
    #[prop(optional, into)] enter: Option<Callback<()>>,
) -> AnyView {
    let keydown = move |event: ev::KeyboardEvent| {
        if let Some(enter) = enter.filter(|_| dom::is_enter(&event)) {
            event.prevent_default();
            enter.run(());
        }
    };
    view! {
        <input
            class="input"
            type=if secret { "password" } else { "text" }
            aria-label=label
            placeholder=placeholder
            autocomplete="off"
            spellcheck="false"
            bind:value=value
            on:keydown=keydown
        />
    }
    .into_any()
}
