//! Importing logs.

use std::{
    fs::{self, File},
    io::{BufWriter, Write},
    path::Path,
    time::Duration,
};

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use crate::{
    measure::{output, peak_heap, settle, size_of_folder, timed},
    scratch,
    subject::Coppice,
    table::{Amount, Table, Target},
};

const MEGABYTES: u64 = if cfg!(debug_assertions) { 10 } else { 200 };
const TARGET_BYTES_A_SECOND: f64 = 50e6;
const SMALL_LOG_BYTES: u64 = 200_000;

fn prose(seed: u64, words: u64) -> String {
    (0..words)
        .map(|at| {
            format!("word{}{}", (seed * 7919 + at * at * 31) % 5000, if at % 9 == 8 { '\n' } else { ' ' })
        })
        .collect()
}

/// With no chunks, which an import passes over: nearly every byte of it is stored.
fn dsh_turn(turn: u64) -> Vec<Value> {
    let text = |words| json!([{ "type": "text", "text": prose(turn + words, words) }]);
    let call =
        json!([{ "type": "tool-call", "id": "c", "name": "read", "arguments": r#"{"file_path":"a.rs"}"# }]);
    let events = [
        ("user/message", json!({ "content": text(30), "source": { "kind": "user" } })),
        ("assistant/message", json!({ "message": { "content": call } })),
        ("tool/result", json!({ "message": { "content": [{ "toolCallId": "c", "content": text(600) }] } })),
        ("assistant/message", json!({ "message": { "content": text(120) } })),
        ("turn/end", json!({ "reason": { "kind": "completed" } })),
    ];
    (turn * 5..)
        .zip(events)
        .map(|(seq, (kind, data))| json!({ "type": kind, "seq": seq, "time": seq, "data": data }))
        .collect()
}

/// Answers with the bytes of its text.
fn write_log(path: &Path, first_turn: u64, bytes: u64) -> Result<u64> {
    let mut file = zstd::Encoder::new(BufWriter::new(File::create(path)?), 1)?;
    let id = format!("session-{first_turn}");
    writeln!(
        file,
        "{}",
        json!({ "type": "session", "version": 0, "id": id, "createdAt": 0, "cwd": path.parent() })
    )?;
    let (mut written, mut lines) = (0, (first_turn..).flat_map(dsh_turn));
    while written < bytes
        && let Some(line) = lines.next()
    {
        let line = format!("{line}\n");
        written += line.len() as u64;
        file.write_all(line.as_bytes())?;
    }
    file.finish()?.flush()?;
    Ok(written)
}

pub fn measure(table: &mut Table) -> Result<()> {
    let total = MEGABYTES * 1_000_000;
    for (what, each) in [("one log", total), ("logs of 200 kB", SMALL_LOG_BYTES)] {
        let (folder, coppice) = (scratch()?, Coppice::new()?);
        let log =
            |number: u64| write_log(&folder.path().join(format!("{number}.jsonl.zstd")), number * 1000, each);
        let bytes = (0..total / each).map(log).sum::<Result<u64>>()?;
        let import = || coppice.command(folder.path(), &["import", "."]);
        settle()?;
        let (time, heap) = timed(|| peak_heap(&mut import()))?;
        ensure!(size_of_folder(coppice.home.path())? > bytes / 2, "the logs were not stored");
        let limit =
            ("at 50 MB/s", Amount::Time(Duration::from_secs_f64(bytes as f64 / TARGET_BYTES_A_SECOND)));
        let name = format!("{MEGABYTES} MB in {what}");
        table.add(&format!("Import, {name}"), Amount::Time(time), Some(limit), Target::AtMostTimes(1.0));
        table.add(&format!("Its memory, {name}"), Amount::Bytes(heap), None, Target::UnderMib(100));
        table.add(
            &format!("Importing it again, {name}"),
            Amount::Time(timed(|| output(&mut import()))?.0),
            None,
            Target::None,
        );
    }
    let (folder, coppice) = (scratch()?, Coppice::new()?);
    let bomb = folder.path().join("bomb.jsonl.zstd");
    write_log(&bomb, 0, 1)?;
    let frame = zstd::encode_all(&vec![b'\n'; 16 << 20][..], 1)?;
    fs::write(&bomb, [fs::read(&bomb)?, frame.repeat(6400)].concat())?;
    let (time, ran) = timed(|| Ok(coppice.command(folder.path(), &["import", "."]).output()?))?;
    ensure!(String::from_utf8_lossy(&ran.stderr).contains("2 GiB"), "the log was not refused");
    table.within("Refusing a log that unpacks to 100 GiB", time, 2000);
    Ok(())
}
