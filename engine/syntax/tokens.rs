//! Code as it would be after any formatter, and its hashes.

use std::collections::{HashMap, HashSet};

use xxhash_rust::xxh3::Xxh3Default;

use super::behaviour::Bearing;

/// The tokens around a node's children, so that a hash tells how code is nested.
pub const OPEN: u64 = 1;
pub const CLOSE: u64 = 2;

#[derive(Clone, Copy)]
pub struct Token {
    pub bearing: Bearing,
    pub hash: u64,
    pub is_variable: bool,
    pub declares: bool,
}

pub fn code_hash(tokens: &[Token]) -> u64 {
    let mut hasher = Xxh3Default::new();
    for token in tokens {
        hasher.update(&token.hash.to_le_bytes());
    }
    hasher.digest()
}

/// Numbers local variables by first use, so renaming one changes nothing.
pub fn shape_hash(tokens: &[Token]) -> u64 {
    let locals: HashSet<u64> = tokens.iter().filter(|token| token.declares).map(|token| token.hash).collect();
    let mut numbers = HashMap::new();
    let mut hasher = Xxh3Default::new();
    for token in tokens {
        let mut hash = token.hash;
        if token.is_variable && locals.contains(&hash) {
            let next_number = u64::MAX - numbers.len() as u64;
            hash = *numbers.entry(hash).or_insert(next_number);
        }
        hasher.update(&hash.to_le_bytes());
    }
    hasher.digest()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shape_is_blind_only_to_the_names_of_local_variables() {
        let declared = |hash| Token { bearing: Bearing::Logic, hash, is_variable: true, declares: true };
        let used = |hash| Token { bearing: Bearing::Logic, hash, is_variable: true, declares: false };
        let original = [declared(10), used(10), used(20)];
        let cases = [
            ("a local is renamed", [declared(11), used(11), used(20)], true),
            ("another global is used", [declared(10), used(10), used(21)], false),
            ("the uses change places", [declared(10), used(20), used(10)], false),
        ];
        for (case, changed, has_same_shape) in cases {
            assert_eq!(shape_hash(&original) == shape_hash(&changed), has_same_shape, "{case}");
            assert_ne!(code_hash(&original), code_hash(&changed), "{case}");
        }
    }
}
