//! One type for each kind of id. Ids are short strings that start with a letter.

use serde::{Deserialize, Serialize};

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
        #[cfg_attr(not(target_family = "wasm"), derive(schemars::JsonSchema))]
        #[serde(transparent)]
        pub struct $name(pub String);

        impl $name {
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl From<String> for $name {
            fn from(id: String) -> Self {
                Self(id)
            }
        }

        impl From<&str> for $name {
            fn from(id: &str) -> Self {
                Self(id.to_owned())
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(&self.0)
            }
        }
    )*};
}

ids! {
    WorkspaceId,
    SessionId,
    /// An event in the tree. A message's id is its event's id.
    EventId,
    CheckpointId,
    /// One applied rewind, redo or rollback.
    RestoreId,
    /// A message waiting in a session's inbox.
    QueuedId,
    ApprovalId,
    BranchId,
    /// An entry in the journal of branches.
    OperationId,
    RaceId,
    /// The git blob id of some bytes, in hex.
    ContentId,
}
