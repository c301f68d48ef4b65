//! Where JavaScript's tests go, and which of its files a browser shows.

use tidegate_language::test_layout::{TestLayout, View};
use tidegate_text::paths;

use super::JavaScript;
use super::nextjs::page_url;

const MARKUP_EXTENSIONS: &[&str] = &["jsx", "tsx", "vue", "svelte", "astro"];
const VIEW_FOLDERS: &[&str] = &["pages", "views", "screens", "routes", "components", "app"];

impl TestLayout for JavaScript {
    fn first_test_path(&self, source: &str) -> String {
        format!("test/{}.test.{}", paths::module_name(source), self.test_extension(source, None))
    }

    fn test_extension<'a>(&self, source: &'a str, model: Option<&'a str>) -> &'a str {
        match (paths::extension(source), model) {
            // A test of markup writes markup too.
            (extension @ ("jsx" | "tsx"), _) => extension,
            (_, Some(model)) => paths::extension(model),
            ("vue" | "svelte", None) => "ts",
            (extension, None) => extension,
        }
    }

    fn has_shared_suites(&self) -> bool {
        true
    }

    fn view(&self, path: &str) -> Option<View> {
        if !MARKUP_EXTENSIONS.contains(&paths::extension(path)) {
            return None;
        }
        let url = match paths::stem(path) {
            "page" => page_url(path, "app"),
            "+page" => page_url(path, "routes"),
            stem if stem.starts_with(char::is_uppercase) || stem.starts_with('_') => None,
            _ => page_url(path, "pages"),
        };
        Some(match url {
            Some(url) => View::Page { url },
            None if paths::folders(path).any(|folder| VIEW_FOLDERS.contains(&folder)) => View::Component,
            None => View::Internal,
        })
    }

    fn browser_test_ending(&self, source: &str) -> Option<&'static str> {
        Some(if paths::extension(source).starts_with('j') { "spec.js" } else { "spec.ts" })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pages_path_gives_its_url() {
        let page = |url: &str| Some(View::Page { url: url.into() });
        for (path, wanted) in [
            ("src/app/(shop)/cart/[id]/page.tsx", page("/cart/[id]")),
            ("src/routes/cart/+page.svelte", page("/cart")),
            ("pages/index.vue", page("/")),
            ("pages/about.astro", page("/about")),
            ("pages/_app.tsx", Some(View::Component)),
            ("src/components/Cart.jsx", Some(View::Component)),
            ("src/emails/Receipt.tsx", Some(View::Internal)),
            ("pages/api/cart.ts", None),
        ] {
            assert_eq!(JavaScript.view(path), wanted, "{path}");
        }
    }
}
