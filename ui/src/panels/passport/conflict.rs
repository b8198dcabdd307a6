//! Choosing, field by field, between one's own edit and what another writer saved first.

use coppice_protocol::{FieldConflict, Passport, PassportConflict};

use super::detail::{field_name, save};
use crate::prelude::*;

pub fn dialog(id: String, conflict: PassportConflict) -> AnyView {
    let mine: Vec<_> = conflict.fields.iter().map(|_| RwSignal::new(true)).collect();
    let field = |(it, mine): (&FieldConflict, &RwSignal<bool>)| {
        let (mine, name) = (*mine, it.field.clone());
        let side = |is_mine: bool, label: String, value| {
            view! {
                <label class="note check">
                    <input
                        type="radio"
                        name=name.clone()
                        aria-label=label.clone()
                        prop:checked=move || mine.get() == is_mine
                        on:change=move |_| mine.set(is_mine)
                    />
                    <span><strong>{label.clone()}</strong><span class="note-text">{Passport::wording(value)}</span></span>
                </label>
            }
        };
        view! {
            <section class="note-group">
                <h3>{field_name(&it.field)}</h3>
                <div class="field-pair">{side(true, t!("passport-mine"), &it.mine)}{side(false, t!("passport-theirs"), &it.theirs)}</div>
            </section>
        }
    };
    let fields = conflict.fields.iter().zip(&mine).map(field).collect_view();
    let (version, error) = (conflict.version, RwSignal::new(None));
    let resolve = move || {
        let mut patch = conflict.mergeable.clone();
        let kept = conflict.fields.iter().zip(&mine).filter(|(_, mine)| mine.get_untracked());
        patch.extend(kept.map(|(it, _)| (it.field.clone(), it.mine.clone())));
        if patch.is_empty() {
            return app().close_dialog();
        }
        let saving = save(id.clone(), version, patch);
        let shown = move || app().dialog.read_untracked().as_ref().map(|(number, _)| *number);
        let this = shown();
        spawn_local(async move {
            match saving.await {
                // Unless a further conflict has taken this dialog's place.
                Ok(()) if shown() == this => app().close_dialog(),
                outcome => drop(error.try_set(outcome.err())),
            }
        });
    };
    view! {
        <Dialog title=t!("passport-conflict") class="passport-dialog">
            <div class="dialog-body">
                <p class="muted">{t!("passport-conflict-text", version = version)}</p>
                {fields}
                {error_of(error)}
            </div>
            <footer>{cancel_button()}{button("button primary", t!("passport-resolve"), resolve)}</footer>
        </Dialog>
    }
    .into_any()
}
