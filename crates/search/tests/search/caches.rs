//! No state of the caches fails a command or changes its answer.

use std::fs;

use crate::Home;

fn indexed_home() -> Home {
    let home = Home::default();
    home.chat("a").ask("the cart").say("is fixed");
    assert_eq!(home.find("cart"), ["a"]);
    home
}

#[test]
fn any_file_may_be_missing_empty_or_garbage() {
    type Damage = fn(Vec<u8>) -> Option<Vec<u8>>;
    let damages: [Damage; 4] = [
        |_| None,
        |_| Some(Vec::new()),
        |bytes| Some(vec![0xa5; bytes.len()]),
        |bytes| Some(bytes[..bytes.len() / 2].into()),
    ];
    for name in ["catalog.sqlite", "manifest", ".segment"] {
        for damage in damages {
            let home = indexed_home();
            for file in home.cache_files().iter().filter(|file| file.as_str().ends_with(name)) {
                damage(fs::read(file).unwrap())
                    .map_or_else(|| fs::remove_file(file), |bytes| fs::write(file, bytes))
                    .unwrap();
            }
            assert_eq!(home.matches("\"the cart\""), ["1 prompt: <the cart>"], "{name}");
            assert_eq!(search::Catalog::cached(&home.segue()).sessions().count(), 1, "{name}");
        }
    }
}

#[test]
fn no_changed_byte_of_a_segment_changes_an_answer() {
    let home = indexed_home();
    let path = home.segments().remove(0);
    let bytes = fs::read(&path).unwrap();
    for at in (0..bytes.len()).step_by(7) {
        let mut damaged = bytes.clone();
        damaged[at] ^= 0x55;
        fs::write(&path, damaged).unwrap();
        assert_eq!(home.matches("\"the cart\""), ["1 prompt: <the cart>"], "byte {at}");
    }
}

#[test]
fn a_cache_that_cannot_be_made_is_done_without() {
    let home = Home::default();
    home.0.write(".cache", "a file, not a folder");
    home.chat("a").ask("cart");
    assert_eq!(home.find("cart"), ["a"]);
}

#[test]
fn locked_caches_still_give_current_answers() {
    let home = Home::default();
    home.chat("kept").ask("cart");
    let chat = home.chat("a").ask("cart").say("abandoned");
    assert_eq!(home.find("abandoned"), ["a"]);
    let database = rusqlite::Connection::open(home.cache_file("catalog.sqlite")).unwrap();
    database.execute_batch("BEGIN EXCLUSIVE").unwrap();
    let writer = fs::File::create(home.cache_file("lock")).unwrap();
    writer.lock().unwrap();
    chat.rewind(1).say("fresh");
    assert_eq!((home.find("fresh"), home.find("cart").len()), (vec!["a".into()], 2));
    assert!(home.find("abandoned").is_empty());
    drop(writer);
    assert_eq!(home.find("fresh"), ["a"]);
}

#[test]
fn another_releases_caches_are_removed() {
    let home = Home::default();
    let outdated = home.0.write(".cache/segue/search/0.0.1-1/catalog.sqlite", "old");
    home.catalog();
    assert!(!outdated.exists());
}

#[cfg(unix)]
#[test]
fn the_caches_are_private() {
    use std::os::unix::fs::PermissionsExt;
    let catalog = indexed_home();
    let catalog = catalog
        .cache_file("catalog.sqlite")
        .ancestors()
        .take(2)
        .map(|path| path.metadata().unwrap())
        .collect::<Vec<_>>();
    assert!(catalog.iter().all(|file| file.permissions().mode() & 0o077 == 0));
}
