//! The fuzzer's seeds and finds, each named `PARSER-what-it-is`.

#[path = "../fuzz/targets.rs"]
mod targets;

#[test]
fn none_panics() {
    let folder = std::fs::read_dir(crate::support::project_file("tests/fuzz/inputs")).unwrap();
    let inputs: Vec<_> = folder.flatten().collect();
    assert!(!inputs.is_empty());
    for input in inputs {
        let name = input.file_name().into_string().unwrap();
        println!("{name}");
        targets::feed(name.split('-').next().unwrap(), &std::fs::read(input.path()).unwrap());
    }
}
