//! How a package says which of its names are for its users.

use crate::Language;
use crate::files::RoleOf;

pub trait PublicApi: Language {
    /// The files through which users would import a folder. They need not exist. None if the folder is no package.
    fn entry_points(&self, _folder: &str, _role_of: RoleOf) -> Option<Vec<String>> {
        None
    }

    /// Whether users can reach only what the entry points of the nearest package export.
    fn entry_points_are_exhaustive(&self) -> bool {
        false
    }
}
