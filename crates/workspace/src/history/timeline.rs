//! Listing and finding nodes.

use std::collections::HashSet;

use coppice_protocol::{
    CheckpointId, Error, EventId, NodeDeed, RestoreId, Result, Timeline, TimelineFilter, TimelineNode,
};

use crate::store::{
    Store, from_json,
    log::{self, NODES_OF_MESSAGES},
    to_json, values,
};

/// Leaves out nodes that only record a change of coverage, and restores that touched no file.
const IS_LISTED: &str = "(author IN ('baseline', 'manual', 'review')
    OR EXISTS (SELECT * FROM changes WHERE node = seq AND shown))";

/// `offset` is `None` for the last page.
pub(crate) fn page(
    store: &Store,
    filter: &TimelineFilter,
    offset: Option<u32>,
    limit: u32,
) -> Result<Timeline> {
    let sql = format!(
        "WITH chosen (seq) AS (
             {NODES_OF_MESSAGES} AND node NOT NULL
             UNION SELECT node FROM steps WHERE ?2 NOT NULL AND session = ?2 AND node NOT NULL
             UNION SELECT seq FROM nodes WHERE ?2 NOT NULL AND session = ?2)
         SELECT json_group_array(seq ORDER BY seq) FROM nodes
         WHERE (?1 = '[]' AND ?2 IS NULL OR seq IN chosen
                OR ?3 AND session IS NULL AND author != 'unclear' AND seq > (SELECT min(seq) FROM chosen))
           AND (?4 IS NULL OR author = ?4)
           AND (?5 IS NULL OR EXISTS (SELECT * FROM changes WHERE node = seq AND shown AND instr(lower(path), lower(?5))))
           AND {IS_LISTED}"
    );
    let values = values![
        to_json(&filter.messages)?,
        filter.session.as_ref().map(|session| session.as_str()),
        filter.with_person,
        filter.author.map(|author| author.name()),
        filter.path.as_deref().filter(|path| !path.is_empty()),
    ];
    let (json,): (String,) = store.rows(&sql, values)?.pop().unwrap_or_default();
    let all: Vec<i64> = from_json(&json)?;
    let total = all.len() as u32;
    let offset = offset.unwrap_or(total.saturating_sub(limit)).min(total);
    let chosen = &all[offset as usize..offset.saturating_add(limit).min(total) as usize];
    Ok(Timeline { nodes: nodes(store, chosen, filter.paths)?, offset, total })
}

/// These nodes, oldest first, each with up to `paths` paths.
pub(crate) fn nodes(store: &Store, seqs: &[i64], paths: u32) -> Result<Vec<TimelineNode>> {
    // One row of JSON, since each row that sqlx returns crosses between threads.
    let sql = "WITH wanted (seq) AS (SELECT value FROM json_each(?1)),
         origins AS MATERIALIZED (
             SELECT node, json_group_array(json_object('session', session, 'message', message, 'row', chat_row)) AS steps
             FROM steps WHERE node IN wanted GROUP BY node),
         counts AS MATERIALIZED (
             SELECT node, count(*) AS files, sum(before = x'00') AS added, sum(after = x'00') AS deleted,
                    sum(undone) AS undone
             FROM changes WHERE node IN wanted AND shown GROUP BY node)
         SELECT json_group_array(json_object(
             'checkpoint', id, 'time', time, 'author', author, 'label', label, 'session', session, 'restore', restore,
             'previous', (SELECT id FROM nodes AS earlier WHERE earlier.seq < nodes.seq ORDER BY seq DESC LIMIT 1),
             'paths', json((SELECT json_group_array(path)
                       FROM (SELECT path FROM changes WHERE node = seq AND shown ORDER BY path LIMIT ?2))),
             'steps', json(coalesce(steps, '[]')),
             'added', coalesce(added, 0), 'deleted', coalesce(deleted, 0), 'undone', coalesce(undone, 0),
             'modified', coalesce(files - added - deleted, 0)))
         FROM (SELECT * FROM nodes WHERE seq IN wanted ORDER BY seq) AS nodes
         LEFT JOIN origins ON origins.node = seq LEFT JOIN counts ON counts.node = seq";
    let (json,): (String,) =
        store.rows(sql, values![to_json(&seqs)?, i64::from(paths)])?.pop().unwrap_or_default();
    from_json(&json)
}

pub(crate) async fn resolve(store: &Store, name: &str) -> Result<CheckpointId> {
    let mut found: Vec<(String,)> = match name {
        "" => Vec::new(),
        "latest" | "last" => {
            let sql = format!("SELECT id FROM nodes WHERE {IS_LISTED} ORDER BY seq DESC LIMIT 1");
            store.fetch(&sql, Vec::new()).await?
        }
        _ => {
            let sql = "SELECT DISTINCT id FROM nodes WHERE id >= ?1 AND id < ?1 || '~' LIMIT 2";
            store.fetch(sql, values![name]).await?
        }
    };
    if found.is_empty() {
        let sql = "SELECT id FROM steps WHERE id = ? AND node NOT NULL LIMIT 1";
        found = store.fetch(sql, values![name]).await?;
    }
    match (found.pop(), found.pop()) {
        (Some((id,)), None) => Ok(id.into()),
        (Some((one,)), Some((other,))) => Err(Error::invalid(format!(
            "\"{name}\" starts several checkpoint ids, such as {other} and {one}."
        ))
        .with_hint("Give more of the id.")),
        (None, _) => Err(log::unknown_checkpoint(name)),
    }
}

/// The state just before the first change that these messages' steps made.
pub(crate) fn before(store: &Store, messages: &[EventId]) -> Result<Option<CheckpointId>> {
    let sql = format!(
        "SELECT id FROM nodes WHERE seq < (SELECT min(node) FROM ({NODES_OF_MESSAGES})) ORDER BY seq DESC LIMIT 1"
    );
    Ok(store.row::<(String,)>(&sql, values![to_json(&messages)?])?.map(|(id,)| id.into()))
}

/// The newest rollback that changed something and still stands.
pub(crate) fn last_rollback(store: &Store) -> Result<Option<RestoreId>> {
    let sql = format!(
        "SELECT restore, reverses FROM nodes
         WHERE restore NOT NULL AND label NOT IN ('{}', '{}') AND {IS_LISTED} ORDER BY seq DESC",
        NodeDeed::Rewind,
        NodeDeed::Resume
    );
    let mut reversed = HashSet::new();
    for (restore, reverses) in store.rows::<(String, Option<String>)>(&sql, values![])? {
        match reverses {
            _ if reversed.contains(&restore) => {}
            Some(earlier) => drop(reversed.insert(earlier)),
            None => return Ok(Some(restore.into())),
        }
    }
    Ok(None)
}

/// The newest node whose changes had been taken back, and which this one applied again.
pub(crate) fn brought_back(store: &Store, by: &CheckpointId) -> Result<Option<CheckpointId>> {
    let sql = "SELECT id FROM nodes WHERE seq = (SELECT max(node) FROM marks
         WHERE NOT undone AND restore IN (SELECT seq FROM nodes WHERE id = ?))";
    Ok(store.row::<(String,)>(sql, values![by.as_str()])?.map(|(id,)| id.into()))
}
