//! What the panels of work state, passports, memory and the vault have in common.

use coppice_protocol::{Call, NotesChanged, RecordRole, Update};

use crate::{prelude::*, state::listen};

/// Counts the news that a record or a folder of notes may be different.
pub fn notes_changed() -> ReadSignal<u32> {
    let (count, set_count) = signal(0);
    listen(move |numbered| {
        if numbered.update == Update::Resync || numbered.update.news::<NotesChanged>().is_some() {
            *set_count.write() += 1;
        }
    });
    count
}

/// Edits one text of a panel in place. The draft outlives a new drawing of the panel.
#[derive(Clone, Copy)]
pub struct Editor {
    /// Names the text that is being edited.
    key: RwSignal<Option<String>>,
    text: RwSignal<String>,
    error: RwSignal<Option<Error>>,
    /// Fires after each write, so that what is shown loads again.
    pub wrote: Trigger,
}

impl Editor {
    pub fn new() -> Self {
        Self {
            key: RwSignal::default(),
            text: RwSignal::default(),
            error: RwSignal::default(),
            wrote: Trigger::new(),
        }
    }

    /// Loads an answer and keeps it current. It holds still while a text is being edited.
    pub fn follow<C, V>(
        self,
        request: impl Fn() -> C + 'static,
        draw: impl Fn(C::Answer) -> V + Copy + Send + Sync + 'static,
    ) -> AnyView
    where
        C: Call<Answer: Clone + PartialEq + Send + Sync> + 'static,
        V: IntoView + 'static,
    {
        let changes = notes_changed();
        let tick = Memo::new(move |last: Option<&u32>| match (changes.get(), last) {
            (_, Some(last)) if self.key.read().is_some() => *last,
            (now, _) => now,
        });
        let loaded = load(move || {
            // A memo follows its sources only once it has been read.
            tick.get();
            self.wrote.track();
            request()
        });
        let answer = Memo::new(move |_| loaded.with(Clone::clone));
        loaded.view(move || move || answer.get().map(|answer| untrack(|| draw(answer).into_any())))
    }

    /// Sends a request whose failure needs no place of its own.
    pub fn act(self, request: impl Call + 'static) {
        spawn_local(async move {
            app().report(call(request).await);
            self.wrote.notify();
        });
    }

    pub fn begin(self, key: &str, text: &str) {
        self.text.set(text.to_owned());
        self.error.set(None);
        self.key.set(Some(key.to_owned()));
        dom::focus_soon(".note-editor textarea");
    }

    pub fn end(self) {
        self.key.try_set(None);
    }

    /// Shows `resting`, or the editor while `key` is being edited.
    pub fn or<V: IntoView + 'static, F: Future<Output = Result<()>> + 'static>(
        self,
        key: String,
        save: impl Fn(String) -> F + Copy + Send + Sync + 'static,
        resting: impl Fn() -> V + Send + Sync + 'static,
    ) -> AnyView {
        let is_open = Memo::new(move |_| self.key.read().as_ref() == Some(&key));
        let submit = move || {
            let saving = save(self.text.get_untracked());
            spawn_local(async move {
                match saving.await {
                    Ok(()) => {
                        self.end();
                        self.wrote.notify();
                    }
                    Err(error) => drop(self.error.try_set(Some(error))),
                }
            });
        };
        let keydown = move |event: ev::KeyboardEvent| {
            if dom::composing(&event) {
                return;
            }
            match event.key().as_str() {
                "Enter" if dom::has_mod(&event) => submit(),
                "Escape" => self.end(),
                _ => return,
            }
            event.prevent_default();
            event.stop_propagation();
        };
        let rows =
            move || self.text.read().lines().map(|line| 1 + line.len() / 48).sum::<usize>().clamp(2, 16);
        let editor = move || {
            view! {
                <div class="note-editor">
                    <textarea class="input" aria-label=t!("notes-text") rows=rows bind:value=self.text on:keydown=keydown />
                    {error_of(self.error)}
                    <div class="actions">
                        {button("button small primary", t!("save"), submit)}
                        {button("button small", t!("cancel"), move || self.end())}
                    </div>
                </div>
            }
        };
        (move || if is_open.get() { untrack(editor).into_any() } else { untrack(&resting).into_any() })
            .into_any()
    }
}

/// A line that sends its text on Enter, and keeps it if that fails.
pub fn adder<F: Future<Output = Result<()>> + 'static>(
    editor: Editor,
    label: String,
    value: RwSignal<String>,
    add: impl Fn(String) -> F + Send + Sync + 'static,
) -> AnyView {
    let enter = move || {
        let text = value.get_untracked();
        if text.trim().is_empty() {
            return;
        }
        let adding = add(text.clone());
        value.set(String::new());
        spawn_local(async move {
            if app().report(adding.await).is_none() {
                value.try_set(text);
            }
            editor.wrote.notify();
        });
    };
    view! { <TextInput label=label.clone() placeholder=label value enter /> }.into_any()
}

pub fn role_name(role: RecordRole) -> String {
    match role {
        RecordRole::Person => t!("notes-by-person"),
        RecordRole::Agent => t!("notes-by-agent"),
        RecordRole::Captured => t!("notes-by-capture"),
        RecordRole::Rewind => t!("notes-by-rewind"),
        RecordRole::Other => t!("notes-by-other"),
    }
}

/// Goes to a row of a session, if the session is still there.
pub fn turn_button(session: SessionId, row: String) -> Option<AnyView> {
    untrack(|| app().summary(&session))?;
    Some(icon_button(lu::LuMessageSquare, t!("notes-open-turn"), move || {
        app().close_dialog();
        crate::chat::reveal(session.clone(), row.clone());
    }))
}

/// From a time in RFC 3339.
pub fn age_of(time: &str) -> String {
    let then = js_sys::Date::parse(time);
    if then.is_nan() { String::new() } else { format::age(then as i64, dom::now()) }
}

pub fn more_button(left: u32, limit: RwSignal<u32>) -> Option<AnyView> {
    (left > 0)
        .then(|| button("button quiet small", t!("files-more", count = left), move || *limit.write() += 50))
}

/// A name above a control.
pub fn field(name: String, control: impl IntoView + 'static) -> AnyView {
    view! { <label class="field"><span>{name}</span>{control.into_any()}</label> }.into_any()
}
