//! Programs that run other programs: `env`, `sudo`, `xargs`, `sh -c` and their kin.

use super::{
    shell::{Doubt, Part, Script, Start, is_among},
    word::Word,
};

pub const SHELLS: &str = "sh bash zsh dash ksh ash fish";

struct Wrapper {
    /// A program, or a program and its subcommand.
    names: &'static [&'static str],
    flags: &'static str,
    /// The options that take a value.
    valued: &'static str,
    /// How the inner command starts. `None` when the wrapper itself is of no account.
    start: Option<Start>,
}

const WRAPPERS: [Wrapper; 7] = [
    Wrapper {
        names: &["command", "builtin", "exec", "nohup", "time", "busybox"],
        flags: "-p",
        valued: "",
        start: None,
    },
    Wrapper { names: &["env"], flags: "", valued: "", start: None },
    Wrapper { names: &["nice", "stdbuf", "setsid"], flags: "-oL -eL -o0", valued: "-n", start: None },
    Wrapper { names: &["timeout"], flags: "--foreground --preserve-status", valued: "-k -s", start: None },
    Wrapper { names: &["sudo", "doas"], flags: "-E -H -n -S", valued: "-u -g", start: Some(Start::Launched) },
    Wrapper {
        names: &[
            "npx",
            "bunx",
            "uvx",
            "npm exec",
            "pnpm exec",
            "pnpm dlx",
            "yarn dlx",
            "uv run",
            "poetry run",
            "bundle exec",
        ],
        flags: "-y --yes --no-install --frozen --locked -q",
        valued: "",
        start: Some(Start::Launched),
    },
    Wrapper {
        names: &["xargs"],
        flags: "-0 -r -t -n1 -I{}",
        valued: "-n -P -I -L -d",
        start: Some(Start::Fed),
    },
];

impl Script {
    /// Adds a command, and those that it runs in turn.
    pub(super) fn run(&mut self, words: Vec<Word>, start: Start, depth: usize) {
        let Some(name) = words.first() else { return };
        let is_hidden = name.expands || name.is_glob || self.is_too_much(depth);
        let part = Part { words, start };
        let (program, arguments) = (part.program(), part.arguments());
        // `./env` may be anything.
        let is_system = is_system_program(&part.words[0].text);
        let is_lookup = program == "command" && matches!(arguments.first(), Some(&("-v" | "-V")));
        let with_subcommand = format!("{program} {}", arguments.first().unwrap_or(&""));
        let wrapper = WRAPPERS.iter().filter(|_| !is_lookup).find_map(|wrapper| {
            let named = |name: &str| wrapper.names.contains(&name);
            named(&program).then_some((wrapper, 1)).or(named(&with_subcommand).then_some((wrapper, 2)))
        });
        if is_hidden {
            self.doubt(Doubt::Program, &part.spelled());
            self.parts.push(part);
        } else if let Some((wrapper, skip)) = wrapper {
            let inner = self.unwrap(&part, wrapper, skip);
            if wrapper.start.is_some() || inner.is_empty() || !is_system {
                self.parts.push(part);
            }
            let start = if start == Start::Fed { start } else { wrapper.start.unwrap_or(start) };
            self.run(inner, start, depth + 10);
        } else if is_among(&program, SHELLS) && part.has_option("c", "") {
            self.run_shell(part, is_system, depth);
        } else if is_among(&program, "eval watch trap alias") {
            self.doubt(Doubt::Program, &part.spelled());
            self.read(&arguments.join(" "), depth + 20);
            self.parts.push(part);
        } else if program == "find" {
            self.parts.push(part.clone());
            let actions = part.words.split(|word| is_among(&word.text, "-exec -execdir -ok -okdir")).skip(1);
            for action in actions {
                let inner = action.iter().take_while(|word| word.text != ";" && word.text != "+");
                self.run(inner.cloned().collect(), Start::Fed, depth + 10);
            }
        } else {
            if is_among(&program, SHELLS) && takes_code_from_input(&part) || is_among(&program, "coproc ! {")
            {
                self.doubt(Doubt::Program, &part.spelled());
            }
            self.parts.push(part);
        }
    }

    fn run_shell(&mut self, part: Part, is_system: bool, depth: usize) {
        let arguments = part.arguments();
        let is_plain = matches!(arguments[..], ["-c" | "-ec" | "-lc" | "-xc", _])
            && is_among(&part.program(), "sh bash dash");
        let is_known = is_plain && is_system && part.start != Start::Fed && !part.words[2].expands;
        if !is_known {
            self.doubt(Doubt::Program, &part.spelled());
        }
        for code in part.operands() {
            self.read(code, depth + 20);
        }
        if !is_known {
            self.parts.push(part);
        }
    }

    /// The words of the inner command.
    fn unwrap(&mut self, part: &Part, wrapper: &Wrapper, mut at: usize) -> Vec<Word> {
        let (program, spelled) = (part.program(), part.spelled());
        while let Some(Word { text, .. }) = part.words.get(at) {
            match text.split_once('=') {
                _ if is_among(text, wrapper.valued) => at += 1,
                _ if text == "--" || is_among(text, wrapper.flags) => {}
                _ if text.starts_with('-') => self.doubt(Doubt::Program, &spelled),
                Some((name, _)) if is_among(&program, "env sudo time") => self.variables.push(name.into()),
                _ => break,
            }
            at += 1;
        }
        // Its first operand is the duration.
        at += usize::from(program == "timeout");
        part.words.get(at..).unwrap_or_default().to_vec()
    }
}

pub fn is_system_program(name: &str) -> bool {
    name.rsplit_once('/').is_none_or(|(folder, _)| is_among(folder, "/bin /usr/bin /usr/local/bin"))
}

/// Of a shell or an interpreter.
pub fn takes_code_from_input(part: &Part) -> bool {
    let arguments = part.arguments();
    let asks_about_itself =
        matches!(arguments[..], ["--version" | "--help" | "-V"]) || part.spelled() == "node -v";
    let is_stream = |argument: &&str| matches!(*argument, "-" | "-s") || argument.starts_with("/dev/");
    let first = arguments.iter().find(|argument| is_stream(argument) || !argument.starts_with('-'));
    !asks_about_itself && first.is_none_or(is_stream)
}
