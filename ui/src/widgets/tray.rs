//! A strip above the composer that unfolds into a list.

use crate::prelude::*;

#[component]
pub fn Tray(
    symbol: Icon,
    title: String,
    #[prop(into)] summary: Signal<String>,
    /// Badges and buttons at the end of the strip.
    #[prop(optional)]
    end: Option<AnyView>,
    #[prop(optional)] open: RwSignal<bool>,
    /// Built only while it is open.
    children: ChildrenFn,
) -> AnyView {
    view! {
        <section class="tray" aria-label=title.clone()>
            <div class="tray-head">
                <button type="button" class="tray-toggle" aria-expanded=move || aria(open.get()) on:click=move |_| open.set(!open.get())>
                    {icon(symbol)}
                    <strong>{title.clone()}</strong>
                    <span class="subject">{summary}</span>
                    {icon(lu::LuChevronUp)}
                </button>
                {end}
            </div>
            {when(move || open.get(), move || view! { <div class="tray-body">{children()}</div> })}
        </section>
    }
    .into_any()
}
