//! What each step of the tour does, and how to tell that it has been done.

use coppice_protocol::{
    Activity, BisectOutcome, Bisection, BranchList, BranchStart, ChangeThinking, Delivery, Focus,
    ListPrompts, ModelChoice, SendMessage, StartBisect, StartFiles, StartRace, TOUR_RACERS, TOUR_TEST,
    ThinkingAction, ThinkingView,
};

use crate::{
    chat::{Conversation, restore},
    i18n,
    panels::{branches::branch_list, race, thinking},
    prelude::*,
    state::{Draft, listen},
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Step {
    Ask,
    Bisect,
    Rewind,
    Split,
    Explore,
    Race,
}

#[derive(Clone, Copy)]
pub struct Progress {
    conversation: Conversation,
    bisected: RwSignal<bool>,
    thinking: Loaded<ThinkingView>,
    branches: Loaded<BranchList>,
    playing: RwSignal<bool>,
}

impl Progress {
    pub fn follow(conversation: Conversation) -> Self {
        let bisected = RwSignal::new(false);
        listen(move |numbered| {
            if let Some(Bisection { outcome: Some(BisectOutcome::Found { .. }), .. }) = numbered.update.news()
            {
                bisected.set(true);
            }
        });
        let thinking = thinking::follow(conversation.session(), Signal::stored(None));
        Self { conversation, bisected, thinking, branches: branch_list(), playing: RwSignal::default() }
    }

    pub fn is_busy(self) -> bool {
        self.playing.get() || self.conversation.activity() != Activity::Idle
    }

    pub fn is_done(self, step: Step) -> bool {
        let (conversation, is_idle) = (self.conversation, self.conversation.activity() == Activity::Idle);
        let directions = |read: fn(usize, usize) -> bool| {
            self.thinking.with(|view| {
                view.tree.as_ref().is_some_and(|tree| read(tree.nodes.len() - 1, tree.dormant().count()))
            })
        };
        let done = match step {
            Step::Ask => conversation.with(|it| is_idle && it.totals.steps > 1),
            Step::Bisect => Some(self.bisected.get()),
            Step::Rewind => conversation.with(|it| !it.lines.is_empty()),
            Step::Split => directions(|all, _| all > 0).filter(|_| is_idle),
            Step::Explore => directions(|all, dormant| all > 0 && dormant == 0),
            Step::Race => self.branches.with(|list| {
                list.branches
                    .iter()
                    .any(|it| it.parent.session == conversation.session() && it.applied.is_some())
            }),
        };
        done == Some(true)
    }
}

impl Step {
    pub const ALL: [Self; 6] =
        [Self::Ask, Self::Bisect, Self::Rewind, Self::Split, Self::Explore, Self::Race];

    pub fn text(self, part: &str) -> String {
        let name = ["ask", "bisect", "rewind", "split", "explore", "race"][self as usize];
        i18n::text(&format!("tour-{name}-{part}"), None)
    }

    pub fn play(self, progress: Progress) {
        let Some(summary) = progress.conversation.with(|it| it.summary.clone()) else { return };
        let (session, workspace, layout) = (summary.id, summary.workspace, app().layout);
        let races = progress.branches.with(|list| list.races.clone()).unwrap_or_default();
        let show = move |panel: Option<&str>| layout.tab.set(panel.map(str::to_owned));
        let action = async move {
            match self {
                Self::Ask | Self::Split => {
                    Draft::of(Some(&session)).reclaim();
                    show((self == Self::Split).then_some("thinking"));
                    call(SendMessage { session, text: self.text("prompt"), delivery: Delivery::Queue })
                        .await?;
                }
                Self::Bisect => {
                    call(StartBisect { workspace, command: TOUR_TEST.into(), good: None }).await?;
                    layout.focus.set(Some(("timeline".into(), Focus::Bisect)));
                    show(Some("timeline"));
                }
                Self::Rewind => {
                    show(None);
                    if let Some(first) =
                        call(ListPrompts { session: session.clone() }).await?.into_iter().next()
                    {
                        restore::ask_rewind(session, first.id, &first.text);
                    }
                }
                Self::Explore => {
                    show(Some("thinking"));
                    call(ChangeThinking {
                        session,
                        action: ThinkingAction::ExploreAll { models: Vec::new() },
                    })
                    .await?;
                }
                Self::Race => {
                    let race = match races.into_iter().rfind(|race| race.source == session) {
                        Some(race) => race,
                        None => call(self.race(session)).await?,
                    };
                    show(None);
                    race::compare::open(race.id);
                }
            }
            Ok(())
        };
        progress.playing.set(true);
        spawn_local(async move {
            app().report(action.await);
            progress.playing.try_set(false);
        });
    }

    fn race(self, session: SessionId) -> StartRace {
        StartRace {
            session,
            prompt: self.text("prompt"),
            start: BranchStart { blank: true, files: StartFiles::Committed, ..BranchStart::default() },
            models: TOUR_RACERS.map(|name| Some(ModelChoice::scripted(name))).into(),
            check: Some(TOUR_TEST.into()),
        }
    }
}
