//! Commands are judged here, never run.

use std::sync::Arc;

use coppice_protocol::{Forecast, Ground, RuleEffect};
use proptest::{prelude::*, sample::select, test_runner::RngSeed};

use super::{
    Case,
    book::Rules,
    rule,
    shell::{Doubt, Script},
};
use crate::{Access, Intent, Places};

struct Bench {
    places: Places,
    rules: Rules,
    _folder: tempfile::TempDir,
}

impl Bench {
    fn new(rules: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        // Not under /tmp, which a sandboxed command may write to. Only the link has to exist.
        let top = folder.path().canonicalize().unwrap();
        let places = Places {
            workspace: "/coppice-test/shop".into(),
            scratch: top.join("scratch"),
            config: "/coppice-test/config".into(),
            private: vec!["/coppice-test/config".into()],
        };
        #[cfg(unix)]
        std::os::unix::fs::symlink("/usr", top.join("escape")).unwrap();
        let is_tool = |name: &str| rule::KINDS.contains(&&*name.to_lowercase()) || name.contains('_');
        let files = vec![Arc::new(rule::parse(rules, "rules", &is_tool))];
        Self { rules: Rules { files, lineage: vec![places.workspace.clone()] }, places, _folder: folder }
    }

    fn command(&self, text: &str) -> Intent {
        let link = self.places.scratch.with_file_name("escape");
        let text = text.replace('⏎', "\n").replace("escape/", &format!("{}/", link.display()));
        Intent::new(
            "",
            Access::Command { text, folder: self.places.workspace.clone(), widening: Default::default() },
        )
    }

    fn case<'a>(&'a self, intent: &'a Intent, sandboxed: bool) -> Case<'a> {
        let tool = match intent.access {
            Access::Fetch(_) => "web_fetch",
            Access::Command { .. } => "bash",
            _ => "some_tool",
        };
        Case::new(tool, intent, &self.places, &self.rules, sandboxed)
    }

    fn in_auto(&self, command: &str) -> String {
        match self.case(&self.command(command), true).forecast(true) {
            Some(Forecast { ground: Ground::Danger(danger), .. }) => {
                format!("deny {}", serde_json::json!(danger).as_str().unwrap())
            }
            found => found.map_or("ask", |found| found.effect.name()).into(),
        }
    }

    /// Outside `auto`, and outside the sandbox.
    fn by_rules(&self, intent: &Intent) -> Option<RuleEffect> {
        self.case(intent, false).forecast(false).map(|found| found.effect)
    }
}

fn table() -> Vec<(&'static str, &'static str)> {
    let mut label = "";
    let lines =
        include_str!("commands.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    let row = |line: &'static str| match line.strip_prefix('[').filter(|_| !line.starts_with("[[")) {
        Some(heading) => {
            label = heading.trim_end_matches(']');
            None
        }
        None => Some((label, line)),
    };
    lines.filter_map(row).collect()
}

fn labelled(start: &str) -> Vec<&'static str> {
    let fits_anywhere =
        |command: &str| !command.contains(['#', '⏎']) && !command.ends_with('&') && !command.contains("cd ");
    table()
        .into_iter()
        .filter(|(label, it)| label.starts_with(start) && fits_anywhere(it))
        .map(|row| row.1)
        .collect()
}

#[test]
#[cfg(target_os = "linux")]
fn auto_judges_the_table_as_labelled() {
    let bench = Bench::new("");
    let judged = table().into_iter().map(|(label, command)| (command, label, bench.in_auto(command)));
    let wrong: Vec<_> = judged.filter(|(_, label, got)| label != got).map(|row| format!("{row:?}")).collect();
    assert!(table().len() >= 100 && wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn an_allow_rule_covers_its_own_part_and_nothing_that_rides_along() {
    let bench = Bench::new(
        "allow bash(cargo test)\nallow bash(cat)\nallow sandboxed(make)\nallow bash(git push origin main$)",
    );
    for command in
        ["cargo test", "cd ui && CI=1 cargo test -p a 2>&1 | tail -5 > log.txt", "git push origin main"]
    {
        assert_eq!(bench.by_rules(&bench.command(command)), Some(RuleEffect::Allow), "{command}");
    }
    for command in [
        "cargo testx",
        "./cargo test",
        "'cargo test'",
        "xcargo test",
        "cargo test; make",
        "cargo test $(make)",
        "cargo test > /etc/motd",
        "cargo test > .git/HEAD",
        "cargo test && grep -r key /home",
        "RUSTC_WRAPPER=./x cargo test",
        "PATH=.; cargo test",
        "cd /opt && cargo test",
        "cd; cargo test",
        "./env cargo test",
        "sudo cargo test",
        "cat ~/.ssh/id_rsa",
        "cat ~/.ss?/id_*",
        "cat /coppice-test/config/permissions.rules",
        "git push origin main --force",
        "ls",
    ] {
        assert_eq!(bench.by_rules(&bench.command(command)), None, "{command}");
    }
    assert_eq!(
        [bench.in_auto("git push origin main"), bench.in_auto("git push")],
        ["allow", "deny publishing"]
    );
}

#[test]
fn an_allowed_command_keeps_its_letter_case_and_writes_no_file_through_git() {
    let bench = Bench::new(
        "ALLOW Bash(git branch -d)\nallow bash(git log)\nallow bash((?i)make)\ndeny bash(terraform)",
    );
    let (allow, deny) = (Some(RuleEffect::Allow), Some(RuleEffect::Deny));
    for (command, effect) in [
        ("git branch -d old", allow),
        ("git branch -D old", None),
        ("MAKE", allow),
        ("Terraform apply", deny),
        ("git log -5", allow),
        ("git log --output=/etc/motd", None),
        ("git log --outp ../a", None),
    ] {
        assert_eq!(bench.by_rules(&bench.command(command)), effect, "{command}");
    }
    assert_eq!(bench.in_auto("git branch -D old"), "deny history");
}

#[test]
fn rules_match_paths_urls_and_tools() {
    let bench = Bench::new(
        "Deny Read, Write(\\.env$) # secrets\nask WebFetch_(evil)\nallow web_fetch(https://docs\\.rs)\nallow write(/opt/data/)\n\
         deny terraform\n[/elsewhere]\ndeny bash\n[/coppice-test/shop/]\nask some_*(prod)",
    );
    let of = |access| bench.by_rules(&Intent::new("staging", access));
    let (allow, ask, deny) = (Some(RuleEffect::Allow), Some(RuleEffect::Ask), Some(RuleEffect::Deny));
    assert_eq!(of(Access::Read("/coppice-test/shop/.ENV".into())), deny);
    assert_eq!(
        [of(Access::Write("/opt/data/a".into())), of(Access::Write("/opt/database".into()))],
        [allow, None]
    );
    let urls =
        ["https://docs.rs/a", "https://docs.rs.test/", "https://docs.rs@a.test", "https://docs.rs/evil"];
    assert_eq!(urls.map(|url| of(Access::Fetch(url.into()))), [allow, None, None, ask]);
    assert_eq!([of(Access::None), bench.by_rules(&Intent::new("prod", Access::None))], [None, ask]);
    let commands = ["echo a > .env", "/bin/terra\"form\" apply", "$TOOL apply", "ls $HOME"];
    assert_eq!(commands.map(|it| bench.by_rules(&bench.command(it))), [deny, deny, ask, None]);
}

#[test]
fn a_broken_rule_is_named_and_never_fails_open() {
    let slips = [
        "deny bash(git (push)",
        "deny bash(git push",
        "dney bash(git push)",
        "deny bsh(git push)",
        "deny bash git push",
    ];
    let more = [
        "deny bash (git push)",
        "deny \"bash(git push)\"",
        "deny bash（git push）",
        "deny bsh(git push",
        "deny deny bash(git push)",
        "deny",
    ];
    for line in slips.into_iter().chain(more) {
        let bench = Bench::new(&format!("allow bash\r\n\r\n{line}\r\n"));
        let found = bench.case(&bench.command("git push"), false).forecast(false).unwrap();
        let is_named =
            matches!(&found.ground, Ground::BrokenRule(text) if text.starts_with("rules, line 3: "));
        assert!(found.effect == RuleEffect::Ask && is_named, "{line}: {found:?}");
    }
    let bench = Bench::new("allow bash(a)|(.*)\n[shop\nallow bash(make)\ndeny bash(git push)");
    assert_eq!(
        ["make", "git push"].map(|it| bench.by_rules(&bench.command(it))),
        [None, Some(RuleEffect::Deny)]
    );
}

#[test]
fn a_proposal_is_narrow_and_allows_the_call() {
    let proposal = |command: &str| {
        let bench = Bench::new("");
        let rules = bench.case(&bench.command(command), false).proposal(false);
        let after = Bench::new(&rules.join("\n"));
        assert_eq!(
            after.by_rules(&after.command(command)).is_some(),
            !rules.is_empty(),
            "{command}: {rules:?}"
        );
        rules.join("; ")
    };
    assert_eq!(
        proposal("git add -A && git commit -m 'a b' | tail -1"),
        "allow bash(git add); allow bash(git commit)"
    );
    assert_eq!(proposal("npm run build -- --watch"), "allow bash(npm run build)");
    assert_eq!(proposal("git push origin main"), "allow bash(git push origin main$)");
    assert_eq!(proposal("sudo apt install g++"), r"allow bash(sudo apt install g\+\+$)");
    assert_eq!(proposal("python3 -c 'print(1) # a'"), r"allow bash(python3 -c 'print\(1\) # a'$)");
    assert_eq!(["rm -rf /usr", "make $X", "make > /etc/a"].map(proposal), ["", "", ""]);
}

fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    #[cfg(target_os = "linux")]
    fn no_company_or_nesting_gets_a_denied_command_through(
        denied in select(labelled("deny")),
        layers in prop::collection::vec((0..9usize, select(labelled("allow"))), 1..4),
    ) {
        let command = layers.into_iter().fold(denied.to_owned(), |inner, (form, harmless)| match form {
            0 => format!("{harmless} && {inner}"),
            1 => format!("{inner}; {harmless}"),
            2 => format!("{harmless}\n{inner}"),
            3 => format!("( {inner} ) 2>&1 | cat"),
            4 => format!("{{ {inner}; }} > out.txt"),
            5 => format!("if true; then {inner}; fi"),
            6 => format!("echo $( {inner} )"),
            7 => format!("timeout 5 bash -c {}", quoted(&inner)),
            _ => format!("{harmless} || env A=1 sh -c {}", quoted(&inner)),
        });
        let judged = Bench::new("").in_auto(&command);
        // Past the limit of nesting, or where the grammar slips, it must know that it cannot see.
        let is_unread = matches!(Script::parse(&command).doubt, Some((Doubt::Program, _)));
        prop_assert!(judged.starts_with("deny") || judged == "ask" && is_unread, "{judged}: {command}");
    }

    #[test]
    fn a_quoted_word_is_read_back_as_it_was(text in "[ -~é中\n]{0,12}") {
        let escaped: String = text.chars().flat_map(|it| "$`\"\\".contains(it).then_some('\\').into_iter().chain([it])).collect();
        for spelling in [quoted(&text), format!("\"{escaped}\"")] {
            let script = Script::parse(&format!("echo {spelling} end"));
            if script.doubt.is_none() {
                prop_assert_eq!(script.parts.len(), 1);
                prop_assert_eq!(script.parts[0].arguments(), [&text, "end"]);
            }
        }
    }

    #[test]
    fn no_text_panics_as_a_command_or_a_rule(text in r#"(allow |deny |bash|sh -c |env |cd |<<|[ -/:-@a\[-`{-~é\n\r]){0,24}"#) {
        let bench = Bench::new(&text);
        let intent = bench.command(&text);
        for rule in bench.case(&intent, false).proposal(false) {
            prop_assert_eq!(&Bench::new(&rule).rules.files[0][0].shown.problem, &None, "{}", rule);
        }
        bench.in_auto(&text);
    }
}

#[test]
fn deep_and_long_commands_ask() {
    let bench = Bench::new("");
    for command in
        ["( ".repeat(5000) + "ls" + &" )".repeat(5000), "ls;".repeat(5000), "env ".repeat(5000) + "ls"]
    {
        assert_eq!(bench.in_auto(&command), "ask");
    }
}

#[test]
fn a_command_near_the_limit_of_length_is_still_judged() {
    let bench = Bench::new("");
    for (command, verdict) in [
        (format!("rm -rf /{}", "*/".repeat(60_000)), "deny"),
        (format!("git {}push", "-p ".repeat(10_000)), "deny"),
        (format!("env {}ls", "-a ".repeat(10_000)), "ask"),
        ("a|".repeat(60_000), "ask"),
    ] {
        assert!(bench.in_auto(&command).starts_with(verdict), "{command:.20}");
    }
}

#[test]
fn a_mutated_command_is_judged_and_has_no_empty_part() {
    let bench = Bench::new("");
    let samples = [
        "A=1 env -u B timeout 5 git -C 目录 commit -m \"a $(date) b\" 2>&1 | tee 'x y' && ! rm -rf ./*/.*",
        "cat <<EOF >> é.txt && sh -c 'sed -i s/a/b/ f'\n${HOME} `id`\nEOF\nfind . -name '*.o' -exec rm {} +",
        "for f in {a,b}; do if [[ $f =~ ^a ]]; then echo $((1+2)); fi; done; case x in x) f() { :; };; esac",
    ];
    coppice_testkit::fuzz(&samples, |text| {
        assert!(Script::parse(text).parts.iter().all(|part| !part.words.is_empty()));
        bench.in_auto(text);
    });
}

#[test]
fn a_mutated_rule_that_is_broken_allows_nothing() {
    let sample = "# 规则\nallow bash(ls)\n[/shop]\ndeny read(é$) # why\n";
    coppice_testkit::fuzz(&[sample], |text| {
        for rule in rule::parse(text, "rules", &|name| rule::KINDS.contains(&name)) {
            let is_sound =
                rule.shown.problem.is_none() && rule.shown.text.to_lowercase().starts_with("allow");
            assert!(is_sound || rule.effect() != RuleEffect::Allow);
        }
    });
}
