//! The menu of slash commands. The focus stays in the message box.

use coppice_protocol::{CommandInfo, Delivery};

use super::{Target, send::send};
use crate::{i18n, prelude::*};

#[derive(Clone, Copy)]
pub struct Commands {
    target: Target,
    found: Memo<Vec<CommandInfo>>,
    active: RwSignal<usize>,
    dismissed: RwSignal<bool>,
}

impl Commands {
    pub fn new(target: Target, text: Memo<String>) -> Self {
        let (active, dismissed) = (RwSignal::new(0), RwSignal::new(false));
        let typed = Memo::new(move |_| {
            text.read()
                .strip_prefix('/')
                .filter(|name| !name.contains(char::is_whitespace))
                .map(str::to_lowercase)
        });
        Effect::new(move |_| {
            typed.track();
            active.set(0);
            dismissed.set(false);
        });
        let skills = crate::panels::skills::commands(Memo::new(move |_| typed.read().is_some()));
        let found = Memo::new(move |_| {
            let Some(typed) = typed.get().filter(|_| !dismissed.get()) else { return Vec::new() };
            let mut found = app().commands.get();
            found.extend(skills.get());
            found.retain(|command| command.name.starts_with(&typed));
            found.sort_by_key(|command| command.name != typed);
            found
        });
        let (commands, wanted) = (Self { target, found, active, dismissed }, app().layout.wanted_command);
        Effect::new(move |_| {
            let command = wanted.get()?;
            wanted.set(None);
            // What was typed stays in the box, after the command if that needs an argument.
            let (draft, typed) = (target.draft(), target.draft().take());
            untrack(|| commands.choose(&command, true));
            draft.set(draft.take() + &typed);
            Some(())
        });
        commands
    }

    pub fn active_id(self) -> Option<String> {
        self.found.read().get(self.active.get()).map(|command| format!("command-{}", command.name))
    }

    /// True if the key was the menu's.
    pub fn handle(self, event: &ev::KeyboardEvent) -> bool {
        let found = self.found.get();
        let Some(command) = found.get(self.active.get()) else { return false };
        if let Some(next) = dom::step(event, dom::UP_DOWN, Some(self.active.get()), found.len()) {
            self.active.set(next);
            self.active_id().and_then(|id| document().get_element_by_id(&id)).inspect(dom::reveal);
            return true;
        }
        match event.key().as_str() {
            "Escape" => self.dismissed.set(true),
            "Tab" if !event.shift_key() => self.choose(command, false),
            "Enter" if !event.shift_key() => self.choose(command, true),
            _ => return false,
        }
        event.prevent_default();
        true
    }

    /// Completes the name. With `run`, a command that needs no argument also runs.
    fn choose(self, command: &CommandInfo, run: bool) {
        let runs = run && (command.usage.is_empty() || command.usage.starts_with('['));
        self.target.draft().set(format!("/{}{}", command.name, if runs { "" } else { " " }));
        if runs {
            send(self.target, Delivery::Queue);
        }
    }

    pub fn view(self) -> AnyView {
        let option = move |(index, command): (usize, CommandInfo)| {
            let id = format!("command-{}", command.name);
            let (summary, name, usage) =
                (i18n::text_or(&id, &command.summary), command.name.clone(), command.usage.clone());
            view! {
                <div
                    id=id
                    class="menu-item"
                    role="option"
                    aria-selected=move || aria(self.active.get() == index)
                    on:mousedown=|event| event.prevent_default()
                    on:click=move |_| self.choose(&command, true)
                >
                    <strong>"/"{name}</strong>
                    <span class="subject">{summary}</span>
                    <code>{usage}</code>
                </div>
            }
        };
        let list = move || {
            view! {
                <div class="commands" role="listbox" aria-label=t!("commands")>
                    {move || self.found.get().into_iter().enumerate().map(option).collect_view()}
                </div>
            }
        };
        when(move || !self.found.read().is_empty(), list)
    }
}
