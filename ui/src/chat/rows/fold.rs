//! One quiet line that unfolds into its details.

use crate::prelude::*;

#[component]
pub fn Fold(
    #[prop(into)] symbol: Signal<Icon>,
    #[prop(into)] verb: Signal<String>,
    #[prop(into)] subject: Signal<String>,
    #[prop(optional, into)] busy: Signal<bool>,
    /// Whether it is open until the person says otherwise.
    #[prop(optional, into)]
    open: Signal<bool>,
    /// Goes after the subject.
    #[prop(optional)]
    status: Option<AnyView>,
    /// Built only while it is open.
    children: ChildrenFn,
) -> AnyView {
    let chosen = RwSignal::new(None);
    let is_open = move || chosen.get().unwrap_or_else(|| open.get());
    let busy = Memo::new(move |_| busy.get());
    view! {
        <button type="button" class="fold" aria-expanded=move || aria(is_open()) on:click=move |_| chosen.set(Some(!is_open()))>
            {move || if busy.get() { spinner() } else { icon(symbol.get()) }}
            <span class="verb">{verb}</span>
            <span class="subject">{subject}</span>
            {status}
            <span class="chevron">{icon(lu::LuChevronRight)}</span>
        </button>
        {when(is_open, move || view! { <div class="fold-body">{children()}</div> })}
    }
    .into_any()
}
