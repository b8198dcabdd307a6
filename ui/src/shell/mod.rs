//! The frame of the window: sidebars, header, and the screens that are not a chat.

mod centre;
mod desktop;
mod folder;
mod keys;
mod repair;
mod session_list;
mod session_menu;
mod side;
mod sidebar;

use coppice_protocol::Theme;

pub use self::{
    folder::{choose_folder, correct_folder},
    keys::open_palette,
    repair::repair_button,
};
use crate::{
    i18n::Locale,
    prelude::*,
    state::{connect, remembered},
    transport,
};

#[component]
pub fn Root() -> AnyView {
    let app = app();
    connect();
    keys::install();
    // Both are remembered for the moments when the core has not answered, or cannot.
    let (theme, language) = (remembered("theme", Theme::System), remembered("language", Default::default()));
    Effect::new(move |_| {
        if let Some(settings) = &*app.settings.read() {
            theme.set(settings.theme);
            language.set(settings.language);
        }
    });
    Effect::new(move |_| {
        let name = match theme.get() {
            Theme::System => "system",
            Theme::Light => "light",
            Theme::Dark => "dark",
        };
        dom::set_root_attribute("data-theme", name);
    });
    let locale = move || Locale::choose(language.get(), &window().navigator().language().unwrap_or_default());
    keyed(locale, move |locale| {
        locale.activate();
        dom::set_root_attribute("lang", locale.tag());
        let connected = move || match app.connection.get() {
            None => loading(),
            Some(Err(error)) => transport::sign_in_screen(&error).unwrap_or_else(|| fatal(&error)),
            Some(Ok(())) => untrack(frame),
        };
        move || if repair::is_shown() { untrack(repair::screen) } else { connected() }
    })
}

fn frame() -> AnyView {
    let app = app();
    desktop::announce();
    // The launch is timed to here.
    dom::after_paint(|| _ = window().performance().map(|it| it.mark("ready")));
    let dialog = move |_| app.dialog.get().map(|(_, view)| view.run());
    view! {
        <div class="frame">
            {sidebar::sidebar()}
            <main class="centre" class:tab-has-box=app.layout.tab_has_box>{problem()}{keyed(move || app.session.get(), centre::centre)}</main>
            {when(move || app.layout.side_open.get(), side::side)}
        </div>
        {crate::chat::rehearsal(centre::framed)}
        {keyed(move || app.dialog.read().as_ref().map(|(id, _)| *id), dialog)}
        {when(move || app.dialog.read().is_none(), toast)}
    }
    .into_any()
}

fn problem() -> AnyView {
    let problem = Memo::new(|_| app().setting(|settings| settings.problem.clone()));
    let banner = |problem: Error| {
        let open = button("button small", t!("open-config"), || app().attempt(transport::open_config()));
        let check = button("button small", t!("check-again"), || {
            app().attempt(async {
                call(coppice_protocol::GetSettings).await.map(|now| app().settings.set(Some(now)))
            });
        });
        view! { <div class="banner">{error_card(&problem, (open, check))}</div> }
    };
    (move || problem.get().map(banner)).into_any()
}

fn fatal(error: &Error) -> AnyView {
    view! { <main class="fatal">{logo()}<h1>{t!("fatal")}</h1>{failed(error, connect)}</main> }.into_any()
}

/// After a panic no Rust can be trusted to run again, so the way out is a plain link.
pub fn show_crash(cause: &str) {
    leptos::logging::error!("{cause}");
    let Some(body) = document().body() else { return };
    body.set_inner_html(
        r#"<main class="fatal crash"><h1></h1><p class="muted"></p><a class="button" href=""></a></main>"#,
    );
    let texts = [t!("crashed"), cause.to_owned(), t!("reload")];
    for (element, text) in dom::all(&body, ".crash > *").iter().zip(texts) {
        element.set_text_content(Some(&text));
    }
}
