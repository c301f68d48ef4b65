//! Java.

mod declarations;
mod imports;
mod outline;
mod resolve;

use super::{Language, MovedFolder, RegistrySettings};

pub static LANGUAGE: Language = Language {
    grammars: &[&outline::Java],
    manifests: &["pom.xml", "build.gradle", "build.gradle.kts"],
    is_cache: |name| name == ".gradle",
    replaceable_folders: &[".gradle"],
    moved_folders: &[MovedFolder { usual: ".gradle", variable: "GRADLE_USER_HOME" }],
    registry_settings: &[
        RegistrySettings::at(".m2/settings.xml"),
        RegistrySettings::at(".m2/settings-security.xml"),
        RegistrySettings::at(".gradle/gradle.properties"),
    ],
    registry_variables: &["ORG_GRADLE_PROJECT_*"],
    tools_in_home: &["java", "jdks", "jenv", "sdkman", "m2", "maven", "gradle"],
    ..Language::NOTHING
};

#[cfg(test)]
mod tests {
    use crate::syntax::samples::outline_of;

    #[test]
    fn outline() {
        insta::assert_snapshot!(outline_of("Cart.java", include_str!("sample.java.txt")));
    }
}
