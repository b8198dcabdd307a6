//! The tour, on a machine with no model. It also makes the README's pictures.

use coppice_testkit::window::{Window, css, named};

use super::{PAINTED, launcher, shot};
use crate::rig::Rig;

fn take_the_tour(picture: impl Fn(&Window, &str)) {
    let rig = Rig::new();
    let window = launcher(&rig).env("TMPDIR", rig.path()).open();
    window.resize(1440, 900);
    let play = |step: &str| {
        window
            .wait_until(step, || window.count(css(".tour .primary:enabled")) == 1 && window.count(step) == 1);
        window.click(step);
    };
    window.wait_for("Take the tour");
    picture(&window, "welcome");
    window.click("Take the tour");
    window.wait_for_text("The model is a script.");

    play("Ask for discount codes");
    window.wait_for_text("a shipping test fails");
    window.wait_for("Bisect the steps");
    picture(&window, "coppice");
    play("Bisect the steps");
    window.wait_for(css(".culprit"));
    window.wait_for_text("free_from=5000");
    picture(&window, "bisect");
    play("Preview the rewind");
    window.wait_for_text("discount.sh");
    picture(&window, "rewind");
    window.click("Rewind");
    play("Brainstorm");
    play("Explore the directions");
    let published = css(".graph-card .thinking-dot.published:not(.running)");
    window.wait_until("three directions have findings", || window.count(published.clone()) == 3);
    window.click(named("Codes typed at checkout").within(".graph"));
    window.wait_for_text("A code can be passed around");
    picture(&window, "directions");
    play("Race two models");
    window.wait_for(css(".race-check.passed"));
    window.wait_for(css(".race-check.failed"));
    picture(&window, "race");
    window.click("Apply as winner");
    window.wait_for("Restore");
    window.click("Close");
    play("Leave the tour");
    window.wait_for("Take the tour");
    window.wait_until_gone(css(".entry.session"));
}

#[test]
fn the_tour_runs_to_its_end_without_a_key() {
    take_the_tour(shot);
}

#[test]
#[ignore = "writes to docs/images; `npm run pictures` runs it"]
fn tour_pictures() {
    take_the_tour(|window, name| {
        window.script("document.activeElement.blur()");
        std::thread::sleep(PAINTED);
        window.screenshot(format!("{}/../docs/images/{name}.png", env!("CARGO_MANIFEST_DIR")));
    });
}
