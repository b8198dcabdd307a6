//! Copying every row that can be read from the database `old` into the same tables of `main`.

use coppice_protocol::Result;
use sqlx::{AssertSqlSafe, SqliteConnection};

use crate::{OrStorageError, failure::is_of_the_disk};

const LAST_ROWID: i64 = 1 << 40;

/// Answers with the tables that lost rows. Full-text indexes are left empty.
pub(super) async fn copy_all(connection: &mut SqliteConnection) -> Result<Vec<String>> {
    let query = r#"SELECT t.name, t.wr, (SELECT group_concat('"' || name || '"') FROM pragma_table_info(t.name, 'main'))
         FROM pragma_table_list t WHERE t.schema = 'main' AND t.type = 'table'
         AND t.name NOT LIKE 'sqlite%' AND t.name != '_sqlx_migrations' ORDER BY t.name"#;
    let tables: Vec<(String, bool, String)> =
        sqlx::query_as(query).fetch_all(&mut *connection).await.or_storage()?;
    for (table, ..) in &tables {
        // A migration may have put rows in.
        attempt(connection, format!("DELETE FROM main.{table}")).await?;
    }
    let mut incomplete = Vec::new();
    for (table, without_rowid, columns) in tables {
        let copy = format!(
            "INSERT OR REPLACE INTO main.{table} ({columns}) SELECT {columns} FROM old.{table} NOT INDEXED"
        );
        if !attempt(connection, copy.clone()).await?
            && (without_rowid || !copy_around_holes(connection, &copy).await?)
        {
            incomplete.push(table);
        }
    }
    Ok(incomplete)
}

/// Takes ever longer runs of rows, and halves one that fails. Says whether it met no hole.
async fn copy_around_holes(connection: &mut SqliteConnection, copy: &str) -> Result<bool> {
    let (mut from, mut span, mut hole, mut whole) = (0, 1, 0, true);
    while from < LAST_ROWID {
        // A range also reads the row after its last.
        let rows =
            if span == 1 { format!("= {from}") } else { format!("BETWEEN {from} AND {}", from + span - 1) };
        if attempt(connection, format!("{copy} WHERE rowid {rows}")).await? {
            (from, span, hole) = (from + span, span * 2, 0);
        } else if span > 1 {
            span /= 2;
        } else {
            // A hole may have no end, so the strides grow.
            let stride = 1 + hole / 64;
            (from, hole, whole) = (from + stride, hole + stride, false);
        }
    }
    Ok(whole)
}

/// False if the data is at fault.
async fn attempt(connection: &mut SqliteConnection, statement: String) -> Result<bool> {
    match sqlx::query(AssertSqlSafe(statement)).persistent(false).execute(connection).await {
        Err(cause) if is_of_the_disk(&cause) => Err(cause).or_storage(),
        outcome => Ok(outcome.is_ok()),
    }
}
