//! The `syntax` capability, served by the test's parser.

use serde_json::json;

use super::parser;
use crate::repo::Tree;
use crate::syntax::{Behaviour, Capture, FileOutline, Mention, Part};

pub fn extensions() -> Vec<String> {
    parser::call(Tree::Head, "extensions", json!([]))
}

pub fn outline(tree: Tree, paths: &[String], parts: &[Part]) -> Vec<Result<FileOutline, String>> {
    parser::call(tree, "outline", json!([paths, parts]))
}

pub fn find_mentions(tree: Tree, paths: &[String], names: &[String]) -> Vec<Vec<Mention>> {
    let mut by_file = Vec::new();
    for outline in outline(tree, paths, &[Part::Mentions]) {
        let mut mentions = outline.map(|outline| outline.mentions).unwrap_or_default();
        mentions.retain(|mention| names.contains(&mention.name));
        by_file.push(mentions);
    }
    by_file
}

pub fn behaviours(tree: Tree, paths: &[String]) -> Vec<Option<Behaviour>> {
    parser::call(tree, "behaviours", json!([paths]))
}

pub fn resolve(tree: Tree, imports: &[(String, String)]) -> Vec<Vec<String>> {
    parser::call(tree, "resolve", json!([imports]))
}

pub fn query(tree: Tree, paths: &[String], query: &str) -> Vec<Result<Vec<Capture>, String>> {
    parser::call(tree, "query", json!([paths, query]))
}
