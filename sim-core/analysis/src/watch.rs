//! A condition on a value, as a person types it: `tank/level > 5`.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use clockscope_trace::{Data, Flags, Kind, Record};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Watch {
    pub name: String,
    pub test: Test,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Test {
    /// Each time that it gets a value.
    Any,
    Above(f64),
    AtLeast(f64),
    Below(f64),
    AtMost(f64),
    Equals(f64),
    Differs(f64),
    /// NaN, infinite, or its library's "no value".
    Bad,
}

type Sign = (&'static str, fn(f64) -> Test);

/// A sign comes before any that is a part of it.
const SIGNS: [Sign; 7] = [
    (">=", Test::AtLeast),
    ("<=", Test::AtMost),
    ("!=", Test::Differs),
    ("==", Test::Equals),
    (">", Test::Above),
    ("<", Test::Below),
    ("=", Test::Equals),
];

impl Test {
    /// Its name is not looked at.
    pub fn is_met_by(self, record: &Record) -> bool {
        let number = record.data().number();
        record.kind == Kind::Value
            && match (self, number) {
                (Self::Any, _) => true,
                (Self::Bad, _) => record.is(Flags::INVALID),
                (_, None) => false,
                (Self::Above(limit), Some(number)) => number > limit,
                (Self::AtLeast(limit), Some(number)) => number >= limit,
                (Self::Below(limit), Some(number)) => number < limit,
                (Self::AtMost(limit), Some(number)) => number <= limit,
                (Self::Equals(wanted), Some(number)) => number == wanted,
                (Self::Differs(usual), Some(number)) => number != usual,
            }
    }
}

impl FromStr for Watch {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let signed = SIGNS.iter().find_map(|(sign, test)| Some((text.rsplit_once(sign)?, test)));
        let (name, test) = match (signed, text.trim().strip_suffix(" is bad")) {
            (_, Some(name)) => (name, Test::Bad),
            (Some(((name, limit), test)), _) => match limit.trim().parse::<f64>() {
                Ok(limit) if limit.is_finite() => (name, test(limit)),
                Ok(_) => (name, Test::Bad),
                Err(_) => return Err("a number must follow the sign, as in level > 5".to_owned()),
            },
            (None, None) => (text, Test::Any),
        };
        match name.trim() {
            "" => Err("give the value's name, as in level > 5".to_owned()),
            name => Ok(Self { name: name.to_owned(), test }),
        }
    }
}

impl fmt::Display for Watch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (sign, limit) = match self.test {
            Test::Any => return write!(f, "any value of {}", self.name),
            Test::Bad => return write!(f, "{} is bad", self.name),
            Test::Above(limit) => (">", limit),
            Test::AtLeast(limit) => (">=", limit),
            Test::Below(limit) => ("<", limit),
            Test::AtMost(limit) => ("<=", limit),
            Test::Equals(limit) => ("=", limit),
            Test::Differs(limit) => ("!=", limit),
        };
        write!(f, "{} {sign} {}", self.name, Data::Number(limit))
    }
}
