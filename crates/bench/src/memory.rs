//! Memory search over 10,000 entries.

use std::{fs, time::Duration};

use anyhow::{Result, ensure};
use coppice_host::{Caller, Host, Options};
use coppice_protocol::{EditVault, OpenWorkspace, SearchMemory, VaultEdit};
use tokio::runtime::Runtime;

use crate::{
    measure::{median_of, timed},
    scratch,
    table::{Amount, Table, Target},
};

const ENTRIES: usize = 10_000;
const TARGET: Duration = Duration::from_millis(20);

/// Forty words of 5,000, the low ones far more often, and one that is this entry's alone.
fn entry(number: usize) -> String {
    let word = |at: usize| (number * 7919 + at * 104_729) % 5000 * ((number + at * 31) % 100) / 100;
    (0..40).map(|at| format!("word{} ", word(at))).chain([format!("only{number}")]).collect()
}

pub fn measure(table: &mut Table) -> Result<()> {
    for (place, in_vault) in [("the memory files", false), ("the vault, a file each", true)] {
        let (scratch, runtime) = (scratch()?, Runtime::new()?);
        let (root, home) = (scratch.path().join("shop"), scratch.path().join("home"));
        let facts = home.join("vault/projects/shop/facts");
        [&root.join("memory"), &facts].into_iter().try_for_each(fs::create_dir_all)?;
        if in_vault {
            let file = |number| {
                format!("---\ntype: Fact\ntitle: Entry {number}\ntags: [bench]\n---\n\n{}\n", entry(number))
            };
            (0..ENTRIES)
                .try_for_each(|number| fs::write(facts.join(format!("{number}.md")), file(number)))?;
        } else {
            let entries: String = (0..ENTRIES)
                .map(|number| format!("## 2026-01-01\n\n- Done: {}\n\n", entry(number)))
                .collect();
            fs::write(root.join("memory/SESSIONS-archive.md"), entries)?;
        }
        let host = runtime.block_on(Host::open(Options::in_folder(home)))?;
        let workspace = runtime
            .block_on(host.call(Caller::Person, OpenWorkspace { path: root.to_string_lossy().into() }))?
            .id;
        let switch = EditVault { workspace: workspace.clone(), edit: VaultEdit::Switch { on: true } };
        runtime.block_on(host.call(Caller::Person, switch))?;
        let search = |run: usize| {
            let wanted = format!("only{}", run * 97);
            let request = SearchMemory {
                workspace: workspace.clone(),
                query: format!("word0 word12 word345 {wanted}"),
                limit: 20,
            };
            let (time, hits) = timed(|| Ok(runtime.block_on(host.call(Caller::Person, request))?))?;
            ensure!(hits.iter().any(|hit| hit.text.ends_with(&wanted)), "the search missed {wanted}");
            Ok(time)
        };
        table.add(
            &format!("First search of a process, 10,000 entries in {place}"),
            Amount::Time(search(0)?),
            None,
            Target::None,
        );
        let beside = Some(("the target", Amount::Time(TARGET)));
        let what = format!("Search, 10,000 entries in {place}");
        table.add(&what, Amount::Time(median_of(31, search)?), beside, Target::AtMostTimes(1.0));
        runtime.block_on(host.shutdown());
    }
    Ok(())
}
