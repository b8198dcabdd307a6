//! What `auto` lets through of its own accord.

use super::{
    danger::{reads_configuration, searches_workspace},
    shell::{Part, Start, is_among},
    site::Site,
    wrappers::{SHELLS, is_system_program, takes_code_from_input},
};

/// With no option that writes a file or runs a program.
const INERT: &str = "true false : cd pwd echo sleep ls cat head tail wc grep tr cut";
const READERS: &str = "printf test which type command whoami id uname date env printenv set wait exit popd pushd seq \
    basename dirname realpath readlink stat file du df tree find fd rg egrep fgrep diff cmp comm sort uniq nl tac rev \
    paste column fold jq yq xxd od hexdump strings base64 md5sum sha1sum sha256sum shasum ps nproc xargs";
pub const CHANGERS: &str =
    "rm rmdir mv mkdir touch chmod tee truncate patch tar zip unzip gzip gunzip mktemp";
pub const PACKAGE_MANAGERS: &str =
    "npm pnpm yarn bun npx bunx cargo pip pip3 uv uvx poetry go gem bundle composer mvn gradle dotnet mix";
const ACCOUNT_WORK: &str = "login logout adduser token owner access deprecate dist-tag deploy release config";
const TOOLS: &str = "make cmake ninja just rustc rustfmt gcc g++ cc c++ clang clang++ javac gofmt tsc tsx eslint prettier \
    biome jest vitest mocha playwright vite pytest tox ruff black mypy pyright flake8 rspec rubocop phpunit shellcheck swift";
const GIT: &str = "status diff log show blame grep ls-files ls-tree rev-parse rev-list describe shortlog merge-base cat-file \
    check-ignore branch tag remote stash reflog add commit switch checkout restore mv rm fetch init apply reset";

pub fn is_interpreter(program: &str) -> bool {
    let name = program.trim_end_matches(|character: char| character.is_ascii_digit() || character == '.');
    is_among(name, "python node deno ruby perl php java lua") || is_among(name, SHELLS)
}

/// Harmless even outside the sandbox: it only reads, and only in the workspace.
pub fn is_inert(site: &Site<'_>, part: &Part) -> bool {
    let program = part.program();
    let is_local = |argument: &&str| match argument.starts_with('-') {
        true => !argument.contains(['/', '=']) && *argument != "-",
        false => site.is_local(argument),
    };
    let follows_links = part.has_option("RLf", "dereference-recursive");
    is_among(&program, INERT)
        && is_system_program(&part.words[0].text)
        && part.start != Start::Fed
        && !part.words.iter().any(|word| word.is_glob)
        && !(program == "cd" && part.operands().is_empty())
        && (program == "echo" || !follows_links && part.arguments().iter().all(is_local))
}

/// Everyday work, as long as the sandbox confines it.
pub fn is_routine(site: &Site<'_>, part: &Part) -> bool {
    let (program, arguments, operands) = (part.program(), part.arguments(), part.operands());
    let has = |list: &str| arguments.iter().any(|argument| is_among(argument, list));
    let all_local = || operands.iter().all(|operand| site.is_local(operand));
    if !is_system_program(&part.words[0].text) {
        return site.is_local(&part.words[0].text) && part.start != Start::Fed;
    }
    match program.as_str() {
        "find" => !has("-delete") || all_local() && (picks_by_name(part) || !searches_workspace(site, part)),
        _ if is_among(&program, INERT) || is_among(&program, READERS) => true,
        _ if part.start == Start::Fed => false,
        _ if is_among(&program, CHANGERS) => all_local(),
        "cp" | "ln" => operands.last().is_some_and(|target| site.is_local(target)),
        "sed" => !part.has_option("i", "in-place") || operands.iter().skip(1).all(|file| site.is_local(file)),
        "awk" => !arguments.iter().any(|code| code.contains("system") || code.contains('|')),
        "source" | "." => !operands.is_empty() && !takes_code_from_input(part) && all_local(),
        "git" => is_routine_git(part),
        _ if is_among(&program, PACKAGE_MANAGERS) => operands.first() == Some(&"test") || !has(ACCOUNT_WORK),
        // Code on the command line is a command that the parser cannot read.
        _ if is_interpreter(&program) => {
            let own_options = arguments.iter().take_while(|argument| argument.starts_with('-'));
            let is_inline = own_options.copied().any(|option| match option.strip_prefix("--") {
                Some(name) => name.starts_with("eval") || name.starts_with("print"),
                None => option.contains(['c', 'e', 'E', 'p', 'r']),
            });
            !is_inline && !has("eval") && (has("--test") || !takes_code_from_input(part))
        }
        _ => is_among(&program, TOOLS),
    }
}

/// Of `find`.
fn picks_by_name(part: &Part) -> bool {
    let arguments = part.arguments();
    let names = |pair: &[&str]| is_among(pair[0], "-name -iname") && pair[1].contains(char::is_alphanumeric);
    let chosen = arguments.split(|it| *it == "-delete").next().unwrap_or_default();
    chosen.windows(2).any(names) && !chosen.iter().any(|it| is_among(it, "! -not"))
}

fn is_routine_git(part: &Part) -> bool {
    let bare = part.without_git_options();
    let skipped = &part.arguments()[..part.words.len() - bare.words.len()];
    let is_plain =
        skipped.iter().all(|option| !option.starts_with('-') || is_among(option, "-C --no-pager --version"));
    is_plain
        && match bare.operands().first() {
            Some(&"config") => reads_configuration(&bare),
            Some(subcommand) => is_among(subcommand, GIT) && !bare.has_option("", "upload-pack"),
            None => true,
        }
}

/// Whether setting it leaves the programs that follow as they are. Outside the sandbox, few do.
pub fn is_harmless_variable(name: &str, sandboxed: bool) -> bool {
    let redirects_programs = is_among(name, "PATH HOME ENV IFS CDPATH SHELLOPTS PS4 PAGER EDITOR")
        || ["LD_", "DYLD_", "GIT_", "BASH"].iter().any(|prefix| name.starts_with(prefix));
    is_among(name, "CI LANG LC_ALL TZ NO_COLOR FORCE_COLOR NODE_ENV RUST_LOG RUST_BACKTRACE DEBUG")
        || sandboxed && !redirects_programs
}
