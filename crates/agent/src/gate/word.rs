//! One word of a shell command, without its quoting.

use tree_sitter::Node;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Word {
    pub text: String,
    /// The shell will put something else in its place.
    pub expands: bool,
    pub is_glob: bool,
}

impl Word {
    pub fn read(node: Node<'_>, source: &str) -> Self {
        let (mut word, mut bare) = (Self::default(), String::new());
        word.append(node, source, &mut bare);
        let braces = bare.contains('{') && (bare.contains(',') || bare.contains(".."));
        let other_home = bare.starts_with('~') && word.text != "~" && !word.text.starts_with("~/");
        word.expands |= braces || other_home || bare.contains(['$', '`']);
        word.is_glob = bare.contains(['*', '?', '[']) && word.text != "[";
        word
    }

    /// `bare` collects the characters that no quote protects.
    fn append(&mut self, node: Node<'_>, source: &str, bare: &mut String) {
        let text = &source[node.byte_range()];
        let inside = |quote| text.strip_prefix(quote).and_then(|rest: &str| rest.strip_suffix(quote));
        match node.kind() {
            "command_name" | "concatenation" => {
                let mut end = node.start_byte();
                for child in node.children(&mut node.walk()) {
                    self.expands |= child.start_byte() != end;
                    self.append(child, source, bare);
                    end = child.end_byte();
                }
            }
            "raw_string" => self.text += inside('\'').unwrap_or(text),
            "string" => self.append_quoted(inside('"').unwrap_or(text)),
            // An exit status is a number, whatever ran before.
            "simple_expansion" if text == "$?" => self.text += text,
            "simple_expansion" | "expansion" => self.append_quoted(text),
            "word" | "number" | "variable_name" | "test_operator" | "=" | "==" | "!=" | "!" => {
                let mut characters = text.chars();
                while let Some(character) = characters.next() {
                    if character == '\\' {
                        self.text.extend(characters.next());
                    } else {
                        // The grammar and the shell disagree on where this word ends.
                        self.expands |= character.is_ascii_whitespace() || "'\";&|<>()".contains(character);
                        self.text.push(character);
                        bare.push(character);
                    }
                }
            }
            _ => {
                self.text += text;
                self.expands = true;
            }
        }
    }

    fn append_quoted(&mut self, text: &str) {
        let in_home = ["$HOME", "${HOME}"].iter().find_map(|name| text.strip_prefix(name));
        let text = match in_home.filter(|rest| rest.is_empty() || rest.starts_with('/')) {
            Some(rest) => {
                self.expands = true;
                self.text.push('~');
                rest
            }
            None => text,
        };
        let mut characters = text.chars().peekable();
        while let Some(character) = characters.next() {
            if character == '\\'
                && let Some(escaped) = characters.next_if(|next| "$`\"\\\n".contains(*next))
            {
                self.text.extend((escaped != '\n').then_some(escaped));
                continue;
            }
            let names_something = characters.peek().is_some_and(|next| !"?| )".contains(*next));
            self.expands |= character == '`' || (character == '$' && names_something);
            self.text.push(character);
        }
    }

    /// As a rule sees it: in quotes only where it would otherwise read as something else.
    pub fn spelled(&self) -> String {
        let is_plain = |character: char| {
            character.is_alphanumeric()
                || "-_./:=@%+,~^".contains(character)
                || (self.is_glob && "*?[]".contains(character))
        };
        match !self.text.is_empty() && self.text.chars().all(is_plain) {
            true => self.text.clone(),
            false => format!("'{}'", self.text.replace('\'', r"'\''")),
        }
    }
}
