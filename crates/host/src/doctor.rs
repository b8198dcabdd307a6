//! Health checks. They repair nothing.

use coppice_agent::blocking;
use coppice_protocol::{Check, Error, ErrorCode, Health, REPAIR_HINT, Result};

use crate::Host;

const LOW_SPACE_MIB: u64 = 100;
const MAX_PROBLEMS: usize = 10;

fn setup(name: &str, outcome: Result<String>) -> Check {
    let (health, detail) =
        outcome.map_or_else(|error| (Health::Warning, error.to_string()), |detail| (Health::Ok, detail));
    Check { name: name.into(), health, detail }
}

fn stored(name: String, place: String, problems: Result<Vec<String>>) -> Check {
    let mut ways_out = vec![REPAIR_HINT.to_owned()];
    if name == "checkpoints" && problems.is_ok() {
        ways_out.push(
            "A lost version of a file stays listed until `/rewind clear` deletes the checkpoints.".into(),
        );
    }
    let problems = problems.unwrap_or_else(|error| {
        ways_out = Vec::from_iter(error.hint);
        vec![error.message]
    });
    if problems.is_empty() {
        return Check { name, health: Health::Ok, detail: place };
    }
    let more = problems.len().checked_sub(MAX_PROBLEMS + 1).map(|rest| format!("and {} more", rest + 1));
    let lines: Vec<_> = [place]
        .into_iter()
        .chain(problems.into_iter().take(MAX_PROBLEMS))
        .chain(more)
        .chain(ways_out)
        .collect();
    Check { name, health: Health::Damaged, detail: lines.join("\n") }
}

fn free_space(folder: &std::path::Path) -> Result<String> {
    match coppice_db::free_bytes(folder).map(|bytes| bytes >> 20) {
        Some(free @ ..LOW_SPACE_MIB) => {
            Err(Error::new(ErrorCode::Storage, format!("Only {free} MiB are free."))
                .with_hint("Checkpoints will soon fail. Free some space, or run `coppice gc`."))
        }
        Some(free) => Ok(format!("{free} MiB free")),
        None => Ok("not measured on this system".into()),
    }
}

async fn git_version() -> Result<String> {
    let output =
        coppice_sandbox::background_command("git").arg("--version").output().await.map_err(|cause| {
            Error::new(ErrorCode::Io, format!("git cannot be run: {cause}."))
                .with_hint("Checkpoints work without it.")
        })?;
    Ok(String::from_utf8_lossy(&output.stdout).trim().into())
}

impl Host {
    pub(crate) async fn doctor(&self, folder: Option<String>) -> Vec<Check> {
        let agent = &self.agent;
        let mut checks = vec![stored(
            "store".into(),
            agent.store.path_on_disk().display().to_string(),
            agent.store.problems().await,
        )];
        let open = agent.store.workspaces(false).await.unwrap_or_default();
        for workspace in agent.store.workspaces(true).await.unwrap_or_default() {
            if agent.workspace_store(&workspace.id).exists() {
                let problems = async { agent.workspace(&workspace.id).await?.check().await }.await;
                let branch = agent.store.branch_in(&workspace.id).await.ok().flatten();
                let is_in_use = open.contains(&workspace) && !branch.is_some_and(|it| it.is_removed());
                if is_in_use && !std::path::Path::new(&workspace.path).is_dir() {
                    let missing = Error::not_found(format!("{} no longer exists.", workspace.path));
                    checks.push(setup(
                        "folder",
                        Err(missing.with_hint("Its sessions go on when it is back at that path.")),
                    ));
                }
                checks.push(stored("checkpoints".into(), workspace.path, problems));
            }
        }
        let model = agent.config().and_then(|config| config.model(None));
        let scratch = agent.scratch("doctor");
        let _ = coppice_db::create_private_dir(&scratch);
        checks.extend([
            setup("config", self.settings.load().map(|_| self.settings.config_path.display().to_string())),
            setup("model", model.map(|model| format!("{} at {}", model.choice.model, model.endpoint.name))),
            setup("logs", Ok(self.log_folder().display().to_string())),
            setup("disk", free_space(&scratch)),
            setup("git", git_version().await),
            setup("watcher", blocking(move || coppice_workspace::check_watcher(&scratch)).await),
            setup("sandbox", coppice_sandbox::probe().await.map(|()| "commands run confined".into())),
        ]);
        let folder = folder.and_then(|folder| dunce::canonicalize(folder).ok());
        for plugin in agent.enabled_plugins() {
            checks.extend(plugin.checks(agent, folder.as_deref()).await);
        }
        checks
    }
}
