//! A scenario's text as a tree that knows where each value stands, so that one can be changed and the rest left alone.

use std::ops::Range;

use clockscope_trace::limits;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Node {
    pub range: Range<usize>,
    /// A string's contents, a bare word, or the name before a bracket.
    pub word: String,
    /// `(`, `[` or `{`, for one that has items.
    pub bracket: Option<char>,
    pub items: Vec<Item>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Item {
    pub key: Option<Node>,
    pub value: Node,
}

impl Item {
    pub fn name(&self) -> &str {
        self.key.as_ref().map_or("", |key| &key.word)
    }

    pub(super) fn start(&self) -> usize {
        self.key.as_ref().unwrap_or(&self.value).range.start
    }
}

impl Node {
    /// `None` while the brackets, quotes or commas do not add up.
    pub fn parse(text: &str) -> Option<Self> {
        if text.len() > limits::SCENARIO_BYTES {
            return None;
        }
        let mut reader = Reader { text, at: text.len() - text.trim_start_matches('\u{feff}').len() };
        // An attribute, such as #![enable(implicit_some)].
        while reader.rest().starts_with("#!") {
            reader.at += 2;
            reader.node(0)?;
        }
        reader.node(0).filter(|_| reader.rest().is_empty())
    }

    /// `Some(x)` reads as `x`.
    pub fn get(&self, key: &str) -> Option<&Node> {
        let value = &self.items.iter().find(|item| item.name() == key)?.value;
        match &value.items[..] {
            [only] if value.word == "Some" => Some(&only.value),
            _ => Some(value).filter(|_| value.word != "None" || value.range.len() != 4),
        }
    }

    /// Empty where it has no such field.
    pub fn word_of(&self, key: &str) -> &str {
        self.get(key).map_or("", |value| &value.word)
    }

    pub fn items_of(&self, key: &str) -> &[Item] {
        self.get(key).map_or(&[], |value| &value.items)
    }
}

/// Where the next thing from `at` on stands that is neither space nor a comment.
pub(super) fn next_symbol(text: &str, at: usize) -> usize {
    text.len() - Reader { text, at }.rest().len()
}

struct Reader<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Reader<'a> {
    /// From the next thing that is neither space nor a comment.
    fn rest(&mut self) -> &'a str {
        loop {
            let rest = self.text[self.at..].trim_start();
            let comment = match rest.get(..2) {
                Some("//") => rest.find('\n').unwrap_or(rest.len()),
                Some("/*") => rest.find("*/").map_or(rest.len(), |end| end + 2),
                _ => 0,
            };
            self.at = self.text.len() - rest.len() + comment;
            if comment == 0 {
                return rest;
            }
        }
    }

    fn takes(&mut self, symbol: char) -> bool {
        let is_next = self.rest().starts_with(symbol);
        self.at += usize::from(is_next);
        is_next
    }

    fn node(&mut self, depth: usize) -> Option<Node> {
        let (rest, start) = (self.rest(), self.at);
        if rest.starts_with(['"', 'r'])
            && let Some(string) = self.string(rest)
        {
            return Some(string);
        }
        let word = rest.split(|c: char| !c.is_alphanumeric() && !"_.+-".contains(c)).next()?;
        self.at += word.len();
        let mut node = Node { range: start..self.at, word: word.to_owned(), ..Node::default() };
        let Some([open, close]) = [['(', ')'], ['[', ']'], ['{', '}']].into_iter().find(|[open, _]| self.takes(*open))
        else {
            return Some(node).filter(|_| !word.is_empty());
        };
        if depth > super::super::RON_RECURSION {
            return None;
        }
        while !self.takes(close) {
            let first = self.node(depth + 1)?;
            node.items.push(match self.takes(':') {
                true => Item { key: Some(first), value: self.node(depth + 1)? },
                false => Item { key: None, value: first },
            });
            if !self.takes(',') && !self.rest().starts_with(close) {
                return None;
            }
        }
        Some(Node { range: start..self.at, bracket: Some(open), ..node })
    }

    /// ron reads it, with its escapes, and says how far it reaches.
    fn string(&mut self, rest: &str) -> Option<Node> {
        if !rest.trim_start_matches(['r', '#']).starts_with('"') {
            return None;
        }
        let mut reader = ron::Deserializer::from_str(rest).ok()?;
        let word: String = serde::Deserialize::deserialize(&mut reader).ok()?;
        let start = self.at;
        self.at = self.text.len() - reader.remainder().len();
        Some(Node { range: start..self.at, word: word.trim().to_owned(), ..Node::default() })
    }
}
