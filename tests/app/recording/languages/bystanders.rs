//! Programs that use no simulator behave as they do without us, though our library is preloaded into them.

use super::*;

/// A script runs the command and keeps all that it said and its status, so that our own lines are not among them.
#[track_caller]
fn assert_undisturbed(folder: &Folder, command: &str, says: &str) {
    folder.write("try.sh", format!("{{ {command}; echo status $?; }} >\"$1\" 2>&1"));
    build(folder, "sh", "sh try.sh alone").unwrap();
    folder.command("record -- sh try.sh recorded").output().unwrap();
    assert_eq!(folder.read("recorded"), folder.read("alone"), "{command}");
    assert!(folder.read("recorded").contains(says), "{command}: {}", folder.read("recorded"));
}

fn try_built_with(needs: &str, compiler: &str, before: &str) {
    let folder = Folder::new();
    if build(&folder, needs, &format!("{compiler} $PROGRAMS/compiled/bystander.c -o program")).is_some() {
        assert_undisturbed(&folder, &format!("{before} ./program"), "done\nstatus 3");
    }
}

#[test]
fn a_plain_and_a_static_program() {
    try_built_with("gcc", "gcc", "");
    try_built_with("gcc", "gcc -static -DIS_STATIC", "");
}

#[test]
fn a_32_bit_program_and_one_for_musl() {
    try_built_with("gcc-multilib", "gcc -m32", "");
    try_built_with("musl-tools", "musl-gcc", "");
}

#[test]
fn sanitized_programs_also_with_options_of_their_own() {
    try_built_with("libasan", "gcc -fsanitize=address,undefined", "ASAN_OPTIONS=detect_leaks=0");
    // It cannot always find room for itself among random addresses.
    try_built_with("libtsan", "gcc -fsanitize=thread", "setarch -R");
}

#[test]
fn a_shell_and_a_compiler() {
    let folder = Folder::new();
    folder.write("bad.c", "int main() { return missing; }");
    if build(&folder, "gcc", "gcc --version").is_some() {
        assert_undisturbed(&folder, "bash -c 'ls /proc/self/fd | wc -l; gcc -c bad.c'", "missing");
    }
}

#[test]
fn java_and_lisp() {
    let folder = Folder::new();
    folder.write(
        "Hello.java",
        "class Hello { public static void main(String[] words) { System.err.println(words[0]); } }",
    );
    if build(&folder, "a JDK", "javac Hello.java").is_some() {
        assert_undisturbed(&folder, "java Hello there", "there\nstatus 0");
    }
    folder.write("show.lisp", "(print (list sb-ext:*posix-argv* (gensym) *package* (random 1000)))");
    if build(&folder, "sbcl", "sbcl --version").is_some() {
        let commands = "sbcl --script show.lisp one --load; sbcl --non-interactive --load show.lisp; sbcl --version";
        assert_undisturbed(&folder, commands, "\"one\"");
    }
}

#[test]
fn a_program_that_is_out_of_reach_is_named_with_the_reason() {
    let folder = Folder::new();
    folder.write("nothing.c", "int main() {}");
    if build(&folder, "gcc", "gcc -static nothing.c -o program").is_some() {
        let said = String::from_utf8(folder.command("record -- ./program").output().unwrap().stderr).unwrap();
        assert_says(
            &said.split_whitespace().collect::<Vec<_>>().join(" "),
            &["./program is linked statically", "NS_LOG"],
        );
    }
}
