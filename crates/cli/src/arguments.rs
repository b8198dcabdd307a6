//! The command line's grammar. The doc comments are its help.

use std::path::PathBuf;

use clap::{
    Args, Parser, Subcommand, ValueEnum,
    builder::{PossibleValuesParser, TypedValueParser},
};
use coppice_protocol::Permission;

/// A coding agent in which every step can be seen, branched and undone.
///
/// With no command, opens the window. The workspace is the current folder, or the folder of the
/// session that a command names. The start of an id will do for the id.
#[derive(Parser)]
#[command(name = "coppice", version)]
pub struct Arguments {
    /// The folder to open in the window
    pub folder: Option<PathBuf>,
    /// Print JSON
    #[arg(long, global = true)]
    pub json: bool,
    #[command(subcommand)]
    pub command: Option<Command>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run one turn, or a slash command
    Run(Run),
    /// List the guest agents that can run a session
    Guests {
        /// Start this one, and see whether it answers
        #[arg(long, value_name = "NAME")]
        check: Option<String>,
    },
    /// Be an editor's agent, over the Agent Client Protocol on standard input and output
    Acp,
    /// List the sessions of all workspaces
    Sessions,
    /// Print a session's conversation
    Show { session: String },
    /// Search the messages of all sessions
    Search(crate::commands::search::Search),
    /// Bring in the sessions of DSH, Claude Code, Codex or another Coppice
    Import(crate::commands::import::Import),
    /// Print a session as Markdown, or as JSON Lines that import again
    Export(crate::commands::import::Export),
    /// End a session's turn, wherever it runs
    Stop { session: String },
    /// List the messages that wait in a session's queue
    Queue {
        session: String,
        /// Send those that a stop or a crash left there
        #[arg(long, conflicts_with = "clear")]
        send: bool,
        /// Remove them all
        #[arg(long)]
        clear: bool,
    },
    /// Delete a session for good; no file changes
    Delete {
        session: String,
        /// Do not ask
        #[arg(long, short)]
        yes: bool,
    },
    /// Return to a line that a rewind left behind, with its files
    Resume {
        session: String,
        /// Its id, from the end of `show`
        line: String,
        #[command(flatten)]
        confirmation: Confirmation,
    },
    /// Go back to just before a message, conversation and files together
    Rewind(Rewind),
    /// Reverse a session's last rewind
    Redo {
        session: String,
        #[command(flatten)]
        confirmation: Confirmation,
    },
    /// Keep the folder as it is now, as a checkpoint
    Snapshot {
        #[arg(short = 'm', long = "message", value_name = "LABEL", default_value = "")]
        label: String,
    },
    /// List the folder's checkpoints, oldest first
    Timeline {
        /// Only this session's
        #[arg(long, value_name = "ID")]
        session: Option<String>,
    },
    /// Print the changes between two checkpoints as a patch for `git apply`
    Diff {
        from: String,
        /// By default, the files as they are now
        to: Option<String>,
    },
    /// Roll the folder, or some paths, back to a checkpoint, or take back one step
    Rollback(Rollback),
    /// Show the step and the prompt that wrote each line of a file
    Blame { file: String },
    /// Find the checkpoint at which a command began to fail, in a scratch copy
    Bisect {
        /// A checkpoint at which it still passed
        #[arg(long, value_name = "CHECKPOINT")]
        good: Option<String>,
        /// The command; exit code 125 skips a checkpoint
        #[arg(last = true, required = true)]
        command: Vec<String>,
    },
    /// Try ideas in git worktrees, alone or in a race
    #[command(subcommand)]
    Branch(crate::commands::branch::BranchCommand),
    /// Show this branch's pull request, or create one, through your own gh
    Pr {
        #[command(subcommand)]
        command: Option<crate::commands::pr::PrCommand>,
    },
    /// Run a prompt at a set time, or again and again
    Schedule {
        #[command(subcommand)]
        command: Option<crate::commands::schedule::ScheduleCommand>,
    },
    /// Run long jobs from presets: swarms, research, translation and your own
    #[command(subcommand)]
    Workflow(crate::commands::workflow::WorkflowCommand),
    /// List the problems and claims of a mathematics run, and how each stands
    Claims { run: String },
    /// Make the checks on an article run's files; exit 1 if one holds it back
    Article {
        run: String,
        /// Write a zip of the article and its evidence instead
        #[arg(long)]
        export: bool,
    },
    /// Translate SRT or WebVTT subtitles, and keep their times
    Subtitles(Box<crate::commands::subtitles::Subtitles>),
    /// Replay recorded checks of web sites
    #[command(subcommand)]
    Patrol(crate::commands::patrol::PatrolCommand),
    /// Connect an AItelier server, for `workflow start aitelier`
    #[command(subcommand)]
    Aitelier(crate::commands::aitelier::AitelierCommand),
    /// Show tokens, cache hits and cost by day, model and session
    Usage {
        /// How many days, counted back from today [default: 30, or all of a session]
        #[arg(long)]
        days: Option<u32>,
        /// Only this session, and turn by turn
        #[arg(long, value_name = "ID")]
        session: Option<String>,
    },
    /// List your thumbs and notes, which stay on this machine; --json exports them
    Feedback {
        /// First delete this one
        #[arg(long, value_name = "NUMBER")]
        delete: Option<i64>,
    },
    /// List the models of all providers, with their context windows and prices
    Models {
        /// First ask each provider for its list
        #[arg(long)]
        fetch: bool,
    },
    /// Add, list and remove MCP servers, or be one
    #[command(subcommand)]
    Mcp(crate::commands::mcp::McpCommand),
    /// Serve the JSON API, and the window's page for a browser, on loopback
    Serve(crate::commands::serve::Serve),
    /// Put Claude Code's and Codex's steps on the timeline, through their hooks
    Hook(crate::commands::hook::Hook),
    /// Install, list and remove plugins
    #[command(subcommand)]
    Plugin(crate::commands::plugin::PluginCommand),
    /// Set up the service through which the agent searches the web
    #[command(subcommand)]
    Web(crate::commands::web::WebCommand),
    /// List or change the permission rules
    Rules {
        #[command(subcommand)]
        command: Option<crate::commands::permissions::RulesCommand>,
    },
    /// Show or trust this folder's own hooks, MCP servers and rules
    Trust(crate::commands::permissions::Trust),
    /// Make a sample project to try things on, with a scripted model and no key
    Tour,
    /// Prune the folder's checkpoints to the size limit, and free the space
    Gc,
    /// Check the stored data, git, the sandbox and the watcher
    Doctor,
    /// Rebuild each damaged database from what can be read, and keep a copy of it as it was
    Repair,
    /// Print the checks and the end of the log for a bug report, without secrets
    Diagnostics,
    /// Print the script that completes commands in a shell
    Completions { shell: clap_complete::Shell },
    /// Write the manual pages into a folder
    #[command(hide = true)]
    Manual { folder: PathBuf },
    /// Serve the window over standard input and output
    #[command(hide = true)]
    Core {
        /// Only repair the store, and print the answer
        #[arg(long)]
        repair: bool,
    },
}

#[derive(Args)]
pub struct Run {
    /// Go on in this session instead of starting one
    #[arg(long, value_name = "ID")]
    pub session: Option<String>,
    /// What the agent may do without asking, from now on in this session
    #[arg(long, ignore_case = true, value_parser = permission())]
    pub permission: Option<Permission>,
    /// The guest agent that runs the session from now on; `coppice guests` lists them
    #[arg(long, value_name = "NAME")]
    pub guest: Option<String>,
    /// The agent preset: standard, minimal, creator or one of your own
    #[arg(long, value_name = "NAME")]
    pub preset: Option<String>,
    /// If the session is running, join its turn instead of waiting for the next
    #[arg(long, requires = "session")]
    pub steer: bool,
    /// Apply a slash command's restore instead of only previewing it
    #[arg(long, short)]
    pub yes: bool,
    /// Attach a PNG, JPEG, WebP or GIF file; may be repeated
    #[arg(long, value_name = "FILE")]
    pub image: Vec<String>,
    /// The message; - reads it from standard input
    #[arg(required_unless_present = "image")]
    pub prompt: Vec<String>,
}

pub fn permission() -> impl TypedValueParser<Value = Permission> {
    PossibleValuesParser::new(Permission::ALL.map(Permission::name))
        .try_map(|name| name.parse::<Permission>())
}

#[derive(Args)]
pub struct Rewind {
    pub session: String,
    /// One of your messages: its id from `show`, its number, or `latest`
    #[arg(long, value_name = "MESSAGE")]
    pub to: String,
    /// Take back only the conversation, or only the files
    #[arg(long, ignore_case = true)]
    pub only: Option<Half>,
    /// Go on in a new session and leave this one's conversation as it is
    #[arg(long)]
    pub fork: bool,
    /// Also take back something that stays by default
    #[arg(long, value_name = "OPTION", value_parser = [coppice_protocol::RESTORE_MEMORY, coppice_protocol::RETRACT_WORK_STATE])]
    pub with: Vec<String>,
    #[command(flatten)]
    pub confirmation: Confirmation,
}

#[derive(Args)]
pub struct Rollback {
    /// Its id from `timeline`, or `latest`
    #[arg(required_unless_present = "undo")]
    pub checkpoint: Option<String>,
    pub paths: Vec<String>,
    /// Take back that checkpoint's own changes and keep later ones
    #[arg(long)]
    pub step: bool,
    /// Reverse the last rollback
    #[arg(long, conflicts_with_all = ["checkpoint", "step"])]
    pub undo: bool,
    #[command(flatten)]
    pub confirmation: Confirmation,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Half {
    Chat,
    Files,
}

#[derive(Args, Clone, Copy)]
pub struct Confirmation {
    /// Overwrite files that conflict; their present content is saved first
    #[arg(long)]
    pub force: bool,
    /// Apply it; without this, only preview (a terminal asks)
    #[arg(long, short)]
    pub yes: bool,
}
