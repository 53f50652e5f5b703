//! A command as it is typed at this system's shell. On Windows a backslash is part of a path, and escapes nothing.

/// `None` if a quote is not closed.
pub fn split_words(line: &str) -> Option<Vec<String>> {
    if cfg!(windows) { split_for_windows(line) } else { shlex::split(line) }
}

pub fn join_words<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    let for_unix = |word: &str| shlex::try_quote(word).map_or_else(|_| word.to_owned(), Into::into);
    let quote = |word| if cfg!(windows) { quote_for_windows(word) } else { for_unix(word) };
    words.into_iter().map(quote).collect::<Vec<_>>().join(" ")
}

/// Only double quotes group, and between them `""` stands for one.
fn split_for_windows(line: &str) -> Option<Vec<String>> {
    let (mut words, mut word, mut is_quoted) = (Vec::new(), None::<String>, false);
    let mut letters = line.chars().peekable();
    while let Some(letter) = letters.next() {
        if letter.is_ascii_whitespace() && !is_quoted {
            words.extend(word.take());
        } else if letter != '"' || is_quoted && letters.next_if_eq(&'"').is_some() {
            word.get_or_insert_default().push(letter);
        } else {
            is_quoted = !is_quoted;
            word.get_or_insert_default();
        }
    }
    words.extend(word);
    (!is_quoted).then_some(words)
}

fn quote_for_windows(word: &str) -> String {
    let is_plain = |letter: char| letter.is_alphanumeric() || r"\/:._-+=~@".contains(letter);
    if !word.is_empty() && word.chars().all(is_plain) {
        word.to_owned()
    } else {
        format!("\"{}\"", word.replace('"', "\"\""))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_windows_path_is_typed_as_it_is() {
        let words = split_for_windows(r#"  "C:\Program Files\py.exe" \\lab\O'Brien\a.py --out="my runs\" "" "#);
        assert_eq!(words.unwrap(), [r"C:\Program Files\py.exe", r"\\lab\O'Brien\a.py", r"--out=my runs\", ""]);
        assert_eq!(split_for_windows(r#"python "a b"#), None);
        assert_eq!(quote_for_windows(r".venv\Scripts\python.exe"), r".venv\Scripts\python.exe");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn words_that_are_joined_are_split_again(words in prop::collection::vec(r#"[a \t"'\\&#é]{0,5}"#, 0..4)) {
            let for_windows = words.iter().map(|word| quote_for_windows(word)).collect::<Vec<_>>().join(" ");
            prop_assert_eq!(split_for_windows(&for_windows), Some(words.clone()));
            prop_assert_eq!(split_words(&join_words(words.iter().map(String::as_str))), Some(words));
        }
    }
}
