//! Each input that fuzzing once found to panic, kept as `PARSER-what-it-was`.

#[path = "../fuzz/targets.rs"]
mod targets;

#[test]
fn no_find_panics() {
    let finds: Vec<_> =
        std::fs::read_dir(crate::support::project_file("tests/fuzz/finds")).unwrap().flatten().collect();
    assert!(!finds.is_empty());
    for find in finds {
        let name = find.file_name().into_string().unwrap();
        println!("{name}");
        targets::feed(name.split('-').next().unwrap(), &std::fs::read(find.path()).unwrap());
    }
}
