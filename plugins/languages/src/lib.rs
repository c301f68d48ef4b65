//! The built-in languages, a folder each. Only this file lists them.

mod go;
mod javascript;
mod python;
mod rust;
