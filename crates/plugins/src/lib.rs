//! The built-in features, one module each, in folders by theme. They use [`Plugin`] and nothing more.

mod branching;
mod checkpoints;
mod coding;
mod context;
mod conversation;
mod cron;
mod extensions;
mod git_program;
pub mod toml_file;

use std::sync::Arc;

use coppice_agent::Plugin;
use coppice_protocol::CommandInfo;
pub use cron::Cron;
pub use extensions::import;
pub use feedback::listing as feedback_listing;
pub use git_program::keep_from_git;
pub use history::{report::patch, rewind::find_message};
pub use schedules::{has_live_schedules, report::listing as schedule_listing};
pub use session::parse_model;
pub use setup::json::plain as plain_json;
pub use setup::{program::command as program_command, variables::withheld_from_command};
pub use skills::skill_names;

// A feature is `crate::NAME`, whichever folder holds it.
use self::{branching::*, checkpoints::*, coding::*, context::*, conversation::*, extensions::*};

/// Git and its worktrees, for workflows.
pub mod worktrees {
    pub use crate::{
        branches::worktree::{Worktree, point, record},
        git_program::{commit_of, git, is_ancestor, records},
    };
}

/// Calls an MCP server's tool. The caller answers for the person's consent.
pub async fn call_tool(
    agent: &Arc<coppice_agent::Agent>,
    folder: &std::path::Path,
    server: &str,
    tool: &str,
    arguments: serde_json::Value,
) -> coppice_protocol::Result<String> {
    mcp::call_tool(agent, folder, server, tool, arguments).await
}

/// The registry. Its order is that of the tools in a request and of the commands in the menu.
pub fn built_in() -> Vec<Arc<dyn Plugin>> {
    vec![
        Arc::new(files::Files),
        Arc::new(search::Search),
        Arc::new(shell::Shell),
        Arc::new(instructions::Instructions),
        Arc::new(history::History),
        Arc::new(restore_tools::RestoreTools),
        Arc::new(review::Review),
        Arc::new(blame::Blame),
        Arc::new(bisect::Bisect::default()),
        Arc::new(trace::Trace),
        Arc::new(branches::Branches),
        Arc::new(thinking::Thinking),
        Arc::new(sequential::Sequential),
        Arc::new(bridge::Bridge),
        Arc::new(key::Key),
        Arc::new(session::SessionCommands),
        Arc::new(resend::Resending),
        Arc::new(todos::Todos),
        Arc::new(questions::Questions),
        Arc::new(plan::Plan::default()),
        Arc::new(goals::Goals),
        Arc::new(jobs::Jobs),
        Arc::new(subagents::Subagents),
        Arc::new(presets::Presets),
        Arc::new(schedules::Schedules::new()),
        Arc::new(repeats::Repeats),
        Arc::new(skills::Skills),
        Arc::new(hooks::Hooks::default()),
        Arc::new(mcp::Mcp::default()),
        Arc::new(outside::Outside),
        Arc::new(addons::Addons::default()),
        Arc::new(import::Import::default()),
        Arc::new(web::Web::default()),
        Arc::new(toolbox::Toolbox),
        Arc::new(permissions::Permissions),
        Arc::new(git::GitTools),
        Arc::new(pull_request::PullRequests),
        Arc::new(present::Present),
        Arc::new(images::Images),
        Arc::new(titles::Titles),
        Arc::new(usage::Ledger),
        Arc::new(feedback::Opinions),
        Arc::new(lookup::Lookup::default()),
        Arc::new(mentions::Mentions::default()),
        Arc::new(explorer::Explorer),
        Arc::new(terminal::Terminals::default()),
        Arc::new(compaction::Compactor::default()),
        Arc::new(mind::Mind),
        Arc::new(scoreboard::Tracking),
        Arc::new(work_state::WorkStates::default()),
        Arc::new(passport::Passports),
        Arc::new(memory::Memory::default()),
        Arc::new(autopilot::Autopilot::default()),
        Arc::new(guests::Guests::default()),
        Arc::new(tour::Tour),
    ]
}

/// From rows of name, usage and summary.
fn commands(rows: &[(&str, &str, &str)]) -> Vec<CommandInfo> {
    let command = |&(name, usage, summary): &(&str, &str, &str)| CommandInfo {
        name: name.into(),
        usage: usage.into(),
        summary: summary.into(),
    };
    rows.iter().map(command).collect()
}

/// Cuts a line that would crowd out the others.
fn clip(line: &str, limit: usize) -> std::borrow::Cow<'_, str> {
    match line.char_indices().nth(limit) {
        Some((end, _)) => format!("{}… [line cut]", &line[..end]).into(),
        None => line.into(),
    }
}

/// To the minute, on this machine's clock.
pub fn local_minute(time: coppice_protocol::Timestamp) -> String {
    let time = jiff::Timestamp::from_millisecond(time).unwrap_or_default();
    time.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%Y-%m-%d %H:%M").to_string()
}
