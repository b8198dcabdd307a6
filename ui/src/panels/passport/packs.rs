//! Packing and landing. Each shows what it will do first.

use coppice_protocol::{Call, LandPack, PackPassport, PackReport, Passport};

use crate::{panels::memory::parts::field, prelude::*};

pub fn pack(workspace: WorkspaceId, passport: &Passport) -> AnyView {
    let (id, was_landed) = (passport.id().to_owned(), passport.0.contains_key("lineage"));
    let out = RwSignal::new(format!("{id}.taskpack"));
    let (note, files, receipt) =
        (RwSignal::<String>::default(), RwSignal::<String>::default(), RwSignal::new(false));
    let is_flat = move || out.read().ends_with(".json");
    let set_flat = move |flat| {
        let name = out.get_untracked();
        out.set(format!("{}{}", name.trim_end_matches(".json"), if flat { ".json" } else { "" }));
    };
    let forms = vec![(false, None, t!("passport-zipped")), (true, None, t!("passport-flat"))];
    let kinds = vec![(false, None, t!("passport-kind-handoff")), (true, None, t!("passport-kind-receipt"))];
    let form = view! {
        <div class="actions">
            {choice(Choice::Radios, t!("passport-form"), forms, is_flat, set_flat)}
            {was_landed.then(|| choice(Choice::Radios, t!("work-kind"), kinds, move || receipt.get(), move |it| receipt.set(it)))}
        </div>
        {field(t!("passport-file"), view! { <TextInput label=t!("passport-file") value=out /> })}
        {field(t!("passport-note"), view! { <TextInput label=t!("passport-note") value=note /> })}
        {field(t!("passport-attach"), view! { <TextInput label=t!("passport-attach") placeholder=t!("passport-attach-hint") value=files /> })}
    };
    let request = move |token| PackPassport {
        workspace: workspace.clone(),
        id: id.clone(),
        out: out.get(),
        note: note.get(),
        files: files
            .read()
            .split(',')
            .map(str::trim)
            .filter(|file| !file.is_empty())
            .map(str::to_owned)
            .collect(),
        receipt: receipt.get(),
        token,
    };
    let done = |report: PackReport| app().notice.set(Some(t!("notes-saved-as", path = report.path)));
    dialog(t!("passport-pack-title"), t!("passport-pack-confirm"), form.into_any(), request, done)
}

pub fn land(workspace: WorkspaceId) -> AnyView {
    let path = RwSignal::<String>::default();
    let form = field(
        t!("passport-file"),
        view! { <TextInput label=t!("passport-file") placeholder=t!("passport-land-hint") value=path /> },
    );
    let request = move |token| LandPack { workspace: workspace.clone(), path: path.get(), token };
    dialog(t!("passport-land"), t!("passport-land-confirm"), form, request, |report| {
        super::open(report.passport.id().to_owned())
    })
}

fn dialog<C: Call<Answer = PackReport> + 'static>(
    title: String,
    verb: String,
    form: AnyView,
    request: impl Fn(Option<String>) -> C + Send + Sync + 'static,
    done: fn(PackReport),
) -> AnyView {
    let (request, preview) = (StoredValue::new(request), RwSignal::new(None::<PackReport>));
    let (error, busy) = (RwSignal::new(None), RwSignal::new(false));
    // A preview holds only for the form as it was.
    Effect::watch(move || drop(request.read_value()(None)), move |_, _, _| preview.set(None), false);
    let run = move |_| {
        let asking = call(request.read_value()(preview.get_untracked().map(|report| report.token)));
        busy.set(true);
        spawn_local(async move {
            let outcome = asking.await;
            busy.try_set(false);
            error.try_set(outcome.clone().err());
            match outcome {
                Ok(report) if report.applied => {
                    app().close_dialog();
                    done(report);
                }
                outcome => drop(preview.try_set(outcome.ok())),
            }
        });
    };
    view! {
        <Dialog title class="passport-dialog">
            <div class="dialog-body">{form}{move || preview.get().map(summary)}{error_of(error)}</div>
            <footer>
                {cancel_button()}
                <button type="button" class="button primary" disabled=busy on:click=run>
                    {move || if preview.read().is_some() { verb.clone() } else { t!("notes-preview") }}
                </button>
            </footer>
        </Dialog>
    }
    .into_any()
}

fn summary(report: PackReport) -> AnyView {
    let PackReport { receipt, passport, from, note, path, files, unproven, warnings, .. } = report;
    let files: Vec<_> =
        files.into_iter().map(|(name, size)| format!("{name} ({})", format::bytes(size))).collect();
    let wording = |key| passport.0.get(key).map(Passport::wording).unwrap_or_default();
    let lines = [
        (t!("passport-from"), from),
        (t!("passport-note"), note),
        (t!("work-goal"), wording("goal")),
        (t!("passport-state"), wording("current_state")),
        (t!("work-next"), wording("next_steps")),
        (
            t!("passport-facts"),
            t!("passport-facts-count", count = passport.list("facts").len(), unproven = unproven),
        ),
        (t!("passport-attach"), files.join("\n")),
        (t!("passport-written-to"), path),
    ];
    let line =
        |(name, text): (String, String)| (!text.is_empty()).then(|| view! { <dt>{name}</dt><dd>{text}</dd> });
    view! {
        <div class="note">
            <header>
                <h3>{passport.title().to_owned()}</h3>
                <span class="badge good">{if receipt { t!("passport-kind-receipt") } else { t!("passport-kind-handoff") }}</span>
            </header>
            <dl class="pack-facts">{lines.map(line)}</dl>
        </div>
        {warnings.into_iter().map(warning).collect_view()}
    }
    .into_any()
}
