//! The subcommands of `branch`.

use clap::{Args, Subcommand};

use super::{create::Create, race::Race};

#[derive(Subcommand)]
pub enum BranchCommand {
    /// Make a worktree, with a session that inherits the conversation
    Create(Create),
    /// List the branches of all repositories
    List {
        /// Removed ones too
        #[arg(long)]
        all: bool,
    },
    /// Show how a branch stands against its parent
    Status { branch: String },
    /// Merge its commits into its parent
    Merge(Target),
    /// Write its changes, committed or not, into its parent's folder
    Apply {
        #[command(flatten)]
        target: Target,
        /// Replace each file that conflicts, whole, with the branch's
        #[arg(long)]
        force: bool,
        /// Take the last apply back
        #[arg(long, conflicts_with = "force")]
        undo: bool,
    },
    /// Merge its parent's commits into it
    Sync(Target),
    /// Commit all its uncommitted files, or finish a merge
    Commit {
        #[command(flatten)]
        target: Target,
        #[arg(long, short, default_value = "")]
        message: String,
        /// Commit in its parent instead
        #[arg(long)]
        parent: bool,
    },
    /// Give up a merge that has conflicts
    Abort(Target),
    /// Verify its worktree, and mark it ready
    Check(Target),
    /// Remove a branch that is committed and merged
    Remove(Target),
    /// Remove a branch with whatever it holds; it can be restored
    Discard(Target),
    /// Bring back a removed or deleted worktree
    Restore(Target),
    /// Delete for good what was saved of a removed branch
    Purge {
        /// Its id or its name
        branch: String,
        /// Only show what would be deleted
        #[arg(long)]
        preview: bool,
        /// Delete without asking
        #[arg(long, short)]
        yes: bool,
    },
    /// Finish the operations that were cut short
    Recover,
    /// List the journal, newest first
    Operations,
    /// Run one prompt in two to four worktrees, and compare the results
    Race(Race),
    /// Compare a race's results again
    Standings {
        /// The race's id, or that of one of its branches
        race: String,
    },
    /// Apply a race's winner and discard the other entrants
    Pick {
        branch: String,
        /// Replace each file that conflicts, whole, with the winner's
        #[arg(long)]
        force: bool,
    },
}

#[derive(Args)]
pub struct Target {
    /// Its id or its name
    pub branch: String,
    /// Only show what would happen
    #[arg(long)]
    pub preview: bool,
    #[arg(long, short, hide = true)]
    pub yes: bool,
}
