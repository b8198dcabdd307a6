//! The session's running jobs, above the composer.

use std::time::Duration;

use coppice_protocol::{GetJobOutput, JobInfo, KillJob, ListJobs, Update};

use crate::{chat::Conversation, extensions::Feature, prelude::*, state::listen};

pub static FEATURE: Feature = Feature { docks: &[dock], ..Feature::NONE };

fn dock(conversation: Conversation) -> AnyView {
    let jobs = load(move || ListJobs { session: conversation.session() });
    listen(move |numbered| {
        let news = numbered.update.news::<JobInfo>();
        if numbered.update == Update::Resync || news.is_some_and(|job| job.session == conversation.session())
        {
            jobs.reload();
        }
    });
    let running = Memo::new(move |_| {
        jobs.with(|jobs| jobs.iter().filter(|job| job.end.is_none()).cloned().collect::<Vec<_>>())
            .unwrap_or_default()
    });
    let tray = move || {
        let summary = Signal::derive(move || {
            running.read().iter().map(|job| job.label.as_str()).collect::<Vec<_>>().join(" · ")
        });
        let count = move || t!("jobs-running", count = running.read().len());
        view! {
            <Tray symbol=lu::LuSquareTerminal title=t!("plugin-jobs") summary end=view! { <span class="tray-count">{count}</span> }.into_any()>
                <For each=move || running.get() key=|job| job.id.clone() children=entry />
            </Tray>
        }
    };
    when(move || !running.read().is_empty(), tray)
}

fn entry(job: JobInfo) -> AnyView {
    let JobInfo { id, session, label, command, started, .. } = job;
    let kill = KillJob { session: session.clone(), job: id.clone() };
    let now = dom::clock(Duration::from_secs(1));
    let output = load(move || {
        now.track();
        GetJobOutput { session: session.clone(), job: id.clone() }
    });
    let text = Memo::new(move |_| output.with(|text| text.trim_end().to_owned()).unwrap_or_default());
    let node = NodeRef::<html::Pre>::new();
    Effect::new(move |_| {
        let node = node.get()?;
        let was_at_end = node.scroll_height() - node.client_height() - node.scroll_top() < 8;
        node.set_text_content(Some(&text.read()));
        was_at_end.then(|| node.set_scroll_top(node.scroll_height()))
    });
    view! {
        <div class="terminal job">
            <div class="terminal-head">
                <code class="command">{command}</code>
                <span class="outcome">{move || format::duration((now.get() - started).max(0) as u64)}</span>
                {icon_button(lu::LuCircleStop, t!("jobs-kill", name = label), move || app().act(kill.clone()))}
            </div>
            <pre class="output" tabindex="0" node_ref=node data-empty=t!("no-output-yet") />
        </div>
    }
    .into_any()
}
