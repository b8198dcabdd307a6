//! The side-by-side editor.

use coppice_testkit::{
    subtitles::{answer, film, translated},
    window::css,
};

use super::{open, send, shot};
use crate::rig::Rig;

#[test]
fn the_cost_comes_first_and_a_missing_cue_is_written_by_hand() {
    let rig = Rig::new();
    rig.write("season 1/harbour.srt", film(120));
    rig.model.respond_with(|request| {
        answer(translated(request).into_iter().filter(|(id, _)| !id.starts_with("2-")))
    });
    let window = open(&rig);
    send(&window, "/subtitles");
    window.wait_for("season 1/harbour.srt");
    shot(&window, "subtitles-panel");
    window.click("season 1/harbour.srt");
    window.type_into("Into", "fr");
    window.wait_for_text("The rest takes 2 requests");
    assert!(rig.model.requests().is_empty() && window.count(css(".subtitle-cue")) < 60);
    window.click("Options");
    shot(&window, "subtitles-cost");
    window.click("Options");

    window.click("Translate");
    window.wait_for_text("no usable translation");
    window.wait_for_text("119 of 120 cues done");
    shot(&window, "subtitles-missing");
    assert!(rig.read("season 1/harbour.fr.srt").contains("[untranslated] we unload crate 2 first."));
    window.type_into("Translation of cue 2", "on décharge la caisse 2.");
    window.press("Tab");
    window.click("Save the file");
    window.wait_for_text("Saved in season 1/harbour.fr.srt");
    shot(&window, "subtitles-done");
    assert!(rig.read("season 1/harbour.fr.srt").contains("\non décharge la caisse 2.\n"));
}
