use crate::Transcript;
use crate::secrets::Cleaner;

/// Masks the credentials in a transcript by the built-in rules, and lists them in its report.
///
/// A [`Cleaner`] does the same and gives the proof that encoders and renderers ask for.
pub fn mask(transcript: &mut Transcript) {
    Cleaner::default().mask_in_place(transcript);
}
