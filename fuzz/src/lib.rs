//! What the fuzz targets share: seeds from the fixtures, a mutator that knows JSON, and the checks.

pub mod import;
pub mod mutate;
pub mod store;

use camino::Utf8Path;

/// Writes a target's first inputs to the folder in which `cargo fuzz` looks for them.
pub fn seed(target: &str, inputs: impl IntoIterator<Item = Vec<u8>>) {
    let corpus = Utf8Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus").join(target);
    std::fs::create_dir_all(&corpus).unwrap();
    for (number, input) in inputs.into_iter().enumerate() {
        std::fs::write(corpus.join(format!("seed-{number}")), input).unwrap();
    }
}

/// A target that starts from `seeds`, and gives each input to `check`.
#[macro_export]
macro_rules! target {
    ($seeds:expr, $check:expr) => {
        libfuzzer_sys::fuzz_target!(init: $crate::seed(env!("CARGO_BIN_NAME"), $seeds), |data: &[u8]| {
            $check(data)
        });
        libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
            $crate::mutate::mutate(data, size, max_size, seed)
        });
    };
}

/// A target for an agent's reader: the input takes a [`store::Place`] in one of its fixtures.
#[macro_export]
macro_rules! reader {
    ($agent:literal, $fixture:literal, $place:expr) => {
        use $crate::store::{Place::*, Store};
        thread_local!(static STORE: Store = Store::new($agent, $fixture, $place));
        $crate::target!($place.seeds($agent), |data| STORE.with(|store| store.read(data)));
    };
}
