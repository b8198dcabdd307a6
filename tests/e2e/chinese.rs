//! The core speaks English, and the window translates it from `ui/locales/zh/*.txt`.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

/// Their errors never reach the window.
const ELSEWHERE: [&str; 5] = ["bench", "cli", "serve", "testkit", "xtask"];
const MAKERS: [&str; 4] = ["Error::invalid(", "Error::not_found(", "Error::new(", ".with_hint("];

fn files(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let inside = |path: PathBuf| if path.is_dir() { files(&path, extension) } else { vec![path] };
    paths.flat_map(inside).filter(|path| path.extension().is_some_and(|it| it == extension)).collect()
}

/// The text with which the arguments start, after a code. Each value in it reads `{}`.
fn first_text(arguments: &str) -> Option<String> {
    let (before, literal) = arguments.split_once('"')?;
    let before = before.trim().trim_end_matches("format!(");
    if before.matches(',').count() > 1 || !before.chars().all(|it| it.is_alphabetic() || ":, \n".contains(it))
    {
        return None;
    }
    let (mut text, mut rest) = (String::new(), literal.chars().peekable());
    loop {
        match rest.next()? {
            '"' => return Some(text),
            '\\' => match rest.next()? {
                '\n' => while rest.next_if_eq(&' ').is_some() {},
                'n' => text.push('\n'),
                other => text.push(other),
            },
            brace @ ('{' | '}') if rest.next_if_eq(&brace).is_some() => text.push(brace),
            '{' => text += rest.find(|it| *it == '}').map(|_| "{}")?,
            other => text.push(other),
        }
    }
}

/// The lines of each message and hint that is written where its error is made.
fn error_lines(source: &str) -> Vec<String> {
    let source = source.split("#[cfg(test)]").next().unwrap();
    let texts = MAKERS.iter().flat_map(|maker| source.split(maker).skip(1)).filter_map(first_text);
    // One that starts with a small letter is a piece of a longer message.
    let is_sentence = |line: &&str| {
        let words = line.split(' ').filter(|word| word.contains(char::is_alphabetic));
        words.count() > 2 && !line.starts_with(char::is_lowercase)
    };
    texts.flat_map(|text| text.lines().filter(is_sentence).map(str::to_owned).collect::<Vec<_>>()).collect()
}

#[test]
fn every_error_of_the_core_has_a_translation() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let read = |path: &PathBuf| fs::read_to_string(path).unwrap();
    let catalogue: String =
        files(&root.join("ui/locales/zh"), "txt").iter().map(|it| read(it) + "\n").collect();
    let known: BTreeSet<_> = catalogue.lines().collect();

    let crates = fs::read_dir(root.join("crates")).unwrap().map(|entry| entry.unwrap().path());
    let sources = crates
        .filter(|path| path.is_dir() && !ELSEWHERE.iter().any(|name| path.ends_with(name)))
        .flat_map(|path| files(&path.join("src"), "rs"))
        .filter(|path| !path.ends_with("tests.rs"));
    let lines: BTreeSet<_> = sources.flat_map(|path| error_lines(&read(&path))).collect();
    assert!(lines.contains("The provider \"{}\" is not set up."), "errors are no longer made in these ways");

    let lacking: Vec<_> = lines.iter().map(String::as_str).filter(|line| !known.contains(line)).collect();
    assert!(lacking.is_empty(), "add these to a .txt file in ui/locales/zh:\n{}", lacking.join("\n"));
}
