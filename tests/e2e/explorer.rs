//! The file tree and its previews.

use coppice_host::Caller;
use coppice_protocol::{ErrorCode, GetFileLines, GetFilePreview, GetFileTree, RenderedFile};

use crate::rig::Rig;

#[test]
fn only_open_folders_are_listed_and_only_news_is_sent() {
    let rig = Rig::new();
    for path in ["b.txt", "A.txt", "src/main.rs", "src/closed/x", "built/y", ".git/HEAD"] {
        rig.write(path, "");
    }
    rig.write(".gitignore", "built\n");
    let core = rig.window();
    let workspace = core.detail(&core.new_session()).summary.workspace;
    let open = ["src/", "built/", "gone/"].map(String::from).to_vec();
    let request = |known| GetFileTree { workspace: workspace.clone(), open: open.clone(), known };
    let tree = core.call(request(None)).unwrap();
    let rows: Vec<_> =
        tree.entries.iter().map(|it| format!("{}{}", if it.ignored { "!" } else { "" }, it.path)).collect();
    assert_eq!(
        rows,
        ["!built/", "!built/y", "src/", "src/closed/", "src/main.rs", ".gitignore", "A.txt", "b.txt"]
    );

    assert_eq!(core.call(request(Some(tree.version))), None);
    rig.write("src/new.rs", "");
    assert!(core.call(request(Some(tree.version))).is_some());
    let as_program = core.runtime.block_on(core.host.call(Caller::Program, request(None)));
    assert_eq!(as_program.unwrap_err().code, ErrorCode::Forbidden);
}

#[test]
fn every_kind_of_file_has_a_preview_and_none_leads_outside() {
    let rig = Rig::new();
    rig.write("a.rs", "\u{feff}fn a() {}\r\n// <b>\r\n");
    rig.write("README.MD", "# Title\n<script>x</script>");
    rig.write("picture", b"\x89PNG\0\0");
    rig.write("data.bin", b"\0\x01");
    rig.write("large.log", format!("{}\n", "x".repeat(1023)).repeat(9000));
    rig.write(rig.path().join("outside"), "");
    std::os::unix::fs::symlink(rig.path().join("outside"), rig.root().join("link")).unwrap();
    let core = rig.window();
    let workspace = core.detail(&core.new_session()).summary.workspace;
    let ask = |path: &str| {
        core.try_call(GetFilePreview { workspace: workspace.clone(), path: path.into(), known: None })
    };
    let preview = |path| ask(path).unwrap().unwrap();

    let lines =
        core.call(GetFileLines { workspace: workspace.clone(), path: "a.rs".into(), offset: 0, limit: 9 });
    assert!(
        lines[0].starts_with("<span class=\"hl-keyword\">fn") && lines[1].ends_with("&lt;b&gt;</span>"),
        "{lines:?}"
    );
    let is_safe = |html: &str| html.contains("Title</h1>") && !html.contains("<script");
    assert!(matches!(preview("README.MD").rendered, Some(RenderedFile::Markdown(html)) if is_safe(&html)));
    assert!(
        matches!(preview("picture").rendered, Some(RenderedFile::Image(url)) if url.starts_with("data:image/png"))
    );
    assert_eq!((preview("data.bin").lines, preview("data.bin").rendered), (None, None));
    let large = preview("large.log");
    assert_eq!((large.lines, large.is_cut), (Some(8192), true));
    assert_eq!(["link", "../outside"].map(|path| ask(path).unwrap_err().code), [ErrorCode::Forbidden; 2]);
    assert_eq!(ask("missing").unwrap_err().code, ErrorCode::NotFound);
}
