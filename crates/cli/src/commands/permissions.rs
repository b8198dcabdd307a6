//! `rules` and `trust`, and the question that an approval asks on a terminal.

use std::process::ExitCode;

use clap::{Args, Subcommand};
use coppice_protocol::{
    Approval, ChangeRules, DistrustFolder, Error, FileTrust, FolderTrust, GetAutoStatus, GetFolderTrust,
    GetSession, ListRules, ListTrustedFolders, Result, RuleLine, SessionId, TrustFolder, TryCommand,
};

use crate::{
    client::{Client, current_folder},
    terminal,
};

#[derive(Subcommand)]
pub enum RulesCommand {
    /// List the rules, with their lines
    List,
    /// Let such calls run without asking
    Allow(NewRule),
    /// Always ask before such calls
    Ask(NewRule),
    /// Refuse such calls
    Deny(NewRule),
    /// Remove the rule on a line of your own file
    Remove { line: usize },
    /// Say what the auto permission would make of a command, without running it
    Try {
        command: String,
        /// As if it asked to leave the sandbox
        #[arg(long)]
        unconfined: bool,
    },
    /// List the last 20 decisions of the rules and the auto permission
    Log,
}

#[derive(Args)]
pub struct NewRule {
    /// TOOL(PATTERN), such as 'bash(cargo test)'
    rule: String,
    /// In this folder only
    #[arg(long)]
    here: bool,
}

#[derive(Args)]
#[group(multiple = false)]
pub struct Trust {
    /// Trust them; without this, only show them (a terminal asks)
    #[arg(long, short)]
    yes: bool,
    /// Take the trust back
    #[arg(long)]
    revoke: bool,
    /// List the trusted folders
    #[arg(long)]
    list: bool,
}

pub async fn rules(client: &Client, command: Option<RulesCommand>) -> Result<ExitCode> {
    let folder = current_folder()?;
    let list = || client.call(ListRules { folder: Some(folder.clone()) });
    let add = |effect, NewRule { rule, here }| ChangeRules::Add {
        rules: vec![format!("{effect} {rule}")],
        folder: here.then(|| folder.clone()),
    };
    match command.unwrap_or(RulesCommand::List) {
        RulesCommand::List => {}
        RulesCommand::Allow(rule) => client.call(add("allow", rule)).await?,
        RulesCommand::Ask(rule) => client.call(add("ask", rule)).await?,
        RulesCommand::Deny(rule) => client.call(add("deny", rule)).await?,
        RulesCommand::Remove { line } => {
            let list = list().await?;
            let rule = list.rules.into_iter().find(|rule| rule.file == list.path && rule.line == line);
            let missing = || Error::not_found(format!("There is no rule on line {line} of {}.", list.path));
            let old = rule.ok_or_else(|| missing().with_hint("`coppice rules` lists them."))?.text;
            client.call(ChangeRules::Replace { line, old, new: None }).await?
        }
        RulesCommand::Try { command, unconfined } => {
            let found =
                client.call(TryCommand { folder: folder.clone(), command, sandboxed: !unconfined }).await?;
            return client.answer(&found, || format!("{}: {}", found.effect.name(), found.ground));
        }
        RulesCommand::Log => {
            let status = client.call(GetAutoStatus { session: None }).await?;
            return client.answer(&status, || status.to_string());
        }
    }
    let list = list().await?;
    client.answer(&list, || list.to_string())
}

pub async fn trust(client: &Client, arguments: Trust) -> Result<ExitCode> {
    if arguments.list {
        let folders = client.call(ListTrustedFolders).await?;
        let lines = folders.iter().map(|it| format!("{}  {}", it.folder, it.files.join(", ")));
        return client.answer(&folders, || lines.collect::<Vec<_>>().join("\n"));
    }
    let folder = current_folder()?;
    if arguments.revoke {
        client.call(DistrustFolder { folder: folder.clone() }).await?;
    }
    let mut trust = client.call(GetFolderTrust { folder: folder.clone() }).await?;
    let asks = client.interactive && !arguments.yes && !arguments.revoke;
    if trust.waiting().next().is_some() && (arguments.yes || asks) {
        if asks {
            terminal::note(&describe(&trust));
            if !terminal::confirm("Trust these files as they are now?").await {
                return Ok(ExitCode::FAILURE);
            }
        }
        client.call(TrustFolder { folder: folder.clone(), token: trust.token }).await?;
        trust = client.call(GetFolderTrust { folder }).await?;
    }
    let advice =
        if trust.waiting().next().is_some() { "\nAdd --yes to trust them as they are now." } else { "" };
    client.answer(&trust, || describe(&trust) + advice)
}

fn describe(trust: &FolderTrust) -> String {
    let mut lines = trust.problems.clone();
    for file in &trust.files {
        let state = match file.state {
            FileTrust::New => "not trusted",
            FileTrust::Changed => "changed since you trusted it",
            FileTrust::Removed => "removed since you trusted it",
            FileTrust::Trusted => "trusted",
        };
        lines.push(format!("{} ({state})", file.path));
        lines.extend(file.lines().map(|(mark, line)| format!("  {mark} {line}")));
    }
    if lines.is_empty() {
        "This folder has no hooks, MCP servers or rules of its own.".into()
    } else {
        lines.join("\n")
    }
}

/// Names what is not in force in a session's folder, and the rules that are broken.
pub async fn warn(client: &Client, session: &SessionId) {
    let Ok(detail) = client.call(GetSession { session: session.clone() }).await else { return };
    let folder = detail.summary.cwd;
    let rules = client.call(ListRules { folder: Some(folder.clone()) }).await.map(|list| list.rules);
    let trust = client.call(GetFolderTrust { folder }).await.map(|trust| trust.complaints());
    for complaint in rules.iter().flatten().filter_map(RuleLine::complaint).chain(trust.unwrap_or_default()) {
        terminal::note(&format!("warning: {complaint}"));
    }
}

/// Whether the person allows it. "Always" saves the proposed rules for the session's folder.
pub async fn approve(client: &Client, session: &SessionId, approval: &Approval) -> Result<bool> {
    terminal::note(&format!("\n{} needs approval, because {}:", approval.tool, approval.reason));
    for line in approval.patch.iter().chain([&approval.subject]).flat_map(|text| text.lines()) {
        terminal::note(&format!("    {line}"));
    }
    approval.note.iter().for_each(|note| terminal::note(note));
    if approval.rules.is_empty() {
        return Ok(terminal::confirm(&format!("{}?", approval.reason.consent())).await);
    }
    terminal::note(&format!("\"Always\" adds for this folder:\n    {}", approval.rules.join("\n    ")));
    let answer = terminal::read_line("Allow? [y]es once, [a]lways, [N]o ").await;
    match answer.unwrap_or_default().to_lowercase().as_str() {
        "a" | "always" => {
            let folder = Some(client.call(GetSession { session: session.clone() }).await?.summary.cwd);
            client.call(ChangeRules::Add { rules: approval.rules.clone(), folder }).await.map(|()| true)
        }
        answer => Ok(matches!(answer, "y" | "yes")),
    }
}
