//! A folder's log of changes: checkpoints and restores.
