//! Scripts that mean the same as one call.
//!
//! In code mode the model calls tools from JavaScript. Most scripts call one tool, or run a few commands, with
//! arguments that are written out, and print what comes back. Any other script is kept as it is.

use session_core::kit::*;

pub const PATCH: &str = "apply_patch";

const CALL: &str = "tools.";
/// Beyond this many calls or constants, a script is a program of its own.
const MOST_CALLS: usize = 32;

/// Each tool that `script` calls, with its input, if it calls them all for certain and only prints their results.
pub fn plain_calls(script: &str) -> Option<Vec<(&str, Input)>> {
    let (mut calls, mut constants) = (Vec::new(), Vec::new());
    let mut rest = script;
    while rest.contains(CALL) {
        rest = rest.trim_start_matches(|c: char| c.is_whitespace() || "()[],;".contains(c));
        if calls.len() + constants.len() > MOST_CALLS {
            return None;
        } else if let Some(comment) = rest.strip_prefix("//") {
            rest = comment.split_once('\n')?.1;
        } else if let Some(call) = rest.strip_prefix(CALL) {
            let (tool, arguments) = call.split_once('(').filter(|(tool, _)| is_name(tool))?;
            let argument = &arguments[..length_before(arguments, b')')?];
            let constant = constants.iter().rev().find(|(name, _)| *name == argument.trim());
            calls.push((tool, literal(constant.map_or(argument, |(_, value)| *value))?));
            rest = &arguments[argument.len()..];
        } else if let Some(declaration) = rest.strip_prefix("const ").or(rest.strip_prefix("let ")) {
            let (name, value) = declaration.split_once('=')?;
            rest = value.trim_start();
            if rest.starts_with(['"', '\'', '`', '{']) || rest.starts_with("String.raw`") {
                let (value, after) = rest.split_at(length_before(rest, b';')?);
                constants.push((name.trim(), value));
                rest = after;
            }
        } else {
            // Anything else could decide whether a call runs, or change what is printed.
            let words = ["await ", "Promise.all(", "text(", "JSON.stringify(", ".output"];
            rest = words.iter().find_map(|word| rest.strip_prefix(word))?;
        }
    }
    // Nobody prints what a patch returns.
    let needs_printing = calls.iter().any(|(tool, _)| *tool != PATCH);
    let is_printed =
        ["text(", "image("].iter().any(|print| rest.contains(print)) || script.contains("text(await ");
    (!calls.is_empty() && only_prints(rest) && (is_printed || !needs_printing)).then_some(calls)
}

/// Whether the code after a script's last call prints results without changing them.
fn only_prints(code: &str) -> bool {
    const FUNCTIONS: [&str; 7] = ["", "text", "image", "stringify", "forEach", "for", "if"];
    let mut before_brackets = code.split('(').rev().skip(1);
    let calls_only_those = before_brackets.all(|before| {
        FUNCTIONS.contains(&before.rsplit(|c: char| !is_name_char(c)).next().unwrap_or_default())
    });
    let picks_other_field = code.contains(".exit_code") && !code.contains(".output");
    let builds_image = ["image(\"", "image('", "image(`"].iter().any(|start| code.contains(start));
    calls_only_those
        && !builds_image
        && !code.contains(".output.")
        && !code.contains(".output[")
        && !picks_other_field
}

fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

fn is_name(text: &str) -> bool {
    !text.is_empty() && text.chars().all(is_name_char)
}

/// The length of `code` before the first `end` that is outside a string.
fn length_before(code: &str, end: u8) -> Option<usize> {
    let (mut quote, mut bytes) = (None, code.bytes().enumerate());
    while let Some((at, byte)) = bytes.next() {
        match (quote, byte) {
            (None, _) if byte == end => return Some(at),
            (None, b'"' | b'\'' | b'`') => quote = Some(byte),
            (Some(_), b'\\') => drop(bytes.next()),
            (Some(open), _) if open == byte => quote = None,
            _ => {}
        }
    }
    None
}

/// The value of a string or an object that is written out in full.
fn literal(source: &str) -> Option<Input> {
    const DEEPEST: usize = 100;
    let source = source.trim();
    if let Some(raw) = source.strip_prefix("String.raw`").and_then(|rest| rest.strip_suffix('`')) {
        return (!raw.contains('`') && !raw.contains("${")).then(|| Input::Text(raw.into()));
    }
    if let Some(template) = source.strip_prefix('`').and_then(|rest| rest.strip_suffix('`')) {
        return template_text(template).map(Input::Text);
    }
    // The JSON5 parser has no limit on nesting.
    let shallow = || source.starts_with(['"', '\'']) || source.matches(['{', '[']).count() <= DEEPEST;
    match serde_json::from_str(source).ok().or_else(|| shallow().then(|| json5::from_str(source).ok())?)? {
        serde_json::Value::String(text) => Some(Input::Text(text)),
        object @ serde_json::Value::Object(_) => Some(Input::of(&object)),
        _ => None,
    }
}

/// The text of a template string; `None` if it has a substitution or a rare escape.
fn template_text(template: &str) -> Option<String> {
    let (mut text, mut chars) = (String::new(), template.chars());
    while let Some(c) = chars.next() {
        text.push(match c {
            '\\' => match chars.next()? {
                'n' => '\n',
                't' => '\t',
                sign if sign.is_ascii_punctuation() => sign,
                _ => return None,
            },
            '`' => return None,
            '$' if chars.as_str().starts_with('{') => return None,
            other => other,
        });
    }
    Some(text)
}

#[cfg(test)]
mod tests {
    use super::plain_calls;

    fn calls(script: &str) -> Vec<String> {
        let calls = plain_calls(script).unwrap_or_default();
        calls.iter().map(|(tool, input)| format!("{tool} {}", input.as_str())).collect()
    }

    #[test]
    fn recognises_one_printed_call() {
        for script in [
            "const r = await tools.run({cmd: 'a)'});\ntext(r.output);",
            "// @exec: {}\nconst r=await tools.run({cmd: 'a)'}); text(r.output); if(r.session_id) text('on')",
            "const options = {cmd: 'a)'}; text(await tools.run(options))",
        ] {
            assert_eq!(calls(script), [r#"run {"cmd":"a)"}"#], "{script}");
        }
    }

    #[test]
    fn recognises_a_patch_however_it_is_quoted() {
        for script in [
            "await tools.apply_patch(`x;\ntools.y`)",
            "const patch = \"x;\\ntools.y\";\ntext(await tools.apply_patch(patch));",
            "const patch = `x;\\ntools.y`; await tools.apply_patch(patch)",
            "const patch = String.raw`x;\ntools.y`; await tools.apply_patch(patch)",
        ] {
            assert_eq!(calls(script), ["apply_patch x;\ntools.y"], "{script}");
        }
    }

    #[test]
    fn recognises_calls_that_all_run() {
        for script in [
            "text(await tools.a({})); text(await tools.b({}))",
            "const all = await Promise.all([tools.a({}), tools.b({})]); for (const r of all) text(r.output);",
        ] {
            assert_eq!(calls(script), ["a {}", "b {}"], "{script}");
        }
    }

    #[test]
    fn leaves_every_other_script_alone() {
        for script in [
            "await tools.run({cmd: 'unprinted'})",
            "const r = await tools.run({cmd: name}); text(r.output)",
            "const r = await tools.run({cmd: 'a'}); text(r.output.slice(0, 9))",
            "const r = await tools.run({cmd: 'a'}); text(r.output.length)",
            "if (ready) text(await tools.run({cmd: 'a'}))",
            "for (const n of [1, 2]) text(await tools.run({cmd: 'a'}))",
            "let patch = 'a'; patch += 'b'; await tools.apply_patch(patch)",
            "text(await tools.apply_patch(`${patch}`))",
        ] {
            assert_eq!(calls(script), [""; 0], "{script}");
        }
    }
}
