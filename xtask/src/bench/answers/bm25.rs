//! Textbook BM25, with each session as one document, no stemming and no list of stop words.

use std::collections::HashMap;

const K1: f64 = 1.2;
const B: f64 = 0.75;

#[derive(Default)]
pub struct Bm25 {
    documents: Vec<Document>,
}

struct Document {
    id: String,
    counts: HashMap<String, f64>,
    length: f64,
}

impl Bm25 {
    pub fn add<'a>(&mut self, id: &str, texts: impl Iterator<Item = &'a str>) {
        let mut counts = HashMap::new();
        for word in texts.flat_map(words) {
            *counts.entry(word).or_default() += 1.0;
        }
        self.documents.push(Document { id: id.into(), length: counts.values().sum(), counts });
    }

    /// The ids of the best documents that have any of the query's words.
    pub fn best(&self, query: &str, most: usize) -> Vec<String> {
        let total = self.documents.len() as f64;
        let usual_length = self.documents.iter().map(|document| document.length).sum::<f64>() / total;
        let mut scores: Vec<_> = self.documents.iter().map(|document| (0.0, document)).collect();
        for word in words(query) {
            let having =
                self.documents.iter().filter(|document| document.counts.contains_key(&word)).count() as f64;
            let rarity = (1.0 + (total - having + 0.5) / (having + 0.5)).ln();
            for (score, document) in &mut scores {
                if let Some(count) = document.counts.get(&word) {
                    *score += rarity * count * (K1 + 1.0)
                        / (count + K1 * (1.0 - B + B * document.length / usual_length));
                }
            }
        }
        scores.retain(|(score, _)| *score > 0.0);
        scores.sort_by(|a, b| f64::total_cmp(&b.0, &a.0));
        scores.into_iter().take(most).map(|(_, document)| document.id.clone()).collect()
    }
}

fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_lowercase)
}

#[test]
fn rare_words_and_short_documents_come_first() {
    let mut bm25 = Bm25::default();
    for (id, text) in
        [("long", "cart and much else"), ("short", "Cart"), ("rare", "a ledger"), ("none", "else")]
    {
        bm25.add(id, [text].into_iter());
    }
    assert_eq!(bm25.best("cart ledger", 5), ["rare", "short", "long"]);
}
