//! Every session that was used, as a node of a tree, and the part of them that is shown.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use coppice_protocol::{Branch, OriginKind, SessionId, SessionSummary};

#[derive(Clone, PartialEq)]
pub struct Node {
    pub id: SessionId,
    /// `None` for a branch whose conversation was deleted.
    pub session: Option<Arc<SessionSummary>>,
    pub branch: Option<Arc<Branch>>,
    pub parent: Option<usize>,
    pub root: usize,
}

impl Node {
    pub fn title(&self) -> &str {
        let titles = [self.session.as_ref().map(|it| &it.title), self.branch.as_ref().map(|it| &it.name)];
        titles.into_iter().flatten().find(|title| !title.is_empty()).unwrap_or(&self.id.0)
    }

    pub fn path(&self) -> &str {
        self.session
            .as_ref()
            .map(|it| &*it.cwd)
            .or(self.branch.as_ref().map(|it| &*it.own.worktree))
            .unwrap_or_default()
    }

    /// A worktree counts as the repository that it belongs to.
    pub fn repository(&self) -> &str {
        self.path().split_once("/.branches/").map_or(self.path(), |(repository, _)| repository)
    }

    /// From the repository's own name on.
    pub fn short_path(&self) -> &str {
        &self.path()[crate::format::split_path(self.repository()).0.len()..]
    }

    pub fn kind(&self) -> Option<OriginKind> {
        self.session.as_ref().map_or(Some(OriginKind::Branch), |session| Some(session.origin.as_ref()?.kind))
    }

    fn source(&self) -> Option<&SessionId> {
        match &self.session {
            Some(session) => Some(&session.origin.as_ref()?.session),
            None => Some(&self.branch.as_ref()?.parent.session),
        }
    }

    /// `search` is in lower case.
    fn holds(&self, search: &str) -> bool {
        let of_branch = self.branch.iter().flat_map(|branch| [&*branch.name, &*branch.notes]);
        search.is_empty()
            || [self.title(), self.path()]
                .into_iter()
                .chain(of_branch)
                .any(|text| text.to_lowercase().contains(search))
    }
}

#[derive(Clone, Default, PartialEq)]
pub struct Filter {
    pub search: String,
    pub repository: Option<String>,
    pub tree: Option<SessionId>,
}

#[derive(Default)]
pub struct Forest {
    /// Most recently used first.
    pub nodes: Vec<Node>,
    indices: HashMap<SessionId, usize>,
}

#[derive(Clone, PartialEq)]
pub struct Placed {
    pub id: SessionId,
    pub parent: Option<SessionId>,
    pub depth: usize,
    pub has_children: bool,
}

#[derive(Clone, Default, PartialEq)]
pub struct Page {
    /// Each parent, then its descendants.
    pub rows: Vec<Placed>,
    pub matches: usize,
}

impl Forest {
    pub fn new(sessions: &[Arc<SessionSummary>], branches: &[Branch]) -> Self {
        let node =
            |id: &SessionId, session| Node { id: id.clone(), session, branch: None, parent: None, root: 0 };
        let sources: HashSet<_> =
            sessions.iter().filter_map(|it| Some(&it.origin.as_ref()?.session)).collect();
        let is_shown = |session: &&Arc<SessionSummary>| {
            !session.is_unused() || session.origin.is_some() || sources.contains(&session.id)
        };
        let mut nodes: Vec<_> = sessions
            .iter()
            .filter(is_shown)
            .map(|session| node(&session.id, Some(session.clone())))
            .collect();
        let mut indices: HashMap<_, _> =
            nodes.iter().zip(0..).map(|(node, index)| (node.id.clone(), index)).collect();
        for branch in branches {
            let index = *indices.entry(branch.own.session.clone()).or_insert(nodes.len());
            if index == nodes.len() {
                nodes.push(node(&branch.own.session, None));
            }
            nodes[index].branch = Some(Arc::new(branch.clone()));
        }
        // For each node, the one from which the walk up first reached it.
        let (mut reached_from, mut path) = (vec![None; nodes.len()], Vec::new());
        for start in 0..nodes.len() {
            let mut at = start;
            while reached_from[at].is_none() {
                reached_from[at] = Some(start);
                path.push(at);
                // A missing parent makes a root, and so does the edge that would close a cycle.
                let parent = nodes[at].source().and_then(|id| indices.get(id).copied());
                nodes[at].parent = parent.filter(|parent| reached_from[*parent] != Some(start));
                at = nodes[at].parent.unwrap_or(at);
            }
            let root = if reached_from[at] == Some(start) { at } else { nodes[at].root };
            path.drain(..).for_each(|index| nodes[index].root = root);
        }
        Self { nodes, indices }
    }

    pub fn get(&self, id: &SessionId) -> Option<&Node> {
        Some(&self.nodes[*self.indices.get(id)?])
    }

    /// The first `limit` matches, and `pinned` if it is one, each with its ancestors.
    pub fn page(&self, filter: &Filter, limit: usize, pinned: Option<&SessionId>) -> Page {
        let search = filter.search.trim().to_lowercase();
        let fits = |node: &Node| {
            filter.repository.as_ref().is_none_or(|repository| repository == node.repository())
                && filter.tree.as_ref().is_none_or(|root| *root == self.nodes[node.root].id)
                && node.holds(&search)
        };
        let matches: Vec<_> = (0..self.nodes.len()).filter(|index| fits(&self.nodes[*index])).collect();
        let pinned = pinned.and_then(|id| self.indices.get(id)).filter(|index| fits(&self.nodes[**index]));
        let (mut kept, mut children) = (HashSet::new(), HashMap::<_, Vec<_>>::new());
        for &index in matches.iter().take(limit).chain(pinned) {
            let lineage = std::iter::successors(Some(index), |at| self.nodes[*at].parent);
            for at in lineage.take_while(|at| kept.insert(*at)) {
                children.entry(self.nodes[at].parent).or_default().push(at);
            }
        }
        let mut waiting: Vec<_> =
            children.remove(&None).unwrap_or_default().into_iter().rev().map(|root| (root, 0)).collect();
        let mut rows = Vec::new();
        while let Some((index, depth)) = waiting.pop() {
            let (node, mut below) = (&self.nodes[index], children.remove(&Some(index)).unwrap_or_default());
            // Oldest first, so that siblings hold still while they run.
            below.sort_by_key(|at| {
                let Node { session, branch, .. } = &self.nodes[*at];
                (session.as_ref().map(|it| it.number), branch.as_ref().map(|it| it.created_at))
            });
            let parent = node.parent.map(|parent| self.nodes[parent].id.clone());
            rows.push(Placed { id: node.id.clone(), parent, depth, has_children: !below.is_empty() });
            waiting.extend(below.into_iter().rev().map(|child| (child, depth + 1)));
        }
        Page { rows, matches: matches.len() }
    }
}

#[cfg(test)]
mod tests {
    use coppice_protocol::{Activity, Origin};

    use super::*;

    fn forest(sessions: &[(&str, &str)]) -> Forest {
        let session = |(&(id, parent), number): (&(&str, &str), i64)| SessionSummary {
            id: id.into(),
            workspace: "w".into(),
            title: id.to_uppercase(),
            cwd: "/".into(),
            updated_at: 0,
            archived: false,
            pinned: false,
            unread: false,
            asks: false,
            number,
            activity: Activity::Idle,
            origin: Some(Origin { kind: OriginKind::Fork, session: parent.into() }),
        };
        Forest::new(&sessions.iter().zip(0..).map(session).map(Arc::new).collect::<Vec<_>>(), &[])
    }

    fn outline(page: &Page) -> Vec<String> {
        page.rows.iter().map(|row| format!("{}{}", " ".repeat(row.depth), row.id)).collect()
    }

    #[test]
    fn paging_and_search_keep_ancestors() {
        let forest = forest(&[("c", "b"), ("x", "gone"), ("b", "a"), ("a", "gone"), ("d", "a")]);
        assert_eq!(outline(&forest.page(&Filter::default(), 1, None)), ["a", " b", "  c"]);
        let found = forest.page(&Filter { search: "d".into(), ..Filter::default() }, 80, None);
        assert_eq!((outline(&found), found.matches), (vec!["a".into(), " d".into()], 1));
    }

    #[test]
    fn siblings_stand_in_the_order_in_which_they_were_made() {
        let forest = forest(&[("a", "gone"), ("z", "a"), ("b", "a")]);
        assert_eq!(outline(&forest.page(&Filter::default(), 80, None)), ["a", " z", " b"]);
    }

    #[test]
    fn a_cycle_is_cut_open() {
        let forest = forest(&[("a", "b"), ("b", "a"), ("s", "s")]);
        assert_eq!(outline(&forest.page(&Filter::default(), 80, None)), ["b", " a", "s"]);
    }
}
