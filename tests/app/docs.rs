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

/// The files that the manual's commands name.
#[cfg(unix)]
const SAMPLES: &[&str] = &[
    "tests/samples/multirate.txt",
    "tests/samples/sampled.jsonl",
    "tests/samples/multirate-physics-halved.txt",
    "tests/samples/helics/tie.txt",
    "tests/samples/helics/off-path.txt",
];

/// What a shell prints for a command, on both streams.
#[cfg(unix)]
fn printed_by(command: &str, folder: &Folder) -> String {
    let program = std::path::Path::new(env!("CARGO_BIN_EXE_clockscope"));
    let path = format!("{}:{}", program.parent().unwrap().display(), std::env::var("PATH").unwrap());
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", &format!("exec 2>&1; {command}")]).env("PATH", path).current_dir(folder.path(""));
    String::from_utf8(shell.output().unwrap().stdout).unwrap()
}

#[test]
#[cfg(unix)]
fn every_transcript_is_all_that_its_commands_print() {
    let transcripts = blocks("console");
    assert!(transcripts.len() >= 5);
    for transcript in transcripts {
        let folder = Folder::new();
        SAMPLES.iter().for_each(|sample| drop(folder.fetch(sample)));
        let commands = transcript.lines().filter_map(|line| line.strip_prefix("$ "));
        let now: String = commands.map(|command| format!("$ {command}\n{}", printed_by(command, &folder))).collect();
        assert!(now == transcript, "the manual has\n{transcript}\nbut it now prints\n{now}");
    }
}

/// These open a window or need the reader's own files. Arguments are checked in order, up to `--help`.
#[test]
fn every_other_command_is_understood() {
    let (folder, scripts) = (Folder::new(), blocks("sh").concat());
    let commands: Vec<&str> = scripts.lines().filter_map(|line| line.strip_prefix("clockscope ")).collect();
    assert!(commands.len() >= 10);
    for command in commands {
        let words =
            shlex::split(command).unwrap().into_iter().take_while(|word| !["--", ">", "|", "&"].contains(&&**word));
        let output = folder.command("").args(words).arg("--help").output().unwrap();
        assert!(output.status.success(), "clockscope {command}: {}", String::from_utf8_lossy(&output.stderr));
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
    for command in ["", "record", "run", "serve", "report", "what-if", "replay", "diff", "hunt", "export", "examples"] {
        let help = folder.run(&format!("{command} --help"), 0).0;
        let words = help.split(|c: char| !c.is_alphanumeric() && c != '-');
        words.filter(|word| word.starts_with("--")).for_each(|flag| assert!(page.contains(flag), "{command} {flag}"));
    }
}
