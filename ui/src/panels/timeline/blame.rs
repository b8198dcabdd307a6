//! A file as it stands, with the step and the prompt that wrote each run of lines.

use std::{collections::HashMap, ops::Range};

use coppice_protocol::{BlameView, Cause, GetBlame, GetLines, TimelineNode};

use super::{Timeline, actions, history::message_of, names, toolbar};
use crate::{
    prelude::*,
    widgets::workbench::{List, files_touched, moment, moved, tool},
};

const ROW_HEIGHT: usize = 20;
const PAGE: usize = 200;
/// A long run says its writer again after this many lines.
const REPEAT: usize = 24;
const MOST_SUGGESTED: usize = 8;

pub fn view(timeline: Timeline) -> AnyView {
    let typed = RwSignal::new(String::new());
    Effect::new(move |_| typed.set(timeline.blamed.get()));
    if timeline.blamed.read().is_empty() {
        dom::focus_soon(".timeline .toolbar .input");
    }
    let open = move || timeline.blamed.set(typed.read().trim().to_owned());
    let controls = view! {
        <TextInput label=t!("blame-path") placeholder=t!("blame-path") value=typed enter=open />
        {button("button small", t!("blame-show"), open)}
    };
    let body = move |path: String| if path.is_empty() { suggestions(timeline) } else { file(timeline, path) };
    (toolbar::of_tool(timeline, t!("blame"), controls.into_any()), keyed(move || timeline.blamed.get(), body))
        .into_any()
}

fn suggestions(timeline: Timeline) -> AnyView {
    let recent = move || {
        let (nodes, mut paths) = (timeline.history.nodes.read(), Vec::new());
        for path in nodes.iter().filter(|node| node.deleted == 0).flat_map(|node| &node.paths) {
            if paths.len() < MOST_SUGGESTED && !paths.contains(path) {
                paths.push(path.clone());
            }
        }
        paths
            .into_iter()
            .map(|path| button("chip", path.clone(), move || timeline.blame(path.clone())))
            .collect_view()
    };
    view! { <div class="marker">{empty(lu::LuUserSearch, t!("blame-empty"), t!("blame-empty-text"))}<div class="actions">{recent}</div></div> }
        .into_any()
}

fn file(timeline: Timeline, path: String) -> AnyView {
    let (changed, path) = (files_touched(timeline.workspace()), StoredValue::new(path));
    let loaded = load(move || {
        changed.track();
        GetBlame { workspace: timeline.workspace(), path: path.get_value() }
    });
    let runs = Memo::new(move |_| loaded.with(|view| runs(&view.blame.lines)).unwrap_or_default());
    let blame = Blame { timeline, path, loaded, runs, chosen: RwSignal::default() };
    let nothing = || empty(lu::LuFileText, t!("blame-no-lines"), t!("diff-empty"));
    let is_empty = move || runs.read().is_empty();
    loaded.view(move || {
        (when(is_empty, nothing), when(move || !is_empty(), move || (blame.card(), blame.lines())))
    })
}

/// The stretches of lines that have one writer.
fn runs(lines: &[Option<u32>]) -> Vec<Range<usize>> {
    let mut end = 0;
    let run = |run: &[Option<u32>]| {
        end += run.len();
        end - run.len()..end
    };
    lines.chunk_by(PartialEq::eq).map(run).collect()
}

#[derive(Clone, Copy)]
struct Blame {
    timeline: Timeline,
    path: StoredValue<String>,
    loaded: Loaded<BlameView>,
    runs: Memo<Vec<Range<usize>>>,
    /// A line, from 0.
    chosen: RwSignal<Option<usize>>,
}

impl Blame {
    fn run_of(self, line: usize) -> usize {
        self.runs.read().partition_point(|run| run.end <= line)
    }

    /// A position among the blame's nodes. `None` for a line older than the checkpoints.
    fn writer_of(self, line: usize) -> Option<u32> {
        self.loaded.with(|view| *view.blame.lines.get(line)?)?
    }

    fn writer(self, line: usize) -> Option<(TimelineNode, Option<Cause>)> {
        let writer = self.writer_of(line)? as usize;
        self.loaded.with(|view| {
            let node = view.blame.nodes.get(writer)?;
            let cause = view.causes.iter().find(|cause| Some(&cause.message) == message_of(node));
            Some((node.clone(), cause.cloned()))
        })?
    }

    fn show_step(self, line: usize) {
        self.writer(line).inspect(|(node, _)| self.timeline.show(node, Some(self.path.get_value())));
    }

    fn key(self, key: &str) -> bool {
        if let ("Enter", Some(line)) = (key, self.chosen.get()) {
            self.show_step(line);
            return true;
        }
        let from = self.chosen.get().map(|line| self.run_of(line));
        let to = self.runs.with(|runs| Some(runs[moved(key, from, runs.len())?].start));
        to.map(|line| self.chosen.set(Some(line))).is_some()
    }

    /// Always as high, so that choosing a line does not move it.
    fn card(self) -> AnyView {
        let card = move || {
            let Some((line, (node, cause))) =
                self.chosen.get().and_then(|line| Some((line, self.writer(line)?)))
            else {
                let text =
                    if self.chosen.read().is_some() { t!("blame-older-text") } else { t!("blame-hint") };
                let path = path_label(&self.path.read_value());
                return view! { <div class="detail-title"><h3>{path}</h3><p><span class="subject">{text}</span></p></div> }.into_any();
            };
            let (symbol, author) = names::author(node.author);
            view! {
                <div class="detail-title">
                    <h3><span class="subject">{names::plain_title(&node)}</span></h3>
                    <p>
                        <span class="author" data-author=node.author.name()>{icon(symbol)}{author}</span>
                        <time>{moment(node.time)}</time>
                        {cause.as_ref().map(actions::prompt_link)}
                    </p>
                </div>
                {tool(lu::LuFileDiff, t!("show-step"), None, move || self.show_step(line))}
            }
            .into_any()
        };
        view! { <header class="detail-head" aria-live="polite">{card}</header> }.into_any()
    }

    fn lines(self) -> AnyView {
        let count = Memo::new(move |_| self.runs.read().last().map_or(0, |run| run.end));
        let list = List::new(ROW_HEIGHT, move || count.get(), move || self.chosen.get());
        list.follow(move || self.chosen.get());
        self.timeline.take_keys(move |key, _| self.key(key));
        let pages = self.pages(list);
        let chosen_writer = Memo::new(move |_| self.chosen.get().map(|line| self.writer_of(line)));
        let row = move |line: usize| {
            let start = self.runs.read().get(self.run_of(line)).map_or(line, |run| run.start);
            let (writer, index) = (self.writer(line), self.writer_of(line));
            let author = writer.as_ref().map(|(node, _)| node.author.name());
            let note = (line - start).is_multiple_of(REPEAT).then(|| note(writer));
            let html = Memo::new(move |_| {
                pages.read().get(&(line / PAGE)).and_then(|page| page.get(line % PAGE).cloned())
            });
            view! {
                <div
                    class="blame-row"
                    class:first=line == start
                    class:same-writer=move || chosen_writer.get() == Some(index)
                    data-author=author
                    id=list.id(line)
                    role="option"
                    aria-selected=move || aria(self.chosen.get() == Some(line))
                    on:click=move |_| self.chosen.set(Some(line))
                >
                    <span class="blame-note" on:dblclick=move |_| self.show_step(line)>{note}</span>
                    <span class="diff-number">{line + 1}</span>
                    <code inner_html=move || html.get().unwrap_or_default() />
                </div>
            }
            .into_any()
        };
        let label = t!("blame-of", path = self.path.get_value());
        view! {
            <div class="pane blame" style=("--digits", move || (count.get().max(10).ilog10() + 1).to_string())>
                {list.view("listbox", label, move |key, _| self.key(key), row)}
            </div>
        }
        .into_any()
    }

    /// The highlighted lines near the viewport. A page that is asked for and not yet here is empty.
    fn pages(self, list: List) -> RwSignal<HashMap<usize, Vec<String>>> {
        let pages = RwSignal::new(HashMap::new());
        let content = Memo::new(move |_| self.loaded.with(|view| view.blame.content.clone()).flatten());
        Effect::new(move |_| content.with(|_| pages.write().clear()));
        Effect::new(move |_| {
            let (rows, asked) = (list.viewport.rows.get(), content.get()?);
            let page =
                (rows.start / PAGE..rows.end.div_ceil(PAGE)).find(|page| !pages.read().contains_key(page))?;
            pages.write().insert(page, Vec::new());
            let (workspace, path) = (self.timeline.workspace(), self.path.get_value());
            let request = GetLines {
                workspace,
                path,
                content: asked.clone(),
                offset: (page * PAGE) as u32,
                limit: PAGE as u32,
            };
            app().attempt(async move {
                let lines = call(request).await?;
                if content.try_get_untracked() == Some(Some(asked)) {
                    pages.write().insert(page, lines);
                }
                Ok(())
            });
            Some(())
        });
        pages
    }
}

fn note(writer: Option<(TimelineNode, Option<Cause>)>) -> AnyView {
    let Some((node, cause)) = writer else {
        return view! { <span class="subject older">{t!("blame-older")}</span> }.into_any();
    };
    let step = names::plain_title(&node);
    let prompt = cause.map(|cause| format::one_line(&cause.text));
    let hint = prompt.iter().chain([&step]).cloned().collect::<Vec<_>>().join("\n");
    let (main, second) = prompt.map_or((step.clone(), None), |prompt| (prompt, Some(step)));
    view! {
        <span class="subject" title=hint>{main}</span>
        <span class="subject blame-step">{second}</span>
        <small>{move || format::age(node.time, app().now.get())}</small>
    }
    .into_any()
}
