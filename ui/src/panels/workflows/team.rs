//! A run's board, members and mail.

use coppice_protocol::{
    BoardStatus, BoardTask, MAIL_FROM_PERSON, MAIL_TO_ALL, RunAction, RunMail, RunMember,
};

use super::{RunView, words};
use crate::{panels::branches::start::Job, prelude::*};

/// `body`, or an empty state while `is_empty` holds.
pub fn unless_empty(
    is_empty: Memo<bool>,
    nothing: fn() -> AnyView,
    body: impl Fn() -> AnyView + Clone + Send + 'static,
) -> AnyView {
    keyed(move || is_empty.get(), move |is_empty| if is_empty { nothing() } else { body() })
}

fn task(task: BoardTask) -> AnyView {
    let waits = (task.status == BoardStatus::Pending && !task.blocked_by.is_empty())
        .then(|| t!("runs-after", tasks = task.blocked_by.join(", ")));
    let owner = task.owner.filter(|owner| owner != "host" && *owner != task.id);
    let facts = [Some(task.id), owner, waits].into_iter().flatten().collect::<Vec<_>>().join(" · ");
    view! { <li title=task.description><p>{task.subject}</p><small>{facts}</small></li> }.into_any()
}

pub fn board(run: RunView) -> AnyView {
    let column = move |status: BoardStatus, title: String| {
        let tasks = run.part(move |it| {
            it.tasks.iter().filter(|task| task.status == status).cloned().collect::<Vec<_>>()
        });
        view! {
            <section aria-label=title.clone()>
                <h4>{title.clone()}" "<small>{move || tasks.read().len()}</small></h4>
                <ul><For each=move || tasks.get() key=|task| (task.id.clone(), task.revision) children=task /></ul>
            </section>
        }
    };
    let columns = move || {
        let columns = [
            column(BoardStatus::Pending, t!("runs-to-do")),
            column(BoardStatus::InProgress, t!("runs-in-progress")),
            column(BoardStatus::Completed, t!("runs-done")),
        ];
        view! { <div class="runs-board">{columns}</div> }.into_any()
    };
    unless_empty(
        run.part(|it| it.tasks.is_empty()),
        || empty(lu::LuListTodo, t!("runs-no-tasks"), t!("runs-no-tasks-text")),
        columns,
    )
}

/// Shown once the member has a session.
pub fn open_button(run: RunView, member: String) -> AnyView {
    let label = t!("runs-open-member", name = member.clone());
    let session = run.part(move |it| {
        it.members.iter().find(|known| known.id == member).map(|known| known.session.clone())
    });
    let exists = move || session.get().is_some_and(|id| app().summary(&id).is_some());
    when(exists, move || {
        icon_button(lu::LuMessageSquare, label.clone(), move || app().open(session.get_untracked()))
    })
}

pub fn members(run: RunView) -> AnyView {
    let ids = run.part(|it| it.members.iter().map(|member| member.id.clone()).collect::<Vec<_>>());
    let row = move |id: String| {
        let (name, open) = (id.clone(), open_button(run, id.clone()));
        let member = run.part(move |it| it.members.iter().find(|member| member.id == id).cloned());
        let is_busy = Memo::new(move |_| member.read().as_ref().is_some_and(|member| member.doing.is_some()));
        let facts = |member: RunMember| {
            let spent = t!("runs-member-facts", turns = member.turns, tokens = format::count(member.tokens));
            [member.role, member.model, spent]
                .into_iter()
                .filter(|fact| !fact.is_empty())
                .collect::<Vec<_>>()
                .join(" · ")
        };
        let state = |member: RunMember| match member.doing {
            _ if member.fired => words::badge("", t!("runs-fired")),
            Some(step) => words::badge("good", translated(&step)),
            None => words::badge("", t!("runs-idle")),
        };
        view! {
            <div class="runs-row">
                {move || words::mark("", (!is_busy.get()).then_some(lu::LuBot))}
                <span class="runs-text"><strong class="subject">{name}</strong><small class="subject">{move || member.get().map(facts)}</small></span>
                {move || member.get().map(state)}
                {open}
            </div>
        }
    };
    let rows = move || {
        view! { <div class="runs-rows"><For each=move || ids.get() key=String::clone children=row /></div> }
            .into_any()
    };
    unless_empty(
        run.part(|it| it.members.is_empty()),
        || empty(lu::LuUsers, t!("runs-no-members"), t!("runs-no-members-text")),
        rows,
    )
}

fn letter(mail: RunMail) -> AnyView {
    let from = match mail.from.as_str() {
        MAIL_FROM_PERSON => t!("runs-you"),
        "host" => t!("runs-host"),
        _ => mail.from,
    };
    let unread =
        (!mail.unread.is_empty()).then(|| words::badge("warn", t!("runs-unread", count = mail.unread.len())));
    view! {
        <li>
            <header>
                <strong>{from}</strong>{icon(lu::LuArrowRight)}<span class="subject">{mail.to.join(", ")}</span>
                <span class="spacer" />{unread}<small>{move || format::age(mail.time, app().now.get())}</small>
            </header>
            <p>{mail.text}</p>
        </li>
    }
    .into_any()
}

fn composer(run: RunView) -> AnyView {
    let (to, text, job) = (RwSignal::new(MAIL_TO_ALL.to_owned()), RwSignal::new(String::new()), Job::new());
    let name = |id: &str| if id == MAIL_TO_ALL { t!("runs-everyone") } else { id.to_owned() };
    let items = move || {
        let members = run.detail.read_untracked().members.clone().into_iter().filter(|member| !member.fired);
        let item = |id: String| {
            let is_chosen = to.get_untracked() == id;
            MenuItem::new(name(&id), move || to.set(id.clone())).checked(is_chosen)
        };
        [MAIL_TO_ALL.to_owned()]
            .into_iter()
            .chain(members.map(|member| member.id))
            .map(item)
            .collect::<Vec<_>>()
    };
    let is_ready = move || !text.read().trim().is_empty();
    let send = move || {
        if untrack(is_ready) {
            let message = RunAction::Message { to: to.get_untracked(), text: text.get_untracked() };
            job.run(call(run.request(message)), move |()| text.set(String::new()));
        }
    };
    view! {
        <div class="runs-compose">
            <Menu label=t!("runs-to") class="picker" items><span class="subject">{move || name(&to.get())}</span>{icon(lu::LuChevronDown)}</Menu>
            <TextInput label=t!("runs-message") placeholder=t!("runs-message-hint") value=text enter=send />
            {job.button("button", t!("runs-send"), is_ready, send)}
        </div>
        {error_of(job.error)}
    }
    .into_any()
}

pub fn mail(run: RunView) -> AnyView {
    let can_write =
        run.part(|it| !it.members.is_empty() && (!it.summary.status.is_over() || it.reason.is_some()));
    let mail = run.part(|it| it.mail.iter().rev().cloned().collect::<Vec<_>>());
    let letters = move || {
        view! { <ul class="runs-mail"><For each=move || mail.get() key=|mail| (mail.id, mail.unread.len()) children=letter /></ul> }.into_any()
    };
    let nothing = || empty(lu::LuMail, t!("runs-no-mail"), t!("runs-no-mail-text"));
    (
        when(move || can_write.get(), move || composer(run)),
        unless_empty(run.part(|it| it.mail.is_empty()), nothing, letters),
    )
        .into_any()
}
