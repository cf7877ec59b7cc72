//! Changed bytes seldom leave JSON valid, so two mutations in three change a record's structure instead.

use fastrand::Rng;
use serde_json::{Value, json};

/// libFuzzer's custom mutator.
pub fn mutate(data: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
    let rng = &mut Rng::with_seed(seed.into());
    let changed = (rng.u8(..3) > 0).then(|| restructure(&data[..size], rng)).flatten();
    match changed.filter(|changed| changed.len() <= max_size) {
        Some(changed) => {
            data[..changed.len()].copy_from_slice(changed.as_bytes());
            changed.len()
        }
        None => libfuzzer_sys::fuzzer_mutate(data, size, max_size),
    }
}

fn restructure(data: &[u8], rng: &mut Rng) -> Option<String> {
    let text = std::str::from_utf8(data).ok()?;
    let mut lines: Vec<String> = match serde_json::from_str::<Value>(text) {
        Ok(document) => vec![document.to_string()],
        Err(_) => text.lines().map(Into::into).collect(),
    };
    let (here, there) = (rng.choice(0..lines.len())?, rng.choice(0..lines.len())?);
    match rng.u8(..10) {
        0 => drop(lines.remove(here)),
        1 => lines.insert(here, lines[there].clone()),
        2 => lines.swap(here, there),
        _ => {
            let [mut record, donor] = [here, there].map(|line| serde_json::from_str(&lines[line]).ok());
            change(record.as_mut()?, &donor?, rng)?;
            lines[here] = record?.to_string();
        }
    }
    Some(lines.join("\n") + "\n")
}

/// Changes one value somewhere in `record`.
fn change(record: &mut Value, donor: &Value, rng: &mut Rng) -> Option<()> {
    let pointer = rng.choice(pointers(record))?;
    let value = record.pointer_mut(&pointer)?;
    match (rng.u8(..5), value) {
        // The same field of another record makes cycles, forks and repeated ids.
        (0, value) => *value = donor.pointer(&pointer)?.clone(),
        (1, value) => *value = donor.pointer(&rng.choice(pointers(donor))?)?.clone(),
        (2, value) => *value = rng.choice(extremes())?,
        (_, Value::Object(fields)) => drop(fields.shift_remove(&rng.choice(fields.keys())?.clone())),
        (_, Value::Array(items)) => items.push(rng.choice(items.iter())?.clone()),
        (_, Value::String(text)) => {
            let (size, mut bytes) = (text.len(), std::mem::take(text).into_bytes());
            bytes.resize(size + 64, 0);
            let size = libfuzzer_sys::fuzzer_mutate(&mut bytes, size, size + 64);
            *text = String::from_utf8_lossy(&bytes[..size]).into_owned();
        }
        (_, value) => *value = rng.i8(..).into(),
    }
    Some(())
}

fn extremes() -> Vec<Value> {
    let values = json!([null, true, 0, -1, u64::MAX, i64::MAX, i64::MIN, u32::MAX, 1e300, [], {}]);
    let texts = ["", " \n", "é🦀", "../..", "-x", "9999-12-30T21:59:59Z", "-009999-01-02T01:59:59Z"];
    values.as_array().into_iter().flatten().cloned().chain(texts.map(Value::from)).collect()
}

/// A JSON pointer to `value` and to everything in it.
fn pointers(value: &Value) -> Vec<String> {
    let children: Vec<(String, &Value)> = match value {
        Value::Object(fields) => fields.iter().map(|(key, child)| (key.clone(), child)).collect(),
        Value::Array(items) => items.iter().enumerate().map(|(at, child)| (at.to_string(), child)).collect(),
        _ => Vec::new(),
    };
    let below = children
        .iter()
        .flat_map(|(key, child)| pointers(child).into_iter().map(move |rest| format!("/{key}{rest}")));
    below.chain([String::new()]).collect()
}
