//! The words of a text, as hashes.

use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::model::change::Matching;

pub type WordHash = u32;
/// Sorted by hash, each with how often it occurs.
pub type WordCounts = Vec<(WordHash, u8)>;

pub fn hash(word: &str, matching: Matching) -> WordHash {
    match matching {
        Matching::Exact => xxh3_64_with_seed(word.as_bytes(), 0) as WordHash,
        Matching::Part => part_hash(word.as_bytes()),
    }
}

pub fn count(text: &[u8]) -> WordCounts {
    let in_word = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..);
    let mut hashes = Vec::with_capacity(text.len() / 3);
    for word in text.split(|byte| !in_word(byte)).filter(|word| !word.is_empty()) {
        hashes.push(xxh3_64_with_seed(word, 0) as WordHash);
        let mut start = 0;
        for end in (1..=word.len()).filter(|&end| end == word.len() || starts_part(word, end)) {
            if end - start > 1 {
                hashes.push(part_hash(&word[start..end]));
            }
            start = end;
        }
    }
    hashes.sort_unstable();
    hashes.chunk_by(|a, b| a == b).map(|same| (same[0], same.len().min(255) as u8)).collect()
}

/// `parseHTTPHeader` has the parts `parse`, `HTTP` and `Header`.
fn starts_part(word: &[u8], at: usize) -> bool {
    let before = word[at - 1];
    let here = word[at];
    if matches!(before, b'_' | b'$') || matches!(here, b'_' | b'$') {
        return true;
    }
    if !here.is_ascii_uppercase() {
        return false;
    }
    // After an acronym, the next part starts at the last capital.
    !before.is_ascii_uppercase() || word.get(at + 1).is_some_and(u8::is_ascii_lowercase)
}

/// The same in any case, and for a plural as for its singular.
fn part_hash(part: &[u8]) -> WordHash {
    let mut buffer = [0; 32];
    let lower = &mut buffer[..part.len().min(32)];
    lower.copy_from_slice(&part[..lower.len()]);
    lower.make_ascii_lowercase();
    let singular = match lower.strip_suffix(b"s") {
        Some(stem) if stem.len() > 2 => stem,
        _ => lower,
    };
    xxh3_64_with_seed(singular, 1) as WordHash
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_match_in_any_case_and_whole_words_only_exactly() {
        let counts = count(b"listOrders(ORDER_ID, parseHTTPHeader)");
        let found = |word, matching| {
            let wanted = hash(word, matching);
            counts.iter().find(|(hash, _)| *hash == wanted).map(|(_, count)| *count)
        };
        assert_eq!(found("order", Matching::Part), Some(2));
        assert_eq!(found("http", Matching::Part), Some(1));
        assert_eq!(found("listOrders", Matching::Exact), Some(1));
        assert_eq!(found("listorders", Matching::Exact), None);
    }
}
