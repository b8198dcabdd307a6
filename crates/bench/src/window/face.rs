//! An agent with its window open: Coppice's own, or DSH's web interface in headless Chromium.

use std::{
    fs,
    net::{Ipv4Addr, TcpListener, TcpStream},
    path::Path,
    process::Stdio,
    time::{Duration, SystemTime, UNIX_EPOCH},
};

use anyhow::{Context, Result};
use coppice_testkit::{
    wait_until,
    window::{Group, Window},
};

use crate::{
    subject::{Agent, Coppice, Dsh},
    timeline::time,
};

pub const PROBES: &str = include_str!("probes.js");

pub struct Face {
    pub window: Window,
    server: Option<Group>,
    /// From starting the program to a composer that takes input.
    pub launch: Duration,
}

pub trait Windowed: Agent {
    /// On the screen that starts a session in `folder`.
    fn open(&self, folder: &Path, base_url: &str) -> Result<Face>;
}

impl Windowed for Coppice {
    fn open(&self, folder: &Path, base_url: &str) -> Result<Face> {
        let window = self.window().envs(Self::model(base_url)).arg(folder).open();
        Face::once_usable(window.started(), window, None)
    }
}

impl Windowed for Dsh {
    fn open(&self, folder: &Path, base_url: &str) -> Result<Face> {
        let address = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?;
        let mut server = self.command(folder, base_url);
        server.args(["--profile", "web", "--no-open", "--port", &address.port().to_string()]);
        // Both start at once, as in an Electron app.
        let (started, server) = (SystemTime::now(), Group::start(server.stdout(Stdio::null()))?);
        let window = Window::chromium().open();
        wait_until("DSH listens", || TcpStream::connect(address).is_ok());
        // It listens a little before it serves the page.
        wait_until("DSH serves its page", || {
            window.go_to(&format!("http://{address}/"));
            window.script("return document.scripts.length > 0 && !document.querySelector('.neterror')")
                == true
        });
        Face::once_usable(started, window, Some(server))
    }
}

impl Face {
    fn once_usable(started: SystemTime, window: Window, server: Option<Group>) -> Result<Self> {
        let mut face = Self { window, server, launch: Duration::ZERO };
        face.launch = (UNIX_EPOCH + face.probe("usable()")?).duration_since(started)?;
        Ok(face)
    }

    pub fn probe(&self, call: &str) -> Result<Duration> {
        time(self.window.script(&format!("{PROBES}\nreturn {call}")))
    }

    pub fn send(&self, text: &str) {
        self.window.script(&format!("{PROBES}\nreturn send({text:?})"));
    }

    /// The proportional set size of all its processes, in bytes.
    pub fn memory(&self) -> Result<u64> {
        let mut left: Vec<u32> = self.server.iter().map(Group::id).chain([self.window.id()]).collect();
        let mut kilobytes = 0;
        while let Some(id) = left.pop() {
            let Ok(rollup) = fs::read_to_string(format!("/proc/{id}/smaps_rollup")) else { continue };
            let share = rollup.lines().find_map(|line| line.strip_prefix("Pss:")?.split_whitespace().next());
            kilobytes += share.context("a process has no Pss")?.parse::<u64>()?;
            for thread in fs::read_dir(format!("/proc/{id}/task"))? {
                let children = fs::read_to_string(thread?.path().join("children")).unwrap_or_default();
                left.extend(children.split_whitespace().filter_map(|child| child.parse::<u32>().ok()));
            }
        }
        Ok(kilobytes * 1024)
    }
}
