//! Images from the command line and from `read_image`, on the wire and on the disk.

use std::path::PathBuf;

use coppice_protocol::{
    ApplyRestore, AttachImage, Caller, DeleteSession, Delivery, EditQueued, ErrorCode, GetImage, Image,
    QueueEdit, RestoreTarget, RewindScope, SendWithImages, SessionId, Stop,
};
use coppice_testkit::Say;
use image::{Rgb, RgbImage};
use serde_json::json;

use crate::rig::{Core, Ran, Rig, text_of};

/// In the format that its name says. Each `shade` is another image.
pub fn draw(rig: &Rig, name: &str, (width, height): (u32, u32), shade: u8) -> PathBuf {
    let path = rig.root().join(name);
    RgbImage::from_fn(width, height, |x, y| Rgb([shade, (x * 255 / width) as u8, (y * 255 / height) as u8]))
        .save(&path)
        .unwrap();
    path
}

fn stored(rig: &Rig) -> usize {
    let files = rig.home().join("images").read_dir().into_iter().flatten().flatten();
    files.filter(|file| !file.file_name().to_string_lossy().starts_with("small-")).count()
}

fn run(rig: &Rig, variable: (&str, &str), arguments: &[&str]) -> Ran {
    Ran::of(
        rig.command(&[&["run", "--json"], arguments].concat()).env(variable.0, variable.1).spawn().unwrap(),
    )
}

fn attach(rig: &Rig, core: &Core, shade: u8) -> Image {
    core.call(AttachImage::File { path: draw(rig, "a.png", (8, 8), shade).to_string_lossy().into() })
}

fn send(core: &Core, session: &SessionId, images: Vec<Image>) -> coppice_protocol::EventId {
    core.call(SendWithImages {
        session: session.clone(),
        text: String::new(),
        images,
        delivery: Delivery::Queue,
    })
}

#[test]
fn given_and_read_images_reach_the_model_in_every_format_and_after_a_restart() {
    let rig = Rig::new();
    for (name, shade) in [("a.png", 1), ("copy of a.png", 1), ("b.jpg", 2), ("c.webp", 3), ("d.gif", 4)] {
        draw(&rig, name, (24, 16), shade);
    }
    for format in ["openai", "responses", "anthropic"] {
        let view = Say::call("read_image", json!({"file_path": "c.webp"}));
        rig.script([view.and_call("read_image", json!({"file_path": "d.gif"}))]);
        let arguments = ["--image", "a.png", "--image", "b.jpg", "Compare"];
        let session =
            text_of(&run(&rig, ("COPPICE_FORMAT", format), &arguments).succeeded().json()["session"]);
        let sent = rig.model.last_request().images();
        let starts: Vec<_> = sent.iter().map(|data| &data[..4]).collect();
        assert_eq!(starts, ["iVBO", "/9j/", "iVBO", "iVBO"], "{format}");
        assert!(rig.results()[0].contains("c.webp, shown at 24 × 16"));

        rig.script([]);
        run(&rig, ("COPPICE_FORMAT", format), &["--session", &session, "--image", "copy of a.png"])
            .succeeded();
        assert_eq!(rig.model.last_request().images(), [&sent[..], &sent[..1]].concat());
    }
    assert_eq!(stored(&rig), 4);
}

#[test]
fn a_large_image_is_scaled_and_what_is_no_image_is_refused() {
    let rig = Rig::new();
    let core = rig.window();
    let image =
        core.call(AttachImage::File { path: draw(&rig, "wide.png", (4000, 40), 0).to_string_lossy().into() });
    assert_eq!((image.width, image.height), (2000, 20));
    assert!(
        core.call(GetImage { image: image.clone(), thumbnail: true })
            .starts_with("data:image/jpeg;base64,/9j/")
    );

    let outside = Image { id: "../sessions.db".into(), ..image };
    assert_eq!(
        core.try_call(GetImage { image: outside, thumbnail: false }).unwrap_err().code,
        ErrorCode::NotFound
    );
    let by_program = core.host.call(Caller::Program, AttachImage::File { path: "wide.png".into() });
    assert_eq!(core.runtime.block_on(by_program).unwrap_err().code, ErrorCode::Forbidden);

    let whole = std::fs::read(rig.root().join("wide.png")).unwrap();
    std::fs::write(rig.root().join("cut.png"), &whole[..whole.len() / 2]).unwrap();
    std::fs::write(rig.root().join("huge.png"), vec![0; 33 << 20]).unwrap();
    rig.write("notes.png", "words");
    for (name, cause) in [
        ("cut.png", "cannot be read"),
        ("huge.png", "32 MiB"),
        ("notes.png", "not a PNG"),
        ("none.png", "does not exist"),
    ] {
        rig.coppice(&["run", "--image", name, "Look"]).failed_with(cause);
    }
    draw(&rig, "a.png", (4, 4), 0);
    rig.coppice(&[&["run"], &["--image", "a.png"].repeat(11)[..]].concat()).failed_with("at most 10");
    assert!(rig.model.requests().is_empty() && rig.json(&["sessions"]) == json!([]));
}

#[test]
fn a_model_without_vision_refuses_a_new_image_and_goes_on_without_the_old_ones() {
    let rig = Rig::new();
    draw(&rig, "a.png", (8, 8), 0);
    rig.script([]);
    let session = text_of(&rig.json(&["run", "--image", "a.png", "Look"])["session"]);
    let blind = ("COPPICE_MODEL", "deepseek-v4-pro");
    run(&rig, blind, &["--session", &session, "/model deepseek-v4-pro"]).succeeded();
    run(&rig, blind, &["--session", &session, "--image", "a.png", "Again"]).failed_with("cannot see images");

    rig.script([Say::call("read_image", json!({"file_path": "a.png"}))]);
    run(&rig, blind, &["--session", &session, "Go on"]).succeeded();
    let request = rig.model.last_request();
    assert!(request.images().is_empty() && request.text().contains("\"a.png\" is left out"));
    assert!(rig.results()[0].contains("cannot see images"));
}

#[test]
fn an_unknown_model_that_refuses_images_is_asked_again_without_them() {
    let rig = Rig::new();
    draw(&rig, "a.png", (8, 8), 0);
    rig.model.respond_with(|request| match request.images().len() {
        0 => Say::text("Blind."),
        _ => Say::status(400, json!({"error": {"message": "unknown variant `image_url`"}})),
    });
    let ran = rig.coppice(&["run", "--image", "a.png", "Look"]).succeeded();
    assert!(ran.out.contains("Blind.") && ran.err.contains("refuses the images"), "{ran:?}");
    assert_eq!(rig.model.requests().len(), 2);
}

#[test]
fn old_images_make_room_half_at_a_time() {
    let rig = Rig::new();
    let core = rig.window();
    let (session, image) = (core.new_session(), attach(&rig, &core, 0));
    rig.model.respond_with(|_| Say::text("Seen."));
    for _ in 0..6 {
        send(&core, &session, vec![image.clone(); 10]);
        core.wait_until_idle(&session);
    }
    let counts: Vec<_> = rig.model.requests().iter().map(|request| request.images().len()).collect();
    assert_eq!(counts, [10, 20, 30, 40, 29, 39]);
    let shown = rig.json(&["show", session.as_str()]);
    assert!(shown["title"] == "a.png" && shown.to_string().contains("with a.png"));
}

#[test]
fn images_follow_the_queue_a_rewind_and_a_fork_and_go_with_their_last_session() {
    let rig = Rig::new();
    let core = rig.window();
    let session = core.new_session();
    let [first, second, _unsent] = [1, 2, 3].map(|shade| attach(&rig, &core, shade));
    rig.model.push(Say::text("…").stall());
    send(&core, &session, vec![first]);
    rig.model.wait_for_requests(1);
    let message = send(&core, &session, vec![second.clone()]);
    core.call(Stop { session: session.clone() });
    drop(core);

    let core = rig.window();
    let queued = core.detail(&session).queue.remove(0);
    assert_eq!(queued.images, std::slice::from_ref(&second));
    rig.model.respond_with(|_| Say::text("Seen."));
    core.call(EditQueued { session: session.clone(), id: queued.id, edit: QueueEdit::Steer });
    core.wait_until_idle(&session);
    let both = rig.model.last_request().images();

    let target =
        RestoreTarget::Rewind { session: session.clone(), message, scope: RewindScope::Both, fork: true };
    let report = core.call(ApplyRestore { target, choices: Default::default(), token: None });
    assert_eq!(report.draft_images, [second]);
    let fork = report.session.unwrap();
    core.call(DeleteSession { session });
    core.turn(&fork, "And now?");
    assert_eq!((both.len(), rig.model.last_request().images()), (2, both[..1].to_vec()));
    core.call(DeleteSession { session: fork });
    assert_eq!(stored(&rig), 1);
}
