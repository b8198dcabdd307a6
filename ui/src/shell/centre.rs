//! The middle of the window: a session, or the screen that starts one.

use coppice_protocol::{Progress, WorkspaceSummary};

use super::{choose_folder, open_palette, session_menu};
use crate::{
    chat::{Composer, Conversation, Transcript, ahead},
    extensions::each,
    panels,
    prelude::*,
    settings,
    state::focus_composer,
};

pub fn centre(session: Option<SessionId>) -> AnyView {
    session.map_or_else(start_view, session_view)
}

/// Before the first message, the panels show the folder alone.
fn start_view() -> AnyView {
    let has_folder = Memo::new(|_| app().workspace().is_some());
    let has_model = || app().setting(|settings| settings.model.is_some() || settings.problem.is_some());
    let body = move |tab: Option<String>| match tab {
        None => keyed(has_model, |has_model| if has_model { new_session() } else { settings::first_run() }),
        Some(panel) => panels::mount(&panel),
    };
    let title = || (view! { <h1>{t!("new-session")}</h1> }, folder());
    view! {
        <header class="header" class:bare=move || !has_folder.get()>
            <div class="header-line">{when(move || has_folder.get(), title)}<span class="spacer" />{tools()}</div>
            {when(move || has_folder.get(), tabs)}
        </header>
        {keyed(move || app().layout.tab.get().filter(|_| has_folder.get()), body)}
    }
    .into_any()
}

fn session_view(session: SessionId) -> AnyView {
    let conversation = ahead::open(session);
    let body = move |tab: Option<String>| match tab {
        None => view! { <Transcript conversation /> }.into_any(),
        Some(panel) => panels::mount(&panel),
    };
    framed(conversation, keyed(|| app().layout.tab.get(), body))
}

/// Puts a session's header above `body`, and its composer below.
pub fn framed(conversation: Conversation, body: AnyView) -> AnyView {
    let session = conversation.session();
    let breadcrumb = panels::subagents::breadcrumb(session.clone());
    let summary = Memo::new(move |_| app().summary(&session));
    let is_archived = move || summary.read().as_ref().is_some_and(|summary| summary.archived);
    view! {
        <header class="header">
            <div class="header-line">
                {breadcrumb}
                <h1>{move || summary.get().map(|summary| session_menu::title(&summary))}</h1>
                {folder()}
                {when(is_archived, || view! { <span class="badge">{t!("archived")}</span> })}
                <span class="spacer" />
                {tools()}
            </div>
            {tabs()}
        </header>
        {body}
        <Composer conversation />
    }
    .into_any()
}

fn tabs() -> AnyView {
    let tab = app().layout.tab;
    let panels = each(|it| it.panels)
        .filter(|panel| panel.tab)
        .map(|panel| (Some(panel.id.to_owned()), None, (panel.title)()));
    let tabs = [(None, None, t!("chat"))].into_iter().chain(panels).collect();
    choice(Choice::Tabs, t!("views"), tabs, move || tab.get(), move |id| tab.set(id))
}

fn folder() -> AnyView {
    let workspace = Memo::new(|_| app().workspace());
    let label = |workspace: WorkspaceSummary| {
        view! { <span class="header-folder" title=workspace.path>{icon(lu::LuFolder)}{workspace.name}</span> }
    };
    (move || workspace.get().map(label)).into_any()
}

fn tools() -> AnyView {
    let open = app().layout.side_open;
    let progress = Memo::new(|_| {
        let (workspace, all) = (app().workspace()?.id, app().capturing.get());
        all.into_iter().find(|(id, _)| *id == workspace).map(|(_, progress)| progress)
    });
    let text = move || {
        progress.get().map(|Progress { done, total }| match (done * 100).checked_div(total) {
            Some(percent) => t!("capturing-percent", percent = percent.min(100)),
            None => t!("capturing"),
        })
    };
    let chip = move || view! { <span class="chip capturing" role="status">{spinner()}{text}</span> };
    let show = move || icon_button(lu::LuPanelRight, t!("show-panels"), move || open.set(true));
    let palette = icon_button(lu::LuCommand, t!("action-palette"), || open_palette(""));
    (when(move || progress.read().is_some(), chip), palette, when(move || !open.get(), show)).into_any()
}

fn new_session() -> AnyView {
    let workspace = Memo::new(|_| app().workspace());
    let items = move || {
        let item = |other: WorkspaceSummary| {
            let is_chosen = workspace.read().as_ref() == Some(&other);
            let choose = move || {
                app().new_session.workspace.set(Some(other.id.clone()));
                focus_composer();
            };
            MenuItem::new(other.name, choose).icon(lu::LuFolder).hint(other.path).checked(is_chosen)
        };
        let open = MenuItem::new(t!("open-another-folder"), choose_folder).icon(lu::LuFolderPlus);
        app().workspaces.get().into_iter().map(item).chain([open]).collect::<Vec<_>>()
    };
    let picker = move |has_folder: bool| {
        if !has_folder {
            return view! {
                <button type="button" class="button primary" on:click=|_| choose_folder()>
                    {icon(lu::LuFolderOpen)}
                    {t!("choose-folder")}
                </button>
            }
            .into_any();
        }
        view! {
            <Menu label=t!("workspace") class="picker strong" items>
                {icon(lu::LuFolderOpen)}
                <span class="subject">{move || workspace.get().map(|workspace| workspace.name)}</span>
                {icon(lu::LuChevronDown)}
            </Menu>
        }
        .into_any()
    };
    view! {
        <div class="hero">
            <div class="hero-title">{logo()}<h1>{t!("hero")}</h1></div>
            <p class="hero-text">{t!("hero-text")}</p>
            <div class="hero-folder column">{keyed(move || workspace.read().is_some(), picker)}{panels::presets::picker()}</div>
            <Composer />
            {panels::import::invitation()}
        </div>
    }
    .into_any()
}
