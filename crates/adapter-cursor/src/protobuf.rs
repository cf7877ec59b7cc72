//! Just enough protobuf to follow the CLI's blobs, and to make them.

/// A length-delimited field.
pub fn field(number: u64, value: impl AsRef<[u8]>) -> Vec<u8> {
    let value = value.as_ref();
    let mut bytes = Vec::with_capacity(value.len() + 8);
    for mut rest in [(number << 3) | 2, value.len() as u64] {
        while rest >= 0x80 {
            bytes.push(rest as u8 | 0x80);
            rest >>= 7;
        }
        bytes.push(rest as u8);
    }
    bytes.extend(value);
    bytes
}

/// The values of the length-delimited field `number`, up to any damage in the message.
pub fn fields(mut message: &[u8], number: u64) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        loop {
            let key = varint(&mut message)?;
            let length = match key & 7 {
                0 => varint(&mut message).map(|_| 0)?,
                1 => 8,
                2 => usize::try_from(varint(&mut message)?).ok()?,
                5 => 4,
                _ => return None,
            };
            let value;
            (value, message) = message.split_at_checked(length)?;
            if key == (number << 3) | 2 {
                return Some(value);
            }
        }
    })
}

/// The first value at a path of field numbers.
pub fn at<'a>(message: &'a [u8], path: &[u64]) -> Option<&'a [u8]> {
    path.iter().try_fold(message, |message, number| fields(message, *number).next())
}

fn varint(bytes: &mut &[u8]) -> Option<u64> {
    let length = bytes.iter().take(10).position(|byte| *byte < 0x80)? + 1;
    let (digits, rest) = bytes.split_at(length);
    *bytes = rest;
    Some(digits.iter().rev().fold(0, |value, digit| (value << 7) | u64::from(digit & 0x7f)))
}
