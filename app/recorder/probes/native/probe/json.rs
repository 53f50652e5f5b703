//! Reads the JSON that HELICS and the other probes write. Without Cargo there is no crate for it.

use std::iter::Peekable;
use std::str::Chars;

#[derive(Clone, Default)]
pub enum Json {
    #[default]
    Nothing,
    /// A string, or a number or a keyword as it was written.
    Text(String),
    /// An array's items have no names.
    Items(Vec<(String, Json)>),
}

type Rest<'a> = Peekable<Chars<'a>>;

fn string(rest: &mut Rest) -> Option<String> {
    let mut units = Vec::new();
    loop {
        let character = match rest.next()? {
            '"' => return Some(String::from_utf16_lossy(&units)),
            '\\' => match rest.next()? {
                'u' => {
                    units.push(u16::from_str_radix(&rest.by_ref().take(4).collect::<String>(), 16).ok()?);
                    continue;
                }
                letter => "bfnrt".find(letter).map_or(letter, |index| char::from(b"\x08\x0c\n\r\t"[index])),
            },
            character => character,
        };
        units.extend_from_slice(character.encode_utf16(&mut [0; 2]));
    }
}

fn skip_separators(rest: &mut Rest) {
    while rest.next_if(|character| character.is_whitespace() || ",:".contains(*character)).is_some() {}
}

fn value(rest: &mut Rest) -> Option<Json> {
    skip_separators(rest);
    Some(match rest.next()? {
        '"' => Json::Text(string(rest)?),
        opener @ ('[' | '{') => {
            let mut items = Vec::new();
            loop {
                skip_separators(rest);
                if rest.next_if(|character| "]}".contains(*character)).is_some() {
                    break Json::Items(items);
                }
                let name = if opener == '{' { value(rest)?.text().to_owned() } else { String::new() };
                items.push((name, value(rest)?));
            }
        }
        first => {
            let others = std::iter::from_fn(|| {
                rest.next_if(|character| character.is_alphanumeric() || "+-.".contains(*character))
            });
            Json::Text([first].into_iter().chain(others).collect())
        }
    })
}

impl Json {
    pub fn parse(text: &str) -> Self {
        value(&mut text.chars().peekable()).unwrap_or_default()
    }

    pub fn text(&self) -> &str {
        if let Self::Text(text) = self { text } else { "" }
    }

    fn named_items(&self) -> &[(String, Json)] {
        if let Self::Items(items) = self { items } else { &[] }
    }

    pub fn items(&self) -> impl Iterator<Item = &Self> {
        self.named_items().iter().map(|(_, item)| item)
    }

    pub fn field(&self, wanted: &str) -> &Self {
        self.named_items().iter().find(|(name, _)| name == wanted).map_or(&Self::Nothing, |(_, item)| item)
    }
}
