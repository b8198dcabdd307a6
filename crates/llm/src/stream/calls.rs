//! Assembles Chat Completions tool calls from fragments, whose `index` and `id` many servers get wrong.

use serde_json::Value;

use super::{draft::Draft, text};
use crate::fault::Fault;

const AMBIGUOUS: Fault = Fault::Garbled("tool calls whose parts cannot be told apart, so none was run");
const MAX_CALLS: usize = 1_000;

#[derive(Default)]
pub(super) struct Calls(Vec<Call>);

struct Call {
    block: usize,
    id: String,
    index: Option<u64>,
    nesting: Nesting,
    /// Opened by a repeat of the name before it, which is a new call only if arguments follow.
    tentative: bool,
}

struct Fragment<'a> {
    index: Option<u64>,
    id: &'a str,
    name: &'a str,
    arguments: &'a str,
}

enum Place {
    New,
    Tentative,
    In(usize),
    /// It repeats a finished call.
    Nowhere,
}

impl Calls {
    pub fn add(&mut self, delta: &Value, draft: &mut Draft) -> Result<(), Fault> {
        let arguments = match &delta["function"]["arguments"] {
            Value::String(text) => text.clone(),
            Value::Null => String::new(),
            parsed => parsed.to_string(),
        };
        let (id, name) = (text(&delta["id"]), text(&delta["function"]["name"]));
        let fragment = Fragment { index: delta["index"].as_u64(), id, name, arguments: &arguments };
        let place = if name.is_empty() {
            self.place_nameless(&fragment)?
        } else {
            self.place_named(&fragment, draft)
        };
        let call = match place {
            Place::Nowhere => return Ok(()),
            Place::In(position) => &mut self.0[position],
            Place::New | Place::Tentative => {
                if self.0.len() == MAX_CALLS {
                    return Err(Fault::Garbled("more than 1,000 tool calls in one reply"));
                }
                let (block, tentative) = (draft.open_call(id, name), matches!(place, Place::Tentative));
                self.0.push_mut(Call {
                    block,
                    id: id.into(),
                    index: None,
                    nesting: Nesting::default(),
                    tentative,
                })
            }
        };
        if draft.call(call.block).name != name {
            draft.extend_name(call.block, name);
        }
        call.index = fragment.index.or(call.index);
        call.nesting.scan(&arguments);
        draft.extend_arguments(call.block, &arguments);
        Ok(())
    }

    fn place_named(&self, fragment: &Fragment, draft: &Draft) -> Place {
        let same_index = |call: &Call| fragment.index.is_none() || call.index == fragment.index;
        let found = self.0.iter().rposition(|call| match fragment.id {
            "" => same_index(call),
            id => call.id == id,
        });
        let Some(position) = found else { return Place::New };
        let call = &self.0[position];
        let so_far = draft.call(call.block);
        if so_far.name.is_empty() {
            return Place::In(position);
        }
        if so_far.name != fragment.name {
            // A call that has an id would not be followed by one without, so this is the rest of its name.
            let name_goes_on = !call.id.is_empty() && fragment.id.is_empty() && so_far.arguments.is_empty();
            return if name_goes_on { Place::In(position) } else { Place::New };
        }
        let repeats = fragment.arguments.is_empty() || fragment.arguments == so_far.arguments;
        match (call.nesting.is_closed(), same_index(call)) {
            (false, false) if fragment.arguments.is_empty() => Place::New,
            (false, _) => Place::In(position),
            (true, true) if repeats && !call.id.is_empty() => Place::Nowhere,
            (true, true) if fragment.arguments.is_empty() => Place::Tentative,
            (true, _) => Place::New,
        }
    }

    fn place_nameless(&self, fragment: &Fragment) -> Result<Place, Fault> {
        let has_id = |call: &Call| !fragment.id.is_empty() && call.id == fragment.id;
        let has_index = |call: &Call| fragment.index.is_some() && call.index == fragment.index;
        if self.0.iter().any(has_id) {
            let open = self.sole_open(|call| has_id(call) && has_index(call))?;
            return Ok(open.or(self.0.iter().rposition(has_id)).map_or(Place::New, Place::In));
        }
        if fragment.arguments.is_empty() {
            let announces = !fragment.id.is_empty() && self.sole_open(has_index) == Ok(None);
            return Ok(if announces { Place::New } else { Place::Nowhere });
        }
        if let Some(position) = self.sole_open(has_index)? {
            return Ok(Place::In(position));
        }
        match (self.0.iter().rposition(has_index), self.sole_open(|_| true)) {
            (Some(finished), _) if fragment.arguments.trim().is_empty() => Ok(Place::In(finished)),
            // It names a finished call while another is half written, and could belong to either.
            (Some(_), Ok(Some(open))) if self.0[open].nesting.started => Err(AMBIGUOUS),
            (_, Ok(Some(open))) => Ok(Place::In(open)),
            (_, Err(fault)) => Err(fault),
            _ if !fragment.id.is_empty() => Ok(Place::New),
            (finished, Ok(None)) => {
                Ok(finished.or(self.0.len().checked_sub(1)).map_or(Place::New, Place::In))
            }
        }
    }

    fn sole_open(&self, fits: impl Fn(&Call) -> bool) -> Result<Option<usize>, Fault> {
        let mut open = self.0.iter().enumerate().filter(|(_, call)| !call.nesting.is_closed() && fits(call));
        let first = open.next().map(|(position, _)| position);
        if open.next().is_some() { Err(AMBIGUOUS) } else { Ok(first) }
    }

    pub fn finish(&self, draft: &mut Draft) -> Result<(), Fault> {
        if self.0.iter().any(|call| draft.call(call.block).name.is_empty()) {
            return Err(Fault::Garbled("a tool call without a name, so none was run"));
        }
        for call in self.0.iter().rev().filter(|call| call.tentative && !call.nesting.started) {
            draft.blocks.remove(call.block);
        }
        Ok(())
    }
}

/// Tells whether streamed JSON has closed its outermost bracket, reading each byte once.
#[derive(Default)]
struct Nesting {
    started: bool,
    depth: usize,
    in_string: bool,
    escaped: bool,
}

impl Nesting {
    fn scan(&mut self, piece: &str) {
        for byte in piece.bytes() {
            match byte {
                _ if self.escaped => self.escaped = false,
                b'\\' if self.in_string => self.escaped = true,
                b'"' => self.in_string = !self.in_string,
                _ if self.in_string => {}
                b'{' | b'[' => self.depth += 1,
                b'}' | b']' => self.depth = self.depth.saturating_sub(1),
                _ => {}
            }
            self.started |= !byte.is_ascii_whitespace();
        }
    }

    fn is_closed(&self) -> bool {
        self.started && self.depth == 0 && !self.in_string
    }
}
