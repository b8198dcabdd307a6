//! The progress scoreboard: a dock above the composer, and a dialog that lists every board.

mod dock;
mod milestones;
mod row;
mod tracks;

use crate::{
    extensions::{Feature, SidebarItem},
    prelude::*,
};

pub static FEATURE: Feature = Feature {
    docks: &[dock::view],
    sidebar_items: &[SidebarItem { title: || t!("track-tracks"), icon: lu::LuGauge, open: tracks::open }],
    ..Feature::NONE
};

fn meter(percent: u32) -> AnyView {
    view! { <span class="meter" aria-hidden="true"><i style:width=format!("{percent}%") /></span><span class="percent">{format!("{percent}%")}</span> }
        .into_any()
}
