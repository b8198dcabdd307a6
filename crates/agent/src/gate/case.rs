//! One call held against the rules. Nothing here runs a program or asks a model.

use coppice_protocol::{Danger, Forecast, Ground, RuleEffect};

use super::{
    book::Rules,
    danger, propose,
    routine::{is_harmless_variable, is_inert, is_routine},
    rule::{Kind, Rule, Subject},
    shell::{Doubt, Part, Script, Start},
    site::Site,
};
use crate::{Access, Intent, Places};

/// A longer command is refused before it runs.
const MAX_COMMAND_BYTES: usize = 120 * 1024;
const MAX_PROPOSED: usize = 5;

pub struct Case<'a> {
    tool: &'a str,
    intent: &'a Intent,
    rules: &'a Rules,
    site: Site<'a>,
    script: Script,
}

fn forecast(effect: RuleEffect, ground: Ground) -> Option<Forecast> {
    Some(Forecast { effect, ground })
}

impl<'a> Case<'a> {
    pub fn new(
        tool: &'a str,
        intent: &'a Intent,
        places: &'a Places,
        rules: &'a Rules,
        sandboxed: bool,
    ) -> Self {
        let (script, folder) = match &intent.access {
            Access::Command { text, folder, .. } if text.len() > MAX_COMMAND_BYTES => {
                (Script { doubt: Some((Doubt::Program, "…".into())), ..Script::default() }, folder)
            }
            Access::Command { text, folder, .. } => (Script::parse(text), folder),
            _ => (Script::default(), &places.workspace),
        };
        let mut site =
            Site::new(places, folder, sandboxed && matches!(intent.access, Access::Command { .. }));
        site.follow(&script);
        Self { tool, intent, rules, site, script }
    }

    /// `None` when neither the rules nor, in `auto`, the built-in lists have anything to say.
    pub fn forecast(&self, auto: bool) -> Option<Forecast> {
        let objection = |effect| {
            let subjects = self.rules.with_effect(effect).next().map(|_| self.all_subjects())?;
            forecast(effect, subjects.iter().find_map(|subject| self.rules.find(effect, subject))?.ground())
        };
        let danger = || forecast(RuleEffect::Deny, Ground::Danger(auto.then(|| self.danger())??));
        objection(RuleEffect::Deny)
            .or_else(danger)
            .or_else(|| objection(RuleEffect::Ask))
            .or_else(|| forecast(RuleEffect::Ask, Ground::Unclear(self.unclear(auto)?)))
            .or_else(|| forecast(RuleEffect::Allow, self.allowance(auto)?))
    }

    /// The narrowest rules that would allow it. Empty when none should or can.
    pub fn proposal(&self, auto: bool) -> Vec<String> {
        if self.danger().is_some_and(Danger::is_hard) {
            return Vec::new();
        }
        let rules = match &self.intent.access {
            Access::Command { .. } if self.is_plain() => {
                let kind = if self.site.sandboxed { "sandboxed" } else { "bash" };
                // In the sandbox a launcher may be routine, and then what it starts needs the rule.
                let open =
                    self.open_parts(auto).filter(|part| self.site.sandboxed || part.start != Start::Launched);
                let rule = |part| {
                    Some(format!(
                        "allow {kind}({})",
                        propose::command(part, danger::of_part(&self.site, part).is_some())?
                    ))
                };
                open.map(rule).collect()
            }
            Access::Write(path) => {
                propose::exactly(&self.site.places.display(path)).map(|it| vec![format!("allow write({it})")])
            }
            Access::None | Access::External { .. } | Access::Fetch(_) => {
                propose::rule_for_tool(self.tool, &self.intent.access).map(|rule| vec![rule])
            }
            Access::Command { .. } | Access::Read(_) => None,
        };
        let mut rules: Vec<String> = rules.unwrap_or_default();
        rules.dedup();
        if rules.len() > MAX_PROPOSED { Vec::new() } else { rules }
    }

    fn subject(&self, kind: Kind, spellings: Vec<String>) -> Subject<'a> {
        Subject { tool: self.tool, kind, spellings }
    }

    fn command(&self, spellings: Vec<String>) -> Subject<'a> {
        self.subject(Kind::Command { sandboxed: self.site.sandboxed }, spellings)
    }

    fn whole(&self) -> Subject<'a> {
        match &self.intent.access {
            Access::Command { text, .. } => self.command(vec![text.clone()]),
            Access::Read(path) => self.subject(Kind::Read, self.site.spellings(path)),
            Access::Write(path) => self.subject(Kind::Write, self.site.spellings(path)),
            Access::Fetch(url) => self.subject(Kind::Url, vec![url.clone()]),
            Access::None | Access::External { .. } => {
                self.subject(Kind::Other, vec![self.intent.subject.clone()])
            }
        }
    }

    /// For deny and ask rules, which see through quotes, folders and git's options.
    fn all_subjects(&self) -> Vec<Subject<'a>> {
        let plain =
            |part: &Part| format!("{} {}", part.program(), part.arguments().join(" ")).trim_end().to_owned();
        let parts = self.script.parts.iter();
        let parts = parts
            .map(|part| self.command(vec![part.spelled(), plain(part), plain(&part.without_git_options())]));
        let redirects = self.script.redirects.iter().map(|(word, writes)| {
            let spellings =
                self.site.resolve(&word.text).iter().flat_map(|path| self.site.spellings(path)).collect();
            self.subject(if *writes { Kind::Write } else { Kind::Read }, spellings)
        });
        [self.whole()].into_iter().chain(parts).chain(redirects).collect()
    }

    /// A hard one if there is any. A soft one is lifted by a rule that allows its part.
    fn danger(&self) -> Option<Danger> {
        let of_whole = match &self.intent.access {
            Access::Read(path) => danger::of_path(&self.site, path, false),
            Access::Write(path) => danger::of_path(&self.site, path, true),
            _ => danger::of_script(&self.site, &self.script),
        };
        let of_parts = self.parts().filter_map(|(part, rule)| {
            danger::of_part(&self.site, part).filter(|danger| danger.is_hard() || rule.is_none())
        });
        of_whole.into_iter().chain(of_parts).min_by_key(|danger| !danger.is_hard())
    }

    /// Outside `auto` it matters only if a program might be hiding from a rule.
    fn unclear(&self, auto: bool) -> Option<String> {
        let (doubt, piece) = self.script.doubt.clone()?;
        let mut objectors =
            self.rules.with_effect(RuleEffect::Deny).chain(self.rules.with_effect(RuleEffect::Ask));
        (auto || doubt == Doubt::Program && objectors.any(|rule| rule.concerns(&self.whole())))
            .then_some(piece)
    }

    fn allowance(&self, auto: bool) -> Option<Ground> {
        if !matches!(self.intent.access, Access::Command { .. }) {
            return self
                .rules
                .find(RuleEffect::Allow, &self.whole())
                .filter(|_| self.danger().is_none())
                .map(Rule::ground);
        }
        let ground =
            self.parts().find_map(|(_, rule)| rule).map(Rule::ground).or(auto.then_some(Ground::Routine))?;
        (self.open_parts(auto).next().is_none() && self.is_plain() && self.danger().is_none())
            .then_some(ground)
    }

    /// Each with the rule that allows it. A launcher's rule covers what it starts.
    fn parts(&self) -> impl Iterator<Item = (&Part, Option<&'a Rule>)> {
        self.script.parts.iter().scan(None, |rule, part| {
            let inherited = rule.filter(|_| part.start == Start::Launched);
            *rule =
                inherited.or_else(|| self.rules.find(RuleEffect::Allow, &self.command(vec![part.spelled()])));
            Some((part, *rule))
        })
    }

    fn open_parts(&self, auto: bool) -> impl Iterator<Item = &Part> {
        self.parts()
            .filter(move |(part, rule)| rule.is_none() && !self.needs_no_rule(part, auto))
            .map(|(part, _)| part)
    }

    fn needs_no_rule(&self, part: &Part, auto: bool) -> bool {
        is_inert(&self.site, part) || auto && self.site.sandboxed && is_routine(&self.site, part)
    }

    /// It is no more than its parts: nothing unread, no variable that changes what they do, and
    /// no redirection beyond the agent's own ground.
    fn is_plain(&self) -> bool {
        let Self { script, site, .. } = self;
        let mut globs = script.parts.iter().flat_map(|part| &part.words).filter(|word| word.is_glob);
        script.doubt.is_none()
            && !site.is_lost
            && site.starts_locally()
            && script.variables.iter().all(|name| is_harmless_variable(name, site.sandboxed))
            && script.redirects.iter().all(|(word, _)| !word.is_glob && site.is_local(&word.text))
            && (site.sandboxed
                || !script.parts.iter().any(|part| part.program() == "git" && part.has_option("", "output")))
            && (site.sandboxed || globs.all(|word| site.is_local(&word.text)))
    }
}
