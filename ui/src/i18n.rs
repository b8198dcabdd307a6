//! Text in the person's language, from the Fluent files in `locales/`.
//!
//! Looking up a text is not reactive: a change of language mounts the whole page again.

use std::cell::{Cell, RefCell};

use coppice_protocol::Language;
use fluent_bundle::{FluentArgs, FluentBundle, FluentResource};

/// `t!("key")`, or `t!("key", count = 3)`.
macro_rules! t {
    ($key:literal) => {
        $crate::i18n::text($key, None)
    };
    ($key:literal, $($name:ident = $value:expr),+ $(,)?) => {{
        let mut arguments = fluent_bundle::FluentArgs::new();
        $(arguments.set(stringify!($name), $value);)+
        $crate::i18n::text($key, Some(&arguments))
    }};
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Locale {
    En,
    Zh,
}

impl Locale {
    pub fn choose(language: Language, system: &str) -> Self {
        match language {
            Language::Zh => Self::Zh,
            Language::System if system.starts_with("zh") => Self::Zh,
            Language::En | Language::System => Self::En,
        }
    }

    pub fn tag(self) -> &'static str {
        match self {
            Self::En => "en",
            Self::Zh => "zh-CN",
        }
    }

    fn source(self) -> &'static str {
        match self {
            Self::En => include_str!(concat!(env!("OUT_DIR"), "/en.ftl")),
            Self::Zh => include_str!(concat!(env!("OUT_DIR"), "/zh.ftl")),
        }
    }

    fn bundle(self) -> FluentBundle<FluentResource> {
        let tag: unic_langid::LanguageIdentifier = self.tag().parse().expect("a valid language tag");
        let mut bundle = FluentBundle::new(vec![tag]);
        bundle.set_use_isolating(false);
        let resource = FluentResource::try_new(self.source().to_owned()).expect("valid Fluent files");
        bundle.add_resource(resource).expect("no key defined twice");
        bundle
    }

    pub fn activate(self) {
        LOCALE.set(self);
        BUNDLE.set(self.bundle());
    }
}

thread_local! {
    static LOCALE: Cell<Locale> = const { Cell::new(Locale::En) };
    static BUNDLE: RefCell<FluentBundle<FluentResource>> = RefCell::new(Locale::En.bundle());
}

pub fn locale() -> Locale {
    LOCALE.get()
}

pub fn text(key: &str, arguments: Option<&FluentArgs>) -> String {
    lookup(key, arguments).unwrap_or_else(|| key.to_owned())
}

/// For things that the core names, such as commands: our text if there is one, else the core's.
pub fn text_or(key: &str, fallback: &str) -> String {
    lookup(key, None).unwrap_or_else(|| fallback.to_owned())
}

fn lookup(key: &str, arguments: Option<&FluentArgs>) -> Option<String> {
    BUNDLE.with_borrow(|bundle| {
        let pattern = bundle.get_message(key)?.value()?;
        Some(bundle.format_pattern(pattern, arguments, &mut Vec::new()).into_owned())
    })
}

#[cfg(test)]
mod tests {
    use std::{collections::BTreeSet, fs, path::Path};

    use super::*;

    /// Keys that are put together from a name.
    const COMPOSED: [&str; 8] =
        ["runs-log-", "article-", "claims-", "action-", "command-", "plugin-", "tool-", "tour-"];

    fn defined(locale: Locale) -> BTreeSet<String> {
        let bundle = locale.bundle();
        let keys = locale.source().lines().filter_map(|line| Some(line.split_once(" =")?.0));
        keys.filter(|key| bundle.has_message(key)).map(str::to_owned).collect()
    }

    fn used(folder: &Path) -> BTreeSet<String> {
        let mut keys = BTreeSet::new();
        for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            if path.is_dir() {
                keys.extend(used(&path));
            } else if !path.ends_with("i18n.rs") {
                let source = fs::read_to_string(path).unwrap();
                for (at, _) in source.match_indices("t!(") {
                    if !source[..at].ends_with(char::is_alphanumeric) {
                        keys.insert(source[at..].split('"').nth(1).unwrap().to_owned());
                    }
                }
            }
        }
        keys
    }

    #[test]
    fn both_languages_have_the_same_keys() {
        let (english, chinese) = (defined(Locale::En), defined(Locale::Zh));
        assert_eq!(english.symmetric_difference(&chinese).collect::<Vec<_>>(), [""; 0]);
    }

    #[test]
    fn every_key_in_use_exists_and_every_key_is_in_use() {
        let used = used(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"));
        let mut defined = defined(Locale::En);
        defined.retain(|key| used.contains(key) || !COMPOSED.iter().any(|start| key.starts_with(start)));
        assert_eq!(used.symmetric_difference(&defined).collect::<Vec<_>>(), [""; 0]);
    }

    #[test]
    fn the_system_language_decides_only_when_asked_to() {
        assert_eq!(Locale::choose(Language::System, "zh-TW"), Locale::Zh);
        assert_eq!(Locale::choose(Language::System, "de"), Locale::En);
        assert_eq!(Locale::choose(Language::En, "zh-CN"), Locale::En);
    }
}
