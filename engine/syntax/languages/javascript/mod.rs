//! JavaScript and TypeScript.

mod bearing;
mod commonjs;
mod declarations;
mod modules;
mod outline;
mod packages;
mod resolve;
mod snapshot_fs;
mod test_cases;

use super::{Cache, Language, RegistrySettings};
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
    caches: &[
        Cache { folder: "npm", variable: "npm_config_cache" },
        Cache { folder: "node-gyp", variable: "npm_package_config_node_gyp_devdir" },
        Cache { folder: "pnpm-store", variable: "pnpm_config_store_dir" },
        Cache { folder: "pnpm", variable: "pnpm_config_cache_dir" },
        Cache { folder: "yarn", variable: "YARN_GLOBAL_FOLDER" },
        Cache { folder: "bun", variable: "BUN_INSTALL_CACHE_DIR" },
    ],
    install_caches: &[
        // pnpm puts the version of itself that a project pins here.
        Cache { folder: "pnpm-home", variable: "PNPM_HOME" },
        // pnpm before 11 knows only these names, and npm warns of them.
        Cache { folder: "pnpm-store", variable: "npm_config_store_dir" },
        Cache { folder: "pnpm", variable: "npm_config_cache_dir" },
    ],
    registry_settings: &[
        RegistrySettings { path: ".npmrc", variable: Some("npm_config_userconfig") },
        RegistrySettings::at(".yarnrc"),
        RegistrySettings::at(".yarnrc.yml"),
        RegistrySettings::at(".bunfig.toml"),
        RegistrySettings::at(".config/pnpm/rc"),
        RegistrySettings::at(".config/pnpm/auth.ini"),
    ],
    registry_variables: &["NPM_*", "PNPM_*", "YARN_*", "BUN_*", "COREPACK_*", "NODE_AUTH_TOKEN"],
    settings_with_variables: &[".npmrc", ".yarnrc.yml"],
    tools_in_home: &[
        "node",
        "node-gyp",
        "node_modules",
        "npm-global",
        "npm-packages",
        "pnpm-store",
        "nodenv",
        "nvm",
        "fnm",
        "volta",
        "npm",
        "pnpm",
        "yarn",
        "corepack",
        "bun",
        "bunfig",
        "deno",
    ],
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
