//! The tour, and the scripted model that it runs on.

use serde::{Deserialize, Serialize};

use crate::{ModelChoice, SessionId, request::requests};

/// No configured provider can have this id.
const SCRIPTED_PROVIDER: &str = "(script)";
/// The models of the tour's race. The second breaks a test.
pub const TOUR_RACERS: [&str; 2] = ["scripted-careful", "scripted-hasty"];
pub const TOUR_TEST: &str = "sh test.sh";

requests! { TourRequest for "tour" {
    StartTour -> SessionId,
}}

/// Makes the sample project afresh, with an empty session in it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct StartTour;

impl ModelChoice {
    pub fn scripted(name: &str) -> Self {
        Self { provider: SCRIPTED_PROVIDER.into(), model: name.into(), effort: None }
    }

    /// A plugin writes its replies, and nothing is sent anywhere.
    pub fn is_scripted(&self) -> bool {
        self.provider == SCRIPTED_PROVIDER
    }
}
