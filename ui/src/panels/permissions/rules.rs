//! The rules, as a list that can be edited.

use coppice_protocol::{ChangeRules, ListRules, RuleEffect, RuleLine, RuleList};

use super::changes;
use crate::prelude::*;

pub fn section() -> AnyView {
    let (changed, folder) = (changes(), app().workspace().map(|workspace| workspace.path));
    let form = form(folder.clone());
    let list = load(move || {
        changed.track();
        ListRules { folder: folder.clone() }
    });
    view! {
        <p class="muted">{t!("rules-text")}</p>
        {form}
        {list.view(move || move || list.with(groups))}
    }
    .into_any()
}

pub fn effect_name(effect: RuleEffect) -> String {
    match effect {
        RuleEffect::Allow => t!("rule-allow"),
        RuleEffect::Ask => t!("rule-ask"),
        RuleEffect::Deny => t!("rule-deny"),
    }
}

fn save(change: ChangeRules, error: RwSignal<Option<Error>>, then: impl FnOnce() + 'static) {
    spawn_local(async move {
        let outcome = call(change).await;
        error.try_set(outcome.map(|()| then()).err());
    });
}

fn form(folder: Option<String>) -> AnyView {
    let (effect, text, error) =
        (RwSignal::new(RuleEffect::Allow), RwSignal::new(String::new()), RwSignal::new(None));
    let (is_here, has_folder, folder) =
        (RwSignal::new(folder.is_some()), folder.is_some(), StoredValue::new(folder));
    let add = move || {
        let typed = text.read().trim().to_owned();
        let is_whole_line = RuleEffect::ALL.iter().any(|it| typed.starts_with(&format!("{} ", it.name())));
        let rules = vec![if is_whole_line { typed } else { format!("{} {typed}", effect.get().name()) }];
        let folder = folder.get_value().filter(|_| is_here.get());
        save(ChangeRules::Add { rules, folder }, error, move || _ = text.try_set(String::new()));
    };
    let effects = RuleEffect::ALL.map(|effect| (effect, None, effect_name(effect))).into();
    let scopes = vec![(true, None, t!("rule-here")), (false, None, t!("rule-everywhere"))];
    view! {
        <div class="rule-form">
            <TextInput label=t!("rule") value=text placeholder="bash(cargo test)".into() enter=move |()| add() />
            <div class="actions">
                {choice(Choice::Radios, t!("rule-effect"), effects, move || effect.get(), move |next| effect.set(next))}
                {has_folder.then(|| choice(Choice::Radios, t!("rule-scope"), scopes, move || is_here.get(), move |next| is_here.set(next)))}
                <span class="spacer" />
                {button("button primary", t!("rule-add"), add)}
            </div>
            {error_of(error)}
        </div>
    }
    .into_any()
}

fn groups(list: &RuleList) -> AnyView {
    let group = |rules: &[RuleLine]| {
        let is_own = rules[0].file == list.path;
        let title = match &rules[0].folder {
            _ if !is_own => rules[0].file.clone(),
            Some(folder) => folder.clone(),
            None => t!("rule-everywhere"),
        };
        view! {
            <h3 class="settings-heading"><span class="subject">{title}</span></h3>
            {rules.iter().map(|rule| row(rule.clone(), is_own && rule.line > 0)).collect_view()}
        }
    };
    let groups =
        list.rules.chunk_by(|a, b| a.file == b.file && a.folder == b.folder).map(group).collect_view();
    view! {
        {list.rules.is_empty().then(|| empty(lu::LuListChecks, t!("rules-none"), t!("rules-none-text")))}
        {groups}
        <p class="muted rules-path">{t!("rules-path", path = list.path.clone())}</p>
    }
    .into_any()
}

fn row(rule: RuleLine, is_editable: bool) -> AnyView {
    let (text, is_editing, error) =
        (RwSignal::new(rule.text.clone()), RwSignal::new(false), RwSignal::new(None));
    let complaint = rule.complaint().map(warning);
    let rule = StoredValue::new(rule);
    let replace = move |new| {
        let RuleLine { line, text: old, .. } = rule.get_value();
        save(ChangeRules::Replace { line, old, new }, error, move || _ = is_editing.try_set(false));
    };
    let editor = move || {
        dom::focus_soon(".rule .input");
        view! {
            <TextInput label=t!("rule-edit") value=text enter=move |()| replace(Some(text.get())) />
            {button("button small", t!("cancel"), move || is_editing.set(false))}
            {button("button small primary", t!("save"), move || replace(Some(text.get())))}
        }
    };
    let shown = move || {
        let RuleLine { text, effect, problem, .. } = rule.get_value();
        let body = text.split_once(char::is_whitespace).map(|(_, body)| body.trim().to_owned());
        let (class, name, body) = match effect.zip(body).filter(|_| problem.is_none()) {
            Some((effect, body)) => {
                (["badge good", "badge warn", "badge bad"][effect as usize], effect_name(effect), body)
            }
            None => ("badge", t!("rule-broken"), text),
        };
        let buttons = move || {
            let edit = icon_button(lu::LuPencil, t!("rule-edit"), move || is_editing.set(true));
            (edit, icon_button(lu::LuTrash2, t!("rule-remove"), move || replace(None)))
        };
        view! { <span class=class>{name}</span><code>{body}</code>{is_editable.then(buttons)} }
    };
    view! {
        <div class="rule">
            <div class="rule-line">{when(move || is_editing.get(), editor)}{when(move || !is_editing.get(), shown)}</div>
            {complaint}
            {error_of(error)}
        </div>
    }
    .into_any()
}
