//! Other agents' steps in the window, and the window's page in a browser.

use std::{
    net::{Shutdown, TcpListener, TcpStream},
    sync::{Arc, Mutex},
    thread,
};

use coppice_testkit::window::Window;

use super::{open, send, shot, wait_for_line, wait_for_turns};
use crate::{
    hook::claude_turn,
    rig::{Rig, text_of, write},
    serve::serve,
};

#[test]
fn hooks_are_switched_on_in_settings_and_their_steps_are_rewound() {
    let rig = Rig::new();
    let window = open(&rig);
    window.click("Settings");
    window.click("Outside agents");
    window.click("Claude Code in this folder");
    window.wait_until("the hooks are installed", || rig.exists(".claude/settings.local.json"));
    shot(&window, "outside-settings");
    window.press("Escape");
    window.wait_until_gone("Claude Code in this folder");

    window.wait_until("the core takes hook calls", || rig.home().join("serve/hooks").exists());
    claude_turn(&rig);
    window.click(coppice_testkit::window::css(".entry.session .entry-main"));
    window.wait_for_text("The shop is tidy.");
    wait_for_turns(&window, 1);
    shot(&window, "outside-chat");
    window.click("Rewind to here");
    window.wait_for_text("Claude Code keeps its own conversation");
    window.click("Rewind");
    window.wait_until("the steps are undone", || rig.exists("old.txt") && !rig.exists("src"));
    assert!(rig.exists("mine.txt"));
}

/// Forwards another local port, as `ssh -L` does.
struct Tunnel {
    address: String,
    /// `None` while it is down.
    open: Arc<Mutex<Option<Vec<TcpStream>>>>,
}

impl Tunnel {
    fn to(server: String) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = format!("localhost:{}", listener.local_addr().unwrap().port());
        let open = Arc::new(Mutex::new(Some(Vec::new())));
        let shared = open.clone();
        thread::spawn(move || {
            for near in listener.incoming().flatten() {
                let (Some(open), Ok(far)) = (&mut *shared.lock().unwrap(), TcpStream::connect(&server))
                else {
                    continue;
                };
                for (from, to) in [(&near, &far), (&far, &near)] {
                    let (mut from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
                    thread::spawn(move || (std::io::copy(&mut from, &mut to), to.shutdown(Shutdown::Both)));
                }
                open.push(near);
            }
        });
        Self { address, open }
    }

    fn set_up(&self, up: bool) {
        let cut = std::mem::replace(&mut *self.open.lock().unwrap(), up.then(Vec::new));
        cut.into_iter().flatten().for_each(|stream| _ = stream.shutdown(Shutdown::Both));
    }
}

#[test]
#[ignore = "needs chromium and chromedriver"]
fn the_page_works_in_chromium_through_a_tunnel() {
    let rig = Rig::new();
    let served = serve(&rig, &[]);
    let tunnel = Tunnel::to(served.address.clone());
    let browser = Window::chromium().env("LANGUAGE", "en").open();
    let home = format!("http://{}/", tunnel.address);
    browser.go_to(&home);
    browser.wait_for_text("Sign in to Coppice");
    shot(&browser, "browser-sign-in");
    browser
        .go_to(&text_of(&rig.json(&["serve", "--link"])["link"]).replace(&served.address, &tunnel.address));

    let outside = rig.path().join("notes.txt");
    rig.script([write("a.txt", "one\n"), write(outside.to_str().unwrap(), "two\n")]);
    send(&browser, "Make two files");
    browser.wait_until("the tab asks for the person", || {
        browser.script("return document.title") == "Needs you · Coppice"
    });
    assert_eq!(browser.script("return location.href"), home);
    shot(&browser, "browser-approval");
    browser.click("Allow once");
    wait_for_turns(&browser, 1);
    wait_for_line(&browser, "added", "one");
    assert!(outside.exists());

    tunnel.set_up(false);
    browser.wait_for_text("Coppice cannot be reached");
    shot(&browser, "browser-offline");
    rig.go_on(&rig.only_session(), "Meanwhile", []);
    tunnel.set_up(true);
    wait_for_turns(&browser, 2);
    browser.wait_until_text_gone("Coppice cannot be reached");

    browser.go_to(&home);
    browser.wait_until("both messages are drawn", || browser.count("Rewind to here") == 2);
    browser.click("Rewind to here");
    browser.click("Rewind");
    browser.wait_for("Redo");
    assert!(!rig.exists("a.txt"));
    browser.click("Settings");
    browser.click("Open configuration file");
    browser.wait_for_text("config.toml");
    shot(&browser, "browser-config");

    let port = served.address.rsplit(':').next().unwrap().to_owned();
    drop(served);
    let _again = coppice_testkit::Served::start(rig.command(&["serve", "--port", &port]));
    browser.wait_for_text("Sign in to Coppice");
}

#[test]
#[ignore = "needs chromium and chromedriver"]
fn a_turn_ends_with_its_first_token_and_is_exported_by_command_in_chromium() {
    let (rig, gate) = (Rig::new(), coppice_testkit::Gate::new());
    let _served = serve(&rig, &[]);
    let browser = Window::chromium().env("LANGUAGE", "en").open();
    browser.go_to(&text_of(&rig.json(&["serve", "--link"])["link"]));
    rig.model.push(coppice_testkit::Say::text("Hello.").after(&gate));
    send(&browser, "Greet me");
    rig.model.wait_for_requests(1);
    browser.script("HTMLAnchorElement.prototype.click = function () { window.saved = this.download }");
    gate.open();
    browser.wait_for_text("first token ");
    send(&browser, "/export jsonl");
    browser.wait_until("the file is offered", || browser.script("return window.saved") == "Greet-me.jsonl");
}
