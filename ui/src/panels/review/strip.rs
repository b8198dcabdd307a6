//! "N files to review", above the composer.

use std::{cell::RefCell, collections::HashMap, time::Duration};

use coppice_protocol::{Activity, ChangeSet, ListChanges};

use crate::{chat::Conversation, prelude::*, widgets::workbench::files_touched};

/// The end of a turn brings several updates.
const SETTLE: Duration = Duration::from_millis(250);
/// Enough for a diff to be read beside the chat.
const LEAST_WIDTH: i32 = 600;

thread_local! {
    /// The last count in each workspace, so that the strip is in place when a session opens.
    static COUNTS: RefCell<HashMap<WorkspaceId, u64>> = RefCell::default();
}

pub fn strip(conversation: Conversation) -> AnyView {
    let session = conversation.session();
    let id = session.clone();
    let workspace = move || Some(app().summary(&id)?.workspace.clone());
    keyed(workspace, move |workspace| workspace.map(|workspace| of_workspace(workspace, session.clone())))
}

fn of_workspace(workspace: WorkspaceId, session: SessionId) -> AnyView {
    let count = RwSignal::new(COUNTS.with_borrow(|counts| counts.get(&workspace).copied().unwrap_or(0)));
    let changed = files_touched(workspace.clone());
    let is_on = Memo::new(|_| app().commands.read().iter().any(|command| command.name == "review"));
    let is_idle = Memo::new(move |_| app().summary(&session).is_some_and(|it| it.activity == Activity::Idle));
    let is_wanted = move || is_on.get() && app().layout.tab.read().is_none();
    // A running turn keeps the count that it started with: its steps cost nothing and move nothing.
    Effect::new(move |_| {
        if !is_wanted() || !is_idle.get() {
            return;
        }
        changed.track();
        let workspace = workspace.clone();
        if let Ok(timer) = set_timeout_with_handle(move || spawn_local(recount(workspace, count)), SETTLE) {
            on_cleanup(move || timer.clear());
        }
    });
    let open = || {
        app().layout.side_width.update(|width| *width = LEAST_WIDTH.max(*width));
        crate::panels::open("review");
        dom::focus_soon(".workbench.review");
    };
    let bar = move || {
        view! {
            <div class="review-strip">
                {icon(lu::LuListChecks)}
                <span class="subject spacer">{move || t!("files-to-review", count = count.get())}</span>
                {button("button small quiet", t!("open-review"), open)}
            </div>
        }
    };
    when(move || is_wanted() && count.get() > 0, bar)
}

async fn recount(workspace: WorkspaceId, count: RwSignal<u64>) {
    let request = ListChanges {
        workspace: workspace.clone(),
        of: ChangeSet::Review { all: false },
        offset: 0,
        limit: 0,
    };
    // Nobody asked for this, so a failure is left for the panel to show.
    let total = call(request).await.map_or(0, |changes| changes.total);
    COUNTS.with_borrow_mut(|counts| counts.insert(workspace, total));
    count.try_set(total);
}
