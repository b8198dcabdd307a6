//! Git objects that the store holds as hard links, so that `git gc` or `rm -rf .git` cannot take them.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::{Arc, Once},
};

use git2::{ObjectType, Odb, Oid};
use parking_lot::Mutex;

use crate::state::Id;

pub(crate) struct Borrowed {
    folder: PathBuf,
    odb: Mutex<Option<Arc<Odb<'static>>>>,
}

/// The store checks each content against its id, several times faster than libgit2 would.
#[allow(unsafe_code)]
fn leave_hashes_to_the_store() {
    static DONE: Once = Once::new();
    // SAFETY: objects are read only for an open store, and each store waits here before it opens.
    DONE.call_once(|| unsafe { git2::opts::strict_hash_verification(false) });
}

impl Borrowed {
    pub(super) fn new(folder: PathBuf) -> Self {
        leave_hashes_to_the_store();
        Self { folder, odb: Mutex::default() }
    }

    fn odb(&self) -> Option<Arc<Odb<'static>>> {
        let mut slot = self.odb.lock();
        if slot.is_none() && self.folder.exists() {
            let odb = Odb::new().ok()?;
            odb.add_disk_alternate(self.folder.to_str()?).ok()?;
            *slot = Some(Arc::new(odb));
        }
        slot.clone()
    }

    pub(super) fn read(&self, id: Id) -> Option<Vec<u8>> {
        Some(self.odb()?.read(Oid::from_bytes(&id.0).ok()?).ok()?.data().to_vec())
    }

    /// The size of a blob that is held.
    pub fn size(&self, id: Id) -> Option<u64> {
        let (size, kind) = self.odb()?.read_header(Oid::from_bytes(&id.0).ok()?).ok()?;
        (kind == ObjectType::Blob).then_some(size as u64)
    }

    /// Links every pack in a repository's `objects` folder. Fails across file systems.
    pub fn link_packs(&self, objects: &Path) -> std::io::Result<()> {
        self.release();
        let packs = self.folder.join("pack");
        fs::create_dir_all(&packs)?;
        for entry in fs::read_dir(objects.join("pack"))? {
            let entry = entry?;
            if entry.path().extension().is_some_and(|extension| extension == "pack" || extension == "idx") {
                fs::hard_link(entry.path(), packs.join(entry.file_name()))?;
            }
        }
        Ok(())
    }

    pub fn link_loose(&self, objects: &Path, id: Id) -> std::io::Result<()> {
        let name = id.to_string();
        let (fan, rest) = name.split_at(2);
        fs::create_dir_all(self.folder.join(fan))?;
        fs::hard_link(objects.join(fan).join(rest), self.folder.join(fan).join(rest))
    }

    /// Gives up every link.
    pub fn release(&self) {
        *self.odb.lock() = None;
        let _ = fs::remove_dir_all(&self.folder);
    }
}
