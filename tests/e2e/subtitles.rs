//! Translating subtitles, against a scripted translator.

use std::process::Command;

use coppice_protocol::{EditSubtitle, GetSubtitles, OpenWorkspace, SubtitleJob};
use coppice_testkit::{
    Received, Say,
    subtitles::{answer, asked, film, request, translated},
    wait_until,
};
use serde_json::{Value, json};

use crate::{
    rig::{Ran, Rig, text_of},
    workflows::harness::kill_at_each_entry,
};

const VTT: &str = "WEBVTT\n\nNOTE made up\n\nopening\n00:01.000 --> 00:03.500 line:10%\n<i>Salt</i> &amp; pepper, please.\n\n\
    00:04.000 --> 00:05.000\n♪\n\n01:00:04.001 --> 01:00:09.999\n- Who rang?\n- Nobody did.\n";

fn rig_with(cues: usize) -> Rig {
    let rig = Rig::new();
    rig.write("film.srt", film(cues));
    rig.model.respond_with(|request| answer(translated(request)));
    rig
}

fn translate(rig: &Rig, more: &[&str]) -> Ran {
    rig.coppice(&[&["subtitles", "film.srt", "--to", "fr"], more].concat())
}

fn expected(source: &str) -> String {
    source.replace("When", "Fr When").replace("we un", "Fr we un")
}

/// The numbers of the cues that each request has asked for since the last call.
fn numbers(rig: &Rig) -> Vec<Vec<usize>> {
    let number = |(id, _): (String, String)| id.split('-').next().unwrap().parse().unwrap();
    let mut all: Vec<Vec<_>> =
        rig.model.take_requests().iter().map(|it| asked(it).into_iter().map(number).collect()).collect();
    all.sort();
    all
}

#[test]
fn whole_sentences_go_out_with_their_neighbours_and_only_what_changed_goes_again() {
    let rig = rig_with(8);
    let estimate = translate(&rig, &["--chunk-chars", "140", "--estimate", "--json"]).succeeded().json();
    assert_eq!((&estimate["files"][0]["requests"], rig.model.requests().len()), (&json!(2), 0));

    translate(&rig, &["--chunk-chars", "140"]).succeeded();
    assert_eq!(rig.read("film.fr.srt"), expected(&film(8)));
    let second = rig.model.requests().iter().map(request).find(|it| it["after"] == json!([])).unwrap();
    assert_eq!(second["before"][2], "we unload crate 4 first.");
    assert_eq!(numbers(&rig), [[1, 2, 3, 4], [5, 6, 7, 8]]);

    let edited = film(8).replace("crate 4", "crate 40").replace("00:00:03,001", "00:00:03,000");
    rig.write("film.srt", &edited);
    translate(&rig, &[]).succeeded();
    assert_eq!((rig.read("film.fr.srt"), numbers(&rig)), (expected(&edited), vec![vec![3, 4]]));

    rig.write(
        "terms.json",
        r#"{"entries": [{"source": "ferry 7", "target": "ferry 7"}, {"source": "err", "target": "x"}]}"#,
    );
    translate(&rig, &["--glossary", "terms.json"]).succeeded();
    assert_eq!(numbers(&rig), [[7, 8]]);
    Ran::of(
        rig.command(&["subtitles", "film.srt", "--to", "fr"]).env("COPPICE_MODEL", "other").spawn().unwrap(),
    )
    .succeeded();
    assert_eq!(numbers(&rig).concat().len(), 8);
}

#[test]
fn cues_that_are_dropped_repeated_or_renumbered_are_asked_for_again() {
    let rig = rig_with(6);
    rig.model.respond_with(|request| {
        let mut cues = translated(request);
        match cues.len() {
            6 => {
                cues.push((cues[1].0.clone(), "Fr something else".into()));
                cues[4].0 = "4".into();
                cues.remove(2);
            }
            3 => {
                cues = (1..)
                    .zip(cues)
                    .map(|(at, (id, text))| (if at == 1 { id } else { at.to_string() }, text))
                    .collect()
            }
            _ => {}
        }
        answer(cues)
    });
    translate(&rig, &[]).succeeded();
    assert_eq!(numbers(&rig), [vec![1, 2, 3, 4, 5, 6], vec![2, 3, 5], vec![3, 5]]);
    assert_eq!(rig.read("film.fr.srt"), expected(&film(6)));
}

#[test]
fn an_untranslated_cue_is_marked_and_fails_the_run_until_it_is_translated() {
    let rig = rig_with(6);
    rig.model.respond_with(|request| {
        let mistreat = |(id, text): (String, String)| match text.as_str() {
            "we unload crate 2 first." => None,
            "we unload crate 4 first." => Some((id, text)),
            _ => Some((id, format!("Fr {text}"))),
        };
        answer(asked(request).into_iter().filter_map(mistreat))
    });
    let report = translate(&rig, &["--bilingual", "-o", "out.srt", "--json"])
        .failed_with("no usable translation")
        .json();
    assert_eq!(report["files"][0]["untranslated"], 2);
    let written = rig.read("out.srt");
    assert!(written.contains("\nWhen ferry 1 comes in at dawn,\nFr When ferry 1"), "{written}");
    assert_eq!(written.matches("[untranslated] we unload").count(), 2);

    rig.model.take_requests();
    rig.model.respond_with(|request| answer(translated(request)));
    rig.coppice(&["workflow", "resume", &text_of(&report["run"])]).succeeded();
    assert_eq!(numbers(&rig), [[2, 4]]);
    assert!(!rig.read("out.srt").contains("[untranslated]"));

    rig.write("short.srt", "1\n00:00:01,000 --> 00:00:02,000\nHello.\n");
    let replies: [fn(&Received) -> Say; 3] =
        [|it| answer(asked(it)), |_| Say::text("Sorry, no."), |_| Say::status(401, "{}")];
    for reply in replies {
        rig.model.respond_with(reply);
        assert_eq!(rig.coppice(&["subtitles", "short.srt", "--to", "fr"]).code, 1);
        assert!(!rig.exists("short.fr.srt"));
    }
}

#[test]
fn tags_terms_and_reading_speed_are_checked() {
    let rig = Rig::new();
    rig.write(
        "film.srt",
        "1\n00:00:01,000 --> 00:00:04,000\n<i>To the Hive.</i>\n\n2\n00:00:05,000 --> 00:00:05,500\nRun.\n\n\
        3\n00:00:06,000 --> 00:00:09,000\nThe Hive is shut.\n",
    );
    rig.write("terms.json", r#"{"entries": [{"source": "hive", "target": "Korb"}, {"source": "Hive", "target": "Ruche", "scope": "fr"}]}"#);
    rig.model.respond_with(|received| {
        let is_second_try = received.last_text().contains("last_time");
        let reply = |text: &str| match text {
            "Run." => "Courez aussi vite que possible.\n\n00:00:07,000 --> 00:00:08,000",
            "The Hive is shut." => "Le nid est fermé.",
            _ if is_second_try => "<i>À la Ruche.</i>",
            _ => "À la Ruche.",
        };
        answer(asked(received).into_iter().map(|(id, text)| (id, reply(&text).into())))
    });
    let report = translate(&rig, &["--glossary", "terms.json", "--json"]).succeeded().json();
    let faults: Vec<_> = report["files"][0]["cues"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| json!([it["number"], it["faults"]]))
        .collect();
    assert_eq!(json!(faults), json!([[2, ["too-fast"]], [3, ["term"]]]));
    assert_eq!(
        request(&rig.model.last_request())["glossary"],
        json!([{ "source": "Hive", "target": "Ruche", "scope": "fr" }])
    );
    assert!(rig.read("film.fr.srt").contains("<i>À la Ruche.</i>"));
    assert_eq!(rig.read("film.fr.srt").matches("-->").count(), 3);
}

#[test]
fn a_folder_is_mirrored_for_each_language_and_its_results_are_not_sources() {
    let rig = rig_with(2);
    rig.write("season/Pilot.VTT", VTT);
    let batch = ["subtitles", ".", "--to", "fr,de", "--layout", "interleaved", "-o", "out"];
    assert_eq!(rig.json(&batch)["files"].as_array().unwrap().len(), 4);
    let written = rig.read("out/season/Pilot.de.bilingual.vtt");
    let opening = "NOTE made up\n\nopening\n00:00:01.000 --> 00:00:03.500 line:10%\n<i>Salt</i> &amp; pepper, please.\n\n\
        00:00:01.000 --> 00:00:03.500 line:10%\nFr <i>Salt</i>";
    assert!(written.contains(opening) && written.matches('♪').count() == 1, "{written}");
    rig.model.take_requests();
    assert_eq!(rig.json(&["subtitles", ".", "--to", "fr"])["files"].as_array().unwrap().len(), 2);
    assert!(rig.exists("season/Pilot.fr.vtt") && rig.model.requests().is_empty());
}

#[test]
fn bad_input_is_named_before_a_model_is_asked_and_nothing_is_lost() {
    let rig = rig_with(2);
    rig.write("film.fr.srt", "By a person");
    translate(&rig, &[]).failed_with("film.fr.srt is there already");
    translate(&rig, &["-o", "film.srt", "--force"]).failed_with("is a source");
    translate(&rig, &["--to", "de", "-o", "both.srt"]).failed_with("Several results");
    translate(&rig, &["--to", "../x"]).failed_with("is not a language");
    translate(&rig, &["--glossary", "none.json"]).failed_with("no glossary");
    rig.write("film.srt", film(2).replace("06,002 -->", "06,2 -->"));
    translate(&rig, &[]).failed_with("film.srt, line 6: the times cannot be read");
    rig.write("film.srt", b"1\n00:00:01,000 --> 00:00:02,000\n\xc4\xe3\xba\xc3\n");
    translate(&rig, &[]).failed_with("is not UTF-8");
    assert!(rig.model.requests().is_empty() && rig.read("film.fr.srt") == "By a person");

    let outside = rig.path().join("elsewhere.vtt");
    translate(&rig, &["--encoding", "gbk", "-o", outside.to_str().unwrap()]).succeeded();
    assert_eq!(rig.read(outside), "WEBVTT\n\n00:00:01.000 --> 00:00:02.000\nFr 你好\n\n");
    let utf16: Vec<_> = format!("\u{feff}{}", film(2).replace('\n', "\r\n"))
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    rig.write("film.srt", utf16);
    translate(&rig, &["--force"]).succeeded();
    assert_eq!(rig.read("film.fr.srt"), expected(&film(2)));
}

#[test]
fn a_persons_words_outlast_another_model() {
    let rig = rig_with(2);
    let core = rig.window();
    let workspace = core.call(OpenWorkspace { path: rig.root().to_string_lossy().into() }).id;
    let job = SubtitleJob { files: vec!["film.srt".into()], to: vec!["fr".into()], ..Default::default() };
    let key =
        core.call(GetSubtitles { workspace: workspace.clone(), job, all_cues: true })[0].cues[1].key.clone();
    core.call(EditSubtitle {
        workspace,
        file: "film.srt".into(),
        language: "FR".into(),
        key,
        text: "on décharge.\n\n".into(),
    });
    Ran::of(
        rig.command(&["subtitles", "film.srt", "--to", "fr"]).env("COPPICE_MODEL", "other").spawn().unwrap(),
    )
    .succeeded();
    assert_eq!(numbers(&rig), [[1]]);
    assert!(rig.read("film.fr.srt").ends_with("\non décharge.\n\n"));
}

#[test]
fn the_agent_translates_inside_the_workspace_and_a_rewind_takes_the_file_back() {
    let rig = rig_with(2);
    let entry = json!({ "source": "crate", "target": "crate" });
    let calls = in_turn(vec![
        Say::call("sub_glossary", json!({ "action": "add", "glossaryPath": "terms.json", "entry": entry })),
        Say::call(
            "sub_merge",
            json!({ "sourcePath": "film.srt", "outputPath": "half.vtt", "translation": "half.json" }),
        ),
        Say::call(
            "sub_translate",
            json!({ "path": "film.srt", "target": "fr", "outputPath": "../away.srt" }),
        ),
        Say::call(
            "sub_translate",
            json!({ "path": "film.srt", "target": "fr", "glossaryPath": "terms.json" }),
        ),
    ]);
    rig.write("half.json", r#"{"1": "Quand le bac arrive,"}"#);
    rig.model.respond_with(move |request| match request.tools().is_empty() {
        true => answer(translated(request)),
        false => calls(),
    });
    let core = rig.window();
    let session = core.new_session();
    core.turn(&session, "Translate the subtitles");
    wait_until("the agent is told", || {
        rig.model.requests().iter().any(|it| it.last_text().contains("2 of 2 cues done"))
    });
    core.wait_until_idle(&session);
    assert!(rig.results()[2].contains("outside the workspace"), "{:?}", rig.results());
    assert_eq!(rig.read("film.fr.srt"), expected(&film(2)));
    assert!(
        rig.read("half.vtt")
            .contains("dawn,\nQuand le bac arrive,\n\n00:00:06.002 --> 00:00:08.752\n[untranslated] we")
    );

    drop(core);
    let shown = rig.json(&["show", session.as_str()]);
    rig.json(&["rewind", session.as_str(), "--to", &text_of(&shown["messages"][0]["id"]), "--yes"]);
    assert!(!rig.exists("film.fr.srt"));
}

/// Gives the replies in turn, and then "Done.".
fn in_turn(replies: Vec<Say>) -> impl Fn() -> Say + Send + Sync {
    let replies = std::sync::Mutex::new(replies.into_iter());
    move || replies.lock().unwrap().next().unwrap_or_else(|| Say::text("Done."))
}

#[test]
#[ignore = "needs ffprobe"]
fn ffprobe_reads_the_same_times_in_each_result_as_in_its_source() {
    let rig = rig_with(200);
    rig.write("pilot.vtt", VTT);
    let times = |file: &str| {
        let options = ["-v", "error", "-of", "json", "-show_entries", "packet=pts_time,duration_time", file];
        let probed = Command::new("ffprobe").args(options).current_dir(rig.root()).output().unwrap();
        let probed: Value = serde_json::from_slice(&probed.stdout).unwrap();
        let packets = probed["packets"].as_array().unwrap().iter();
        let mut times: Vec<_> =
            packets.map(|it| (text_of(&it["pts_time"]), text_of(&it["duration_time"]))).collect();
        times.dedup();
        times
    };
    for (source, cues) in [("film.srt", 200), ("pilot.vtt", 3)] {
        assert_eq!(times(source).len(), cues);
        for layout in ["translation", "stacked", "interleaved"] {
            for output in ["out.srt", "out.vtt"] {
                rig.json(&["subtitles", source, "--to", "fr", "--layout", layout, "-o", output]);
                assert_eq!(times(output), times(source), "{source} as {layout} in {output}");
            }
        }
    }
}

#[test]
fn a_kill_in_mid_file_repeats_no_finished_request() {
    let start = ["subtitles", "film.srt", "--to", "fr", "--chunk-chars", "140", "--concurrency", "2"];
    let written = kill_at_each_entry(|| rig_with(12), &start, |_| "stop", |rig, _| rig.read("film.fr.srt"));
    assert_eq!(written, expected(&film(12)));
}

#[test]
fn a_short_sentence_must_be_translated_and_a_name_need_not_be() {
    let rig = rig_with(6);
    let source = film(6).replace("we unload crate 2 first.", "I love you.");
    rig.write("film.srt", source.replace("we unload crate 4 first.", "Leonardo da Vinci!"));
    rig.model.respond_with(|request| {
        let lazy =
            |(id, text): (String, String)| (id, text.replace("When", "Quand").replace("we un", "on dé"));
        answer(asked(request).into_iter().map(lazy))
    });
    assert_eq!(translate(&rig, &[]).code, 1);
    let written = rig.read("film.fr.srt");
    assert!(written.contains("[untranslated] I love you.") && written.contains("\nLeonardo"), "{written}");
}

#[test]
fn a_persons_file_is_still_theirs_when_it_is_restored_after_force() {
    let rig = rig_with(2);
    rig.write("film.fr.srt", "By a person");
    translate(&rig, &["--force"]).succeeded();
    rig.write("film.fr.srt", "By a person");
    translate(&rig, &[]).failed_with("is there already");
}

#[test]
fn the_agent_can_neither_force_an_output_nor_get_round_a_rule() {
    let rig = rig_with(2);
    rig.write("film.fr.srt", "By a person");
    std::fs::write(rig.home().join("permissions.rules"), "deny write(legal/)\n").unwrap();
    let start = |output: &str| {
        let params = json!({ "files": "film.srt", "to": "fr", "force": true, "output": output });
        Say::call("workflow", json!({ "action": "start", "preset": "subtitles", "params": params }))
    };
    let calls = in_turn(vec![start(""), start("legal/film.srt")]);
    rig.model.respond_with(move |request| match request.tools().is_empty() {
        true => answer(translated(request)),
        false => calls(),
    });
    let core = rig.window();
    core.turn(&core.new_session(), "Use a workflow");
    for words in ["is there already", "not done unasked"] {
        wait_until(words, || rig.model.requests().iter().any(|it| it.text().contains(words)));
    }
    assert!(rig.read("film.fr.srt") == "By a person" && !rig.exists("legal/film.srt"));
}

#[test]
fn a_rerun_that_fails_leaves_a_complete_output_alone() {
    let rig = rig_with(4);
    translate(&rig, &[]).succeeded();
    rig.model.respond_with(|request| {
        answer(translated(request).into_iter().filter(|(_, text)| !text.contains("crate 2")))
    });
    let mut rerun = rig.command(&["subtitles", "film.srt", "--to", "fr"]);
    assert_eq!(Ran::of(rerun.env("COPPICE_MODEL", "other").spawn().unwrap()).code, 1);
    assert_eq!(rig.read("film.fr.srt"), expected(&film(4)));
}

#[test]
fn two_words_left_amid_another_script_are_untranslated_and_a_kept_cue_is_reported() {
    let rig = Rig::new();
    let source = film(6).replace("we unload crate 2 first.", "Thank you.");
    rig.write("film.srt", source.replace("we unload crate 4 first.", "OK."));
    rig.model.respond_with(|request| {
        let lazy = |(id, text): (String, String)| {
            let text = if text.len() > 10 { format!("渡轮到了{id}") } else { text };
            (id, text)
        };
        answer(asked(request).into_iter().map(lazy))
    });
    let ran = rig.coppice(&["subtitles", "film.srt", "--to", "zh"]);
    assert!(ran.code == 1 && ran.out.contains("cue 4 at"), "{}", ran.out);
    let written = rig.read("film.zh.srt");
    assert!(written.contains("[untranslated] Thank you.") && written.contains("\nOK."), "{written}");
}

#[test]
fn an_export_never_replaces_its_source() {
    let (rig, source) = (Rig::new(), "1\r\n00:00:01,000 --> 00:00:02,000\r\nHello\r\n");
    rig.write("film.srt", source);
    let export = |to| Say::call("sub_export", json!({ "inputPath": "film.srt", "outputPath": to }));
    rig.start("Convert the subtitles", [export("./film.srt"), export("film.vtt")]);
    assert!(rig.results()[0].contains("would replace the source"), "{:?}", rig.results());
    assert!(rig.read("film.srt") == source && rig.read("film.vtt").contains("Hello"));
}
