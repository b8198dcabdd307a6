//! The parts of the Plugin trait, through a plugin of the test's own.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering},
};

use async_trait::async_trait;
use coppice_agent::{
    About, Agent, AnyTool, Conversation, Fold, Intent, Output, Places, Plugin, RewindPart, Tool,
};
use coppice_protocol::*;
use coppice_store::Session;
use coppice_testkit::Say;
use serde_json::json;

use crate::rig::*;

#[derive(Default)]
struct Diary {
    turns_ended: AtomicUsize,
}

#[async_trait]
impl Plugin for Diary {
    fn about(&self) -> About {
        About { id: "diary", name: "Diary", summary: "" }
    }

    fn tools(&self) -> Vec<Arc<dyn AnyTool>> {
        vec![Arc::new(Tally)]
    }

    async fn react(&self, _: &Arc<Agent>, event: &Event) {
        self.turns_ended
            .fetch_add(usize::from(matches!(event.body, EventBody::TurnEnd(_))), Ordering::SeqCst);
    }

    async fn rewind_part(&self, _: &Arc<Agent>, _: &Session, withdrawn: &[Event]) -> Result<RewindPart> {
        Ok(RewindPart {
            notes: vec![format!("{} withdrawn", withdrawn.len())],
            keep: vec!["diary.md".into()],
            ..RewindPart::default()
        })
    }
}

#[derive(Default)]
struct Tallies(usize);

impl Fold for Tallies {
    fn apply(&mut self, event: &Event) {
        self.0 +=
            usize::from(matches!(&event.body, EventBody::ToolResult(result) if result.card.tool == "tally"));
    }
}

struct Tally;

#[async_trait]
impl Tool for Tally {
    type Arguments = serde_json::Value;
    const NAME: &str = "tally";
    const DESCRIPTION: &str = "Counts its calls.";

    fn offered(&self, conversation: &Conversation) -> bool {
        conversation.fold(|tallies: &Tallies| tallies.0 > 0)
    }

    fn intent(&self, _: &Self::Arguments, _: &Places) -> Result<Intent> {
        Intent::about("")
    }

    async fn run(&self, _: Self::Arguments, call: &coppice_agent::Call<'_>) -> Result<Output> {
        Ok(Output::done(call.conversation.fold(|tallies: &Tallies| tallies.0.to_string())))
    }
}

#[test]
fn a_plugin_offers_a_tool_late_folds_its_state_and_takes_part_in_a_rewind() {
    let (rig, diary) = (Rig::new(), Arc::new(Diary::default()));
    let window = rig.host(|mut options| {
        options.plugins.push(diary.clone());
        options
    });
    let session = window.new_session();
    let tally = || Say::call("tally", json!({}));
    rig.script([tally()]);
    window.turn(&session, "First");
    let offered: Vec<_> =
        rig.model.requests().iter().map(|request| request.tools().contains(&"tally".to_owned())).collect();
    assert_eq!(offered, [false, true]);

    rig.script([tally(), write("diary.md", "x"), write("code.txt", "x")]);
    window.turn(&session, "Second");
    let message = window.call(ListPrompts { session: session.clone() }).remove(1).id;
    let target =
        RestoreTarget::Rewind { session: session.clone(), message, scope: RewindScope::Both, fork: false };
    let report = window.call(ApplyRestore { target, choices: FileChoices::default(), token: None });
    assert!(report.warnings.contains(&RestoreWarning::Plugin { text: "1 withdrawn".into() }));
    assert!(rig.exists("diary.md") && !rig.exists("code.txt"));

    rig.script([tally()]);
    window.turn(&session, "Third");
    assert_eq!(rig.results(), ["0", "1"]);
    coppice_testkit::wait_until("it heard every turn end", || diary.turns_ended.load(Ordering::SeqCst) == 3);
}
