//! Markdown, and its links as renderers resolve them. It uses only the public SDK.

mod anchors;
mod document;
mod library;
mod links;
mod mentions;
mod parse;
mod site;

pub use document::{Code, Document, Heading, Link};
pub use library::Library;
pub use links::{Broken, Resolution, split_target};
pub use site::Renderer;
