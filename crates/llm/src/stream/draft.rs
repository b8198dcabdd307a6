//! A reply while it arrives.

use std::collections::HashSet;

use coppice_protocol::{Block, Finish, ToolCall, Usage};

use super::Delta;

pub(crate) struct Draft<'a> {
    pub(super) usage: Usage,
    pub(super) finish: Finish,
    /// The bytes of content so far.
    pub(super) size: usize,
    pub(super) blocks: Vec<Block>,
    /// The last block takes no more text.
    closed: bool,
    /// White space alone opens no block: it waits for the text that it precedes.
    leading_space: String,
    on_delta: &'a mut (dyn FnMut(Delta<'_>) + Send),
}

impl<'a> Draft<'a> {
    pub(super) fn new(on_delta: &'a mut (dyn FnMut(Delta<'_>) + Send)) -> Self {
        Self {
            usage: Usage::default(),
            finish: Finish::Complete,
            size: 0,
            blocks: Vec::new(),
            closed: false,
            leading_space: String::new(),
            on_delta,
        }
    }

    pub(super) fn text(&mut self, piece: &str) {
        self.size += piece.len();
        let block = self.blocks.len().saturating_sub(1);
        match self.blocks.last_mut() {
            _ if piece.is_empty() => {}
            Some(Block::Text { text }) if !self.closed => {
                text.push_str(piece);
                (self.on_delta)(Delta::Text { block, text: piece });
            }
            _ if piece.trim().is_empty() => self.leading_space.push_str(piece),
            _ => {
                let text = std::mem::take(&mut self.leading_space) + piece;
                (self.on_delta)(Delta::Text { block: self.blocks.len(), text: &text });
                self.push(Block::Text { text });
            }
        }
    }

    pub(super) fn thought(&mut self, piece: &str) {
        if !piece.is_empty() {
            self.size += piece.len();
            self.open_thought().0.push_str(piece);
            (self.on_delta)(Delta::Thought { block: self.blocks.len() - 1, text: piece });
        }
    }

    /// A thought may be signed though its text is withheld.
    pub(super) fn sign(&mut self, signature: String) {
        *self.open_thought().1 = Some(signature);
    }

    fn open_thought(&mut self) -> (&mut String, &mut Option<String>) {
        if self.closed || !matches!(self.blocks.last(), Some(Block::Thought { .. })) {
            self.push(Block::Thought { text: String::new(), signature: None });
        }
        let Some(Block::Thought { text, signature }) = self.blocks.last_mut() else { unreachable!() };
        (text, signature)
    }

    pub(super) fn seal(&mut self, data: String) {
        self.size += data.len();
        self.push(Block::SealedThought { data });
    }

    /// Returns the index of the new block.
    pub(super) fn open_call(&mut self, id: &str, name: &str) -> usize {
        let block = self.blocks.len();
        self.size += id.len();
        self.push(Block::ToolCall(ToolCall { id: id.into(), name: String::new(), arguments: String::new() }));
        self.extend_name(block, name);
        block
    }

    pub(super) fn extend_name(&mut self, block: usize, piece: &str) {
        if let (Block::ToolCall(call), false) = (&mut self.blocks[block], piece.is_empty()) {
            self.size += piece.len();
            call.name.push_str(piece);
            (self.on_delta)(Delta::Call { block, name: &call.name });
        }
    }

    pub(super) fn extend_arguments(&mut self, block: usize, piece: &str) {
        if let Block::ToolCall(call) = &mut self.blocks[block] {
            self.size += piece.len();
            call.arguments.push_str(piece);
        }
    }

    pub(super) fn call(&self, block: usize) -> &ToolCall {
        let Block::ToolCall(call) = &self.blocks[block] else {
            unreachable!("only `open_call` names a block")
        };
        call
    }

    pub(super) fn close_block(&mut self) {
        self.closed = true;
        self.leading_space.clear();
    }

    fn push(&mut self, block: Block) {
        self.size += size_of::<Block>();
        self.blocks.push(block);
        self.closed = false;
    }

    /// A reply that is not `whole` loses its calls. The others get what the server left out.
    pub fn into_parts(mut self, whole: bool) -> (Vec<Block>, Finish, Usage) {
        let mut ids = HashSet::new();
        self.blocks.retain_mut(|block| {
            let Block::ToolCall(call) = block else { return true };
            while call.id.is_empty() || !ids.insert(call.id.clone()) {
                call.id = format!("call_{:016x}", fastrand::u64(..));
            }
            if call.arguments.trim().is_empty() && self.finish == Finish::Complete {
                call.arguments = "{}".into();
            }
            whole
        });
        (self.blocks, self.finish, self.usage)
    }
}
