//! The questions that come before a change to a tree.

use coppice_protocol::{ChangeThinking, ExportThinking, ModelChoice, ThinkingAction, ThinkingNode};

use super::state::Tree;
use crate::{prelude::*, settings::model_picker, transport};

/// A dialog that makes one change to `node`, and closes once it is made.
#[derive(Clone, Copy)]
struct Form {
    node: StoredValue<SessionId>,
    busy: RwSignal<bool>,
    error: RwSignal<Option<Error>>,
}

impl Form {
    fn on(node: &SessionId) -> Self {
        Self { node: StoredValue::new(node.clone()), busy: RwSignal::new(false), error: RwSignal::new(None) }
    }

    fn submit(self, action: ThinkingAction) {
        if self.busy.get() {
            return;
        }
        self.busy.set(true);
        let request = ChangeThinking { session: self.node.get_value(), action };
        spawn_local(async move {
            let error = call(request).await.err();
            let is_open = self.busy.try_set(false).is_none();
            match (error, is_open) {
                (None, true) => app().close_dialog(),
                (None, false) => {}
                (error, true) => self.error.set(error),
                (error, false) => app().failure.set(error),
            }
        });
    }

    fn show(self, title: String, body: AnyView, confirm: AnyView) -> AnyView {
        view! {
            <Dialog title class="thinking-dialog">
                <div class="dialog-body">{body}{error_of(self.error)}</div>
                <footer>{when(move || self.busy.get(), spinner)}{cancel_button()}{confirm}</footer>
            </Dialog>
        }
        .into_any()
    }
}

pub fn split(parent: ThinkingNode) {
    app().show_dialog(move || {
        let (form, title, worktree) =
            (Form::on(&parent.id), RwSignal::new(String::new()), RwSignal::new(false));
        let create =
            move || form.submit(ThinkingAction::Split { title: title.get(), worktree: worktree.get() });
        let text = match parent.has_conversation {
            true => t!("thinking-split-text", title = parent.title.clone()),
            false => t!("thinking-split-empty-text", title = parent.title.clone()),
        };
        let body = view! {
            <TextInput label=t!("thinking-name") placeholder=t!("thinking-name") value=title enter=create />
            <p class="muted">{text}</p>
            <label class="check">
                <input type="checkbox" aria-label=t!("thinking-worktree") bind:checked=worktree />
                <span>{t!("thinking-worktree")}<small>{t!("thinking-worktree-text")}</small></span>
            </label>
        };
        form.show(
            t!("thinking-split-title"),
            body.into_any(),
            button("button primary", t!("thinking-create"), create),
        )
    });
}

pub fn rename(node: ThinkingNode) {
    app().show_dialog(move || {
        let (form, title) = (Form::on(&node.id), RwSignal::new(node.title.clone()));
        let save = move || form.submit(ThinkingAction::Rename { title: title.get() });
        let select = |event: ev::FocusEvent| event_target::<web_sys::HtmlInputElement>(&event).select();
        let body = view! { <TextInput label=t!("thinking-name") value=title enter=save on:focus=select /> };
        form.show(t!("thinking-rename"), body.into_any(), button("button primary", t!("save"), save))
    });
}

fn confirm(node: SessionId, title: String, text: String, verb: String, action: ThinkingAction) {
    app().show_dialog(move || {
        let (form, action) = (Form::on(&node), action.clone());
        let confirm = button("button danger", verb.clone(), move || form.submit(action.clone()));
        form.show(title.clone(), view! { <p>{text.clone()}</p> }.into_any(), confirm)
    });
}

pub fn discard(node: ThinkingNode) {
    let text = match node.has_conversation || node.own_worktree {
        true => t!("thinking-discard-text", title = node.title),
        false => t!("thinking-discard-unused-text", title = node.title),
    };
    confirm(
        node.id,
        t!("thinking-discard-title"),
        text,
        t!("thinking-discard-confirm"),
        ThinkingAction::Discard,
    );
}

pub fn end(root: ThinkingNode) {
    confirm(
        root.id,
        t!("thinking-end-title"),
        t!("thinking-end-text"),
        t!("thinking-end-confirm"),
        ThinkingAction::End,
    );
}

pub fn explore_all(tree: Tree) {
    let dormant: Vec<_> = tree.read().dormant().cloned().collect();
    let Some(first) = dormant.first().map(|node| node.id.clone()) else { return };
    app().show_dialog(move || {
        let form = Form::on(&first);
        let chosen: Vec<_> =
            dormant.iter().map(|node| (node.id.clone(), RwSignal::new(None::<ModelChoice>))).collect();
        let row = |(node, (_, model)): (&ThinkingNode, &(SessionId, RwSignal<Option<ModelChoice>>))| {
            let (model, own) = (*model, node.model.clone());
            let current = Signal::derive(move || {
                model.get().or(own.clone()).or(app().setting(|all| all.model.clone()))
            });
            view! {
                <li aria-label=node.title.clone()>
                    <span class="subject">{node.title.clone()}</span>
                    {model_picker(current, move |choice| model.set(Some(choice)), RwSignal::new(false))}
                </li>
            }
        };
        let rows = dormant.iter().zip(&chosen).map(row).collect_view();
        let shares_folder = dormant.iter().filter(|node| !node.own_worktree).count() > 1;
        let start = move || {
            let models = chosen.iter().filter_map(|(node, model)| Some((node.clone(), model.get()?)));
            form.submit(ThinkingAction::ExploreAll { models: models.collect() });
        };
        let body = view! {
            <p>{t!("thinking-explore-text")}</p>
            <ul class="thinking-models">{rows}</ul>
            {shares_folder.then(|| view! { <small>{t!("thinking-explore-shared")}</small> })}
        };
        let confirm = button("button primary", t!("thinking-explore-start", count = dormant.len()), start);
        form.show(t!("thinking-explore-all"), body.into_any(), confirm)
    });
}

pub fn export(tree: Tree) {
    let (tree, title) = tree.with(|tree| (tree.id, tree.root().title.clone()));
    let words = title.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let name = ["thinking"].into_iter().chain(words).collect::<Vec<_>>().join("-").to_lowercase() + ".md";
    app().show_dialog(move || {
        let page = load(move || ExportThinking { tree });
        let text = move || page.with(String::clone).unwrap_or_default();
        let name = name.clone();
        let save = move || {
            let Some(text) = page.with(String::clone) else { return };
            let saved = transport::save_text(name.clone(), text);
            app().attempt(async { saved.await.map(|saved| saved.then(|| app().close_dialog())) });
        };
        view! {
            <Dialog title=t!("thinking-export") class="large">
                <div class="dialog-body thinking-export">{page.view(move || view! { <pre tabindex="0">{text}</pre> })}</div>
                <footer>{copy_button(text)}{button("button primary", t!("thinking-export-save"), save)}</footer>
            </Dialog>
        }
    });
}
