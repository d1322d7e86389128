//! Dependencies between the modules point one way.

use std::path::Path;

use regex::Regex;

#[test]
fn a_module_imports_only_from_those_declared_before_it() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let library = std::fs::read_to_string(source.join("lib.rs")).unwrap();
    let order: Vec<&str> =
        library.lines().filter_map(|line| line.strip_prefix("pub mod ")?.strip_suffix(';')).collect();
    let import = Regex::new(r"crate::(\w+|\{[^}]*\})").unwrap();
    let mut upward = Vec::new();
    for (position, module) in order.iter().enumerate() {
        for file in walkdir::WalkDir::new(source.join(module)).into_iter().flatten() {
            let text = std::fs::read_to_string(file.path()).unwrap_or_default();
            let names = import
                .captures_iter(&text)
                .flat_map(|found| found.get(1).unwrap().as_str().split(['{', '}', ',', ' ']));
            let later = names.filter(|name| order[position + 1..].contains(name));
            upward.extend(later.map(|name| format!("{} imports {name}", file.path().display())));
        }
    }
    assert!(order.len() > 20 && upward.is_empty(), "{upward:#?}");
}
