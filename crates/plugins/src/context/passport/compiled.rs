//! A passport as the text that a model starts from.

use coppice_protocol::Passport;
use serde_json::Value;

pub fn handoff_prompt(id: &str) -> String {
    format!(
        "Take over task passport {id}. Open it, rely only on its proven facts, and go on with its next steps."
    )
}

fn bounded(text: &str, limit: usize) -> String {
    let text = text.trim();
    text.char_indices().nth(limit).map_or_else(|| text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
}

fn line(element: &Value) -> String {
    let notes = ["why", "source", "verified_by", "verified_on", "scope"].into_iter().filter_map(|key| {
        let text = element[key].as_str().filter(|text| !text.is_empty())?;
        Some(format!(" ({}: {})", key.replace('_', " "), bounded(text, 300)))
    });
    format!("\n- {}{}", bounded(&Passport::wording(element), 700), notes.collect::<String>())
}

pub fn context(passport: &Passport) -> String {
    let (proven, unproven): (Vec<_>, Vec<_>) =
        passport.list("facts").iter().partition(|fact| Passport::is_proven(fact));
    let all = |key| passport.list(key).iter().collect::<Vec<_>>();
    let mut text = format!(
        "Task passport {}, version {}: {}\nGoal: {}\nCurrent state: {}",
        passport.id(),
        passport.version(),
        bounded(passport.title(), 200),
        bounded(passport.text("goal"), 700),
        bounded(passport.text("current_state"), 1200)
    );
    let parts = [
        ("Proven facts", proven, 12, true),
        ("Unproven facts, to check before you rely on them", unproven, 12, true),
        ("Decisions", all("decisions"), 8, true),
        ("Artifacts", all("artifacts"), 12, true),
        ("Next steps", all("next_steps"), 10, false),
    ];
    for (heading, elements, most, newest) in parts.into_iter().filter(|part| !part.1.is_empty()) {
        let omitted = elements.len().saturating_sub(most);
        text += &format!("\n\n{heading}:");
        text.extend(elements.into_iter().skip(if newest { omitted } else { 0 }).take(most).map(line));
        text.extend((omitted > 0).then(|| format!("\n- [{omitted} more are left out]")));
    }
    text
}
