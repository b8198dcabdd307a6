//! A policy as a Seatbelt profile, for macOS.

use std::{ffi::OsString, fmt::Write};

use crate::policy::{Policy, Right};

const BASE: &str = r#"(version 1) (allow default) (deny file-write*) (deny appleevent-send) (deny lsopen)
(allow file-write* (literal "/dev/null") (literal "/dev/ptmx") (regex "^/dev/(fd/|ttys)"))
(deny network-outbound (remote unix-socket))
(allow network-outbound (literal "/private/var/run/mDNSResponder"))"#;

pub(crate) fn command(policy: &Policy) -> Vec<OsString> {
    let mut arguments = vec![OsString::from("/usr/bin/sandbox-exec")];
    let mut profile = String::from(BASE);
    if !policy.network {
        profile.push_str("(deny network*)");
    }
    // Paths go in as parameters, so none is ever read as part of the profile. The last rule to match wins.
    for (index, (path, right)) in policy.rules().into_iter().enumerate() {
        let mut definition = OsString::from(format!("-DP{index}="));
        definition.push(path);
        arguments.push(definition);
        let (read, write) = match right {
            Right::Write => ("allow", "allow"),
            Right::Read => ("allow", "deny"),
            Right::None => ("deny", "deny"),
        };
        let place = format!("(subpath (param \"P{index}\"))");
        let _ = write!(profile, "({read} file-read-data {place}) ({write} file-write* {place})");
    }
    arguments.extend(["-p".into(), profile.into()]);
    arguments
}
