//! Where the probe goes in SBCL's command line. The preloaded probe is built from this file too.

use std::ffi::{OsStr, OsString};

const END_OF_RUNTIME: &str = "--end-runtime-options";
/// What the runtime takes `--script` to mean, but only while no option of Lisp's has come before it.
const FOR_A_SCRIPT: [&str; 4] = ["--noinform", "--disable-ldb", "--lose-on-corruption", END_OF_RUNTIME];

/// The arguments with the probe first among Lisp's own options, which follow the runtime's.
///
/// Nothing if it is there already, or if the image is one that may read its arguments in its own way.
pub fn with_probe(arguments: &[OsString], probe: &OsStr) -> Option<Vec<OsString>> {
    let (mut runtime, mut implied) = (0, &[][..]);
    while let Some(word) = arguments.get(runtime) {
        match word.to_str().unwrap_or_default() {
            "--core" | "--version" | "--help" => return None,
            "--dynamic-space-size" | "--control-stack-size" | "--tls-limit" => runtime += 2,
            "--noinform" | "--debug-environment" | "--disable-ldb" | "--lose-on-corruption" => runtime += 1,
            "--merge-core-pages" | "--no-merge-core-pages" => runtime += 1,
            last => {
                runtime += usize::from(last == END_OF_RUNTIME);
                implied = if last == "--script" { &FOR_A_SCRIPT } else { implied };
                break;
            }
        }
    }
    let (runtime, lisp) =
        arguments.split_at_checked(runtime).filter(|_| !arguments.iter().any(|word| word == probe))?;
    let ours = implied.iter().map(OsString::from).chain(["--load".into(), probe.to_owned()]);
    Some(runtime.iter().cloned().chain(ours).chain(lisp.iter().cloned()).collect())
}
