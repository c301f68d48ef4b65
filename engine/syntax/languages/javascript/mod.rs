//! JavaScript and TypeScript.

mod commonjs;
mod declarations;
mod modules;
mod outline;
mod packages;
mod resolve;
mod snapshot_fs;
mod test_cases;

use super::Language;
use crate::util::paths::file_name;

pub static LANGUAGE: Language = Language {
    grammars: &[&outline::JAVASCRIPT, &outline::TYPESCRIPT, &outline::TSX, &outline::COMPONENT],
    manifests: &["package.json"],
    is_environment: |folder| folder.ends_with("node_modules"),
    is_installed: |path| file_name(path) == "node_modules" || path.split('/').any(|part| part == ".yarn"),
    is_cache: |name| [".vite", ".vite-temp", ".eslintcache"].contains(&name) || name.ends_with(".tsbuildinfo"),
    replaceable_folders: &["node_modules"],
    output_folders: &[".next"],
    program_folders: &["node_modules/.bin"],
    search_path_variables: &["NODE_PATH"],
    ..Language::NOTHING
};

#[cfg(test)]
mod tests {
    use crate::syntax::samples::outline_of;

    #[test]
    fn javascript_outline() {
        insta::assert_snapshot!(outline_of("cart.jsx", include_str!("sample.jsx.txt")));
    }

    #[test]
    fn typescript_outline() {
        insta::assert_snapshot!(outline_of("cart.ts", include_str!("sample.ts.txt")));
    }

    #[test]
    fn component_outline() {
        insta::assert_snapshot!(outline_of("Cart.vue", include_str!("sample.vue.txt")));
    }
}
