//! The room that the write-ahead log takes.

use coppice_protocol::{EventBody, Permission, Totals, UserMessage};
use coppice_store::{NewSession, Store};

#[tokio::test]
async fn a_long_session_keeps_the_log_short() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::open(&folder.path().join("sessions.db")).await.unwrap();
    let workspace = store.open_workspace("/shop").await.unwrap().id;
    let new = NewSession::blank(workspace, None, Permission::default());
    store.create_session(&new).await.unwrap();
    let mut head = store.session(&new.id).await.unwrap().head;
    for _ in 0..1_000 {
        let body = EventBody::User(UserMessage { text: "hello".into(), ..UserMessage::default() });
        head = store.append(&new.id, &head, coppice_db::new_id(), body, &Totals::default()).await.unwrap().id;
    }
    let log = folder.path().join("sessions.db-wal").metadata().unwrap().len();
    assert!(log < 2_400_000, "the log takes {log} bytes");
}
