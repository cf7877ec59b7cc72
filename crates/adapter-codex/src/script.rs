//! Scripts that are no more than one call.
//!
//! In code mode the model calls tools from JavaScript. Most scripts call one and print its result, and mean
//! the same as that call. Any other script is kept as it is.

use session_core::Input;

/// The tool that `script` calls and its input, if it does nothing else.
pub fn single_call(script: &str) -> Option<(&str, Input)> {
    let (before, rest) = script.trim().split_once("await tools.")?;
    let (tool, rest) = rest.split_once('(').filter(|(tool, _)| is_name(tool))?;
    let (argument, after) = rest.split_at(argument_length(rest)?);
    let after = after[1..].replace(|c: char| c.is_whitespace() || c == ';', "");
    let variable = ["const ", "let "]
        .iter()
        .find_map(|keyword| before.strip_prefix(keyword)?.trim_end().strip_suffix('='));
    let is_plain = match (before, variable.map(str::trim)) {
        ("text(", _) => after == ")",
        // Nobody prints what a patch returns.
        ("", _) => after.is_empty() && tool == crate::tools::PATCH,
        (_, Some(name)) if is_name(name) => {
            let prints = [
                format!("text({name})"),
                format!("text({name}.output)"),
                format!("text(JSON.stringify({name}))"),
                format!("image({name}.image_url)"),
            ];
            prints.contains(&after)
        }
        _ => false,
    };
    is_plain.then(|| literal(argument.trim())).flatten().map(|input| (tool, input))
}

fn is_name(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// The length up to the first `)` outside a string. A literal holds no other.
fn argument_length(text: &str) -> Option<usize> {
    let (mut quote, mut bytes) = (None, text.bytes().enumerate());
    while let Some((at, byte)) = bytes.next() {
        match (quote, byte) {
            (None, b')') => return Some(at),
            (None, b'"' | b'\'' | b'`') => quote = Some(byte),
            (Some(_), b'\\') => drop(bytes.next()),
            (Some(open), _) if open == byte => quote = None,
            _ => {}
        }
    }
    None
}

fn literal(source: &str) -> Option<Input> {
    const DEEPEST: usize = 100;
    if let Some(template) = source.strip_prefix('`').and_then(|rest| rest.strip_suffix('`')) {
        return (!template.contains(['\\', '`']) && !template.contains("${"))
            .then(|| Input::Text(template.into()));
    }
    // The JSON5 parser has no limit on nesting.
    let shallow = || source.starts_with(['"', '\'']) || source.matches(['{', '[']).count() <= DEEPEST;
    match serde_json::from_str(source).ok().or_else(|| shallow().then(|| json5::from_str(source).ok())?)? {
        serde_json::Value::String(text) => Some(Input::Text(text)),
        object @ serde_json::Value::Object(_) => Some(Input::of(&object)),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::single_call;

    #[test]
    fn recognises_one_printed_call() {
        let input = |script| single_call(script).map(|(tool, input)| format!("{tool} {}", input.as_str()));
        assert_eq!(
            input("const r = await tools.run({cmd: 'a)'});\ntext(r.output);").unwrap(),
            r#"run {"cmd":"a)"}"#
        );
        assert_eq!(input("await tools.apply_patch(`x\ny`)").unwrap(), "apply_patch x\ny");
    }

    #[test]
    fn leaves_every_other_script_alone() {
        for script in [
            "await tools.run({cmd: 'unprinted'})",
            "const r = await tools.run({cmd: name}); text(r.output)",
            "const r = await tools.run({cmd: 'a'}); text(r.output.slice(0, 9))",
            "text(await tools.run({cmd: 'a'})); text(await tools.run({cmd: 'b'}))",
            "text(await tools.apply_patch(`${patch}`))",
        ] {
            assert!(single_call(script).is_none(), "{script}");
        }
    }
}
