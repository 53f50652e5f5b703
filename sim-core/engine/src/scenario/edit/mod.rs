//! Changes to a scenario's text that leave its comments and layout alone, for the window's editor.

mod actions;
mod names;
mod tree;

use std::ops::Range;

pub use self::actions::{ACTIONS, ActionKind, Argument, NESTING_ACTIONS, Sort};
pub use self::tree::{Item, Node};

/// A text and its tree. Each change gives a new text.
pub struct Draft {
    text: String,
    pub root: Node,
}

/// A range of the text, and what takes its place.
type Splice = (Range<usize>, String);

impl Draft {
    /// `None` while the text is not well formed.
    pub fn parse(text: &str) -> Option<Self> {
        let root = Node::parse(text).filter(|root| root.bracket == Some('('))?;
        Some(Self { text: text.to_owned(), root })
    }

    pub fn participants(&self) -> impl Iterator<Item = &Node> + Clone {
        self.root.items_of("participants").iter().map(|item| &item.value).filter(|node| node.bracket == Some('('))
    }

    /// As it is written.
    pub fn source_of(&self, node: &Node) -> &str {
        &self.text[node.range.clone()]
    }

    pub fn replaced(&self, node: &Node, ron: &str) -> String {
        self.spliced(vec![(node.range.clone(), ron.to_owned())])
    }

    /// With a field of `owner` given a value, or taken out.
    pub fn with_field(&self, owner: &Node, key: &str, ron: Option<&str>) -> String {
        let index = owner.items.iter().position(|item| item.name() == key);
        match (index, ron) {
            (Some(index), Some(ron)) => self.replaced(&owner.items[index].value, ron),
            (Some(index), None) => self.without(owner, index),
            (None, Some(ron)) if owner.bracket == Some('{') => self.with_item(owner, &format!("{key:?}: {ron}")),
            (None, Some(ron)) => self.with_item(owner, &format!("{key}: {ron}")),
            (None, None) => self.text.clone(),
        }
    }

    /// With one more item at the end of a list or a map.
    pub fn with_item(&self, owner: &Node, ron: &str) -> String {
        self.spliced(self.appending(owner, ron))
    }

    /// The same, in the list that is a field of `owner`, which is made if need be.
    pub fn with_item_in(&self, owner: &Node, list: &str, ron: &str) -> String {
        self.spliced(self.appending_in(owner, list, ['[', ']'], ron))
    }

    /// The same, for a map.
    pub fn with_entry_in(&self, owner: &Node, map: &str, key: &str, ron: Option<&str>) -> String {
        match (owner.get(map), ron) {
            (Some(map), _) => self.with_field(map, key, ron),
            (None, Some(ron)) => self.with_field(owner, map, Some(&format!("{{{key:?}: {ron}}}"))),
            (None, None) => self.text.clone(),
        }
    }

    pub fn without(&self, owner: &Node, index: usize) -> String {
        self.spliced(vec![self.removing(&owner.items[index])])
    }

    fn appending_in(&self, owner: &Node, field: &str, [open, close]: [char; 2], ron: &str) -> Vec<Splice> {
        match owner.get(field).filter(|list| list.bracket.is_some()) {
            Some(list) => self.appending(list, ron),
            None => self.appending(owner, &format!("{field}: {open}{ron}{close}")),
        }
    }

    /// Where the last item has a line of its own, so does the new one.
    fn appending(&self, owner: &Node, ron: &str) -> Vec<Splice> {
        let closing = owner.range.end - 1;
        let Some(last) = owner.items.last() else { return vec![(closing..closing, ron.to_owned())] };
        let (before, end) = (&self.text[..last.start()], last.value.range.end);
        let indent = &before[before.rfind('\n').map_or(0, |newline| newline + 1)..];
        let after = &self.text[end..closing];
        let Some(line_end) = after.rfind('\n').filter(|_| indent.trim().is_empty()) else {
            return vec![(end..end, format!(", {ron}"))];
        };
        let newline = if after[..line_end].ends_with('\r') { "\r\n" } else { "\n" };
        let (at, comma) = (end + line_end + 1, if self.comma_after(end).is_some() { "" } else { "," });
        vec![(end..end, comma.to_owned()), (at..at, format!("{indent}{ron},{newline}"))]
    }

    fn comma_after(&self, end: usize) -> Option<usize> {
        let next = tree::next_symbol(&self.text, end);
        self.text[next..].starts_with(',').then_some(next)
    }

    /// With its comma, and with its line if it has that to itself.
    fn removing(&self, item: &Item) -> Splice {
        let (start, end) = (item.start(), item.value.range.end);
        let end = self.comma_after(end).map_or(end, |comma| comma + 1);
        let (before, after) =
            (self.text[..start].trim_end_matches([' ', '\t']), self.text[end..].trim_start_matches(' '));
        let range = match after.strip_prefix("\r\n").or(after.strip_prefix('\n')) {
            Some(next_line) if before.ends_with('\n') => before.len()..self.text.len() - next_line.len(),
            _ => start..self.text.len() - after.len(),
        };
        (range, String::new())
    }

    /// Of two that overlap, the outer one is made.
    fn spliced(&self, mut splices: Vec<Splice>) -> String {
        splices.sort_by_key(|(range, _)| range.start);
        let (mut edited, mut copied) = (String::new(), 0);
        for (range, new) in splices {
            if range.start >= copied {
                edited += &self.text[copied..range.start];
                edited += &new;
                copied = range.end;
            }
        }
        edited + &self.text[copied..]
    }
}
