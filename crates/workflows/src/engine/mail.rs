//! Mail is stored before it is delivered, and acknowledged for each recipient once its session has it.

use std::sync::atomic::Ordering;

use coppice_db::now;
use coppice_protocol::{Error, ErrorCode, MAIL_FROM_PERSON, MAIL_TO_ALL, Result, RunMail};

use super::{HOST, Run, journal::Entry, state::State};
use crate::preset::MailLimits;

const MAX_BYTES: usize = 64 * 1024;

fn refused(message: &str) -> Error {
    Error::new(ErrorCode::Rejected, message)
        .with_hint("Act on what you have, or say in your reply what you lack.")
}

/// `chain` holds the senders so far, this mail's last.
fn check_loop(state: &State, limits: MailLimits, mail: &RunMail, chain: &[String]) -> Result<()> {
    if state
        .mail
        .iter()
        .any(|(sent, _)| sent.from == mail.from && sent.to == mail.to && sent.text == mail.text)
    {
        return Err(refused("REPEATED_MESSAGE: you have sent this already."));
    }
    let exchanged = |other: &String| {
        let is_between = |hop: &&[String]| hop.contains(other) && hop.contains(&mail.from);
        chain.windows(2).filter(is_between).count()
    };
    if mail.to.iter().any(|other| exchanged(other) >= 2 * limits.round_trips) {
        return Err(refused("PING_PONG: the two of you have gone back and forth too often."));
    }
    if chain.len() > limits.hops {
        return Err(refused("CHAIN_EXHAUSTED: this chain of mail is too long."));
    }
    Ok(())
}

impl Run {
    /// `from` is a member, `host` or `person`. `to` is a member, a role or `all`. Answers with the recipients.
    pub async fn send(&self, from: &str, to: &str, text: &str) -> Result<Vec<String>> {
        if text.trim().is_empty() {
            return Err(Error::invalid("The message is empty."));
        }
        if text.len() > MAX_BYTES {
            return Err(Error::new(ErrorCode::TooLarge, "The message is longer than 64 KiB.")
                .with_hint("Save it as a file in the workspace, and name the file."));
        }
        let sent = self.write_if(|state| {
            let others =
                || state.members.iter().filter(|it| !it.fired && it.who.member != from).map(|it| &it.who);
            let addressed = others().filter(|who| [MAIL_TO_ALL, &who.member, &who.role].contains(&to.trim()));
            let recipients: Vec<_> = addressed.map(|who| who.member.clone()).collect();
            if recipients.is_empty() {
                let known: Vec<_> = others().map(|who| who.member.as_str()).chain([MAIL_TO_ALL]).collect();
                return Err(Error::not_found(format!("Nobody in the run answers to \"{to}\"."))
                    .with_hint(format!("Choose one of: {}.", known.join(", "))));
            }
            let id = state.mail.len() as u64 + 1;
            let mail = RunMail {
                id,
                from: from.into(),
                to: recipients,
                text: text.into(),
                time: now(),
                unread: Vec::new(),
            };
            let mut chain = Vec::new();
            if ![HOST, MAIL_FROM_PERSON].contains(&from) {
                chain.extend(state.member(from).into_iter().flat_map(|member| member.heard.clone()));
                chain.push(from.to_owned());
                check_loop(state, self.preset.mail, &mail, &chain)?;
            }
            Ok(Some(Entry::Mail { mail, chain }))
        });
        Ok(if let Some(Entry::Mail { mail, .. }) = sent.await? { mail.to } else { Vec::new() })
    }

    /// All that was sent, oldest first.
    pub fn mail(&self) -> Vec<RunMail> {
        self.state().mail.iter().map(|(mail, _)| mail.clone()).collect()
    }

    /// What the member will be given at its next step. While votes are sealed it is given nothing.
    pub fn unread(&self, member: &str) -> Vec<RunMail> {
        let state = self.state();
        let member = state.member(member).filter(|_| !self.is_sealed());
        let ids = member.into_iter().flat_map(|member| &member.unread);
        ids.filter_map(|id| Some(state.mail.get(*id as usize - 1)?.0.clone())).collect()
    }

    pub(crate) fn is_sealed(&self) -> bool {
        self.sealed.load(Ordering::Relaxed) > 0
    }

    pub(crate) async fn acknowledge(&self, member: &str, upto: u64) -> Result<()> {
        let is_due =
            |state: &State| state.member(member).is_some_and(|it| it.unread.iter().any(|id| *id <= upto));
        let entry = Entry::Acknowledged { member: member.into(), upto };
        self.write_if(|state| Ok(is_due(state).then(|| entry.clone()))).await.map(drop)
    }
}
