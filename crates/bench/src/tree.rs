//! Git checkouts copied from the source tree, which is only ever read. They are kept between runs.

use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
    process::Command,
    thread,
    time::Duration,
};

use anyhow::{Result, ensure};

use crate::{
    measure::{files_in, output, progress, settle},
    work_folder,
};

/// How many files the edits go to.
pub const EDITED: usize = 20;

pub struct Tree {
    pub root: PathBuf,
    pub file_count: usize,
    /// C files from all over the tree, whose paths need no quoting.
    pub edited: Vec<String>,
}

impl Tree {
    pub fn cut(source: &Path, name: &str, limit: usize) -> Result<Self> {
        let work = work_folder()?;
        ensure!(!work.starts_with(source) && !source.starts_with(&work), "{source:?} overlaps with {work:?}");
        let root = work.join(name);
        let (stamp, origin) = (root.with_extension("origin"), format!("{limit} files of {source:?}"));
        // A run that was interrupted may have left the tree without its `.git`.
        if fs::read_to_string(&stamp).ok().as_ref() != Some(&origin) || !root.join(".git").exists() {
            progress(&format!("Copying and committing the {name} tree, which later runs reuse"));
            fs::write(&stamp, "")?;
            for stale in [&root, &root.with_extension("git")].into_iter().filter(|folder| folder.exists()) {
                fs::remove_dir_all(stale)?;
            }
            copy(source, &root, limit)?;
            commit(&root)?;
            fs::write(&stamp, origin)?;
        }

        let tracked = output(git(&root).arg("ls-files"))?;
        let is_plain = |path: &&str| path.chars().all(|it| it.is_ascii_alphanumeric() || "/._-".contains(it));
        let code: Vec<&str> = tracked.lines().filter(|path| path.ends_with(".c")).filter(is_plain).collect();
        ensure!(code.len() >= EDITED, "{source:?} has fewer than {EDITED} C files");
        let edited = code.iter().step_by(code.len() / EDITED).take(EDITED).map(|&path| path.to_owned());
        let tree = Self { root, file_count: tracked.lines().count(), edited: edited.collect() };
        tree.reset()?;
        Ok(tree)
    }

    /// Back to a clean checkout that has been at rest.
    pub fn reset(&self) -> Result<()> {
        output(git(&self.root).args(["reset", "--hard", "--quiet"]))?;
        // Git does not trust an index entry that is as new as the index.
        thread::sleep(Duration::from_millis(1100));
        output(git(&self.root).args(["update-index", "--refresh", "--force-write-index"]))?;
        settle()
    }

    pub fn as_plain_folder<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let (inside, aside) = (self.root.join(".git"), self.root.with_extension("git"));
        fs::rename(&inside, &aside)?;
        let outcome = work();
        fs::rename(&aside, &inside)?;
        outcome
    }

    /// Adds a line to one of the edited files, taking them in turn.
    pub fn edit(&self, number: usize) -> Result<()> {
        let mut file =
            fs::File::options().append(true).open(self.root.join(&self.edited[number % EDITED]))?;
        Ok(writeln!(file, "// {number}")?)
    }

    /// The same as a shell command.
    pub fn edit_command(&self, number: usize) -> String {
        format!("echo '// {number}' >> {}", self.edited[number % EDITED])
    }

    pub fn edited_text(&self) -> Result<String> {
        self.edited.iter().map(|path| Ok(fs::read_to_string(self.root.join(path))?)).collect()
    }
}

/// Without the person's configuration, and without maintenance in the background.
pub fn git(folder: &Path) -> Command {
    let mut git = coppice_testkit::command_without("git", |name| name.starts_with("GIT_"));
    git.current_dir(folder).envs([("GIT_CONFIG_NOSYSTEM", "1"), ("GIT_CONFIG_GLOBAL", "/dev/null")]);
    git.args(["-c", "maintenance.auto=false", "-c", "gc.auto=0"]);
    git
}

fn copy(source: &Path, root: &Path, limit: usize) -> Result<()> {
    let mut files = files_in(source)?;
    // A small cut should be code rather than the documentation that sorts first.
    let start = files.partition_point(|path| path.as_path() < Path::new("kernel"));
    files.rotate_left(start);
    for file in files.iter().take(limit) {
        let (from, to) = (source.join(file), root.join(file));
        fs::create_dir_all(to.parent().unwrap_or(root))?;
        if from.is_symlink() {
            output(Command::new("cp").arg("-P").args([&from, &to]))?;
        } else if file == Path::new(".gitignore") {
            // Debian adds a rule that ignores everything.
            fs::write(to, fs::read_to_string(from)?.replace("\n/*\n", "\n"))?;
        } else {
            fs::copy(from, to)?;
        }
    }
    Ok(())
}

fn commit(root: &Path) -> Result<()> {
    let steps: [&[&str]; 4] = [
        &["init", "--quiet"],
        &["-c", "core.compression=1", "add", "--all"],
        &["-c", "user.name=Bench", "-c", "user.email=bench@example.com", "commit", "--quiet", "-m", "Import"],
        // The search for deltas takes minutes, and a single commit has few.
        &["repack", "-a", "-d", "--quiet", "--window=0"],
    ];
    steps.iter().try_for_each(|step| output(git(root).args(*step)).map(drop))
}
