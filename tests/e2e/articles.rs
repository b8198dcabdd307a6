//! The article pipeline, from the command line.

use coppice_testkit::{
    Received, Say, Site,
    article::{PARAMS, Sample, draft_path},
};
use serde_json::{Value, json};

use crate::{
    rig::{Rig, edit, read, text_of},
    workflows::harness::{answer, assert_status, calls_then, kill_at_each_entry, member, told, workflow},
};

pub type Turn = (Vec<Say>, Value);

/// A rig whose model plays the sample, except where `differently` changes a member's turn.
pub fn rig_for(sample: Sample, differently: impl Fn(&str, &str, &mut Turn) + Send + Sync + 'static) -> Rig {
    let rig = Rig::new();
    play(&rig, sample, differently);
    rig
}

fn play(rig: &Rig, sample: Sample, differently: impl Fn(&str, &str, &mut Turn) + Send + Sync + 'static) {
    for (path, text) in sample.pages().into_iter().filter(|(path, _)| !path.contains("://")) {
        rig.write(path, text);
    }
    rig.model.respond_with(move |request| {
        let (member, prompt) = (member(request), told(request));
        let mut turn = sample.turn(&member, &prompt);
        differently(&member, &prompt, &mut turn);
        calls_then(request, turn.0, &turn.1.to_string())
    });
}

pub fn rewording(prompt: &str, old: &str, new: &str) -> Vec<Say> {
    vec![read(draft_path(prompt)), edit(draft_path(prompt), old, new)]
}

fn start(rig: &Rig, more: &[&str]) -> Value {
    workflow(rig, &[&["start", "article", "topic=Street trees"], &PARAMS[..], more].concat())
}

fn path(run: &Value, file: &str) -> String {
    format!("run/{}/{file}", text_of(&run["id"]))
}

#[track_caller]
fn at_gate(run: Value, title: &str) -> Value {
    assert_status(&run, "waiting");
    assert_eq!(run["gates"][0]["title"], title, "{:#}", run["gates"]);
    run
}

fn approve_until(rig: &Rig, mut run: Value, title: &str) -> Value {
    while run["gates"][0]["title"] != title {
        run = answer(rig, &run, "approve");
    }
    run
}

fn requests_of(rig: &Rig, wanted: &str) -> Vec<Received> {
    rig.model.requests().into_iter().filter(|request| member(request) == wanted).collect()
}

fn change(rig: &Rig, path: &str, old: &str, new: &str) {
    assert!(rig.read(path).contains(old), "{path} lacks {old}");
    rig.write(path, rig.read(path).replace(old, new));
}

#[test]
fn a_chinese_article_passes_four_checkpoints_and_every_check_whenever_it_is_killed() {
    let arguments = [&["workflow", "start", "article", "topic=行道树", "language=zh"], &PARAMS[..]].concat();
    let outcome = |rig: &Rig, run: &Value| {
        let view = rig.json(&["article", &text_of(&run["id"])]);
        let human = run["steps"].as_array().unwrap().iter().filter(|step| step["kind"] == "human").count();
        (rig.read(path(run, "final/article.md")), view, human)
    };
    let prepare = || rig_for(Sample::in_files(true), |_, _, _| {});
    let (text, view, human) = kill_at_each_entry(prepare, &arguments, |_| "approve", outcome);
    assert_eq!(human, 4);
    let checks = view["checks"].as_array().unwrap();
    assert_eq!(checks.iter().filter(|check| check["faults"] == json!([])).count(), 23, "{checks:#?}");
    for part in [
        "![图 1](figure-1.svg)",
        "## 参考文献",
        "- [D02] 榆津观测站. 夏季调查[Z]. 2025. notes/survey.txt (可信度 A)",
        "## AI 使用声明",
    ] {
        assert!(text.contains(part), "{part} is not in {text}");
    }
    assert_eq!(json!([view["review"]["total"], view["review"]["band"]]), json!([23, "minor"]));
    // Both fields, the style, and (23 - 16) / 14 of the score's fifth.
    assert_eq!(view["review"]["journals"][0]["name"], "地理学报");
    assert!((view["review"]["journals"][0]["fit"].as_f64().unwrap() - 0.9).abs() < 1e-9);
}

#[test]
fn a_card_needs_its_quotation_in_a_fetched_page_and_private_words_stay_home() {
    let site = Site::start(|path| {
        let pages = Sample { place: String::new(), ..Sample::in_files(false) }.pages();
        match pages.iter().find(|(name, _)| name == path) {
            Some((_, text)) => Site::page("text/html", format!("<p>{}</p>", text.replace('\n', "</p><p>"))),
            None => Site::page("application/json", r#"{"results": []}"#),
        }
    });
    let rig = Rig::new();
    rig.coppice(&["web", "use", "searxng", "--url", &site.url]).succeeded();
    play(
        &rig,
        Sample { place: site.url.clone(), ..Sample::in_files(false) },
        |member, prompt, (calls, reply)| {
            if member == "data" && prompt.contains("Find the evidence") {
                calls.push(Say::call("web_search", json!({ "queries": ["project acorn budget"] })));
                calls.push(Say::call("web_search", json!({ "queries": ["birch lane"] })));
                let cards = &mut reply["cards"];
                cards[1]["value"] = json!(30.8);
                cards[2]["sources"][0]["quote"] = json!("Streets with mature trees were the coolest of all.");
                let mut unfetched = cards[0].clone();
                unfetched["sources"][0]["location"] =
                    json!(format!("{}x", text_of(&cards[0]["sources"][0]["location"])));
                cards.as_array_mut().unwrap().push(unfetched);
            }
        },
    );
    let run = start(&rig, &["--permission", "danger-full-access"]);
    assert!(site.requests().is_empty(), "nothing is searched before the brief is approved");
    change(&rig, &path(&run, "brief.md"), "of searches\n", "of searches\r\n* Birch Lane\r\n");
    let run = at_gate(answer(&rig, &run, "approve"), "Approve the outline");

    let scout = requests_of(&rig, "data").last().unwrap().text();
    for refusal in ["The value 30.8 is not in", "The quotation is not in", "was not fetched", "keeps private"]
    {
        assert!(scout.contains(refusal), "{refusal} is not in {scout}");
    }
    assert!(
        site.requests().iter().any(|it| it.contains("q=street"))
            && !["acorn", "birch"].iter().any(|word| site.requests().concat().contains(word))
    );
    let cards = rig.json(&["article", &text_of(&run["id"])])["cards"].take();
    let ids: Vec<_> = cards.as_array().unwrap().iter().map(|card| text_of(&card["id"])).collect();
    assert_eq!(ids, ["L01", "L02", "D01", "D02", "D03", "C01"]);
    assert_eq!(cards[4]["quotes"][0][1], "Streets with mature trees reached 32.1 degrees in July.");
}

#[test]
fn a_dry_search_and_a_failed_audit_go_to_the_author_and_the_auditor_cannot_edit() {
    let site = Site::start(|_| Site::page("text/plain", "Never read"));
    let url = site.url.clone();
    let rig = rig_for(Sample::in_files(true), move |member, _, (calls, reply)| {
        if member == "auditor" {
            *calls = vec![crate::rig::write("notes/survey.txt", "Forged")];
            reply["items"][3] = json!({ "id": "G3", "note": "One road is not a town.", "severity": "P1" });
        }
        if member == "cases" {
            calls.push(Say::call("web_fetch", json!({ "url": url })));
        }
    });
    let run = answer(&rig, &start(&rig, &["language=zh", "web=false", "least_data=4"]), "approve");
    let run = at_gate(run, "The evidence is not complete");
    assert_eq!(
        run["gates"][0]["findings"],
        json!([{ "code": "P1 I1", "text": "Only 3 of 4 cards were found for: data" }])
    );
    assert_eq!(requests_of(&rig, "data").len(), 3, "one round with cards, and two with nothing new");
    assert!(requests_of(&rig, "cases")[1].text().contains("allows no web access for this article"));
    assert!(site.requests().is_empty());

    let run = approve_until(&rig, answer(&rig, &run, "waive"), "The draft does not pass its audit");
    let revisions =
        requests_of(&rig, "writer").iter().filter(|it| told(it).contains("One road is not a town.")).count();
    assert_eq!(revisions, 2);
    assert_ne!(rig.read("notes/survey.txt"), "Forged");
    assert!(
        !requests_of(&rig, "auditor")[0]
            .tools()
            .iter()
            .any(|tool| ["write", "edit", "bash"].contains(&&**tool))
    );

    let run = at_gate(answer(&rig, &run, "waive"), "Approve the article");
    assert!(rig.read(path(&run, "final/delivery.md")).contains("- G3: One road is not a town."));
    let report = rig.coppice(&["article", &text_of(&run["id"])]).succeeded().out;
    assert!(report.contains("21 checks pass") && report.contains("P0 E4 (waived)"), "{report}");
}

#[test]
fn an_edit_after_approval_reopens_the_gate_and_is_never_lost() {
    let rig = rig_for(Sample::in_files(true), |member, prompt, (calls, _)| {
        if member == "writer" && prompt.contains("Be bolder") {
            *calls = rewording(prompt, "结论并不宏大", "结论很明确");
        }
    });
    let run = approve_until(&rig, start(&rig, &["language=zh"]), "Add your insight");
    let id = text_of(&run["id"]);
    change(&rig, &path(&run, "analysis/outline.md"), "It is one road.", "It is one road, and a short one.");
    let run = at_gate(answer(&rig, &run, "approve"), "Approve the outline");
    let run = at_gate(answer(&rig, &run, "approve"), "Approve the article");
    assert!(requests_of(&rig, "writer").iter().any(|request| told(request).contains("and a short one")));

    let article = path(&run, "final/article.md");
    change(&rig, &article, "反对意见也有道理", "反对者说得对");
    let run = at_gate(workflow(&rig, &["answer", &id, "reject", "-m", "Be bolder"]), "Approve the article");
    assert!(rig.read(&article).contains("反对者说得对") && rig.read(&article).contains("结论很明确"));
    assert_eq!(rig.read(&article).matches("figure-1.svg").count(), 1);
    assert_status(&answer(&rig, &run, "approve"), "complete");

    // As an editor on Windows saves it.
    rig.write(
        &article,
        format!("\u{feff}{}", rig.read(&article).replace("少种一些", "少种一半").replace('\n', "\r\n")),
    );
    assert_eq!(rig.coppice(&["article", &id]).code, 1);
    rig.coppice(&["article", &id, "--export"]).failed_with("final/article.md does not match its hash");
    let run = at_gate(workflow(&rig, &["resume", &id]), "Approve the article");
    assert_status(&answer(&rig, &run, "approve"), "complete");
    let zip = text_of(&rig.json(&["article", &id, "--export"])["path"]);
    let bytes = String::from_utf8_lossy(&std::fs::read(rig.root().join(zip)).unwrap()).into_owned();
    for name in ["final/article.md", "final/figure-1.svg", "final/SHA256SUMS", "data/cards.md", "sources/"] {
        assert!(bytes.contains(name), "{name} is not in the zip");
    }
}

#[test]
fn three_habits_get_one_revision_and_a_rewound_draft_is_no_longer_audited() {
    let rig = rig_for(Sample::in_files(true), |member, prompt, (calls, reply)| {
        let cliches = "赋能抓手闭环破局沉淀，高度重视，砥砺前行，保驾护航";
        match member {
            "writer" if prompt.contains("<insight>") => *calls = rewording(prompt, "结论并不宏大", cliches),
            "writer" if prompt.contains("[G14] Buzzwords") => {
                *calls = rewording(prompt, cliches, "结论很简单")
            }
            "auditor" => reply["personal_voice"] = json!(false),
            _ => {}
        }
    });
    let run = approve_until(&rig, start(&rig, &["language=zh"]), "Add your insight");
    let first = text_of(&rig.json(&["snapshot"])["checkpoint"]);
    let run = at_gate(
        workflow(&rig, &["answer", &text_of(&run["id"]), "approve", "-m", "Rouse them"]),
        "Approve the article",
    );
    assert!(
        rig.read(path(&run, "drafts/v2.md")).contains("赋能")
            && rig.read(path(&run, "final/article.md")).contains("结论很简单")
    );
    assert_eq!(requests_of(&rig, "auditor").len(), 2, "the revised draft is audited again");

    rig.json(&["rollback", &first, &path(&run, "drafts/draft.md"), "--yes"]);
    assert_status(&workflow(&rig, &["status"]), "paused");
    let report = rig.coppice(&["article", &text_of(&run["id"])]);
    assert!(report.code == 1 && report.out.contains("The draft changed after its audit."), "{report:?}");
}
