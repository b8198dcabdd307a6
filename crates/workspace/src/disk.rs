//! Looking at the file system without following links, and the parts of that which differ by platform.

use std::{
    fs::{self, File, Metadata},
    io::{self, ErrorKind},
    path::{Path, PathBuf},
    time::{Duration, UNIX_EPOCH},
};

use coppice_protocol::Timestamp;

use crate::paths;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    File,
    Link,
    Folder,
    Special,
}

/// A digest of a file's size, inode, mtime and ctime. While it holds, the content is the same.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Stamp(pub u64);

impl Stamp {
    /// Proves nothing: the file must be read.
    pub const NONE: Self = Self(0);

    /// Takes the low 32 bits of inode and seconds, which is all that git's index keeps.
    pub fn new(size: u64, inode: u32, modified: (u32, u32), changed: (u32, u32)) -> Self {
        let time = |(seconds, nanos): (u32, u32)| u64::from(seconds) << 32 | u64::from(nanos);
        let mix = |hash: u64, word: u64| {
            let hash = (hash ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            (hash ^ hash >> 32).wrapping_mul(0xbf58_476d_1ce4_e5b9).rotate_left(29)
        };
        Self([size, inode.into(), time(modified), time(changed)].into_iter().fold(1, mix))
    }

    pub fn proves(self, other: Self) -> bool {
        self == other && self != Self::NONE
    }
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Stat {
    pub kind: Kind,
    pub mode: u16,
    pub size: u64,
    pub hard_linked: bool,
    pub stamp: Stamp,
    /// Its ctime.
    pub changed: Timestamp,
    /// Whether its last change is old enough that another one would get a later time.
    settled: bool,
}

impl Stat {
    /// The stamp to remember for content that is read after this stat.
    pub fn lasting_stamp(&self) -> Stamp {
        if self.settled { self.stamp } else { Stamp::NONE }
    }
}

impl From<&Metadata> for Stat {
    fn from(meta: &Metadata) -> Self {
        let kind = match meta.file_type() {
            kind if kind.is_file() => Kind::File,
            kind if kind.is_dir() => Kind::Folder,
            kind if kind.is_symlink() => Kind::Link,
            _ => Kind::Special,
        };
        #[cfg(unix)]
        let (mode, inode, links, modified, changed) = {
            use std::os::unix::fs::MetadataExt;
            let modified = (meta.mtime() as u32, meta.mtime_nsec() as u32);
            let changed = (meta.ctime() as u32, meta.ctime_nsec() as u32);
            ((meta.mode() & 0o7777) as u16, meta.ino(), meta.nlink(), modified, changed)
        };
        #[cfg(not(unix))]
        let (mode, inode, links, modified, changed) = {
            let since = meta.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
            let modified = since.map_or((0, 0), |since| (since.as_secs() as u32, since.subsec_nanos()));
            (if meta.permissions().readonly() { 0o444 } else { 0o644 }, 0_u64, 1, modified, modified)
        };
        // Times in whole hundredths suggest a file system whose clock may tick every two seconds.
        let tick = Duration::from_millis(if changed.1 % 10_000_000 == 0 { 2500 } else { 25 });
        let settled =
            UNIX_EPOCH.elapsed().is_ok_and(|now| now > Duration::new(changed.0.into(), changed.1) + tick);
        let stamp = Stamp::new(meta.len(), inode as u32, modified, changed);
        let changed = Timestamp::from(changed.0) * 1000 + Timestamp::from(changed.1 / 1_000_000);
        Self { kind, mode, size: meta.len(), hard_linked: links > 1, stamp, changed, settled }
    }
}

pub(crate) fn is_gone(cause: &io::Error) -> bool {
    matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

/// `None` when nothing is there.
pub(crate) fn found(meta: io::Result<Metadata>) -> io::Result<Option<Stat>> {
    match meta {
        Ok(meta) => Ok(Some(Stat::from(&meta))),
        Err(cause) if is_gone(&cause) => Ok(None),
        Err(cause) => Err(cause),
    }
}

pub(crate) fn stat(path: &Path) -> Option<Stat> {
    found(fs::symlink_metadata(path)).ok().flatten()
}

/// What has exactly this name. On a volume that ignores case, `README` does not answer for `Readme`.
pub(crate) fn stat_exact(path: &Path) -> io::Result<Option<Stat>> {
    let Some(entry) = found(fs::symlink_metadata(path))? else { return Ok(None) };
    let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else { return Ok(Some(entry)) };
    let text = name.to_string_lossy();
    let other =
        Some(text.to_uppercase()).filter(|upper| *upper != text).unwrap_or_else(|| text.to_lowercase());
    if other == text || stat(&folder.join(other)).is_none() {
        return Ok(Some(entry));
    }
    Ok(fs::read_dir(folder)?.flatten().any(|listed| listed.file_name() == name).then_some(entry))
}

/// As [`stat_exact`], and `None` too when the way to `path` leads through a link.
pub(crate) fn stat_direct(root: &Path, path: &str) -> io::Result<Option<Stat>> {
    for folder in paths::ancestors(path) {
        if stat_exact(&paths::disk_path(root, folder))?.is_none_or(|stat| stat.kind != Kind::Folder) {
            return Ok(None);
        }
    }
    stat_exact(&paths::disk_path(root, path))
}

/// Gives the owner back the right to read a path and the folders above it, until dropped.
pub(crate) struct Unlocked(Vec<(PathBuf, u16)>);

impl Unlocked {
    pub fn new(root: &Path, path: &str) -> Self {
        let mut modes = Vec::new();
        for part in paths::ancestors(path).chain([path]).filter(|_| !paths::is_outside(path)) {
            let place = paths::disk_path(root, part);
            let (mode, needed) = match stat(&place) {
                Some(Stat { kind: Kind::Folder, mode, .. }) => (mode, 0o500),
                Some(Stat { kind: Kind::File, mode, .. }) if part == path => (mode, 0o400),
                _ => break,
            };
            if mode & needed != needed && set_mode(&place, mode | needed).is_ok() {
                modes.push((place, mode));
            }
        }
        Self(modes)
    }

    /// The mode that `place` really has, if it was changed.
    pub fn mode_of(&self, place: &Path) -> Option<u16> {
        self.0.last().filter(|(last, _)| last == place).map(|(_, mode)| *mode)
    }
}

impl Drop for Unlocked {
    fn drop(&mut self) {
        for (place, mode) in self.0.iter().rev() {
            let _ = set_mode(place, *mode);
        }
    }
}

/// Opens a regular file. It neither follows a link nor waits on a FIFO that took the file's place.
pub(crate) fn open(path: &Path) -> io::Result<(File, Stat)> {
    let mut options = File::options();
    #[cfg(unix)]
    {
        use rustix::fs::OFlags;
        let flags = (OFlags::NOFOLLOW | OFlags::NONBLOCK).bits() as i32;
        std::os::unix::fs::OpenOptionsExt::custom_flags(&mut options, flags);
    }
    let file = options.read(true).open(path)?;
    let stat = Stat::from(&file.metadata()?);
    if stat.kind == Kind::File { Ok((file, stat)) } else { Err(io::Error::other("not a regular file")) }
}

pub(crate) fn read_link(path: &Path) -> io::Result<Vec<u8>> {
    Ok(fs::read_link(path)?.into_os_string().into_encoded_bytes())
}

pub(crate) fn create_link(path: &Path, target: &[u8]) -> io::Result<()> {
    let target = paths::from_bytes(target.to_vec());
    #[cfg(unix)]
    return std::os::unix::fs::symlink(target, path);
    #[cfg(windows)]
    std::os::windows::fs::symlink_file(target, path)
}

/// Creates a file that is private until it is complete, with the owner of the one that it is to replace.
pub(crate) fn create_file(path: &Path, bytes: &[u8], mode: u16, replaces: Option<&Path>) -> io::Result<()> {
    let mut file = coppice_db::private_file().create_new(true).open(path)?;
    io::Write::write_all(&mut file, bytes)?;
    if let Some(_old) = replaces.and_then(|old| fs::symlink_metadata(old).ok()) {
        // Only root may give a file away, and only root needs to.
        #[cfg(unix)]
        let _ = {
            use std::os::unix::fs::MetadataExt;
            std::os::unix::fs::fchown(&file, Some(_old.uid()), Some(_old.gid()))
        };
    }
    set_mode(path, mode)
}

pub(crate) fn set_mode(path: &Path, mode: u16) -> io::Result<()> {
    #[cfg(unix)]
    let permissions = std::os::unix::fs::PermissionsExt::from_mode(mode.into());
    #[cfg(not(unix))]
    let permissions = {
        let mut permissions = fs::metadata(path)?.permissions();
        permissions.set_readonly(mode & 0o200 == 0);
        permissions
    };
    fs::set_permissions(path, permissions)
}
