//! What a language tells the built-in steps, and the tools that all languages share for that.
