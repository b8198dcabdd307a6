//! Whether a call may run: the plugins' guards, the permission, the rules, the judge, the person.

mod auto;
mod book;
mod case;
mod danger;
mod judge;
mod propose;
mod routine;
mod rule;
mod shell;
mod site;
#[cfg(test)]
mod tests;
mod unasked;
mod word;
mod wrappers;

pub(crate) use auto::check_denials;
use auto::{AutoSettings, logged_subject};
use case::Case;
use coppice_protocol::{
    ApprovalReason, Error, ErrorCode, Forecast, Ground, Permission, PermissionDecision, Result, RuleEffect,
};

use crate::{
    Access, Call, CallView, Intent, Ruling,
    approval::Ask,
    calls::not_started,
    permission::{self, Verdict},
    turn::Turn,
};

/// What a call that got through may do.
pub(crate) struct Pass {
    pub permission: Permission,
    pub approvals: Approvals,
}

/// What becomes of the approvals that the tool itself asks for.
pub(crate) enum Approvals {
    Asked,
    /// As `Asked`, but a rule can lift some. With the origin that a fetch was judged for.
    Ruled {
        allowed: bool,
        proposal: Vec<String>,
        origin: Option<String>,
    },
    Waived,
    /// With the reason.
    Refused(String),
}

fn forbidden(message: impl Into<String>) -> Error {
    Error::new(ErrorCode::Forbidden, message)
}

impl Call<'_> {
    pub(crate) async fn ask(&self, mut ask: Ask) -> Result<()> {
        match &self.approvals {
            Approvals::Asked => {}
            Approvals::Ruled { allowed, proposal, origin } => {
                let is_judged = match ask.reason {
                    ApprovalReason::GitWrite => true,
                    // Not an address that a redirect led to.
                    ApprovalReason::PrivateAddress => {
                        origin.is_some() && origin.as_deref() == propose::origin(&ask.subject)
                    }
                    _ => false,
                };
                match (is_judged, allowed) {
                    (true, true) => return Ok(()),
                    (true, false) => ask.rules.clone_from(proposal),
                    (false, _) => {}
                }
            }
            Approvals::Waived if ask.reason == ApprovalReason::Lasting => {}
            Approvals::Waived => return Ok(()),
            Approvals::Refused(why) => return Err(forbidden(why)),
        }
        self.agent.ask(self.run, self.tool, ask).await
    }
}

pub(crate) async fn pass(
    turn: &Turn<'_>,
    view: &CallView<'_>,
    intent: &Intent,
    preset: Permission,
) -> Result<Pass> {
    let (mut concern, mut confined) = (None, None);
    for plugin in &turn.log.plugins {
        match plugin.guard(view).await? {
            Ruling::Pass => {}
            Ruling::Ask(note) => concern = Some(note),
            Ruling::ReadOnly(why) => confined = Some(why),
        }
    }
    // Confinement narrows a call. It must not lift the checks of auto.
    let auto = preset == Permission::Auto;
    let preset = if confined.is_some() { Permission::ReadOnly } else { preset };
    let workspace = view.agent.workspace(&view.session.summary.workspace);
    let Verdict { ask, permission } =
        permission::judge(view.access, preset, view.places, turn.config.network, workspace).await?;
    if let Some(why) = &confined
        && ask.is_some()
        && view.access.may_change()
    {
        return Err(forbidden(why));
    }
    // A guest's request is the person's to answer, unless the preset or a rule answers for them.
    let ask = match ask {
        None if !turn.model.choice.is_guest() || auto || preset == Permission::DangerFullAccess => None,
        None | Some(ApprovalReason::External) if turn.model.choice.is_guest() => {
            Some(ApprovalReason::Undecided)
        }
        ask => ask,
    };
    let gate =
        Gate { turn, view, intent, preset, auto, sandboxed: permission != Permission::DangerFullAccess };
    for path in &intent.further_writes {
        gate.decide_further(path, ask).await?;
    }
    let ruled = gate.decide(ask, concern).await?;
    let approvals = match confined {
        Some(why) => Approvals::Refused(why),
        None if permission == Permission::DangerFullAccess => Approvals::Waived,
        None if preset == Permission::ReadOnly => Approvals::Asked,
        None => ruled,
    };
    Ok(Pass { permission, approvals })
}

struct Gate<'a> {
    turn: &'a Turn<'a>,
    view: &'a CallView<'a>,
    intent: &'a Intent,
    preset: Permission,
    auto: bool,
    sandboxed: bool,
}

impl Gate<'_> {
    /// `reason` is why the permission alone would ask, and `concern` why a plugin would.
    async fn decide(&self, reason: Option<ApprovalReason>, concern: Option<String>) -> Result<Approvals> {
        let Self { view, intent, auto, .. } = *self;
        let rules = view.agent.rules(Some(&view.places.workspace)).await?;
        let case = || Case::new(&view.call.name, intent, view.places, &rules, self.sandboxed);
        let is_in_question = reason.is_some() || auto && matches!(view.access, Access::Command { .. });
        // A rule never makes a read-only session write.
        let may_lift = self.preset != Permission::ReadOnly || !view.access.may_change();

        let found = if rules.is_empty() && !auto { None } else { case().forecast(auto) };
        let allowed = found.as_ref().is_some_and(|it| it.effect == RuleEffect::Allow);
        let found = match found {
            Some(Forecast { effect: RuleEffect::Allow, .. }) if !may_lift || !is_in_question => None,
            Some(Forecast { ground: ground @ Ground::Unclear(_), .. }) if auto => {
                Some(self.fall_back(ground))
            }
            None if auto && is_in_question => Some(self.consult().await?),
            found => found,
        };
        let (effect, ground) = found.map(|found| (found.effect, found.ground)).unzip();
        if let (Some(RuleEffect::Deny), Some(ground)) = (effect, &ground) {
            self.log(ground.clone(), false, false).await?;
            return Err(forbidden(format!("this call is not allowed: {ground}."))
                .with_hint("Do not seek the same effect another way. Go on without it, or tell the user."));
        }
        let reason = match (effect, &ground) {
            (Some(RuleEffect::Allow), _) => None,
            (Some(_), Some(Ground::Rule(_) | Ground::BrokenRule(_))) => {
                reason.or(Some(ApprovalReason::Flagged))
            }
            (Some(_), _) => reason.or(Some(ApprovalReason::Undecided)),
            (None, _) => reason,
        };
        let reason = reason.or(concern.as_ref().map(|_| ApprovalReason::Flagged));
        let mut answer = Ok(());
        if let Some(reason) = reason {
            let objection =
                ground.as_ref().filter(|it| effect == Some(RuleEffect::Ask) && **it != Ground::NoRule);
            let is_ruled_out = matches!(objection, Some(Ground::Rule(_) | Ground::BrokenRule(_)));
            let can_allow = may_lift && !is_ruled_out && concern.is_none();
            let justification = match view.access {
                Access::Command { widening, .. } => widening.justification.clone(),
                _ => None,
            };
            let ask = Ask {
                note: concern.or(objection.map(note)).or(justification),
                rules: if can_allow { case().proposal(auto) } else { Vec::new() },
                ..Ask::new(reason, intent.shown(view.places))
            };
            answer = view.agent.ask(self.turn.run, &view.call.name, ask).await;
        }
        if let Some(ground) = ground {
            self.log(ground, answer.is_ok(), reason.is_some()).await?;
        }
        answer?;
        let origin = match view.access {
            Access::None => None,
            Access::Fetch(url) => propose::origin(url),
            _ => return Ok(Approvals::Asked),
        };
        let proposal = Vec::from_iter(propose::rule_for_tool(&view.call.name, view.access));
        Ok(Approvals::Ruled { allowed, proposal, origin: origin.map(String::from) })
    }

    /// The person is not asked once more for the reason that the call as a whole gives.
    async fn decide_further(&self, path: &std::path::Path, asked: Option<ApprovalReason>) -> Result<()> {
        let Self { view, turn, preset, .. } = *self;
        let intent = Intent::new(&self.intent.subject, Access::Write(path.into()));
        let workspace = view.agent.workspace(&view.session.summary.workspace);
        let verdict =
            permission::judge(&intent.access, preset, view.places, turn.config.network, workspace).await?;
        let view = CallView { access: &intent.access, ..*view };
        let gate = Gate { view: &view, intent: &intent, ..*self };
        gate.decide(verdict.ask.filter(|reason| Some(*reason) != asked), None).await.map(drop)
    }

    /// They were checked before the turn began.
    fn settings(&self) -> AutoSettings {
        AutoSettings::of(&self.turn.config).unwrap_or_default()
    }

    fn fall_back(&self, ground: Ground) -> Forecast {
        Forecast { effect: self.settings().otherwise(), ground }
    }

    async fn consult(&self) -> Result<Forecast> {
        let settings = self.settings();
        let Some(stages) = settings.judge else { return Ok(self.fall_back(Ground::NoRule)) };
        let sandboxed = self.sandboxed && matches!(self.view.access, Access::Command { .. });
        match judge::consult(self.view, self.intent, sandboxed, stages, &settings).await {
            _ if self.view.cancel.is_cancelled() => Err(not_started()),
            Ok(judge::Opinion { reason, allow }) => Ok(Forecast {
                effect: if allow { RuleEffect::Allow } else { RuleEffect::Deny },
                ground: Ground::Judge(reason.trim().trim_end_matches('.').into()),
            }),
            Err(error) => Ok(self.fall_back(Ground::JudgeFailed(error.message.trim_end_matches('.').into()))),
        }
    }

    async fn log(&self, ground: Ground, allowed: bool, asked: bool) -> Result<()> {
        let decision = PermissionDecision {
            time: coppice_db::now(),
            session: self.turn.run.session.clone(),
            tool: self.view.call.name.clone(),
            subject: self.turn.config.mask_keys(logged_subject(self.intent, self.view.places)),
            allowed,
            asked,
            ground,
        };
        self.view.agent.store.log_decision(&self.turn.message, &decision).await
    }
}

fn note(ground: &Ground) -> String {
    match ground {
        Ground::Rule(text) | Ground::BrokenRule(text) => text.clone(),
        other => other.to_string(),
    }
}
