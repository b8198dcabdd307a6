//! How each standing looks. Only what Lean has checked is green.

use coppice_protocol::{ClaimKind, ClaimNode, Standing};

use crate::{i18n, prelude::*};

/// Its tone, its icon and its name.
pub type Look = (&'static str, Option<Icon>, String);

pub fn of_standing(standing: Standing) -> Look {
    let (tone, symbol) = match standing {
        Standing::MachineChecked => ("good", lu::LuShieldCheck),
        Standing::Agreed => ("agreed", lu::LuUsers),
        Standing::Waived => ("waived", lu::LuHand),
        Standing::FormalRequired => ("warn", lu::LuShield),
        Standing::Undecided => ("", lu::LuScale),
        Standing::Refuted => ("bad", lu::LuCircleX),
        Standing::Withdrawn => ("", lu::LuBan),
        Standing::Open => ("", lu::LuCircleDashed),
    };
    (tone, Some(symbol), i18n::text(&format!("claims-{}", standing.name()), None))
}

pub fn of_node(node: &ClaimNode) -> Look {
    let (tone, symbol, name) = of_standing(node.standing);
    match (node.kind, node.standing, node.probability) {
        (_, Standing::Withdrawn, _) => (tone, symbol, name),
        _ if !node.shaken_by.is_empty() => ("warn", Some(lu::LuTriangleAlert), t!("claims-shaken")),
        (ClaimKind::Method, ..) => ("", Some(lu::LuWrench), t!("claims-method")),
        (ClaimKind::Problem, Standing::Open, _) => ("", Some(lu::LuTarget), t!("claims-unsolved")),
        (ClaimKind::Problem, ..) => (tone, Some(lu::LuTarget), name),
        (.., Some(probability)) => (tone, symbol, format!("{name} {probability:.2}")),
        _ => (tone, symbol, name),
    }
}

/// What a standing does and does not show.
pub fn meaning(node: &ClaimNode) -> Option<String> {
    let is_explained = node.kind == ClaimKind::Claim || node.standing.is_established();
    is_explained.then(|| i18n::text(&format!("claims-{}-text", node.standing.name()), None))
}
