//! Server-sent events. Unknown fields are passed over, as the standard says, which `sse-stream` does not do.

#[derive(Default)]
pub(super) struct Events {
    line: Vec<u8>,
    data: Vec<u8>,
    after_cr: bool,
    /// Each line is an event, with no field name.
    are_lines: bool,
}

impl Events {
    pub fn of_lines() -> Self {
        Self { are_lines: true, ..Self::default() }
    }

    /// The data of each event that these bytes complete, blank ones left out.
    pub fn feed(&mut self, mut bytes: &[u8]) -> Vec<Vec<u8>> {
        let mut events = Vec::new();
        while let Some(end) = memchr::memchr2(b'\n', b'\r', bytes) {
            let ends_crlf = self.after_cr && self.line.is_empty() && bytes[0] == b'\n';
            self.after_cr = bytes[end] == b'\r';
            self.line.extend_from_slice(&bytes[..end]);
            bytes = &bytes[end + 1..];
            if !ends_crlf {
                events.extend(self.end_line());
            }
        }
        self.line.extend_from_slice(bytes);
        events
    }

    fn end_line(&mut self) -> Option<Vec<u8>> {
        if self.are_lines {
            self.data = std::mem::take(&mut self.line);
        }
        if self.line.is_empty() {
            return Some(std::mem::take(&mut self.data)).filter(|data| !data.trim_ascii().is_empty());
        }
        let line = self.line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&self.line);
        if let Some(data) = line.strip_prefix(b"data:") {
            self.data.extend_from_slice(data);
            self.data.push(b'\n');
        }
        self.line.clear();
        None
    }

    pub fn buffered(&self) -> usize {
        self.line.len() + self.data.len()
    }
}
