//! Builds the two libraries of `probes/native`, which the recorder embeds. Cargo cannot yet depend on such a library,
//! so the compiler is run directly. For any system but theirs they are empty files.

use std::env::{var, var_os};
use std::error::Error;
use std::path::PathBuf;
use std::process::Command;

const TARGET: &str = "x86_64-unknown-linux-gnu";

/// The probe lets C++ exceptions through, and survives its own panics. What is preloaded has no `std` to unwind with.
const LIBRARIES: [(&str, &str); 2] = [("preload", "-Cpanic=abort"), ("probe", "-Cpanic=unwind")];

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=probes/native");
    println!("cargo::rerun-if-changed=src/languages/lisp_command.rs");
    for (name, panic) in LIBRARIES {
        let library = PathBuf::from(var("OUT_DIR")?).join(format!("{name}.so"));
        if var("TARGET")? != TARGET {
            std::fs::write(library, [])?;
            continue;
        }
        let mut rustc = Command::new(var("RUSTC")?);
        rustc.args(["--edition=2024", "--crate-type=cdylib", "--target", TARGET, panic]);
        rustc.args(["-Copt-level=3", "-Ccodegen-units=1", "-Clto", "-Cstrip=symbols"]);
        if let Some(linker) = var_os("RUSTC_LINKER") {
            rustc.arg(format!("-Clinker={}", linker.display()));
        }
        if !rustc.arg(format!("probes/native/{name}/lib.rs")).arg("-o").arg(library).status()?.success() {
            return Err(format!("probes/native/{name} did not compile").into());
        }
    }
    Ok(())
}
