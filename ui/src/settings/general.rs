//! Appearance, language, and how the agent is kept in check.

use coppice_protocol::{ChangeSetting, Delivery, Language, Settings, Theme};

use super::{permission_picker, setting};
use crate::prelude::*;

pub fn page() -> AnyView {
    let themes = vec![
        (Theme::Light, Some(lu::LuSun), t!("theme-light")),
        (Theme::Dark, Some(lu::LuMoon), t!("theme-dark")),
        (Theme::System, Some(lu::LuMonitor), t!("follow-system")),
    ];
    let languages = vec![
        (Language::En, None, t!("language-en")),
        (Language::Zh, None, t!("language-zh")),
        (Language::System, None, t!("follow-system")),
    ];
    let deliveries =
        vec![(Delivery::Queue, None, t!("busy-queue")), (Delivery::Steer, None, t!("busy-steer"))];
    let permission = permission_picker(
        Signal::derive(|| app().setting(|settings| settings.permission)),
        |permission| app().change_setting(ChangeSetting::Permission(permission)),
        RwSignal::default(),
    );
    let network = view! {
        <Switch
            label=t!("network")
            on=Signal::derive(|| app().setting(|settings| settings.network))
            set=|on| app().change_setting(ChangeSetting::Network(on))
        />
    };
    let sandbox = || {
        let problem = app().setting(|settings| settings.sandbox_problem.clone())?;
        Some(warning(format!("{}\n{problem}", t!("no-sandbox"))))
    };
    let busy_text = t!("busy-enter-text", keys = dom::shortcut("Enter"));
    view! {
        {one_of(t!("appearance"), String::new(), themes, |settings| settings.theme, ChangeSetting::Theme)}
        {one_of(t!("language"), String::new(), languages, |settings| settings.language, ChangeSetting::Language)}
        {setting(t!("default-permission"), t!("default-permission-text"), permission)}
        {one_of(t!("busy-enter"), busy_text, deliveries, |settings| settings.busy_enter, ChangeSetting::BusyEnter)}
        {setting(t!("network"), t!("network-text"), network)}
        {sandbox}
    }
    .into_any()
}

fn one_of<T: Clone + Default + PartialEq + Send + Sync + 'static>(
    name: String,
    text: String,
    options: Vec<(T, Option<Icon>, String)>,
    read: fn(&Settings) -> T,
    change: fn(T) -> ChangeSetting,
) -> AnyView {
    let choose = move |value| app().change_setting(change(value));
    setting(name.clone(), text, choice(Choice::Radios, name, options, move || app().setting(read), choose))
}
