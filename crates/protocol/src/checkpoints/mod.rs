//! Reading a workspace's log of changes, and going back in it.

mod bisect;
mod blame;
mod changes;
mod deed;
mod requests;
mod restore;
mod review;
mod timeline;
mod trace;

pub use bisect::*;
pub use blame::*;
pub use changes::*;
pub use deed::*;
pub use requests::*;
pub use restore::*;
pub use review::*;
pub use timeline::*;
pub use trace::*;
