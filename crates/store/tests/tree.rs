//! Random appends, rewinds, forks and deletions, against plain lists.

use std::collections::{BTreeMap, BTreeSet};

use coppice_protocol::{EventBody, EventId, Permission, SessionId, Totals, UserMessage};
use coppice_store::{Move, NewSession, Store};
use proptest::{prelude::*, sample::Index, test_runner::RngSeed};

#[derive(Debug, Clone)]
enum Action {
    Append,
    Rewind { to: Index, fork: bool },
    Resume(Index),
    Delete,
}

fn action() -> impl Strategy<Value = (Index, Action)> {
    let kinds = prop_oneof![
        6 => Just(Action::Append),
        3 => any::<(Index, bool)>().prop_map(|(to, fork)| Action::Rewind { to, fork }),
        2 => any::<Index>().prop_map(Action::Resume),
        1 => Just(Action::Delete),
    ];
    (any::<Index>(), kinds)
}

#[derive(Default, Clone)]
struct Expected {
    path: Vec<EventId>,
    /// The whole path to each abandoned tip.
    lines: Vec<Vec<EventId>>,
}

async fn path(store: &Store, head: &EventId) -> Vec<EventId> {
    store.path(head, None, u32::MAX).await.unwrap().into_iter().map(|event| event.id).collect()
}

async fn move_head(
    store: &Store,
    session: &SessionId,
    landing: &SessionId,
    from: &[EventId],
    to: &[EventId],
) {
    let shared = from.iter().zip(to).take_while(|(a, b)| a == b).count();
    let (tip, target) = (from.last().unwrap().clone(), to.last().unwrap().clone());
    let divergence = store.divergence(&tip, &target).await.unwrap();
    assert_eq!(divergence.base, from[shared - 1]);
    assert!(divergence.left.iter().map(|event| &event.id).eq(&from[shared..]));
    assert!(divergence.entered.iter().map(|event| &event.id).eq(&to[shared..]));
    let intent = Move {
        id: coppice_db::new_id(),
        session: session.clone(),
        landing: landing.clone(),
        from: tip,
        to: target,
        model_before: None,
        model_after: None,
        reverses: None,
        files: None,
        messages: 0,
    };
    store.intend_move(&intent).await.unwrap();
    // Twice, as recovery may.
    store.commit_move(&intent).await.unwrap();
    store.commit_move(&intent).await.unwrap();
}

async fn play(actions: Vec<(Index, Action)>) {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::open(&folder.path().join("sessions.db")).await.unwrap();
    let workspace = store.open_workspace("/shop").await.unwrap().id;
    let mut sessions = BTreeMap::<SessionId, Expected>::new();
    let mut order = Vec::new();
    for (which, action) in actions {
        if order.is_empty() {
            let new = NewSession::blank(workspace.clone(), None, Permission::default());
            store.create_session(&new).await.unwrap();
            let id = new.id;
            sessions.insert(
                id.clone(),
                Expected { path: vec![store.session(&id).await.unwrap().head], lines: Vec::new() },
            );
            order.push(id);
        }
        let id = which.get(&order).clone();
        let expected = sessions.get_mut(&id).unwrap();
        let target = match action {
            Action::Append => {
                let body = EventBody::User(UserMessage { text: "hello".into(), ..UserMessage::default() });
                let head = expected.path.last().unwrap();
                expected.path.push(
                    store.append(&id, head, coppice_db::new_id(), body, &Totals::default()).await.unwrap().id,
                );
                None
            }
            Action::Rewind { to, fork: true } => {
                let (fork, kept) = (
                    coppice_db::new_id::<SessionId>(),
                    expected.path[..=to.index(expected.path.len())].to_vec(),
                );
                move_head(&store, &id, &fork, &expected.path, &kept).await;
                sessions.insert(fork.clone(), Expected { path: kept, lines: Vec::new() });
                order.push(fork);
                None
            }
            Action::Rewind { to, fork: false } => {
                Some(expected.path[..=to.index(expected.path.len())].to_vec())
            }
            Action::Resume(line) => (!expected.lines.is_empty()).then(|| line.get(&expected.lines).clone()),
            Action::Delete => {
                store.delete_session(&id).await.unwrap();
                sessions.remove(&id);
                order.retain(|other| *other != id);
                None
            }
        };
        if let Some((target, expected)) = target.zip(sessions.get_mut(&id)) {
            move_head(&store, &id, &id, &expected.path, &target).await;
            let left = std::mem::replace(&mut expected.path, target);
            if !expected.path.starts_with(&left) && !expected.lines.contains(&left) {
                expected.lines.push(left);
            }
            expected.lines.retain(|line| *line != expected.path);
        }
    }
    for (id, expected) in &sessions {
        assert_eq!(path(&store, &store.session(id).await.unwrap().head).await, expected.path);
        assert_eq!(store.lines(id).await.unwrap().len(), expected.lines.len());
        for line in &expected.lines {
            assert_eq!(path(&store, line.last().unwrap()).await, *line);
        }
    }
    for hit in store.search("hello", 100, str::to_owned).await.unwrap() {
        let others = hit.also_in.iter().map(|other| &other.session);
        let named: BTreeSet<_> = others.chain(hit.line.is_none().then_some(&hit.session)).collect();
        let showing = sessions.iter().filter(|(_, expected)| expected.path.contains(&hit.message));
        assert_eq!(named, showing.map(|(id, _)| id).collect());
    }
    assert_eq!(store.problems().await.unwrap(), Vec::<String>::new());

    for id in sessions.keys() {
        store.delete_session(id).await.unwrap();
    }
    for expected in sessions.values() {
        assert!(store.event(&expected.path[0]).await.is_err());
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn every_head_and_line_keeps_its_whole_path(actions in prop::collection::vec(action(), 1..50)) {
        tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(play(actions));
    }
}
