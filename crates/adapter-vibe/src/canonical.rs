//! JSON in the canonical form of RFC 8785. Vibe refuses a document in any other form.

use std::io::{self, Write};

use serde_json::Value;

/// Writes `value` without white space, with keys sorted by UTF-16 code unit, and with numbers as JavaScript has them.
pub fn write(out: &mut impl Write, value: &Value) -> io::Result<()> {
    let comma = |index: usize| if index > 0 { "," } else { "" };
    match value {
        Value::Object(members) => {
            let mut members: Vec<_> = members.iter().collect();
            members.sort_unstable_by(|a, b| a.0.encode_utf16().cmp(b.0.encode_utf16()));
            out.write_all(b"{")?;
            for (index, (key, member)) in members.into_iter().enumerate() {
                out.write_all(comma(index).as_bytes())?;
                serde_json::to_writer(&mut *out, key)?;
                out.write_all(b":")?;
                write(out, member)?;
            }
            out.write_all(b"}")
        }
        Value::Array(items) => {
            out.write_all(b"[")?;
            for (index, item) in items.iter().enumerate() {
                out.write_all(comma(index).as_bytes())?;
                write(out, item)?;
            }
            out.write_all(b"]")
        }
        Value::Number(number) if number.is_f64() => match number.as_f64().unwrap_or_default() {
            0.0 => out.write_all(b"0"),
            float if float.abs() >= 1e21 => out.write_all(format!("{float:e}").replace('e', "e+").as_bytes()),
            float if float.abs() < 1e-6 => write!(out, "{float:e}"),
            float => write!(out, "{float}"),
        },
        other => Ok(serde_json::to_writer(out, other)?),
    }
}

/// The canonical bytes of `value`.
pub fn bytes(value: &Value) -> Vec<u8> {
    let mut bytes = Vec::new();
    write(&mut bytes, value).ok();
    bytes
}

#[test]
fn numbers_and_keys_are_as_in_the_rfc() -> serde_json::Result<()> {
    let value = serde_json::from_str(
        r#"{"\ufb33":1.0,"\ud83d\ude00":[1E30,4.50,2e-3,1e-27,-0.0,1e20],"a":"\u000f\u2028"}"#,
    )?;
    let expected = "{\"a\":\"\\u000f\u{2028}\",\"\u{1f600}\":[1e+30,4.5,0.002,1e-27,0,100000000000000000000],\"\u{fb33}\":1}";
    assert_eq!(String::from_utf8_lossy(&bytes(&value)), expected);
    Ok(())
}
