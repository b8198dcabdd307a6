//! A transaction built in memory. Each call into sqlx is a trip to another thread, so statements
//! travel together: a small transaction takes one trip.

use coppice_protocol::{Error, Result};
use sqlx::{Arguments, sqlite::SqliteArguments};

use crate::state::{Id, State};

const VALUES_PER_TRIP: usize = 1000;

pub(crate) enum Value {
    Null,
    Integer(i64),
    Text(String),
    Blob(Vec<u8>),
}

/// The values for a statement's `?`s, in order.
macro_rules! values {
    ($($value:expr),* $(,)?) => { vec![$($crate::store::Value::from($value)),*] };
}
pub(crate) use values;

macro_rules! conversions {
    ($($name:ident: $source:ty => $value:expr,)*) => {$(
        impl From<$source> for Value {
            fn from($name: $source) -> Self {
                $value
            }
        }
    )*};
}

conversions! {
    number: i64 => Self::Integer(number),
    flag: bool => Self::Integer(flag.into()),
    text: &str => Self::Text(text.to_owned()),
    text: String => Self::Text(text),
    bytes: Vec<u8> => Self::Blob(bytes),
    id: Id => Self::Blob(id.0.to_vec()),
    state: State => {
        let mut bytes = Vec::new();
        state.write_to(&mut bytes);
        Self::Blob(bytes)
    },
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

pub(super) fn arguments(values: Vec<Value>) -> Result<SqliteArguments> {
    let mut arguments = SqliteArguments::default();
    for value in values {
        match value {
            Value::Null => arguments.add(None::<i64>),
            Value::Integer(number) => arguments.add(number),
            Value::Text(text) => arguments.add(text),
            Value::Blob(bytes) => arguments.add(bytes),
        }
        .map_err(Error::internal)?;
    }
    Ok(arguments)
}

#[derive(Default)]
pub(crate) struct Batch {
    trips: Vec<(String, Vec<Value>)>,
    /// The head of the last statement, if it is an `INSERT` that can take more rows.
    inserting: Option<&'static str>,
    /// The stored size of the contents so far.
    pub bytes: usize,
}

impl Batch {
    /// Adds a statement whose parameters are all plain `?`s.
    pub fn push(&mut self, sql: &str, values: Vec<Value>) {
        self.make_room();
        self.inserting = None;
        self.append(&[";", sql], values);
    }

    /// Adds a row under `head`, such as `INSERT INTO t (a, b)`.
    pub fn insert(&mut self, head: &'static str, row: Vec<Value>) {
        self.make_room();
        let marks = ",?".repeat(row.len());
        if self.inserting.replace(head) == Some(head) {
            self.append(&[",(", &marks[1..], ")"], row);
        } else {
            self.append(&[";", head, " VALUES(", &marks[1..], ")"], row);
        }
    }

    fn make_room(&mut self) {
        if self.trips.last().is_none_or(|(_, values)| values.len() >= VALUES_PER_TRIP) {
            let start = if self.trips.is_empty() { "BEGIN IMMEDIATE" } else { "" };
            self.trips.push((start.to_owned(), Vec::new()));
            self.inserting = None;
        }
    }

    fn append(&mut self, parts: &[&str], more: Vec<Value>) {
        if let Some((sql, values)) = self.trips.last_mut() {
            sql.extend(parts.iter().copied());
            values.extend(more);
        }
    }

    pub(super) fn into_trips(mut self) -> Vec<(String, Vec<Value>)> {
        self.append(&[";COMMIT"], Vec::new());
        self.trips
    }
}
