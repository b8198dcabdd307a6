//! What the tray, the notifications and later launches know of the page.

use std::{sync::Arc, time::Duration};

use coppice_protocol::{DesktopTexts, Launch, Show};
use parking_lot::Mutex;
use tauri::{
    AppHandle, Manager,
    async_runtime::{JoinHandle, spawn},
    ipc::Channel,
};
use tokio::sync::mpsc::UnboundedReceiver;

use crate::{
    core::{Core, Event},
    leaving, menus, notifications, window,
};

/// Making a tray icon holds up the thread that draws, so it waits for the first frames.
const TRAY_DELAY: Duration = Duration::from_secs(1);

pub struct Desktop {
    pub core: Arc<Core>,
    /// For the first page only: one that reloads stays where it was.
    pub launch: Mutex<Launch>,
    /// Held while the person is asked about closing or quitting.
    pub asking: tokio::sync::Mutex<()>,
    /// Of the plugin's panel that runs now.
    pub panel_watch: Mutex<Option<JoinHandle<()>>>,
    page: Mutex<Page>,
}

#[derive(Default)]
struct Page {
    texts: DesktopTexts,
    channel: Option<Channel<String>>,
    /// Asked for before the page was ready.
    wanted: Option<Show>,
}

impl Desktop {
    pub fn new(core: Arc<Core>, launch: Launch) -> Self {
        Self {
            core,
            launch: launch.into(),
            asking: Default::default(),
            panel_watch: Mutex::default(),
            page: Mutex::default(),
        }
    }

    pub fn of(app: &AppHandle) -> &Self {
        app.state::<Self>().inner()
    }

    pub fn texts(&self) -> DesktopTexts {
        self.page.lock().texts.clone()
    }

    /// Called again after each change of language.
    pub fn page_is_ready(app: &AppHandle, texts: DesktopTexts, channel: Channel<String>) {
        Self::of(app).launch.lock().folder = None;
        let ready = Page { texts, channel: Some(channel), wanted: None };
        let earlier = std::mem::replace(&mut *Self::of(app).page.lock(), ready);
        earlier.wanted.into_iter().for_each(|wanted| Self::of(app).tell_page(wanted));
        if earlier.channel.is_none() {
            spawn(notifications::start(app.clone()));
            spawn(leaving::end_when_forgotten(app.clone()));
        }
        let app = app.clone();
        spawn(async move {
            tokio::time::sleep(TRAY_DELAY).await;
            app.clone().run_on_main_thread(move || menus::update(&app))
        });
    }

    pub async fn hear_core(app: AppHandle, mut events: UnboundedReceiver<Event>) {
        while let Some(event) = events.recv().await {
            match event {
                Event::Alert(alert) => notifications::notify(&app, alert),
                // The page keeps its drafts, and connects to a new core.
                Event::Crashed => _ = window::get(&app).map(|window| window.reload()),
            }
        }
    }

    pub fn raise(app: &AppHandle, wanted: Option<Show>) {
        wanted.into_iter().for_each(|wanted| Self::of(app).tell_page(wanted));
        window::raise(app);
    }

    fn tell_page(&self, wanted: Show) {
        let mut page = self.page.lock();
        let Some(channel) = page.channel.clone() else {
            page.wanted = Some(wanted);
            return;
        };
        drop(page);
        _ = serde_json::to_string(&wanted).map(|json| channel.send(json));
    }
}
