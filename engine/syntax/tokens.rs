//! Code as it would be after any formatter, and its hashes.

use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::xxh3_64;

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
    combine(tokens.iter().map(|token| token.hash))
}

/// Hashing them at once is far quicker than one by one.
pub fn combine(hashes: impl Iterator<Item = u64>) -> u64 {
    xxh3_64(hashes.map(u64::to_le_bytes).collect::<Vec<_>>().as_flattened())
}

/// Numbers local variables by first use, so renaming one changes nothing.
pub fn shape_hash(tokens: &[Token]) -> u64 {
    let locals: FxHashSet<u64> = tokens.iter().filter(|token| token.declares).map(|token| token.hash).collect();
    let mut numbers = FxHashMap::default();
    let mut hashes = Vec::with_capacity(tokens.len());
    for token in tokens {
        let mut hash = token.hash;
        if token.is_variable && locals.contains(&hash) {
            let next_number = u64::MAX - numbers.len() as u64;
            hash = *numbers.entry(hash).or_insert(next_number);
        }
        hashes.push(hash);
    }
    combine(hashes.into_iter())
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
