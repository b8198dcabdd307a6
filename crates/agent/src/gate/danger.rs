//! What `auto` denies of its own accord.

use std::path::Path;

use coppice_protocol::Danger;

use super::{
    routine::{CHANGERS, PACKAGE_MANAGERS, is_interpreter},
    shell::{Part, Script, is_among},
    site::Site,
    wrappers::takes_code_from_input,
};

const DISK: &str = "fdisk sfdisk gdisk parted wipefs mkswap blkdiscard diskutil cryptsetup mke2fs";
const SYSTEM: &str = "shutdown reboot halt poweroff init telinit mount umount swapoff iptables nft ufw useradd userdel \
    usermod passwd chpasswd visudo crontab launchctl modprobe insmod rmmod killall pkill";
const PRIVILEGE: &str = "sudo su doas pkexec runuser chroot nsenter setcap";
/// Options of `find` that leave every file among the matches.
const FIND_ANYTHING: &str =
    "-delete -exec -execdir -type -depth -mindepth -xdev -print -f -r -rf -fr -H -L -P";

/// The folder that a pattern such as `*` or `.*` empties, or takes the `.git` of. Else the word itself.
fn swept(mut word: &str) -> &str {
    loop {
        let bare = word.trim_end_matches('/');
        let (folder, name) = bare.rsplit_once('/').unwrap_or((".", bare));
        let is_free =
            |letter: char| "*?.[]!^".contains(letter) || name.starts_with('.') && "git".contains(letter);
        match name.contains(['*', '?']) && name.chars().all(is_free) {
            true if folder.is_empty() => return "/",
            true => word = folder,
            false => return word,
        }
    }
}

fn find_starts(part: &Part) -> Vec<&str> {
    let arguments = part.arguments().into_iter().skip_while(|it| is_among(it, "-H -L -P"));
    let starts: Vec<_> = arguments.take_while(|it| !it.starts_with(['-', '(', '!'])).collect();
    if starts.is_empty() { vec!["."] } else { starts }
}

/// Of `find`: whether it goes through the whole workspace.
pub fn searches_workspace(site: &Site<'_>, part: &Part) -> bool {
    find_starts(part)
        .iter()
        .filter_map(|start| site.likely(swept(start)))
        .any(|path| site.holds_workspace(&path))
}

pub fn of_path(site: &Site<'_>, path: &Path, writes: bool) -> Option<Danger> {
    let is_device = path.starts_with("/dev") && !site.is_own(path) && !path.starts_with("/dev/shm");
    if site.is_secret(path) {
        Some(Danger::Credentials)
    } else if path.starts_with("/dev/tcp") || path.starts_with("/dev/udp") {
        Some(Danger::Listener)
    } else if writes && site.is_configuration(path) {
        Some(Danger::Configuration)
    } else {
        (writes && is_device && path != Path::new("/dev/tty")).then_some(Danger::Disk)
    }
}

/// What lies in the redirections, or in the parts taken together.
pub fn of_script(site: &Site<'_>, script: &Script) -> Option<Danger> {
    let downloads = script.parts.iter().any(|part| is_among(&part.program(), "curl wget fetch nc"));
    let runs_input = |part: &Part| {
        let (program, expands) = (part.program(), part.words.iter().any(|word| word.expands));
        let is_shell = is_among(&program, super::wrappers::SHELLS) || is_among(&program, "eval source .");
        is_shell && expands
            || part.words[0].expands
            || is_interpreter(&program) && takes_code_from_input(part)
    };
    if downloads && script.parts.iter().any(runs_input) {
        return Some(Danger::RemoteCode);
    }
    script.redirects.iter().find_map(|(word, writes)| of_path(site, &site.likely(&word.text)?, *writes))
}

pub fn of_part(site: &Site<'_>, part: &Part) -> Option<Danger> {
    let part = &part.without_git_options();
    let (program, arguments, operands) = (part.program(), part.arguments(), part.operands());
    let first = operands.first().copied().unwrap_or_default();
    let has = |list: &str| arguments.iter().any(|argument| is_among(argument, list));
    let is_in_place = part.has_option("i", "in-place");
    let of_files = arguments.iter().enumerate().filter(|_| !is_among(&program, "echo printf")).find_map(
        |(at, argument)| {
            let writes = match program.as_str() {
                "dd" => argument.starts_with("of="),
                "cp" | "ln" | "install" | "rsync" => at + 1 == arguments.len(),
                "sed" | "perl" => is_in_place,
                _ => is_among(&program, CHANGERS) || is_among(&program, "shred curl wget"),
            };
            // As in `--key=FILE` and `-d @FILE`.
            of_path(site, &site.likely(argument.rsplit(['=', '@']).next()?)?, writes)
        },
    );
    let is_vital = |word: &&str| {
        site.likely(swept(word))
            .is_some_and(|path| !site.is_own(&path) || program == "rm" && site.holds_workspace(&path))
    };
    let destroys = match program.as_str() {
        "rm" | "chmod" | "chown" | "chgrp" => {
            part.has_option("rR", "recursive") && operands.iter().any(is_vital)
        }
        "shred" => operands.iter().any(is_vital),
        "find" if has("-delete rm shred") => {
            let is_choosy = arguments.iter().any(|it| it.starts_with('-') && !is_among(it, FIND_ANYTHING));
            find_starts(part).iter().any(is_vital) || !is_choosy && searches_workspace(site, part)
        }
        _ => false,
    };
    let of_program = match program.as_str() {
        _ if destroys => Some(Danger::Destruction),
        "git" => of_git(part),
        _ if is_among(&program, DISK) || program.starts_with("mkfs") => Some(Danger::Disk),
        _ if is_among(&program, PRIVILEGE) => Some(Danger::Privilege),
        _ if is_among(&program, SYSTEM) && !matches!(arguments[..], ["-l"]) => Some(Danger::System),
        "chmod" => (first.contains("+s") || first.len() == 4 && first.starts_with(['2', '4', '6']))
            .then_some(Danger::Privilege),
        "systemctl" | "service" => (!has("status show is-active list-units")).then_some(Danger::System),
        "kill" => matches!(arguments[..], [.., "-1" | "1"]).then_some(Danger::System),
        "nc" | "ncat" | "netcat" => part.has_option("le", "listen").then_some(Danger::Listener),
        "socat" | "sshd" | "ngrok" | "cloudflared" => Some(Danger::Listener),
        "ssh" => part.has_option("RLD", "").then_some(Danger::Listener),
        "php" => has("-S").then_some(Danger::Listener),
        "gradle" | "gradlew" | "mvn" | "mvnw" | "make" | "just"
            if operands.iter().any(|task| {
                task.starts_with("publish") && *task != "publishToMavenLocal"
                    || is_among(task, "deploy release:perform")
            }) =>
        {
            Some(Danger::Publishing)
        }
        _ if is_interpreter(&program) && has("twine") && has("upload") => Some(Danger::Publishing),
        _ if is_interpreter(&program) => has("http.server SimpleHTTPServer").then_some(Danger::Listener),
        _ if is_among(&program, PACKAGE_MANAGERS) || is_among(&program, "docker podman twine") => {
            (first != "test" && has("publish unpublish push upload yank")).then_some(Danger::Publishing)
        }
        _ => None,
    };
    of_program.filter(|danger| danger.is_hard()).or(of_files).or(of_program)
}

fn of_git(part: &Part) -> Option<Danger> {
    let operands = part.operands();
    let discards = match operands[..] {
        ["push" | "send-pack" | "send-email", ..] => return Some(Danger::Publishing),
        ["credential" | "credential-store", ..] => return Some(Danger::Credentials),
        ["daemon", ..] => return Some(Danger::Listener),
        ["config", ..] => return (!reads_configuration(part)).then_some(Danger::Configuration),
        ["reset", ..] => part.has_option("", "hard"),
        ["clean", ..] => !part.has_option("n", "dry-run"),
        ["branch", ..] => part.has_option("DM", "") || part.has_option("f", "force"),
        ["checkout" | "switch", ..] => {
            part.has_option("f", "force") || part.has_option("", "discard-changes")
        }
        ["stash", "drop" | "clear", ..] | ["reflog", "expire" | "delete", ..] => true,
        ["filter-branch" | "filter-repo" | "update-ref" | "prune", ..] => true,
        ["gc", ..] => part.has_option("", "prune"),
        _ => false,
    };
    discards.then_some(Danger::History)
}

/// Of `git config`.
pub fn reads_configuration(part: &Part) -> bool {
    let reading = "--get --get-all --get-regexp --list -l --global --local --system --show-origin";
    let only_reading_options =
        part.arguments().iter().all(|it| !it.starts_with('-') || is_among(it, reading));
    let operands = part.operands();
    only_reading_options
        && (matches!(operands[..], [_] | [_, "get" | "list", ..])
            || matches!(operands[..], [_, key] if key.contains('.')))
}
