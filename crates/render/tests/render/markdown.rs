use coppice_render::{MarkdownStream, markdown};

use super::*;

#[test]
fn github_markdown_is_rendered() {
    for (text, expected) in [
        ("# A *b* ~~c~~ `<d>`", "<h1>A <em>b</em> <del>c</del> <code>&lt;d&gt;</code></h1>"),
        ("3. a\n4. b", r#"<ol start="3"><li>a</li><li>b</li></ol>"#),
        ("- [x] a", r#"<ul><li><input type="checkbox" disabled checked> a</li></ul>"#),
        (
            "a|b\n-|-:\n1|2",
            r#"<div class="table"><table><thead><tr><th>a</th><th style="text-align:right">b</th></tr></thead><tbody><tr><td>1</td><td style="text-align:right">2</td></tr></tbody></table></div>"#,
        ),
        (
            "见 https://a.test/b_c，好",
            r#"<p>见 <a href="https://a.test/b_c" title="https://a.test/b_c">https://a.test/b_c</a>，好</p>"#,
        ),
        (
            "```rust,ignore\n// a\n```",
            r#"<div class="code"><div class="code-head"><span class="code-lang">rust</span></div><pre><code><span class="hl-comment">// a</span></code></pre></div>"#,
        ),
    ] {
        assert_eq!(markdown(text), expected);
    }
}

#[test]
fn nothing_runs_loads_or_hides() {
    for (text, expected) in [
        ("<script>\nalert(1)\n</script>", "<p>&lt;script&gt;<br>alert(1)<br>&lt;/script&gt;</p>"),
        ("a <img src=x> b", "<p>a &lt;img src=x&gt; b</p>"),
        ("[a](javascript:alert(1)) [b](//x.test) [c](file:///x) ![d](data:image/png,x)", "<p>a b c d</p>"),
        (
            "![](https://x.test/p)",
            r#"<p><a href="https://x.test/p" title="https://x.test/p">https://x.test/p</a></p>"#,
        ),
        ("`a\u{202e}\x1b`", "<p><code>a‹U+202E›␛</code></p>"),
    ] {
        assert_eq!(markdown(text), expected);
    }
}

#[test]
fn nesting_is_bounded() {
    for opener in ["> ", "- ", "*a **a "] {
        let (text, depth) =
            audit(&markdown(&format!("{}deep{}", opener.repeat(2_000), " a** a*".repeat(2_000))));
        assert!(text.contains("deep") && depth <= 36, "{opener} reaches {depth}");
    }
}

#[test]
fn code_gets_the_classes_of_its_language() {
    for (language, code, expected) in [
        (
            "rust",
            "fn go() -> Vec<u8> { 1 + \"a\" }",
            &[
                "keyword\">fn",
                "function\">go",
                "type\">Vec",
                "number\">1",
                "operator\">+",
                "string\">&quot;a",
            ][..],
        ),
        ("py", "x = None", &["constant\">None"]),
        ("html", "<a href=\"x\">", &["tag\">a", "attribute\">href"]),
        ("diff", "@@ -1 +1 @@\n-a\n+b", &["heading\">@@", "deleted\">-a", "inserted\">+b"]),
        ("shell", "echo 'a'", &["string\">'a'"]),
    ] {
        let html = markdown(&format!("```{language}\n{code}\n```"));
        assert!(expected.iter().all(|span| html.contains(&format!("<span class=\"hl-{span}"))), "{html}");
    }
}

#[test]
fn a_block_is_finished_once_the_next_has_a_whole_line() {
    fn moves_between_threads(_: &(impl Send + Sync)) {}
    let mut stream = MarkdownStream::default();
    moves_between_threads(&stream);
    assert_eq!(stream.push("a\n\nb"), (String::new(), "<p>a</p><p>b</p>".into()));
    assert_eq!(stream.push("\nc"), ("<p>a</p>".into(), "<p>b\nc</p>".into()));
}

#[test]
fn a_long_open_fence_streams_line_by_line() {
    let mut stream = MarkdownStream::default();
    let mut text = String::from("```rust\n/* a comment that spans\n");
    let (mut finished, mut tail) = stream.push(&text);
    let lines = (0..2_000).map(|line| if line == 1_000 { "*/\n" } else { "let a = 1;\n" });
    for delta in lines.chain(["``", "`\n", "After\n", "it"]) {
        text += delta;
        let pushed = stream.push(delta);
        (finished, tail) = (finished + &pushed.0, pushed.1);
        assert!(tail.lines().count() < 50, "only the end is drawn again");
    }
    let whole = (finished + &tail).replace(" continues", "");
    let whole = whole.replace(r#"</code></pre></div><div class="code continued"><pre><code>"#, "\n");
    assert_eq!(whole.matches("hl-number").count(), 999);
    assert_eq!(whole, markdown(&text));
}

fn soup(extra: &'static [&'static str]) -> impl Strategy<Value = String> {
    const PIECES: &[&str] = &[
        "\n",
        "\n",
        "\n",
        "\n\n",
        "\r\n",
        "\r",
        " ",
        "  ",
        "    ",
        "\t",
        "a",
        "树",
        "- ",
        "1. ",
        "2) ",
        "> ",
        "# ",
        "#",
        "---",
        "===",
        "*",
        "**",
        "~~",
        "`",
        "```",
        "```json\n",
        "~~~",
        "|",
        "| a | b |\n",
        "|-|:-:|\n",
        "[x] ",
        "[",
        "]",
        "](",
        ")",
        "![",
        "<",
        ">",
        "\"",
        "'",
        "\\",
        "&#x3c;",
        "&#27;",
        "<div>",
        "<script>",
        "</script>",
        "<!--",
        "-->",
        " onclick=",
        "javascript:",
        "https://a.test/",
        "a@b.test",
        "\u{202e}",
        "\0",
    ];
    prop::collection::vec(prop::sample::select([PIECES, extra].concat()), 0..40)
        .prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(seeded(2_000))]

    #[test]
    fn no_input_leaves_the_allow_list(text in soup(&["[a]: ", "[a]", "[a](https://a.test/", "[a](<https://\" x=\">)"])) {
        audit(&markdown(&text));
    }

    #[test]
    fn streamed_and_whole_agree_at_every_step(text in soup(&[]), size in 1..12_usize) {
        let mut stream = MarkdownStream::default();
        let (mut so_far, mut finished) = (String::new(), String::new());
        for delta in text.chars().collect::<Vec<_>>().chunks(size).map(String::from_iter) {
            let (html, tail) = stream.push(&delta);
            so_far += &delta;
            finished += &html;
            prop_assert_eq!(format!("{finished}{tail}"), markdown(so_far.strip_suffix('\r').unwrap_or(&so_far)), "{:?}", so_far);
        }
    }
}

#[test]
fn a_long_fence_that_arrives_at_once_is_handed_over_in_pieces() {
    let (finished, tail) = MarkdownStream::default().push(&format!("```\n{}", "a\n".repeat(40_010)));
    assert_eq!((finished.matches(" continues").count(), tail.lines().count()), (1_000, 10));
}

#[test]
fn mutated_markdown_stays_in_the_allow_list_whole_and_streamed() {
    let sample = "# 树 *a* **b**\n\n> 1. [x] [c](https://a.test/é \"t\") <b>\n>    - `d` https://b.test\n\n\
        | e | f |\n|:-:|--:|\n| ~~g~~ | ![h][i] |\n\n```diff\n+j\n-k\n```\n\n[i]: mailto:a@b.test\n";
    coppice_testkit::fuzz(&[sample], |text| {
        audit(&markdown(text));
        let (mut stream, characters) = (MarkdownStream::default(), Vec::from_iter(text.chars()));
        for delta in characters.chunks(characters.len() / 5 + 1) {
            let (finished, tail) = stream.push(&String::from_iter(delta));
            audit(&(finished + &tail).replace(" continues", "").replace(" continued", ""));
        }
    });
}
