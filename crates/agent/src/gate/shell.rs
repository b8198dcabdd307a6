//! A shell command as the list of programs that it runs and files that it redirects.

use tree_sitter::{Node, Parser};

use super::word::Word;

const MAX_DEPTH: usize = 100;
const MAX_PARTS: usize = 1000;
/// Where a syntax error follows a pipeline, the grammar takes memory by the square of its length.
const MAX_PIPES: usize = 4000;
const PIECE_CHARS: usize = 60;

#[derive(Debug, Default)]
pub struct Script {
    pub parts: Vec<Part>,
    /// Each with whether it is written to.
    pub redirects: Vec<(Word, bool)>,
    /// The variables that it sets.
    pub variables: Vec<String>,
    /// The worst thing that could not be read, and where.
    pub doubt: Option<(Doubt, String)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Doubt {
    /// The programs are known, but not all that they are given.
    Argument,
    /// It may run a program that is not among the parts.
    Program,
}

#[derive(Debug, Clone)]
pub struct Part {
    /// Never empty.
    pub words: Vec<Word>,
    pub start: Start,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Start {
    ByShell,
    /// By the part before it, such as `sudo` or `npx`.
    Launched,
    /// With further arguments, by `xargs` or `find`.
    Fed,
}

impl Part {
    /// Without its folder, in lower case.
    pub fn program(&self) -> String {
        self.words[0].text.rsplit('/').next().unwrap_or_default().trim().to_lowercase()
    }

    pub fn arguments(&self) -> Vec<&str> {
        self.words[1..].iter().map(|word| word.text.as_str()).collect()
    }

    pub fn operands(&self) -> Vec<&str> {
        self.arguments().into_iter().filter(|argument| !argument.starts_with('-')).collect()
    }

    /// Whether one of these letters is among its short options, or one of its long options starts `long`.
    pub fn has_option(&self, letters: &str, long: &str) -> bool {
        self.arguments().iter().any(|argument| match argument.strip_prefix("--") {
            Some(name) => !name.is_empty() && long.starts_with(name.split('=').next().unwrap_or(name)),
            None => argument.starts_with('-') && argument.contains(|letter| letters.contains(letter)),
        })
    }

    pub fn spelled(&self) -> String {
        self.words.iter().map(Word::spelled).collect::<Vec<_>>().join(" ")
    }

    /// The same without the options that git takes before its subcommand.
    pub fn without_git_options(&self) -> Self {
        let (mut part, mut end, is_git) = (self.clone(), 1, self.program() == "git");
        while let Some(option) = self.words.get(end).filter(|word| is_git && word.text.starts_with('-')) {
            end += 1 + usize::from(is_among(&option.text, "-C -c --git-dir --work-tree --namespace"));
        }
        part.words.drain(1..end.min(self.words.len()));
        part
    }
}

/// `list` is separated by white space.
pub fn is_among(word: &str, list: &str) -> bool {
    list.split_whitespace().any(|entry| entry == word)
}

impl Script {
    pub fn parse(text: &str) -> Self {
        let mut script = Self::default();
        script.read(text, 0);
        script
    }

    pub(super) fn doubt(&mut self, doubt: Doubt, piece: &str) {
        if self.doubt.as_ref().is_none_or(|(known, _)| *known < doubt) {
            self.doubt = Some((doubt, coppice_store::excerpt(piece, PIECE_CHARS)));
        }
    }

    pub(super) fn read(&mut self, source: &str, depth: usize) {
        if source.matches('|').count() > MAX_PIPES {
            return self.doubt(Doubt::Program, source);
        }
        let mut parser = Parser::new();
        let tree = parser.set_language(&tree_sitter_bash::LANGUAGE.into()).ok();
        let Some(tree) = tree.and_then(|()| parser.parse(source, None)) else {
            return self.doubt(Doubt::Program, source);
        };
        let root = tree.root_node();
        // The grammar takes these for spaces, and the shell does not.
        let is_odd = |character: char| character.is_control() && !matches!(character, '\n' | '\t');
        if root.has_error() || source.contains(is_odd) || !is_blank(&source[..root.start_byte()]) {
            self.doubt(Doubt::Program, source);
        }
        self.visit(root, source, depth, Vec::new());
    }

    /// `trailing` are words that stand after a redirection and belong to the last command of `node`.
    fn visit(&mut self, node: Node<'_>, source: &str, depth: usize, mut trailing: Vec<Word>) {
        let text = &source[node.byte_range()];
        if self.is_too_much(depth) {
            return self.doubt(Doubt::Program, text);
        }
        self.check_gaps(node, source);
        let mut children: Vec<_> = node.named_children(&mut node.walk()).collect();
        match node.kind() {
            "command" => {
                let (mut words, mut end) = (Vec::new(), node.start_byte());
                for child in node.children(&mut node.walk()) {
                    // The grammar runs two lines together when the second starts with a backslash.
                    if source[end..].trim_start_matches([' ', '\t']).starts_with('\n') {
                        self.run(std::mem::take(&mut words), Start::ByShell, depth + 1);
                    }
                    end = child.end_byte();
                    match child.kind() {
                        "variable_assignment" => self.visit(child, source, depth + 1, Vec::new()),
                        "file_redirect" | "herestring_redirect" => {
                            words.extend(self.redirect(child, source, depth))
                        }
                        _ => words.push(self.word(child, source, depth)),
                    }
                }
                words.append(&mut trailing);
                return self.run(words, Start::ByShell, depth + 1);
            }
            "redirected_statement" => {
                let body = node.child_by_field_name("body");
                let (before, mut words) = (self.parts.len(), Vec::new());
                for redirect in children.into_iter().filter(|child| Some(*child) != body) {
                    words.extend(self.redirect(redirect, source, depth));
                }
                words.append(&mut trailing);
                // What follows a here-document's marker runs after the body.
                let later = self.parts.split_off(before);
                match body {
                    Some(body) => self.visit(body, source, depth + 1, words),
                    None => self.run(words, Start::ByShell, depth + 1),
                }
                return self.parts.extend(later);
            }
            "list" | "pipeline" | "negated_command" => {
                let last = children.pop();
                children.into_iter().for_each(|child| self.visit(child, source, depth + 1, Vec::new()));
                return last.map_or((), |last| self.visit(last, source, depth + 1, trailing));
            }
            "variable_assignment" => {
                self.variables.push(text.split(['=', '+']).next().unwrap_or_default().into());
                return children.into_iter().for_each(|child| drop(self.word(child, source, depth)));
            }
            "declaration_command" if text.starts_with("export ") => {
                if children.iter().any(|child| child.kind() != "variable_assignment") {
                    self.doubt(Doubt::Argument, text);
                }
            }
            "test_command" => {
                // Some tests evaluate their operands as arithmetic, which can run a command.
                if text.contains(['$', '`']) {
                    self.doubt(Doubt::Argument, text);
                }
                self.search(node, source, depth + 1);
                children.clear();
            }
            "program"
            | "subshell"
            | "comment"
            | "variable_assignments"
            | "if_statement"
            | "elif_clause"
            | "else_clause"
            | "do_group"
            | "command_substitution"
            | "process_substitution" => {}
            "compound_statement" if text.starts_with('{') => {}
            "function_definition" | "ERROR" => self.doubt(Doubt::Program, text),
            // Loops, arithmetic and the like: their commands are listed, but not how they are run.
            _ => {
                self.doubt(Doubt::Argument, text);
                return self.search(node, source, depth + 1);
            }
        }
        if !trailing.is_empty() {
            self.doubt(Doubt::Program, text);
        }
        children.into_iter().for_each(|child| self.visit(child, source, depth + 1, Vec::new()));
    }

    pub(super) fn is_too_much(&self, depth: usize) -> bool {
        depth > MAX_DEPTH || self.parts.len() > MAX_PARTS
    }

    /// Visits the commands anywhere below `node`.
    fn search(&mut self, node: Node<'_>, source: &str, depth: usize) {
        if self.is_too_much(depth) {
            return self.doubt(Doubt::Program, &source[node.byte_range()]);
        }
        for child in node.named_children(&mut node.walk()) {
            match child.kind() {
                "command" | "redirected_statement" | "function_definition" => {
                    self.visit(child, source, depth + 1, Vec::new())
                }
                _ => self.search(child, source, depth + 1),
            }
        }
    }

    fn word(&mut self, node: Node<'_>, source: &str, depth: usize) -> Word {
        let word = Word::read(node, source);
        if word.expands {
            self.doubt(Doubt::Argument, &source[node.byte_range()]);
            self.search(node, source, depth + 1);
        }
        word
    }

    /// Answers with the words after the target, which the grammar counts to the redirection.
    fn redirect(&mut self, node: Node<'_>, source: &str, depth: usize) -> Vec<Word> {
        self.check_gaps(node, source);
        let (mut words, mut operator, mut is_literal) = (Vec::new(), None, false);
        for child in node.children(&mut node.walk()) {
            let text = &source[child.byte_range()];
            match child.kind() {
                "file_descriptor" | "heredoc_end" | "&&" | "||" | "comment" => {}
                "heredoc_start" => is_literal = text.starts_with(['\'', '"', '\\']),
                "heredoc_body" if is_literal => {}
                "heredoc_body" => {
                    if text.contains(['$', '`', '\\']) {
                        self.doubt(if text.contains('`') { Doubt::Program } else { Doubt::Argument }, text);
                        self.search(child, source, depth + 1);
                    }
                }
                "file_redirect" | "herestring_redirect" => {
                    words.extend(self.redirect(child, source, depth + 1))
                }
                "pipeline" => self.visit(child, source, depth + 1, Vec::new()),
                _ if node.child_by_field_name("right") == Some(child) => {
                    self.visit(child, source, depth + 1, Vec::new())
                }
                "<<" | "<<-" | "<&-" | ">&-" => {}
                "<" | ">" | ">>" | "&>" | "&>>" | "<&" | ">&" | ">|" | "<<<" => operator = Some(child.kind()),
                _ => {
                    let word = self.word(child, source, depth);
                    let is_descriptor = word.text == "-" || word.text.parse::<u8>().is_ok();
                    match operator.take() {
                        None => words.push(word),
                        Some("<<<") => {}
                        Some("<&" | ">&") if is_descriptor => {}
                        Some(operator) => self.redirects.push((word, operator.contains('>'))),
                    }
                }
            }
        }
        words
    }

    /// The grammar skips text that means something to the shell, such as a line break that joins
    /// `r\` and `m`. Whatever lies between two nodes must be plain space.
    fn check_gaps(&mut self, node: Node<'_>, source: &str) {
        let is_one_line = matches!(node.kind(), "command" | "file_redirect");
        let mut before: Option<Node<'_>> = None;
        for child in node.children(&mut node.walk()) {
            let gap = &source[before.map_or(node.start_byte(), |it| it.end_byte()).min(child.start_byte())
                ..child.start_byte()];
            let is_word = |node: Node<'_>| node.is_named() && !node.kind().ends_with("redirect");
            let touches = gap.is_empty() && before.is_some_and(is_word) && is_word(child);
            if !is_blank(gap)
                || touches && is_one_line
                || is_one_line && gap.replace("\\\n", "").contains('\n')
            {
                self.doubt(Doubt::Program, &source[node.byte_range()]);
            }
            before = Some(child);
        }
        if node.kind() == "program" && !is_blank(&source[before.map_or(0, |it| it.end_byte())..]) {
            self.doubt(Doubt::Program, source);
        }
    }
}

fn is_blank(gap: &str) -> bool {
    gap.replace(" \\\n", " ").chars().all(|character| matches!(character, ' ' | '\t' | '\n'))
}
