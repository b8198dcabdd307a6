//! One passport, edited in place.

use coppice_protocol::{
    OpenPassport, Passport, PassportSaved, PassportVersion, PassportView, RevertPassport, SavePassport,
};
use serde_json::{Map, Value, json};

use super::{choose, conflict, packs};
use crate::{
    panels::memory::parts::{Editor, adder, age_of, role_name},
    prelude::*,
};

const LISTS: [&str; 5] = ["next_steps", "facts", "decisions", "asks", "artifacts"];

#[derive(Clone, Copy)]
struct Shown {
    id: StoredValue<String>,
    editor: Editor,
    /// What is on screen, which is what an edit is made from.
    passport: RwSignal<Passport>,
    /// The version on screen when the open edit began.
    began_at: StoredValue<u32>,
}

pub fn field_name(key: &str) -> String {
    match key {
        "title" => t!("passport-title"),
        "goal" => t!("work-goal"),
        "current_state" => t!("passport-state"),
        "verification" => t!("passport-verification"),
        "next_steps" => t!("work-next"),
        "facts" => t!("passport-facts"),
        "decisions" => t!("work-decisions"),
        "asks" => t!("passport-asks"),
        "artifacts" => t!("work-artifacts"),
        other => other.to_owned(),
    }
}

/// A conflict opens its dialog, which then holds the person's text.
pub async fn save(id: String, expected_version: u32, patch: Map<String, Value>) -> Result<()> {
    if let PassportSaved::Conflict(found) =
        call(SavePassport { id: id.clone(), expected_version, patch }).await?
    {
        app().show_dialog(move || conflict::dialog(id.clone(), found.clone()));
    }
    Ok(())
}

impl Shown {
    fn set(self, version: u32, key: &str, value: Value) -> impl Future<Output = Result<()>> + use<> {
        save(self.id.get_value(), version, Map::from_iter([(key.to_owned(), value)]))
    }

    fn change_list<F: FnOnce(&mut Vec<Value>)>(
        self,
        key: &str,
        change: F,
    ) -> impl Future<Output = Result<()>> + use<F> {
        let passport = self.passport.get_untracked();
        let mut list = passport.list(key).to_vec();
        change(&mut list);
        self.set(passport.version(), key, list.into())
    }

    fn attempt(self, saving: impl Future<Output = Result<()>> + 'static) {
        app().attempt(async move { saving.await.inspect(|()| self.editor.wrote.notify()) });
    }
}

pub fn view(workspace: WorkspaceId, id: String) -> AnyView {
    let shown = Shown {
        id: StoredValue::new(id),
        editor: Editor::new(),
        passport: RwSignal::default(),
        began_at: StoredValue::new(0),
    };
    let pack = move || {
        let (workspace, passport) = (workspace.clone(), shown.passport.get_untracked());
        app().show_dialog(move || packs::pack(workspace.clone(), &passport));
    };
    let list = RwSignal::new(LISTS[0]);
    let lists = move || {
        let addable = LISTS.into_iter().filter(|key| *key != "asks");
        addable
            .map(|key| MenuItem::new(field_name(key), move || list.set(key)).checked(key == list.get()))
            .collect::<Vec<_>>()
    };
    let add = move |text: String| {
        let key = list.get_untracked();
        let element = match key {
            "facts" => json!({ "claim": text, "verified": false }),
            "decisions" => json!({ "what": text }),
            _ => json!(text),
        };
        shown.change_list(key, |list| list.push(element))
    };
    view! {
        <div class="actions">
            {icon_button(lu::LuArrowLeft, t!("passport-back"), || choose(None))}
            <code class="spacer">{shown.id.get_value()}</code>
            {button("button small", t!("passport-pack"), pack)}
        </div>
        <div class="note-adder">
            <Menu label=t!("work-kind") class="picker" items=lists>
                {move || field_name(list.get())}
                {icon(lu::LuChevronDown)}
            </Menu>
            {adder(shown.editor, t!("work-add"), RwSignal::default(), add)}
        </div>
        {shown.editor.follow(move || OpenPassport { id: shown.id.get_value() }, move |view| body(shown, view))}
    }
    .into_any()
}

fn group(title: String, rows: Vec<AnyView>) -> Option<AnyView> {
    (!rows.is_empty())
        .then(|| view! { <section class="note-group"><h3>{title}</h3><ul>{rows}</ul></section> }.into_any())
}

fn body(shown: Shown, PassportView { passport, handoff_prompt, history }: PassportView) -> AnyView {
    let texts = ["title", "goal", "current_state"]
        .map(|key| group(field_name(key), vec![text_row(shown, key, passport.text(key).to_owned())]));
    let lists = LISTS.map(|key| {
        group(
            field_name(key),
            passport.list(key).iter().map(|element| element_row(shown, key, element)).collect(),
        )
    });
    let versions = history.into_iter().map(|it| version_row(shown, it, passport.version())).collect();
    let prompt = view! {
        <li class="note-row">
            <p class="note-words muted">{handoff_prompt.clone()}</p>
            {copy_button(move || handoff_prompt.clone())}
        </li>
    };
    shown.passport.set(passport);
    (
        texts,
        lists,
        group(t!("passport-handoff"), vec![prompt.into_any()]),
        group(t!("passport-history"), versions),
    )
        .into_any()
}

fn text_row(shown: Shown, key: &'static str, text: String) -> AnyView {
    let save = move |text: String| shown.set(shown.began_at.get_value(), key, text.into());
    let resting = move || {
        let (text, words) = (text.clone(), if text.is_empty() { t!("memory-nothing") } else { text.clone() });
        let is_blank = text.is_empty();
        let begin = move || {
            shown.began_at.set_value(shown.passport.read_untracked().version());
            shown.editor.begin(key, &text);
        };
        view! {
            <p class="note-words" class:muted=is_blank>{words}</p>
            <div class="note-tools">{icon_button(lu::LuPencil, t!("notes-edit", name = field_name(key)), begin)}</div>
        }
    };
    view! { <li class="note-row">{shown.editor.or(key.into(), save, resting)}</li> }.into_any()
}

fn element_row(shown: Shown, key: &'static str, element: &Value) -> AnyView {
    let (words, proven, stored) =
        (Passport::wording(element), Passport::is_proven(element), StoredValue::new(element.clone()));
    let notes = ["why", "source", "answer"].iter().map(|key| Passport::wording(&element[key]));
    let notes = (key == "facts" && !proven)
        .then(|| t!("passport-unproven"))
        .into_iter()
        .chain(notes)
        .filter(|note| !note.is_empty());
    let toggle = move |_| {
        shown.attempt(shown.change_list(key, move |list| {
            for fact in
                list.iter_mut().filter(|fact| **fact == *stored.read_value()).filter_map(Value::as_object_mut)
            {
                fact.insert("verified".into(), json!(!proven));
                fact.remove("needs_reverify");
            }
        }));
    };
    let remove = move || {
        shown.attempt(shown.change_list(key, move |list| list.retain(|other| *other != *stored.read_value())))
    };
    let tick = (key == "facts").then(|| {
        view! { <input type="checkbox" aria-label=t!("passport-proven", claim = words.clone()) prop:checked=proven on:change=toggle /> }
    });
    view! {
        <li class="note-row">
            {tick}
            <div class="note-words"><p>{words.clone()}</p><small>{notes.collect::<Vec<_>>().join(" · ")}</small></div>
            <div class="note-tools">{icon_button(lu::LuX, t!("notes-remove", name = words), remove)}</div>
        </li>
    }
    .into_any()
}

fn version_row(shown: Shown, entry: PassportVersion, newest: u32) -> AnyView {
    let PassportVersion { version, role, harness, updated_at, changed } = entry;
    let writer = if role == coppice_protocol::RecordRole::Other && !harness.is_empty() {
        harness
    } else {
        role_name(role)
    };
    let changed: Vec<_> = changed.iter().map(|key| field_name(key)).collect();
    let revert = move || shown.editor.act(RevertPassport { id: shown.id.get_value(), to: version });
    view! {
        <li class="note-row">
            <span class="badge">{format!("v{version}")}</span>
            <div class="note-words"><p>{writer}" "<small>{age_of(&updated_at)}</small></p><small>{changed.join(", ")}</small></div>
            {(version != newest).then(|| view! {
                <div class="note-tools">{icon_button(lu::LuUndo2, t!("passport-revert", version = version), revert)}</div>
            })}
        </li>
    }
    .into_any()
}
