//! Fetching and searching, against sites on loopback.

use std::{io::Write, process::Stdio};

use coppice_testkit::{Say, Site};
use serde_json::json;

use crate::rig::*;

const SEARCH_KEY: &str = "search-key-0123456789";

fn fetch(site: &Site, path: &str) -> Say {
    Say::call("web_fetch", json!({ "url": format!("{}{path}", site.url) }))
}

fn search(query: &str) -> Say {
    Say::call("web_search", json!({ "queries": [query] }))
}

fn redirect(to: &str) -> (String, Vec<u8>) {
    (format!("302 Found\r\nLocation: {to}"), Vec::new())
}

/// Answers as each of the three services does.
pub fn search_service() -> Site {
    Site::start(|path| {
        let answer = match path.starts_with("/res/v1/web/search?") {
            true => json!({ "web": { "results": [
                { "title": "Coppicing", "url": "https://example.com/a", "description": "Cut &amp; <strong>grown</strong> again" },
            ] } }),
            false => json!({ "results": [
                { "title": "Coppicing", "url": "https://example.com/a", "content": "Cut & grown again" },
                { "title": "No page", "url": "javascript:1" },
            ] }),
        };
        Site::page("application/json", answer.to_string())
    })
}

#[test]
fn pages_become_markdown_within_limits() {
    let rig = Rig::new();
    let site = Site::start(|path| match path {
        "/moved" => redirect("/page"),
        "/loop" => redirect("/loop"),
        "/file" => redirect("file:///nothing"),
        "/away" => redirect("http://elsewhere.invalid/a"),
        "/page" => {
            Site::page("text/html", "<script>evil()</script><h1>Title</h1><p>A <a href='/b'>link</a></p>")
        }
        "/gbk" => Site::page("text/plain; charset=GBK", [0xc4, 0xe3, 0xba, 0xc3]),
        "/meta" => Site::page("text/html", *b"<meta charset=gbk><p>\xc4\xe3\xba\xc3"),
        "/deep" => Site::page("text/html", format!("<p>Top</p>{}", "<div>".repeat(2000))),
        "/image" => Site::page("image/png", "x"),
        "/huge" => Site::page("text/plain", vec![b'x'; 11 << 20]),
        _ => ("404 Not Found".into(), b"Gone".into()),
    });
    let cases = [
        ("/moved", "/page:\n\n# Title\n\nA [link](/b)"),
        ("/gbk", "你好"),
        ("/meta", "你好"),
        ("/deep", "Top"),
        ("/away", "Fetch http://elsewhere.invalid/a"),
        ("/loop", "more than 10"),
        ("/file", "must start with http"),
        ("/image", "image/png, not text"),
        ("/huge", "larger than 10 MiB"),
        ("/none", "404 Not Found.\n\nGone"),
    ];
    rig.script(cases.map(|(path, _)| fetch(&site, path)));
    rig.json(&["run", "--permission", "danger-full-access", "Read"]);
    assert_eq!(rig.results().len(), cases.len());
    for (result, (path, words)) in rig.results().iter().zip(cases) {
        assert!(result.contains(words), "{path}: {result}");
    }
}

#[test]
fn a_private_address_needs_approval_and_a_redirect_to_another_needs_it_again() {
    let rig = Rig::new();
    let inner = Site::start(|_| Site::page("text/plain", "Inside"));
    let by_name = Say::call("web_fetch", json!({ "url": inner.url.replace("127.0.0.1", "localhost") }));
    rig.start("Read", [fetch(&inner, "/"), by_name]);
    assert!(rig.results().iter().all(|result| result.contains("on this machine")), "{:?}", rig.results());

    let target = inner.url.clone();
    let outer = Site::start(move |_| redirect(&target));
    let window = rig.window();
    let session = window.new_session();
    rig.script([fetch(&outer, "/")]);
    window.send(&session, "Read", Default::default());
    for (site, allow) in [(&outer, true), (&inner, false)] {
        let asked = || window.detail(&session).approval.filter(|it| it.subject == format!("{}/", site.url));
        coppice_testkit::wait_until("it asks", || asked().is_some());
        window.call(coppice_protocol::AnswerApproval {
            session: session.clone(),
            approval: asked().unwrap().id,
            allow,
        });
    }
    window.wait_until_idle(&session);
    assert_eq!((outer.requests().len(), inner.requests().len()), (1, 0));
}

#[test]
fn each_service_is_asked_in_its_own_way_and_the_network_switch_holds() {
    let (rig, site) = (Rig::new(), search_service());
    rig.start("Search", [search("wood")]);
    assert!(
        rig.results()[0].contains("No search service")
            && !rig.model.last_request().tools().contains(&"web_search".into())
    );

    for (service, parts) in [
        (
            "brave",
            [
                "GET /res/v1/web/search?q=wood+%26+ash&count=8 ",
                &format!("x-subscription-token: {SEARCH_KEY}"),
            ],
        ),
        ("Tavily", [r#""query":"wood & ash""#, &format!("authorization: Bearer {SEARCH_KEY}")]),
        ("searxng", ["GET /search?q=wood+%26+ash&format=json ", "accept: application/json"]),
    ] {
        let mut child =
            rig.command(&["web", "use", service, "--url", &site.url]).stdin(Stdio::piped()).spawn().unwrap();
        _ = writeln!(child.stdin.take().unwrap(), "{SEARCH_KEY}");
        assert!(!Ran::of(child).succeeded().out.contains(SEARCH_KEY));
        rig.start("Search", [search("wood & ash")]);
        assert_eq!(
            rig.results(),
            ["## wood & ash\n- Coppicing\n  https://example.com/a\n  Cut & grown again"]
        );
        assert!(rig.model.last_request().tools().contains(&"web_search".into()));
        let request = site.requests().pop().unwrap();
        assert!(parts.iter().all(|part| request.contains(part)), "{request}");
    }

    rig.write(rig.home().join("config.toml"), "network = false");
    rig.start("Search", [search("wood"), fetch(&site, "/")]);
    assert!(
        rig.results().iter().all(|result| result.contains("network is switched off")),
        "{:?}",
        rig.results()
    );
    assert_eq!(site.requests().len(), 3);
}
