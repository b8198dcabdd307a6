//! The scratch copy in which a command runs. It can build, and cannot touch the real folder.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use coppice_agent::{Agent, BoundedOutput, Config, blocking};
use coppice_db::create_private_dir;
use coppice_protocol::{CheckpointId, Error, ErrorCode, Result, UncoveredReason, Verdict};
use coppice_sandbox::{Layer, Policy, Process, Script, StandIn};
use coppice_workspace::{Export, Workspace, disk_path};
use tokio_util::sync::CancellationToken;

const MAX_TRIAL: Duration = Duration::from_secs(30 * 60);
const SHOWN_BYTES: usize = 4000;
const CANNOT_TELL: i32 = 125;

/// Made from the sources, so today's must not be taken for an older checkpoint's.
const OUTPUT: [&str; 6] = ["__pycache__", "build", "dist", "out", ".next", "coverage"];
/// Output that its tool checks against the sources. It saves a full build, but must be writable.
const CHECKED_OUTPUT: [&str; 2] = ["target", ".gradle"];

pub struct Copy {
    export: Export,
    policy: Policy,
    /// Where the command starts.
    folder: PathBuf,
    withheld: Vec<String>,
    config: Arc<Config>,
}

impl Copy {
    pub async fn make(
        agent: &Agent,
        workspace: &Workspace,
        checkpoint: &CheckpointId,
        home: PathBuf,
    ) -> Result<Self> {
        remove(home.clone()).await;
        let (root, tree, scratch) = (workspace.root(), home.join("tree"), home.join("tmp"));
        create_private_dir(&scratch)?;
        let export = workspace.export(checkpoint, &tree).await?;
        let config = agent.config()?;
        let mut hidden = agent.private_folders();
        hidden.extend(coppice_sandbox::credential_paths());
        let policy = Policy { hidden, scratch, caches: true, network: config.network, ..Policy::default() };
        let usable = |reason| !matches!(reason, UncoveredReason::Special | UncoveredReason::Unreadable);
        let uncovered = export.uncovered().iter().filter(|entry| usable(entry.reason));
        let lent: Vec<_> = uncovered.map(|entry| disk_path(Path::new(""), &entry.path)).collect();
        let lent: Vec<_> =
            lent.into_iter().filter(|path| !is_named(path, &OUTPUT) && root.join(path).exists()).collect();
        let mut copy = Self {
            export,
            policy,
            folder: root.to_owned(),
            withheld: crate::withheld_from_command(agent, &config, root, true).await,
            config,
        };

        let layered = lent.iter().enumerate().map(|(index, path)| {
            let layer = Layer {
                changes: home.join(format!("{index}-changes")),
                work: home.join(format!("{index}-work")),
            };
            let writable = root.join(path).is_dir() && !path.ends_with(".git");
            let made =
                writable && create_private_dir(&layer.changes).and(create_private_dir(&layer.work)).is_ok();
            (path.clone(), made.then_some(layer))
        });
        let read_only = lent.iter().filter(|path| !is_named(path, &CHECKED_OUTPUT));
        if cfg!(target_os = "linux") {
            // Overlay mounts need bubblewrap 0.10 and Linux 5.11.
            for lent in [layered.collect(), read_only.map(|path| (path.clone(), None)).collect()] {
                copy.policy.stand_in = Some(StandIn { original: root.to_owned(), copy: tree.clone(), lent });
                if copy.run("true", &CancellationToken::new()).await?.0 == 0 {
                    return Ok(copy);
                }
            }
            let (_, output) = copy.run("true", &CancellationToken::new()).await?;
            return Err(Error::new(
                ErrorCode::Io,
                format!("The sandbox cannot hold the scratch copy: {output}"),
            ));
        }
        #[cfg(unix)]
        for path in read_only {
            std::os::unix::fs::symlink(root.join(path), tree.join(path))
                .map_err(|cause| Error::io("link", path, cause))?;
        }
        (copy.policy.writable, copy.folder) = (vec![tree.clone()], tree);
        Ok(copy)
    }

    /// The verdict, and the end of the output.
    pub async fn try_at(
        &mut self,
        checkpoint: &CheckpointId,
        command: &str,
        cancel: &CancellationToken,
    ) -> Result<(Verdict, String)> {
        self.export.move_to(checkpoint).await?;
        // Python takes bytecode for fresh if its source has the same size and was written in the same second.
        let (code, output) =
            self.run(&format!("export PYTHONDONTWRITEBYTECODE=1; {command}"), cancel).await?;
        let verdict = match code {
            0 => Verdict::Passes,
            CANNOT_TELL => Verdict::Skipped,
            _ => Verdict::Fails,
        };
        Ok((verdict, output))
    }

    async fn run(&self, text: &str, cancel: &CancellationToken) -> Result<(i32, String)> {
        let mut process = Process::spawn(&Script {
            text,
            folder: &self.folder,
            policy: Some(&self.policy),
            withheld: &self.withheld,
        })?;
        let mut output = BoundedOutput::new(&self.policy.scratch, &self.config);
        let to_the_end = output.collect(&mut process);
        let ended = cancel.run_until_cancelled(tokio::time::timeout(MAX_TRIAL, to_the_end)).await;
        let ended = ended.ok_or_else(|| Error::new(ErrorCode::Cancelled, "Stopped."))?;
        let tail = coppice_render::plain(&output.tail());
        let tail = tail[tail.floor_char_boundary(tail.len().saturating_sub(SHOWN_BYTES))..].trim_end();
        // A step that makes the command hang has broken it.
        Ok(ended
            .map_or_else(|_| (-1, format!("{tail}\n[Ended after 30 minutes.]")), |code| (code, tail.into())))
    }
}

fn is_named(path: &Path, names: &[&str]) -> bool {
    names.iter().any(|name| path.ends_with(name))
}

/// Also what a killed bisection left.
pub async fn remove(home: PathBuf) {
    let remove = move || {
        // The kernel leaves a folder without any permissions in each overlay's work folder.
        #[cfg(unix)]
        for work in home
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
            .filter(|entry| entry.file_name().to_string_lossy().ends_with("-work"))
        {
            let _ = std::fs::set_permissions(
                work.path().join("work"),
                std::os::unix::fs::PermissionsExt::from_mode(0o700),
            );
        }
        std::fs::remove_dir_all(&home).map_err(|cause| Error::io("remove", &home, cause))
    };
    let _ = blocking(remove).await;
}
