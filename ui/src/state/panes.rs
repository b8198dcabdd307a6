//! The right sidebar while it is split: two panes, each with its tabs. A panel is in one of them at most.

use serde::{Deserialize, Serialize};

/// More would not fit the narrowest pane.
const MAX_TABS: usize = 5;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Pane {
    /// Panels' ids, in the order in which they were opened.
    pub tabs: Vec<String>,
    pub shown: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Panes {
    /// The upper one first.
    pub both: [Pane; 2],
    /// A panel that is in neither opens in the lower one, rather than the upper.
    pub is_lower_active: bool,
}

impl Panes {
    pub fn new(upper: &str, lower: &str) -> Self {
        let both = [upper, lower].map(|id| Pane { tabs: vec![id.into()], shown: id.into() });
        Self { both, is_lower_active: true }
    }

    pub fn active(&self) -> usize {
        self.is_lower_active.into()
    }

    pub fn activate(&mut self, at: usize) {
        self.is_lower_active = at == 1;
    }

    fn holder(&self, id: &str) -> Option<usize> {
        self.both.iter().position(|pane| pane.tabs.iter().any(|tab| tab == id))
    }

    /// In the pane that has it, or else in the active one, whose oldest tab may give way.
    pub fn show(&mut self, id: &str) {
        let holder = self.holder(id);
        self.activate(holder.unwrap_or(self.active()));
        let pane = &mut self.both[self.active()];
        pane.shown = id.into();
        if holder.is_none() {
            pane.tabs.push(id.into());
            pane.tabs.drain(..pane.tabs.len().saturating_sub(MAX_TABS));
        }
    }

    /// If that was its pane's last tab, answers with the panel that the other pane shows.
    pub fn close(&mut self, id: &str) -> Option<String> {
        let at = self.holder(id)?;
        let pane = &mut self.both[at];
        let place = pane.tabs.iter().position(|tab| tab == id)?;
        pane.tabs.remove(place);
        let Some(neighbour) = pane.tabs.get(place.saturating_sub(1)) else {
            return Some(self.both[1 - at].shown.clone());
        };
        if pane.shown == id {
            pane.shown = neighbour.clone();
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panel_is_in_one_pane_and_the_last_tab_closes_it() {
        let mut panes = Panes::new("a", "b");
        ["c", "a", "d", "c"].into_iter().for_each(|id| panes.show(id));
        assert_eq!(panes.both.clone().map(|pane| pane.tabs.concat() + &pane.shown), ["add", "bcc"]);
        assert_eq!((panes.close("c"), panes.both[1].shown.as_str()), (None, "b"));
        assert_eq!(panes.close("b").as_deref(), Some("d"));

        let mut panes = Panes::new("a", "b");
        "cdefg".split_inclusive(|_| true).for_each(|id| panes.show(id));
        assert_eq!(panes.both[1].tabs.concat(), "cdefg");
    }
}
