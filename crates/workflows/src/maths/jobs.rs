//! The host's own tasks on the board: ballots and meetings, and in v2 and v3 all the work.

use coppice_protocol::{BoardStatus, BoardTask, ClaimKind, Error, ErrorCode, Result, RunStepKind, Standing};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use super::{
    cards::{Card, DEFAULT_PRIORITY, Library},
    pages::page,
    residents,
    rounds::manual_gate,
    study::{Plan, Study},
    tools::briefing,
    verify::verify,
};
use crate::{Ask, Name, Question, Queue, Step, TaskChange, Who, engine::HOST, typed_reply::schema};

/// A record for each time that the person let the explorer try again.
pub const GRANTS: &str = "maths-grants";
const SHARED_METHODS: &str = "VibeMath/Methods";
const MAX_DIRECTIONS: usize = 6;

#[derive(Serialize, Deserialize)]
#[serde(tag = "job", rename_all = "lowercase")]
pub enum Job {
    Explore { card: String },
    Solve { card: String, direction: String },
    Verify { card: String, request: usize },
    Keep,
    Meet { agenda: String },
}

#[derive(Deserialize, JsonSchema)]
struct Directions {
    /// Up to six. Each is a paragraph that a solver can start from.
    directions: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
struct Report {
    /// True once the direction has led to a result, or cannot.
    done: bool,
    /// What you tried, what came of it and what is in the way, for whoever goes on.
    progress: String,
}

impl Job {
    pub fn task(self, id: String, subject: String, priority: Option<u32>) -> BoardTask {
        let priority = priority.map_or(-1, i64::from);
        BoardTask { id, subject, priority, data: json!(self), ..BoardTask::default() }
    }
}

/// Ballots go before other work of the same priority, since they may make it needless.
fn rank(task: &BoardTask) -> Option<f64> {
    let later = if task.data["job"] == "verify" { 0.0 } else { 0.5 };
    (task.data["job"].is_string() && task.priority >= 0).then_some(task.priority as f64 + later)
}

pub fn is_open(task: &BoardTask) -> bool {
    task.status != BoardStatus::Completed && rank(task).is_some()
}

/// The tasks that the cards call for. `tasks` leaves out the one that is just ending.
fn due(study: Study, plan: &Plan, library: &Library, tasks: &[BoardTask]) -> Vec<BoardTask> {
    let mut due = Vec::<BoardTask>::new();
    for (card, _) in library.of_kind(ClaimKind::Claim).filter(|(card, _)| card.asked > card.answered) {
        let job = Job::Verify { card: card.id.clone(), request: card.asked };
        let subject = format!("Verify {}: {}", card.id, card.title);
        let task = job.task(format!("verify-{}-{}", card.id, card.asked), subject, card.priority);
        // A lemma is judged before what rests on it.
        let is_earlier = |other: &&BoardTask| {
            let is_needed = card.depends.iter().chain([&card.id]).any(|id| other.data["card"] == **id);
            is_needed && other.data["job"] == "verify" && other.id != task.id && is_open(other)
        };
        let known = due.iter().filter(|new: &&BoardTask| study.0.task(&new.id).is_err());
        let blocked_by = tasks.iter().chain(known).filter(is_earlier).map(|other| other.id.clone()).collect();
        due.push(BoardTask { blocked_by, ..task });
    }
    if plan.residents {
        return due;
    }
    let attempts = study.count("max_explorer_retries") * (1 + study.0.records(GRANTS).len());
    let has_purpose = !library.unsolved().is_empty();
    for (problem, _) in
        library.of_kind(ClaimKind::Problem).filter(|(_, it)| has_purpose && it.standing == Standing::Open)
    {
        let concerns = |task: &&BoardTask| {
            let card = task.data["card"].as_str().and_then(|id| library.find(id).ok());
            card.is_some_and(|(card, _)| card.id == problem.id || card.parent.as_ref() == Some(&problem.id))
        };
        let new = due.iter().filter(|new| study.0.task(&new.id).is_err());
        let is_busy = tasks.iter().chain(new).filter(concerns).any(is_open);
        let prefix = format!("explore-{}-", problem.id);
        let made = study.0.tasks().iter().filter(|task| task.id.starts_with(&prefix)).count();
        if !is_busy && made < attempts && problem.priority.is_some() {
            let (job, subject) =
                (Job::Explore { card: problem.id.clone() }, format!("Explore {}", problem.id));
            due.push(job.task(format!("{prefix}{}", made + 1), subject, problem.priority));
        }
    }
    let batches = library.of_kind(ClaimKind::Claim).count().checked_div(study.count("method_keep_every"));
    if let Some(batch) = batches.filter(|batch| *batch > 0 && plan.keeper.is_some()) {
        due.push(Job::Keep.task(format!("keep-{batch}"), "Keep the methods".into(), Some(DEFAULT_PRIORITY)));
    }
    due
}

/// Puts on the board what is due. It can be done any number of times.
pub async fn schedule(study: Study<'_>, ending: &str) -> Result<()> {
    let plan = study.plan()?;
    if let Some(threshold) = study.0.params()["promote_value_threshold"].as_f64() {
        for (claim, node) in study.library().of_kind(ClaimKind::Claim) {
            let is_open = node.standing == Standing::Undecided
                || node.standing == Standing::Open && claim.argument.is_empty();
            if is_open && claim.value >= threshold && claim.parent.is_none() {
                let statement = format!("Prove or refute: {}", claim.statement);
                let (kind, parent, author) = (ClaimKind::Problem, Some(claim.id.clone()), HOST.into());
                let (title, priority) = (claim.title.clone(), claim.priority);
                study
                    .add(Card { kind, title, statement, parent, author, priority, ..Card::default() })
                    .await?;
            }
        }
    }
    let tasks: Vec<_> = study.0.tasks().into_iter().filter(|task| task.id != ending).collect();
    for task in due(study, &plan, &study.library(), &tasks) {
        match study.0.add_task(task).await {
            // A member has deleted it from the board.
            Err(error) if error.code == ErrorCode::NotFound => {}
            added => drop(added?),
        }
    }
    Ok(())
}

pub async fn reprioritise(study: Study<'_>, id: &str, priority: Option<u32>) -> Result<()> {
    for task in
        study.0.tasks().into_iter().filter(|it| it.data["card"] == id && it.status == BoardStatus::Pending)
    {
        let priority = Some(priority.map_or(-1, i64::from));
        let edit = TaskChange::Edit { subject: None, description: None, write_scopes: None, priority };
        study.0.change_task(HOST, &task.id, None, edit).await?;
    }
    Ok(())
}

/// Until nothing is due.
pub async fn work(step: &Step) -> Result<()> {
    let study = Study(&step.run);
    let plan = study.plan()?;
    let planner = plan.planner.map(|role| Who::new(&role, &role));
    let concurrency = if plan.residents { 1 } else { study.count("max_parallel") };
    let queue = &Queue {
        concurrency,
        ranking: rank,
        planner,
        horizon: study.count("planning_horizon"),
        until: &|| false,
    };
    let drain = |step: Step| async move {
        schedule(study, "").await?;
        step.queue(queue, |step, task| Box::pin(perform(step, task))).await?;
        // Two jobs that end together each leave the next move to the other.
        schedule(study, "").await?;
        Ok(step.run.ready_tasks().iter().any(is_open))
    };
    for pass in 1.. {
        let name = Name::new(format!("queue-{pass}"), "Queue").kind(RunStepKind::Queue);
        if !step.once(name, drain).await? {
            break;
        }
    }
    Ok(())
}

async fn perform(step: Step, task: BoardTask) -> Result<Value> {
    let study = Study(&step.run);
    let Ok(job) = Job::deserialize(&task.data) else { return Ok(Value::Null) };
    let text = if let Job::Solve { direction, .. } = &job { direction.as_str() } else { "" };
    let is_dispatch = !matches!(job, Job::Verify { .. } | Job::Meet { .. });
    if !is_dispatch || manual_gate(&step, "dispatch", Question::new(&task.subject, text)).await? == "approve"
    {
        match job {
            Job::Explore { card } => explore(&step, &task.id, &card).await?,
            Job::Solve { card, direction } => solve(&step, &task.id, &card, &direction).await?,
            Job::Verify { card, request } => verify(&step, &card, request).await?,
            Job::Keep => keep(&step).await?,
            Job::Meet { agenda } => residents::meet(&step, &agenda).await?,
        }
    }
    schedule(study, &task.id).await.map(|()| Value::Null)
}

/// `None` from a member who stalls or talks nonsense, which should not end the others' work.
async fn reply<T: JsonSchema + DeserializeOwned>(
    step: &Step,
    name: Name,
    who: Who,
    prompt: String,
) -> Result<Option<T>> {
    match step.ask(name, Ask::new(who, prompt).schema(schema::<T>())).await {
        Err(Error { code: ErrorCode::Timeout | ErrorCode::Rejected | ErrorCode::NotFound, .. }) => Ok(None),
        reply => Ok(serde_json::from_value(reply?).ok()),
    }
}

/// The problem's page and the state of the work, unless it has been solved or withdrawn meanwhile.
fn setting(step: &Step, key: &str, id: &str) -> Result<Option<String>> {
    let study = Study(&step.run);
    let library = study.library();
    let (problem, node) = library.find(id)?;
    let is_wanted = step.status_of(key).is_some() || node.standing == Standing::Open;
    Ok(is_wanted.then(|| format!("{}\n{}", page(problem, node), briefing(study, &library))))
}

async fn explore(step: &Step, task: &str, id: &str) -> Result<()> {
    let Some(setting) = setting(step, "explore", id)? else { return Ok(()) };
    let prompt =
        format!("Propose directions of attack on this problem that have not been tried.\n\n{setting}");
    let found: Option<Directions> =
        reply(step, Name::new("explore", "Explore"), Who::new("explorer", "explorer"), prompt).await?;
    let priority = Study(&step.run).library().find(id)?.0.priority;
    for (direction, number) in found.into_iter().flat_map(|it| it.directions).zip(1..=MAX_DIRECTIONS) {
        let subject = format!("Solve {id}: {}", coppice_store::excerpt(&direction, 80));
        let task = format!("{}-{number}", task.replace("explore", "solve"));
        step.run.add_task(Job::Solve { card: id.into(), direction }.task(task, subject, priority)).await?;
    }
    Ok(())
}

async fn solve(step: &Step, task: &str, id: &str, direction: &str) -> Result<()> {
    let (study, member) = (Study(&step.run), task.replace("solve", "solver"));
    for round in 1..=study.count("solver_max_rounds") {
        let key = format!("solve-{round}");
        let Some(setting) = setting(step, &key, id)? else { break };
        let prompt = match round {
            1 => format!("Follow this direction:\n{direction}\n\nThe problem:\n\n{setting}"),
            _ => format!("Go on in your direction.\n\n{}", briefing(study, &study.library())),
        };
        let report: Option<Report> =
            reply(step, Name::new(key, "Solve"), Who::new("solver", &member), prompt).await?;
        let Some(Report { done, progress }) = report else { break };
        study.note(id, &member, &progress).await?;
        if done {
            break;
        }
    }
    let is_unjudged = |card: &&Card| card.author == member && !card.argument.is_empty() && card.asked == 0;
    for claim in study.library().cards.iter().filter(|card| card.kind == ClaimKind::Claim).filter(is_unjudged)
    {
        study.ask_for_ballot(&claim.id).await?;
    }
    Ok(())
}

async fn keep(step: &Step) -> Result<()> {
    let study = Study(&step.run);
    let role = study.plan()?.keeper.unwrap_or_default();
    let prompt = format!(
        "Read the newer claims, and record the methods in them.\n\n{}",
        briefing(study, &study.library())
    );
    step.ask(Name::new("keep", "Keep the methods"), Ask::role(&role, prompt)).await?;
    for (method, node) in study.library().of_kind(ClaimKind::Method).filter(|(card, _)| !card.withdrawn) {
        let path = format!("{SHARED_METHODS}/{}-{}.md", step.run.id, method.id);
        let key = format!("promote-{}", method.id);
        let asks = study.is("mode", "manual") || step.status_of(&key).is_some();
        let question =
            Question::new(format!("Share the method {}: {}", method.id, method.title), &method.statement);
        if !step.run.cwd().join(&path).exists()
            && (study.0.params()["method_auto_promote"] == true
                || asks && manual_gate(step, &key, question).await? == "approve")
        {
            step.run.write_file(&path, page(method, node)).await?;
        }
    }
    Ok(())
}
