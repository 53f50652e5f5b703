//! Keeps credentials, and the names of the user's folders, out of everything that is recorded.
//!
//! A credential is known by where it stands (after a flag or a name such as `api-key`, or in a URL), or because the
//! same text stood in such a place in the command or the environment.

use std::path::{MAIN_SEPARATOR, Path};
use std::sync::LazyLock;

use regex_lite::{Captures, Regex};

use clockscope_trace::{Data, Kind, Record};

/// What stands in the place of a credential.
pub const MASK: &str = "<masked>";
/// A shorter credential is masked only where it stands as one, since it could be any word of a traceback.
const SHORTEST_SOUGHT: usize = 6;

const SECRET_WORDS: [&str; 12] = [
    "password",
    "passwd",
    "passphrase",
    "pwd",
    "pw",
    "secret",
    "token",
    "apikey",
    "credential",
    "credentials",
    "auth",
    "authorization",
];
/// A `key` or a `pass` is a credential only after one of these, since models have keys to press and passes to make.
const KINDS_OF_KEY: [&str; 11] =
    ["api", "access", "private", "licence", "license", "signing", "encryption", "account", "db", "user", "admin"];
/// A name that ends in one of these tells of a credential, and is none.
const ABOUT_A_SECRET: [&str; 9] = ["file", "path", "dir", "sock", "url", "rate", "count", "size", "type"];

pub(crate) fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("our own patterns are valid")
}

static WORDS: LazyLock<Regex> = LazyLock::new(|| pattern("[A-Z]?[a-z]+|[A-Z]+"));
/// Each has the credential as its last group. One with a `name` is a credential only if that says so.
static PLACES: LazyLock<[Regex; 5]> = LazyLock::new(|| {
    [
        r"://[^\s/:@]*:([^\s/]+)@",
        r"\b(?:Bearer|Basic) +([\w.~+/=-]{8,})",
        r#"(?<name>[\w-]+)["']?\s*[=:,]\s*b?["']([^"'\n]+)["']"#,
        r#"(?<name>[\w-]+)=([^\s&;,?"'()]+)"#,
        r#"(?:^|\s)(?<name>--[\w-]+) +([^\s"'-][^\s"']*)"#,
    ]
    .map(pattern)
});
static HEADER: LazyLock<Regex> = LazyLock::new(|| pattern(r"^([\w-]+): *(.+)$"));

pub fn names_a_secret(name: &str) -> bool {
    let words: Vec<String> = WORDS.find_iter(name).map(|word| word.as_str().to_lowercase()).collect();
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    let is_key = |pair: &[&str]| KINDS_OF_KEY.contains(&pair[0]) && ["key", "pass"].contains(&pair[1]);
    let is_secret = |word: &&str| SECRET_WORDS.contains(word) || word.ends_with("password");
    let is_variable_key = name.ends_with("_KEY");
    words.last().is_some_and(|last| !ABOUT_A_SECRET.contains(last))
        && (words.iter().any(is_secret) || words.windows(2).any(is_key) || is_variable_key)
}

/// Masks what stands in a credential's place, and gives each such text to `found`.
fn mask_places(text: &str, found: &mut impl FnMut(&str)) -> String {
    PLACES.iter().fold(text.to_owned(), |text, place| {
        let masked = place.replace_all(&text, |seen: &Captures<'_>| {
            let is_secret = seen.name("name").is_none_or(|name| names_a_secret(name.as_str()));
            let (Some(whole), Some(secret), true) = (seen.get(0), seen.get(seen.len() - 1), is_secret) else {
                return seen[0].to_owned();
            };
            found(secret.as_str());
            [&text[whole.start()..secret.start()], MASK, &text[secret.end()..whole.end()]].concat()
        });
        masked.into_owned()
    })
}

#[derive(Clone, Debug, Default)]
pub struct Masker {
    /// The longest first.
    known: Vec<String>,
    /// Each folder with its last separator, and what to write for it.
    folders: Vec<(String, String)>,
    hides_values: bool,
}

impl Masker {
    /// For a command that runs in `folder`, with these variables.
    pub fn new(folder: &Path, variables: impl IntoIterator<Item = (String, String)>) -> Self {
        let mut masker = Self::default();
        for (name, value) in variables {
            // The shell's variables for the working folder only look like passwords.
            if names_a_secret(&name) && !["PWD", "OLDPWD"].contains(&name.as_str()) {
                masker.learn(&value);
            } else if value.contains("://") {
                mask_places(&value, &mut |secret| masker.learn(secret));
            }
        }
        let home = dirs::home_dir().unwrap_or_default();
        let folders = [(folder, String::new()), (&home, format!("~{MAIN_SEPARATOR}"))];
        for (path, short) in folders.into_iter().filter(|(path, _)| path.parent().is_some()) {
            masker.folders.push((format!("{}{MAIN_SEPARATOR}", path.display()), short));
        }
        masker
    }

    pub fn keeping_values(self, keeps: bool) -> Self {
        Self { hides_values: !keeps, ..self }
    }

    pub fn keeps_values(&self) -> bool {
        !self.hides_values
    }

    /// A value without its data, if values are to be left out.
    #[inline]
    pub fn record(&self, record: Record) -> Record {
        if self.hides(&record) { record.holding(Data::Unknown) } else { record }
    }

    pub fn hides(&self, record: &Record) -> bool {
        self.hides_values && record.kind == Kind::Value
    }

    fn learn(&mut self, secret: &str) {
        if secret.len() >= SHORTEST_SOUGHT && secret != MASK {
            self.known.push(secret.to_owned());
            self.known.sort_by_key(|known| std::cmp::Reverse(known.len()));
        }
    }

    /// The command's words with their credentials masked. Those are then masked wherever else they turn up.
    pub fn command(&mut self, words: &[String]) -> Vec<String> {
        let mut masked: Vec<String> = Vec::new();
        for (index, word) in words.iter().enumerate() {
            let flag = index.checked_sub(1).map(|before| words[before].as_str()).filter(|it| it.starts_with('-'));
            let is_after_secret_flag = flag.is_some_and(|flag| !flag.contains('=') && names_a_secret(flag));
            let named = word.split_once('=').filter(|(name, _)| !name.contains(' '));
            let named = named.or_else(|| HEADER.is_match(word).then(|| word.split_once(':')).flatten());
            masked.push(match named.filter(|(name, _)| !name.contains('/') && names_a_secret(name)) {
                _ if is_after_secret_flag && !word.starts_with("--") => {
                    self.learn(word);
                    MASK.to_owned()
                }
                Some((name, value)) => {
                    self.learn(value.trim());
                    format!("{}{MASK}", &word[..=name.len()])
                }
                None => mask_places(word, &mut |secret| self.learn(secret)),
            });
        }
        masked.iter().map(|word| self.without_known(word)).collect()
    }

    fn without_known(&self, text: &str) -> String {
        self.known.iter().fold(text.to_owned(), |text, secret| text.replace(secret, MASK))
    }

    /// A traceback, a notice, a name or some output.
    pub fn text(&self, text: &str) -> String {
        let mut text = self.without_known(text);
        if text.contains(['=', ':', ',', '-']) || text.contains("Bearer") {
            text = mask_places(&text, &mut |_| {});
        }
        self.folders.iter().fold(text, |text, (folder, short)| text.replace(folder, short))
    }

    /// The text of a variable's value. A number is never a credential.
    pub fn variable(&self, name: &str, value: &str) -> String {
        let is_text = value.ends_with(['\'', '"']);
        if is_text && names_a_secret(name) { MASK.to_owned() } else { self.text(value) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn command(line: &str) -> String {
        Masker::default().command(&shlex::split(line).unwrap()).join(" ")
    }

    #[test]
    fn credentials_in_a_command_are_masked_however_they_are_given() {
        for (given, masked) in [
            ("sim --api-key abc --steps 5", "sim --api-key <masked> --steps 5"),
            ("sim --dbPassword='a b'", "sim --dbPassword=<masked>"),
            ("env GITHUB_TOKEN=x sim", "env GITHUB_TOKEN=<masked> sim"),
            ("sim mqtt://me:p@ss@broker:1883/a?token=t&n=1", "sim mqtt://me:<masked>@broker:1883/a?token=<masked>&n=1"),
            ("sh -c 'sim --secret hush | tee log'", "sh -c sim --secret <masked> | tee log"),
            ("curl -H 'X-Api-Key: hush'", "curl -H X-Api-Key:<masked>"),
            ("sim --token longsecret --echo longsecret", "sim --token <masked> --echo <masked>"),
        ] {
            assert_eq!(command(given), masked);
        }
    }

    #[test]
    fn what_only_sounds_like_one_is_kept() {
        let line =
            "sim --key a --pass 2 --token-rate 5 --password-file p.txt --author me --no-auth --fast tcp://host:80";
        assert_eq!(command(line), line);
    }

    #[test]
    fn a_traceback_loses_its_credentials_and_its_folder() {
        let variables = [("DB_PW", "hunter22"), ("PWD", "/data/model"), ("EDITOR", "nanoedit")];
        let masker = Masker::new(Path::new("/data/model"), variables.map(|(name, value)| (name.into(), value.into())));
        let text =
            format!("File /data/model{MAIN_SEPARATOR}a.py\n  open(token=\"abc\", n=1)\nError: hunter22 nanoedit");
        assert_eq!(masker.text(&text), "File a.py\n  open(token=\"<masked>\", n=1)\nError: <masked> nanoedit");
        assert_eq!(masker.variable("self.apiKey", "'abc'"), MASK);
        assert_eq!(masker.variable("token", "3"), "3");
    }
}
