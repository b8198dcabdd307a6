use crate::html::push_visible;

/// Terminal output as plain text: no escapes, and no control characters but `\n` and `\t`.
/// Text after a `\r` takes the place of its line, as a progress bar's does.
pub fn plain(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        let content = line.trim_end_matches('\n');
        let shown = content.rsplit('\r').map(without_escapes).find(|shown| !shown.is_empty());
        for character in shown.unwrap_or_default().chars().filter(|&c| c == '\t' || !c.is_control()) {
            push_visible(&mut plain, character);
        }
        plain.push_str(&line[content.len()..]);
    }
    plain
}

/// Takes one line, so that an unfinished escape cannot swallow the rest of the output.
fn without_escapes(line: &str) -> String {
    if !line.contains('\x1b') {
        return line.into();
    }
    // The stripper would drop tabs.
    line.split('\t').map(strip_ansi_escapes::strip_str).collect::<Vec<_>>().join("\t")
}
