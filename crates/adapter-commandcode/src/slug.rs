//! The name of a project's folder, as npm's `@sindresorhus/slugify` makes it.

/// Latin-1 letters, and what stands for each.
const LETTERS: [(&str, &str); 12] = [
    ("àáâãå", "a"),
    ("äæ", "ae"),
    ("ç", "c"),
    ("èéêë", "e"),
    ("ìíîï", "i"),
    ("ñ", "n"),
    ("òóôõø", "o"),
    ("ö", "oe"),
    ("ùúû", "u"),
    ("ü", "ue"),
    ("ýÿ", "y"),
    ("ß", "ss"),
];

pub fn slug(path: &str) -> String {
    let mut plain = String::new();
    for c in path.replace('&', " and ").chars() {
        let lower = c.to_lowercase().next().unwrap_or(c);
        match LETTERS.iter().find(|(letters, _)| letters.contains(lower)) {
            Some((_, ascii)) if lower != c => plain.extend([&ascii[..1].to_ascii_uppercase(), &ascii[1..]]),
            Some((_, ascii)) => plain += ascii,
            None => plain.push(c),
        }
    }
    let (bytes, mut spaced) = (plain.as_bytes(), String::new());
    for (at, byte) in bytes.iter().enumerate() {
        let is_clitic = matches!(bytes[at..], [b'\'', b's' | b't'] | [b'\'', b's' | b't', b' ', ..]);
        if starts_word(&bytes[..at], &bytes[at..]) {
            spaced.push(' ');
        }
        if !is_clitic {
            spaced.push(if byte.is_ascii_alphanumeric() {
                char::from(byte.to_ascii_lowercase())
            } else {
                ' '
            });
        }
    }
    Some(spaced.split_whitespace().collect::<Vec<_>>().join("-"))
        .filter(|slug| !slug.is_empty())
        .unwrap_or("root".into())
}

/// Whether camel case breaks here. The plural of an acronym, as in `APIs`, is one word.
fn starts_word(before: &[u8], after: &[u8]) -> bool {
    matches!(
        (before, after),
        ([.., b'A'..=b'Z', b'A'..=b'Z'], [b'0'..=b'9', ..])
            | ([.., b'a'..=b'z' | b'0'..=b'9'], [b'A'..=b'Z', ..])
            | ([.., b'A'..=b'Z'], [b'A'..=b'Z', b'a'..=b'r' | b't'..=b'z', ..])
    )
}

#[test]
fn agrees_with_the_library() {
    let cases = [
        ("/home/ana/MyApp_v2", "home-ana-my-app-v2"),
        ("/srv/web2App/XMLParser", "srv-web2-app-xml-parser"),
        ("/home/ana/café & co/APIs", "home-ana-cafe-and-co-apis"),
        ("/home/ana/项目", "home-ana"),
        (r"C:\Users\Ana\src", "c-users-ana-src"),
        ("/", "root"),
    ];
    cases.into_iter().for_each(|(path, expected)| assert_eq!(slug(path), expected));
}
