//! Making a pack of a passport.

use std::path::{Path, PathBuf};

use coppice_agent::blocking;
use coppice_protocol::{
    Error, ErrorCode, PackPassport, PackReport, Passport, RecordAuthor, Result, has_secret_name,
};
use serde_json::{Value, json};

use super::{
    bag::{self, Entries, Pack},
    conformance::{content_rules, elements, sealed},
    fields::{MACHINE, is_text},
    ledger::Ledger,
};
use crate::notes;

#[derive(Default)]
pub struct Order {
    pub out: PathBuf,
    pub flat: bool,
    pub receipt: bool,
    pub actor: String,
    pub note: String,
    /// Each with the name that it travels under.
    pub files: Vec<(String, PathBuf)>,
    /// Added to the passport's own.
    pub asks: Vec<Value>,
    pub checks: Vec<Value>,
}

/// A file's name within the workspace, or else its last part.
pub fn attachment(root: &Path, path: PathBuf) -> Result<(String, PathBuf)> {
    let name = path.strip_prefix(root).ok().map(Path::as_os_str).or(path.file_name()).unwrap_or_default();
    let name = name.to_string_lossy().replace('\\', "/");
    if has_secret_name(&name) {
        return Err(Error::new(
            ErrorCode::Forbidden,
            format!("{name} is a kind of file that holds secrets, so nothing was packed."),
        ));
    }
    Ok((name, path))
}

/// Fills in the keys that an element lacks, with an id that none of `taken` has.
fn completed(element: &Value, defaults: &Value, letter: char, taken: &[Value]) -> Value {
    let mut whole = defaults.clone();
    for (key, value) in element.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null()) {
        whole[key] = value.clone();
    }
    if !is_text(&whole["id"]) {
        let ids = (1..=taken.len() + 1).map(|number| json!(format!("{letter}{number}")));
        whole["id"] =
            ids.into_iter().find(|id| taken.iter().all(|other| other["id"] != *id)).unwrap_or_default();
    }
    whole
}

/// The passport's own and the new ones. Asking again keeps an answer that has come.
fn joined(own: &[Value], new: &[Value], defaults: &Value, letter: char) -> Vec<Value> {
    let mut all: Vec<Value> = Vec::new();
    for element in own.iter().chain(new) {
        let is_same = |held: &&mut Value| match is_text(&element["id"]) {
            true => held["id"] == element["id"],
            false => Passport::wording(held) == Passport::wording(element),
        };
        match all.iter_mut().find(is_same) {
            Some(held) => *held = completed(element, held, letter, &[]),
            None => all.push(completed(element, defaults, letter, &[own, new, &all].concat())),
        }
    }
    all
}

fn all_asks(passport: &Passport, order: &Order) -> Vec<Value> {
    joined(
        passport.list("asks"),
        &order.asks,
        &json!({ "to": "peer", "why": "", "status": "open", "answer": null }),
        'a',
    )
}

fn envelope(passport: &Passport, order: &Order) -> Value {
    let mut travelling = passport.clone();
    travelling.0.insert("facts".into(), sealed(passport.list("facts"), &MACHINE).into());
    let came_from = passport.0.get("lineage").unwrap_or(&Value::Null);
    let chain =
        [elements(&came_from["chain"]), &[json!(format!("{}@{}", passport.id(), passport.version()))]]
            .concat();
    // A receipt goes home to the passport that this one was landed from.
    let root = came_from["root_id"].as_str().filter(|_| order.receipt).unwrap_or(passport.id());
    json!({
        "spec": bag::SPEC,
        "kind": if order.receipt { "receipt" } else { "handoff" },
        "origin": { "actor": order.actor, "machine": *MACHINE, "harness": "coppice" },
        "lineage": { "root_id": root, "from_version": passport.version(), "chain": chain },
        "note": order.note,
        "passport": travelling,
        "asks": all_asks(passport, order),
        "landing_checks": joined(passport.list("landing_checks"), &order.checks, &json!({ "how": "", "required": true }), 'c'),
    })
}

fn load(files: &[(String, PathBuf)]) -> Result<Entries> {
    let (mut loaded, mut size) = (Entries::new(), 0);
    for (name, path) in files {
        let bytes = notes::read_bytes(path, bag::MAX_BYTES)?;
        size += bytes.len() as u64;
        // With room for the envelope, so that the pack can be read again.
        if size > bag::MAX_BYTES - (16 << 20) || loaded.len() == 2000 {
            return Err(bag::too_large());
        }
        loaded.push((name.clone(), bytes));
    }
    bag::with_safe_names(loaded)
}

pub fn describe(pack: &Pack, passport: Passport, path: &Path) -> PackReport {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let origin = ["actor", "machine"].map(|key| text(&pack.envelope["origin"][key]));
    PackReport {
        receipt: pack.envelope["kind"] == "receipt",
        from: origin.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("@"),
        note: text(&pack.envelope["note"]),
        path: path.display().to_string(),
        files: pack.files.iter().map(|(name, bytes)| (name.clone(), bytes.len() as u64)).collect(),
        unproven: passport.list("facts").iter().filter(|fact| !Passport::is_proven(fact)).count() as u32,
        passport,
        ..PackReport::default()
    }
}

pub fn check_token(given: Option<&str>, report: &PackReport) -> Result<()> {
    if given.is_some_and(|token| token != report.token) {
        return Err(Error::new(
            ErrorCode::StalePreview,
            "Something changed after the preview, so nothing was written.",
        )
        .with_hint("Look at a new preview."));
    }
    Ok(())
}

/// A preview without an `author`.
pub async fn pack(
    ledger: &Ledger<'_>,
    id: &str,
    order: Order,
    author: Option<&RecordAuthor>,
    token: Option<&str>,
) -> Result<PackReport> {
    let passport = ledger.find(id).await?;
    if order.out.symlink_metadata().is_ok() {
        return Err(Error::invalid(format!("{} already exists.", order.out.display()))
            .with_hint("Choose another name."));
    }
    let (mut envelope, files, out, flat) =
        (envelope(&passport, &order), order.files.clone(), order.out.clone(), order.flat);
    let config = ledger.agent.config()?;
    let (mut report, bytes) = blocking(move || {
        let files = load(&files)?;
        let token = notes::digest(format!(
            "{envelope}{:?}",
            files.iter().map(|(_, bytes)| notes::digest(bytes)).collect::<Vec<_>>()
        ));
        envelope["packed_at"] = json!(notes::timestamp());
        let pack = Pack::new(envelope, files);
        let mut texts = pack
            .files
            .iter()
            .map(|(_, bytes)| bytes)
            .chain([&pack.written])
            .map(|bytes| String::from_utf8_lossy(bytes));
        let keys = (
            "it holds none of your model keys",
            texts.all(|text| config.mask_keys(text.to_string()) == text),
        );
        if let Some((rule, _)) = content_rules(&pack).into_iter().chain([keys]).find(|(_, holds)| !holds) {
            return Err(Error::new(
                ErrorCode::Forbidden,
                format!("Nothing was packed. A pack is made only if {rule}."),
            ));
        }
        let travelling = Passport(pack.envelope["passport"].as_object().cloned().unwrap_or_default());
        Ok((
            PackReport { token, ..describe(&pack, travelling, &out) },
            if flat { pack.flat()? } else { pack.zipped()? },
        ))
    })
    .await?;
    let local = passport
        .list("artifacts")
        .iter()
        .filter_map(Value::as_str)
        .filter(|text| Path::new(text).is_absolute());
    report.warnings = local
        .map(|path| {
            format!("The artifact {path} is a path on this machine. Attach it if the receiver needs it.")
        })
        .collect();
    let Some(author) = author else { return Ok(report) };
    check_token(token, &report)?;
    // An answer can come home only to a question that the passport remembers.
    if !order.receipt && all_asks(&passport, &order) != passport.list("asks") {
        let lock = ledger.lock(passport.id(), author).await?;
        let mut current = ledger.read(passport.id()).await?;
        let asks = all_asks(&current, &order);
        current.0.insert("asks".into(), asks.into());
        ledger.commit(&lock, current, author).await?;
    }
    blocking(move || notes::create(&order.out, &bytes)).await?;
    Ok(PackReport { applied: true, ..report })
}

pub fn is_flat(out: &Path) -> bool {
    out.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"))
}

pub async fn for_person(ledger: &Ledger<'_>, request: PackPassport) -> Result<PackReport> {
    let PackPassport { workspace, id, out, note, files, receipt, token } = request;
    let root = PathBuf::from(ledger.agent.store.workspace(&workspace).await?.path);
    let files =
        files.iter().map(|file| attachment(&root, notes::resolve(&root, file)?)).collect::<Result<_>>()?;
    let out = notes::resolve(&root, &out)?;
    let order = Order { flat: is_flat(&out), out, note, files, receipt, ..Order::default() };
    pack(ledger, &id, order, token.as_ref().map(|_| &RecordAuthor::PERSON), token.as_deref()).await
}

pub fn summary(report: &PackReport) -> String {
    let kind = if report.receipt { "Receipt" } else { "Handoff" };
    let mut lines = vec![format!(
        "{kind} of \"{}\", from {}. Unproven facts: {}.",
        report.passport.title(),
        report.from,
        report.unproven
    )];
    lines.extend((!report.note.is_empty()).then(|| format!("Note: {}", report.note)));
    lines.extend(report.files.iter().map(|(name, size)| format!("File: {name} ({size} bytes)")));
    lines.extend(report.warnings.iter().map(|warning| format!("Warning: {warning}")));
    lines.join("\n")
}
