//! An article, from its command to its export.

use coppice_testkit::{
    article::{PARAMS, Sample},
    window::{Window, css},
};
use serde_json::json;

use super::{open, send, shot};
use crate::articles::{rewording, rig_for};

fn gate(title: &str) -> String {
    format!(".runs-gate[aria-label='{title}']")
}

fn approve(window: &Window, title: &str) {
    window.click(css(&format!("{} .button.primary", gate(title))));
    window.wait_until_gone(css(&gate(title)));
}

#[test]
fn an_article_is_approved_read_compared_and_exported_through_a_kill() {
    let rig = rig_for(Sample::in_files(false), |member, prompt, (calls, reply)| match member {
        "writer" if prompt.contains("<insight>") => {
            *calls = rewording(
                prompt,
                "My own conclusion is modest.",
                "Having watered those saplings, my own conclusion is modest.",
            )
        }
        "critic" => {
            reply["attacks"][5] =
                json!({ "id": "C6", "note": "One July is a thin base for advice.", "severity": "P2" })
        }
        _ => {}
    });
    let mut window = open(&rig);
    send(&window, &format!("/article {} Do street trees cool Elmford?", PARAMS.join(" ")));
    window.wait_for_text("Councillors");
    shot(&window, "article-brief");
    approve(&window, "Approve the brief");
    window.wait_for(css(&gate("Approve the outline")));

    super::maths::crash_and_return(&mut window);
    window.click("Open Do street trees cool Elmford?");
    approve(&window, "Approve the outline");
    window.wait_for(css(&gate("Add your insight")));
    window.type_into("Note", "I watered them");
    approve(&window, "Add your insight");
    approve(&window, "Approve the article");
    window.wait_for(css(".article-text img"));
    shot(&window, "article-final");

    window.click("Which text");
    window.click("Draft 2");
    window.click("Show changes");
    window.wait_for(css(".article-changes ins mark"));
    assert!(window.text_of(css(".article-changes ins")).starts_with("Having watered those saplings"));
    shot(&window, "article-changes");
    for (part, text) in [
        ("Evidence", "Found in notes/gazette.txt"),
        ("Findings", "0 of 23 with findings"),
        ("Review", "Minor revision"),
    ] {
        window.click(part);
        window.wait_for_text(text);
        shot(&window, &format!("article-{}", part.to_lowercase()));
    }
    window.click("Export");
    window.wait_for_text("article.zip");
    assert!(rig.exists(window.text_of(css(".article-saved")).trim_start_matches("Saved as ")));
}
