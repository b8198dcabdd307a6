//! `plugin.json`.

use std::path::{Component, Path};

use coppice_protocol::PanelGrant;
use coppice_store::excerpt;

use crate::{
    mcp::Spec,
    setup::json::{Json, Node},
};

pub const FILE: &str = "plugin.json";
/// With `plugin-` before it, the most that a tool's name keeps of its server's.
const MAX_NAME_CHARS: usize = 23;
const MAX_PANELS: usize = 8;

pub struct Manifest {
    pub name: String,
    pub title: String,
    pub version: String,
    pub description: String,
    pub server: Option<Spec>,
    pub panels: Vec<Panel>,
    pub grants: Vec<PanelGrant>,
}

pub struct Panel {
    pub title: String,
    pub page: Page,
}

pub enum Page {
    /// Relative to the plugin's folder.
    File(String),
    /// A `ui://` resource of the plugin's server.
    Resource(String),
}

/// It becomes the name of a file.
pub fn is_name(name: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-';
    (1..=MAX_NAME_CHARS).contains(&name.len()) && !name.starts_with('-') && name.bytes().all(is_allowed)
}

fn text(node: Node<'_>, name: &str, limit: usize) -> Result<Option<String>, String> {
    Ok(node.field::<String>(name, "text")?.map(|text| excerpt(&text, limit)).filter(|text| !text.is_empty()))
}

fn list<'a>(root: Node<'a>, name: &str) -> Result<Vec<Node<'a>>, String> {
    let items =
        |node: Node<'a>| node.items().ok_or_else(|| node.problem(format!("\"{name}\" must be a list")));
    root.get(name).map_or(Ok(Vec::new()), items)
}

impl Manifest {
    /// A problem names the file and the line.
    pub fn parse(folder: &Path, text_of_file: &str) -> Result<Self, String> {
        let json = Json::parse(folder.join(FILE), text_of_file.into())?;
        let root = json.root();
        let name = text(root, "name", 100)?.map(|name| name.to_lowercase()).filter(|name| is_name(name));
        let name = name.ok_or_else(|| {
            root.get("name")
                .unwrap_or(root)
                .problem("\"name\" must be at most 23 letters, digits and hyphens")
        })?;
        let title = text(root, "title", 60)?.unwrap_or_else(|| name.clone());
        let server = root.members().into_iter().rfind(|it| it.name.trim().eq_ignore_ascii_case("server"));
        let server = server.filter(|_| root.get("server").is_some()).as_ref().map(Spec::read).transpose()?;
        let panels = list(root, "panels")?;
        if let Some(extra) = panels.get(MAX_PANELS) {
            return Err(extra.problem("a plugin has at most 8 panels"));
        }
        let panels = panels.into_iter().map(|node| panel(node, &title, server.is_some()));
        let asked: Vec<_> = list(root, "grants")?.into_iter().map(grant).collect::<Result<_, _>>()?;
        Ok(Self {
            panels: panels.collect::<Result<_, _>>()?,
            grants: PanelGrant::ALL.into_iter().filter(|grant| asked.contains(grant)).collect(),
            version: text(root, "version", 30)?.unwrap_or_default(),
            description: text(root, "description", 300)?.unwrap_or_default(),
            name,
            title,
            server,
        })
    }
}

fn grant(node: Node<'_>) -> Result<PanelGrant, String> {
    let word = node.text().unwrap_or_default();
    let known = PanelGrant::ALL.into_iter().find(|grant| grant.name().eq_ignore_ascii_case(word.trim()));
    known.ok_or_else(|| node.problem("a grant is one of session, timeline, compose and links"))
}

fn panel(node: Node<'_>, fallback: &str, has_server: bool) -> Result<Panel, String> {
    let is_inside = |file: &str| {
        Path::new(file).components().all(|it| matches!(it, Component::Normal(_) | Component::CurDir))
    };
    let page = match (
        text(node, "file", 1000)?.map(|file| file.replace('\\', "/")),
        text(node, "resource", 1000)?,
    ) {
        (Some(file), None) if is_inside(&file) => Page::File(file),
        (Some(_), None) => return Err(node.problem("a panel's file must lie inside the plugin's folder")),
        (None, Some(uri)) if has_server && uri.starts_with("ui://") => Page::Resource(uri),
        (None, Some(_)) => {
            return Err(node.problem("a panel's resource is a ui:// address of the plugin's \"server\""));
        }
        _ => return Err(node.problem("a panel needs either a \"file\" or a \"resource\"")),
    };
    Ok(Panel { title: text(node, "title", 60)?.unwrap_or_else(|| fallback.into()), page })
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};
    use serde_json::json;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), ..ProptestConfig::default() })]

        #[test]
        fn no_name_or_file_leaves_its_folder(name in "[aB./-]{0,4}", file in r"[a./\\]{0,7}") {
            let text = json!({ "name": name, "panels": [{ "file": file }] }).to_string();
            if let Ok(Manifest { name, panels, .. }) = Manifest::parse("plugin".as_ref(), &text) {
                let Page::File(file) = &panels[0].page else { unreachable!() };
                prop_assert!(!name.contains(['.', '/']) && !file.starts_with('/'));
                prop_assert!(file.split('/').all(|part| part != ".."));
            }
        }
    }

    #[test]
    fn a_mutated_manifest_has_a_plain_name_or_a_line() {
        let sample = r#"{"name": "a-1", "title": "树", "server": {"command": "node é.js"}, "grants": ["links"],
    "panels": [{"file": "ui/a.html"}, {"title": "B", "resource": "ui://b"}]}"#;
        coppice_testkit::fuzz(&[sample], |text| match Manifest::parse("plugin".as_ref(), text) {
            Ok(manifest) => assert!(is_name(&manifest.name)),
            Err(problem) => assert!(problem.contains("plugin.json, line ")),
        });
    }
}
