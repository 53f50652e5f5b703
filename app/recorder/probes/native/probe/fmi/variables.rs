//! The names of an FMU's variables, from its `modelDescription.xml`.
//!
//! This library is built without Cargo, and so with no XML crate. It needs only tags and their attributes.

use std::path::Path;

use crate::probe::Map;

/// In FMI 2, each type numbers its variables apart.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Group {
    Any,
    Real,
    Integer,
    Boolean,
    String,
}

impl Group {
    pub fn of_fmi2(type_name: &str) -> Option<Self> {
        Some(match type_name {
            "Real" => Self::Real,
            "Integer" | "Enumeration" => Self::Integer,
            "Boolean" => Self::Boolean,
            "String" => Self::String,
            _ => return None,
        })
    }
}

/// By the value reference.
pub type Variables = Map<(Group, u32), String>;

fn attribute<'a>(mut tag: &'a str, wanted: &str) -> Option<&'a str> {
    loop {
        let (before, after) = tag.split_once('=')?;
        let after = after.trim_start();
        let (value, rest) = after.get(1..)?.split_once(after.chars().next()?)?;
        if before.split_whitespace().last() == Some(wanted) {
            return Some(value);
        }
        tag = rest;
    }
}

fn unescaped(text: &str) -> String {
    let entities = [("&lt;", "<"), ("&gt;", ">"), ("&quot;", "\""), ("&apos;", "'"), ("&amp;", "&")];
    entities.into_iter().fold(text.to_owned(), |text, (entity, character)| text.replace(entity, character))
}

fn element(tag: &str) -> &str {
    tag.split(|character: char| !character.is_alphanumeric()).next().unwrap_or_default()
}

/// The library is in `binaries/PLATFORM/` of the unpacked FMU.
pub fn beside(library: &Path) -> Variables {
    let description = library.ancestors().nth(3).and_then(|fmu| std::fs::read(fmu.join("modelDescription.xml")).ok());
    let description = String::from_utf8_lossy(description.as_deref().unwrap_or_default());
    let uncommented = description.split("<!--").map(|part| part.split_once("-->").map_or(part, |(_, rest)| rest));
    let tags: Vec<&str> = uncommented.flat_map(|part| part.split('<').skip(1)).collect();
    let mut variables = Variables::default();
    for (tag, next) in tags.iter().zip(tags.iter().skip(1)) {
        let group = if element(tag) == "ScalarVariable" { Group::of_fmi2(element(next)) } else { Some(Group::Any) };
        let reference = attribute(tag, "valueReference").and_then(|reference| reference.trim().parse().ok());
        let (Some(key), Some(name)) = (group.zip(reference), attribute(tag, "name")) else { continue };
        // Of several names for one value, the master knows the input or the output.
        if matches!(attribute(tag, "causality"), Some("input" | "output")) || !variables.contains_key(&key) {
            variables.insert(key, unescaped(name));
        }
    }
    variables
}
