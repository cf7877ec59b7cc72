//! The token estimate, beside OpenAI's two tokenizers. Anthropic's and Google's are not published.

use base64::Engine;
use session_core::steps::estimate_tokens;
use xxhash_rust::xxh3::xxh3_128;

const PROSE: &str = "The cart total was wrong because each price was rounded before tax was added. I changed the \
    order, so that the sum is rounded once, and added a test for a basket with three discounted items. All of the \
    existing tests still pass. The invoice has the same fault; shall I fix that as well, or open a pull request first?";

/// The estimate as a percentage of each tokenizer's count.
fn percentages(text: &str) -> [usize; 2] {
    [tiktoken_rs::cl100k_base_singleton(), tiktoken_rs::o200k_base_singleton()]
        .map(|tokenizer| estimate_tokens(text) * 100 / tokenizer.encode_ordinary(text).len())
}

fn noise() -> impl Iterator<Item = u128> {
    (0..100u8).map(|seed| xxh3_128(&[seed]))
}

#[test]
fn what_sessions_are_made_of_is_overestimated_but_not_by_much() {
    let log = |(line, bits): (usize, u128)| {
        format!(
            "2027-01-02T10:{:02}:00Z WARN cart::total request {:08x} failed: no such price\n",
            line % 60,
            bits as u32
        )
    };
    let call = |bits: u128| {
        format!(r#"{{"command":"git show {:07x} -- src/cart.rs","timeout":120000}}"#, bits as u32)
    };
    let texts = [
        ("code", include_str!("../src/text.rs").to_owned()),
        ("prose", PROSE.to_owned()),
        ("log", noise().enumerate().map(log).collect()),
        ("calls", noise().map(call).collect()),
    ];
    for (kind, text) in texts {
        let found = percentages(&text);
        assert!(found.iter().all(|percent| (100..=200).contains(percent)), "{kind}: {found:?}");
    }
}

/// A history gets at most half the window, and at most three quarters of what the agent leaves free.
#[test]
fn no_kind_of_text_is_underestimated_by_more_than_the_budget_allows_for() {
    let bytes: Vec<_> = noise().flat_map(u128::to_le_bytes).collect();
    let generated = [
        base64::engine::general_purpose::STANDARD.encode(bytes),
        noise().map(|bits| format!("{bits:x}\n")).collect(),
        noise().map(|bits| format!("{} ", uuid::Uuid::from_u128(bits))).collect(),
        noise().map(|bits| format!("{} ", bits % 100)).collect(),
    ];
    let written = [
        "買い物かごの合計金額が間違っています。税込み価格を四捨五入してから合計してください。",
        "购物车的总金额不对，请先把含税价格四舍五入再求和。",
        "장바구니 합계가 틀립니다. 세금이 포함된 가격을 반올림한 다음 더해 주세요.",
        "Сумма в корзине неверна. Сначала округлите цену с налогом, затем сложите.",
        "टोकरी का कुल योग गलत है। पहले कर सहित कीमत को पूर्णांकित करें, फिर जोड़ें।",
        "مجموع السلة خاطئ. قرّب السعر مع الضريبة أولاً ثم اجمع.",
        "Το σύνολο του καλαθιού είναι λάθος. Στρογγυλοποιήστε πρώτα την τιμή.",
        "Ostoskorin loppusumma on väärin. Pyöristä ensin verollinen hinta ja laske ne sitten yhteen.",
        "Suma w koszyku jest błędna. Najpierw zaokrąglij cenę z podatkiem, a potem dodaj.",
        "🎉🚀✅🔥🧪👩‍💻🛒💥",
    ];
    for text in generated.iter().map(String::as_str).chain(written) {
        let found = percentages(text);
        assert!(found.iter().all(|percent| *percent >= 75), "{found:?}: {text}");
    }
}
