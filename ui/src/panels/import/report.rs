//! What an import did.

use coppice_protocol::ImportReport;

use crate::prelude::*;

const MOST_NOTES: usize = 50;

/// `rehome` imports again, with a folder for the sessions that lack theirs.
pub fn view(report: ImportReport, rehome: impl Fn(String) + Copy + Send + Sync + 'static) -> AnyView {
    let ImportReport {
        sessions,
        updated,
        unchanged,
        providers,
        skills,
        servers,
        missing_folders,
        warnings,
        problems,
        stopped,
    } = report;
    let mut lines = Vec::from_iter(stopped.then(|| t!("import-stopped")));
    lines.extend((!updated.is_empty()).then(|| t!("import-updated", count = updated.len())));
    lines.extend((unchanged > 0).then(|| t!("import-unchanged", count = unchanged)));
    lines.extend((!providers.is_empty()).then(|| t!("import-providers", names = providers.join(", "))));
    lines.extend((!skills.is_empty()).then(|| t!("import-skills", names = skills.join(", "))));
    lines.extend((!servers.is_empty()).then(|| t!("import-servers", names = servers.join(", "))));
    let title = t!("import-done", count = sessions.len());
    let touched = [sessions, updated].concat();
    // The list of sessions is loaded again after the report has come.
    let newest = Memo::new(move |_| {
        let all = app().sessions.read();
        all.iter().find(|it| it.parent_agent().is_none() && touched.contains(&it.id)).map(|it| it.id.clone())
    });
    let open = move || {
        let session = newest.get();
        app().close_dialog();
        app().open(session);
    };
    let show = when(move || newest.read().is_some(), move || button("button small", t!("import-show"), open));
    let missing = (!missing_folders.is_empty()).then(|| {
        let folder = RwSignal::new(String::new());
        let go = move || Some(folder.get()).filter(|it| !it.trim().is_empty()).into_iter().for_each(rehome);
        let field = view! {
            <div class="import-other">
                {super::path_field(t!("import-folder"), "", folder, Callback::new(move |()| go()))}
                {button("button", t!("import-move"), go)}
            </div>
        };
        notes("warning", t!("import-missing"), missing_folders, field.into_any())
    });
    view! {
        <div class="import-done" role="status">
            {icon(lu::LuCircleCheck)}
            <div class="setting-text"><strong>{title}</strong><small>{lines.join(" · ")}</small></div>
            {show}
        </div>
        {(!problems.is_empty()).then(|| notes("error", t!("import-problems", count = problems.len()), problems, ().into_any()))}
        {(!warnings.is_empty()).then(|| notes("warning", t!("import-warnings"), warnings, ().into_any()))}
        {missing}
    }
    .into_any()
}

fn notes(kind: &str, title: String, lines: Vec<String>, more: AnyView) -> AnyView {
    let line = |text: &String| {
        let (path, cause) = text
            .split_once(": ")
            .map_or((None, text.as_str()), |(path, cause)| (Some(path.to_owned()), cause));
        view! { <li>{path.map(|path| view! { <code>{path}</code> })}{translated(cause)}</li> }
    };
    let lines = lines.iter().take(MOST_NOTES).map(line).collect_view();
    view! {
        <div class=format!("callout {kind}")>
            {icon(lu::LuTriangleAlert)}
            <div class="callout-text"><strong>{title}</strong><ul class="import-notes" tabindex="0">{lines}</ul>{more}</div>
        </div>
    }
    .into_any()
}
