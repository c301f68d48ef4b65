//! JavaScript and TypeScript.
