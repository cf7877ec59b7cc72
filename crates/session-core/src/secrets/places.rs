//! Remembering a conversation's secrets without storing them.

use std::io::{self, Read, Seek, SeekFrom};

use aho_corasick::{AhoCorasick, MatchKind};
use serde::{Deserialize, Serialize};

use super::{Cleaner, MaskedSecret};

const BLOCK_BYTES: u64 = 1 << 20;

/// Where a session's file has the secrets that a [`Cleaner`] learned from it.
///
/// It holds only offsets, lengths and masks, so it may be cached. With it and the file, a later cleaner masks new
/// turns as if it had read all the earlier ones.
///
/// ```
/// use std::io::Cursor;
///
/// use session_core::secrets::Cleaner;
///
/// let (file, mut first, mut later) = (r#"{"text": "DB_PASSWORD=x7Kq92mZp4"}"#, Cleaner::default(), Cleaner::default());
/// let mask = first.mask_text("DB_PASSWORD=x7Kq92mZp4").secrets()[0].mask.clone();
/// let places = first.places_in(file.as_bytes())?.unwrap();
/// later.recall(&places, Cursor::new(file))?;
/// assert_eq!(*later.mask_text("try x7Kq92mZp4"), format!("try {mask}"));
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct SecretPlaces(Vec<Place>);

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Place {
    offset: u64,
    length: usize,
    mask: String,
}

impl Cleaner {
    /// How many secrets it has learned or recalled.
    pub fn secrets_known(&self) -> usize {
        self.secrets.len()
    }

    /// Finds each secret that it has learned in `file`. Returns `None` if one is not there in a spelling that it knows,
    /// or if it allows secrets and so has learned none.
    pub fn places_in(&self, mut file: impl Read) -> io::Result<Option<SecretPlaces>> {
        if self.allows_secrets() {
            return Ok(None);
        }
        let spellings: Vec<_> = self.known.spellings().collect();
        let Some(longest) = spellings.iter().map(|(spelling, _)| spelling.len()).max() else {
            return Ok(Some(SecretPlaces::default()));
        };
        // Only this kind of match is searched for with vector instructions.
        let finder = AhoCorasick::builder()
            .match_kind(MatchKind::LeftmostFirst)
            .build(spellings.iter().map(|(spelling, _)| spelling))
            .map_err(io::Error::other)?;
        let (mut places, mut recalled) = (Vec::new(), Self::default());
        let (mut block, mut offset) = (Vec::new(), 0);
        while file.by_ref().take(BLOCK_BYTES).read_to_end(&mut block)? > 0 {
            let places_before = places.len();
            let mut from = 0;
            while let Some(start) = finder.find(&block[from..]).map(|found| from + found.start()) {
                for (spelling, secret) in self.known.starting(&block[start..]) {
                    if !recalled.known.contains(spelling) {
                        recalled.known.add(spelling, secret);
                        let mask = self.secrets[secret].mask.clone();
                        places.push(Place { offset: offset + start as u64, length: spelling.len(), mask });
                    }
                }
                from = start + 1;
            }
            if places.len() > places_before && spellings.iter().all(|(each, _)| recalled.known.contains(each))
            {
                return Ok(Some(SecretPlaces(places)));
            }
            // A secret may begin in this block and end in the next.
            offset += block.drain(..block.len().saturating_sub(longest)).len() as u64;
        }
        Ok(None)
    }

    /// Learns the secrets at `places` in `file`, under the masks that they had. The file may only have grown since.
    pub fn recall(&mut self, places: &SecretPlaces, mut file: impl Read + Seek) -> io::Result<()> {
        for Place { offset, length, mask } in &places.0 {
            let mut value = String::new();
            file.seek(SeekFrom::Start(*offset))?;
            file.by_ref().take(*length as u64).read_to_string(&mut value)?;
            self.known.add(&value, self.secrets.len());
            self.masks.insert(mask.clone());
            self.secrets.push(MaskedSecret { kind: "secret", turn: None, mask: mask.clone() });
        }
        Ok(())
    }
}
