//! Clockscope installed among Python's programs, as its wheel is. `python` is still the one that the user means.

use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

/// An environment with these packages in it. Its `python3` is Clockscope too, which is easy to tell from the real one.
fn environment(packages: &[&str]) -> (TempDir, PathBuf) {
    // On the same disk, for the links.
    let home = TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let (programs, library) = if cfg!(windows) { ("Scripts", "Lib") } else { ("bin", "lib/python3.11") };
    let programs = home.path().join(programs);
    fs::create_dir(&programs).unwrap();
    for name in ["clockscope", "python3"] {
        fs::hard_link(env!("CARGO_BIN_EXE_clockscope"), programs.join(format!("{name}{EXE_SUFFIX}"))).unwrap();
    }
    for package in packages {
        fs::create_dir_all(home.path().join(library).join(format!("site-packages/{package}-1.0.dist-info"))).unwrap();
    }
    (home, programs)
}

/// `folders` go before those that are on `PATH`.
fn runs_its_own_python(programs: &Path, folders: &[&Path], variables: &[(&str, &Path)]) -> bool {
    let rest = std::env::var_os("PATH").unwrap();
    let path = std::env::join_paths(folders.iter().map(PathBuf::from).chain(std::env::split_paths(&rest))).unwrap();
    let mut command = Command::new(programs.join("clockscope"));
    command.args(["record", "--", "python3", "--version"]).current_dir(programs.parent().unwrap());
    let output = command.env("PATH", path).env_remove("UV").envs(variables.iter().copied()).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    output.stdout.starts_with(b"clockscope")
}

#[test]
fn only_an_environment_that_the_user_has_chosen_gives_the_python() {
    let uv = ("UV", Path::new("uv"));
    let (home, programs) = environment(&["clockscope"]);
    assert!(!runs_its_own_python(&programs, &[], &[]), "by its full path");
    assert!(!runs_its_own_python(&programs, &[&programs], &[uv]), "uvx");
    assert!(runs_its_own_python(&programs, &[&programs], &[uv, ("VIRTUAL_ENV", home.path())]), "uv run");
    assert!(runs_its_own_python(&programs, &[&programs], &[]), "on PATH");

    let (_home, programs) = environment(&["clockscope", "simpy"]);
    assert!(runs_its_own_python(&programs, &[&programs], &[uv]), "uvx --with simpy");
}
