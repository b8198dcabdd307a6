//! The highlighted lines of a file, fetched as they come into view.

use coppice_protocol::{FilePreview, GetFileLines};

use super::Explorer;
use crate::{prelude::*, widgets::workbench::List};

const LINE_HEIGHT: usize = 20;
const PAGE: usize = 100;

#[derive(Clone, Copy)]
pub struct Source {
    explorer: Explorer,
    path: StoredValue<String>,
    file: RwSignal<FilePreview>,
    /// The line that was clicked first, and the one that was clicked with Shift.
    chosen: RwSignal<Option<(usize, usize)>>,
}

impl Source {
    pub fn new(explorer: Explorer, path: StoredValue<String>, file: RwSignal<FilePreview>) -> Self {
        Self { explorer, path, file, chosen: RwSignal::default() }
    }

    pub fn chosen_lines(self) -> Option<(usize, usize)> {
        self.chosen.get().map(|(from, to)| (from.min(to), from.max(to)))
    }

    pub fn view(self) -> AnyView {
        let count = move || self.file.read().lines.unwrap_or(0) as usize;
        let list = List::new(LINE_HEIGHT, count, || None);
        let wanted = Memo::new(move |_| {
            let rows = list.viewport.rows.get();
            (self.file.read().version, rows.start / PAGE * PAGE, rows.end.next_multiple_of(PAGE))
        });
        // The old lines stay until the new ones are here, so neither a scroll nor an edit blinks.
        let (lines, is_loading) = (RwSignal::new((0, Vec::new())), RwSignal::new(false));
        Effect::new(move |asked: Option<Option<_>>| {
            let (now @ (_, start, end), asked) = (wanted.get(), asked.flatten());
            if is_loading.get() || asked == Some(now) {
                return asked;
            }
            is_loading.set(true);
            let (workspace, path) = (self.explorer.workspace.get_value(), self.path.get_value());
            spawn_local(async move {
                // A failure is the file's, and its preview reports it.
                if let Ok(page) =
                    call(GetFileLines { workspace, path, offset: start as u32, limit: (end - start) as u32 })
                        .await
                {
                    lines.try_set((start, page));
                }
                is_loading.try_set(false);
            });
            Some(now)
        });
        let row = move |index: usize| {
            let number = index + 1;
            let html = Memo::new(move |_| {
                lines
                    .with(|(start, page): &(usize, Vec<String>)| {
                        page.get(index.checked_sub(*start)?).cloned()
                    })
                    .unwrap_or_default()
            });
            let click = move |event: ev::MouseEvent| {
                self.chosen.update(|chosen| {
                    *chosen = match *chosen {
                        Some((from, _)) if event.shift_key() => Some((from, number)),
                        Some(same) if same == (number, number) => None,
                        _ => Some((number, number)),
                    }
                })
            };
            let is_chosen =
                move || self.chosen_lines().is_some_and(|(first, last)| (first..=last).contains(&number));
            view! {
                <div class="source-line" class:chosen=is_chosen>
                    <span class="source-number" data-number=number on:mousedown=|event| event.prevent_default() on:click=click />
                    <code inner_html=move || html.get() />
                </div>
            }
            .into_any()
        };
        view! {
            <div class="file-source" style:--digits=move || count().to_string().len().to_string()>
                {when(move || count() == 0, || view! { <p class="file-note">{t!("explorer-file-empty")}</p> })}
                {list.view("region", self.path.get_value(), |_, _| false, row)}
            </div>
        }
        .into_any()
    }
}
