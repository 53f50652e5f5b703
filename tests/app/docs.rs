//! The manual says what is so.

use std::path::PathBuf;

use clockscope_core::Simulation;

use crate::support::*;

fn pages() -> Vec<(PathBuf, String)> {
    let docs = std::fs::read_dir(project_file("docs")).unwrap().map(|entry| entry.unwrap().path());
    let paths = docs.filter(|path| path.extension().is_some_and(|ending| ending == "md"));
    paths
        .chain([project_file("README.md").into()])
        .map(|path| (path.clone(), std::fs::read_to_string(path).unwrap()))
        .collect()
}

fn blocks(language: &str) -> Vec<String> {
    let opening = format!("```{language}\n");
    let of_page = |text: &str| {
        text.split(&opening).skip(1).map(|rest| rest.split("```").next().unwrap().to_owned()).collect::<Vec<_>>()
    };
    pages().iter().flat_map(|(_, text)| of_page(text)).collect()
}

#[test]
fn every_scenario_shown_loads_and_meets_its_expectations() {
    let scenarios = blocks("ron");
    assert!(scenarios.len() >= 3);
    for text in scenarios {
        if text.contains("remote: true") {
            clockscope_engine::scenario::Scenario::parse(&text).unwrap();
        } else {
            assert!(Simulation::new(&text).unwrap_or_else(|error| panic!("{error}\n{text}")).run().passed, "{text}");
        }
    }
}

#[test]
fn every_transcript_is_what_the_command_prints() {
    let (folder, transcripts) = (Folder::new(), blocks("console"));
    folder.fetch("tests/samples/multirate.txt");
    assert!(!transcripts.is_empty());
    for transcript in transcripts {
        let (command, shown) = transcript.strip_prefix("$ clockscope ").unwrap().split_once('\n').unwrap();
        let printed = String::from_utf8(folder.command(command).output().unwrap().stdout).unwrap();
        assert!(printed.starts_with(shown.trim_end_matches("…\n")), "clockscope {command} now prints:\n{printed}");
    }
}

#[test]
fn every_link_leads_somewhere() {
    for (path, text) in pages() {
        for target in text.split("](").skip(1).map(|rest| rest.split([')', '#']).next().unwrap()) {
            assert!(
                target.starts_with("https:") || path.with_file_name(target).exists() || target.is_empty(),
                "{path:?}: {target}"
            );
        }
    }
}

#[test]
fn every_flag_is_in_the_manual() {
    let (folder, page) = (Folder::new(), std::fs::read_to_string(project_file("docs/command-line.md")).unwrap());
    for command in ["", "run", "serve", "report", "replay", "diff", "hunt", "export", "examples"] {
        let help = folder.run(&format!("{command} --help"), 0).0;
        let words = help.split(|c: char| !c.is_alphanumeric() && c != '-');
        words.filter(|word| word.starts_with("--")).for_each(|flag| assert!(page.contains(flag), "{command} {flag}"));
    }
}
