//! An entry as an Open Knowledge Format file. Coppice's own keys follow the format's.

use coppice_protocol::{EventId, SessionId, VaultEntry, VaultKind, VaultReview};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::notes::{self, Document};

const SLUG_CHARS: usize = 50;

/// Lower-case words joined by hyphens, in any script.
pub fn slug(text: &str) -> String {
    let text = text.to_lowercase();
    let words: Vec<_> = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    words.join("-").chars().take(SLUG_CHARS).collect::<String>().trim_end_matches('-').to_owned()
}

/// The same for two entries of one project that say the same.
pub fn fingerprint(entry: &VaultEntry) -> String {
    notes::digest(format!("{}:{}", entry.kind.name(), entry.content.trim().to_lowercase()))
}

pub fn write(entry: &VaultEntry, project: &str) -> String {
    let name = entry.kind.name();
    let keys = [
        ("title", json!(entry.title)),
        ("description", json!(entry.title)),
        ("tags", json!(entry.tags)),
        ("timestamp", json!(entry.timestamp)),
        ("project", json!(project)),
        ("openspec_change_id", json!(entry.change_id)),
        ("confidence", json!(entry.confidence)),
        ("review", json!(entry.review)),
        ("session", json!(entry.session)),
        ("messages", json!(entry.messages)),
        ("turns", json!(entry.turns)),
    ];
    // JSON is YAML, and keeps a model's text from being read as anything but text.
    let front: String = keys
        .iter()
        .filter(|(_, value)| !value.is_null())
        .map(|(key, value)| format!("{key}: {value}\n"))
        .collect();
    format!("---\ntype: {}{}\n{front}---\n\n{}\n", name[..1].to_uppercase(), &name[1..], entry.content)
}

/// A key that is missing or odd takes its default, so a file from another hand is still an entry.
pub fn read(kind: VaultKind, path: String, document: &Document) -> VaultEntry {
    let front: Value =
        serde_saphyr::from_str_with_options(document.front_matter(), notes::small_yaml()).unwrap_or_default();
    let text = |key| front[key].as_str().map(str::to_owned);
    let content = document.text();
    VaultEntry {
        path,
        kind,
        title: text("title").or(text("description")).unwrap_or_else(|| coppice_store::excerpt(&content, 100)),
        content,
        tags: Vec::deserialize(&front["tags"]).unwrap_or_default(),
        confidence: front["confidence"].as_f64(),
        change_id: text("openspec_change_id"),
        timestamp: text("timestamp").unwrap_or_default(),
        review: VaultReview::deserialize(&front["review"]).unwrap_or_default(),
        session: text("session").map(SessionId),
        messages: Vec::<EventId>::deserialize(&front["messages"]).unwrap_or_default(),
        turns: Vec::deserialize(&front["turns"]).unwrap_or_default(),
        rewound: front["rewound"] == true,
        unsent: front["unsent"] == true,
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(8), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn an_entry_reads_back_whatever_its_title(title in r#"[a-z#:'"\\{}\[\]&*!|>%@ 坑-]{1,20}"#) {
            let entry = VaultEntry { title, content: "---".into(), review: VaultReview::Pending, confidence: Some(0.5), ..VaultEntry::default() };
            prop_assert_eq!(read(entry.kind, String::new(), &Document(write(&entry, "app"))), entry);
        }
    }
}
