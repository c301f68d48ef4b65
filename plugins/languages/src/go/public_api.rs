//! What a Go package offers to its users.

use tidegate_language::public_api::PublicApi;

use super::Go;

/// A package has no entry point: users can import any that is not under `internal/`.
impl PublicApi for Go {}
