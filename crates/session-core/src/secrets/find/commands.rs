//! Passwords that only a certain program's syntax points to. Flags with a telling name are assignments.

use std::ops::Range;

use super::{Search, quotes};
use crate::secrets::bytes::{
    WINDOW, byte, byte_before, is_bare, is_quote, is_word, line_before, run_end, skip_blanks,
};
use crate::secrets::judge::{Place, Sign};

/// Programs that take a password in the same way.
pub(super) struct Program {
    /// Each also stands for the programs whose names start with it, such as `mysqldump`.
    pub(super) names: &'static [&'static str],
    flags: &'static [&'static str],
    form: Form,
}

#[derive(Clone, Copy, PartialEq)]
enum Form {
    /// `-p PASSWORD` or `-pPASSWORD`
    Plain,
    /// Only `-pPASSWORD`. After `mysql -p`, the next word is a database.
    Attached,
    /// `-u user:PASSWORD`, with this byte after the user.
    AfterUser(u8),
    /// The first word after the program.
    First,
    /// The word at this index, flags aside, or its part after `user:`. Prose has such words too, so it must look random.
    Generated(usize),
    /// The last word of a command that has the flag.
    Last,
}

const fn program(names: &'static [&'static str], flags: &'static [&'static str], form: Form) -> Program {
    Program { names, flags, form }
}

pub(super) static PROGRAMS: &[Program] = &[
    program(&["curl"], &["--user", "--proxy-user", "-u", "-U", "-su", "-sSu"], Form::AfterUser(b':')),
    program(&["mysql", "mariadb", "7z "], &["-p"], Form::Attached),
    program(&["sshpass", "login", "mongo", "cqlsh", "twine"], &["-p"], Form::Plain),
    program(&["redis-cli", "valkey-cli"], &["-a"], Form::Plain),
    program(&["sqlcmd", "mosquitto_", "ipmitool", "zip"], &["-P"], Form::Plain),
    program(&["ldap"], &["-w"], Form::Plain),
    program(&["openssl", "nuget"], &["-k"], Form::Plain),
    program(&["openssl"], &["-pass", "-passin", "-passout", "-password"], Form::AfterUser(b':')),
    program(&["smbclient"], &["-U"], Form::AfterUser(b'%')),
    program(&["htpasswd"], &["-b", "-bc", "-cb", "-nb", "-Bb", "-bB", "-nbB", "-Bbn", "-Bbc"], Form::Last),
    program(&["ConvertTo-SecureString"], &[], Form::First),
    program(&["lftp"], &["-u"], Form::AfterUser(b',')),
    program(&["xfreerdp"], &["/p:"], Form::Plain),
    program(&["login", "http -a", "stats auth"], &[], Form::Generated(0)),
    program(&["net user"], &[], Form::Generated(1)),
    program(&["alias set"], &[], Form::Generated(3)),
    program(&["rabbitmqctl"], &["add_user", "change_password"], Form::Last),
];

impl Program {
    pub(super) fn find(&self, search: &mut Search<'_>, anchor: Range<usize>) {
        let text = search.text;
        let before = byte_before(text, anchor.start);
        let name_end = run_end(text, anchor.end, 16, |b| b.is_ascii_lowercase() || b == b'-');
        if is_word(before) || !self.names.iter().any(|name| name.as_bytes() == &text[anchor.clone()]) {
            return;
        }
        let is_listed = is_quote(byte(text, name_end));
        let mut words = arguments(text, if is_listed { name_end + 1 } else { name_end }, is_listed);
        if self.form == Form::First {
            if let Some(password) = words.find(|word| text[word.start] != b'-') {
                search.offer(password, Sign::PASSWORD, Place::Literal);
            }
            return;
        }
        if let Form::Generated(index) = self.form {
            if let Some(word) = words.filter(|word| text[word.start] != b'-').nth(index) {
                let user = memchr::memchr(b':', &text[word.clone()]).map_or(0, |colon| colon + 1);
                // An address is what `docker login` takes.
                if !text[word.clone()].iter().any(|b| b"/(".contains(b)) {
                    search.offer(word.start + user..word.end, Sign::TOKEN, Place::Code);
                }
            }
            return;
        }
        while let Some(word) = words.next() {
            let spelled = &text[word.clone()];
            let is_flag = |flag: &&&str| {
                spelled == flag.as_bytes()
                    || (flag.len() == 2 || flag.ends_with(':'))
                        && spelled.starts_with(flag.as_bytes())
                        && self.form != Form::Last
                    || spelled.strip_prefix(flag.as_bytes()).is_some_and(|rest| rest.starts_with(b"="))
            };
            let Some(flag) = self.flags.iter().find(is_flag) else { continue };
            let rest = word.start + flag.len();
            let rest = rest + usize::from(flag.len() > 2 && byte(text, rest) == b'=');
            let value = match self.form {
                Form::Last => words.by_ref().last(),
                _ if rest < word.end => {
                    let quoted = quotes::literal(text, rest).filter(|_| is_quote(text[rest]));
                    Some(quoted.map_or(rest..word.end, |(contents, _)| contents))
                }
                Form::Attached => None,
                _ => words.next(),
            };
            if let Some(password) = value.and_then(|value| self.password_in(text, value)) {
                search.offer(password, Sign::PASSWORD, Place::Literal);
            }
        }
    }

    fn password_in(&self, text: &[u8], value: Range<usize>) -> Option<Range<usize>> {
        let spelled = &text[value.clone()];
        match self.form {
            Form::AfterUser(mark) => Some(value.start + memchr::memchr(mark, spelled)? + 1..value.end),
            // In `docker run --name mysql -p3306:3306`, the flag is not the program's.
            _ if spelled.contains(&b':') && spelled.iter().all(|b| b"0123456789.:".contains(b)) => None,
            _ => Some(value),
        }
    }
}

/// The words of the command that goes on at `at`, without their quotes: in a shell, or listed as `"a", "b"`.
fn arguments(text: &[u8], mut at: usize, is_listed: bool) -> impl Iterator<Item = Range<usize>> {
    let limit = at + 4 * WINDOW;
    std::iter::from_fn(move || {
        let previous_end = at;
        loop {
            at = run_end(text, at, 64, |b| b == b' ' || b == b'\t' || is_listed && b",\r\n".contains(&b));
            let is_continued = text.get(at..)?.starts_with(b"\\\n") || text[at..].starts_with(b"\\\r\n");
            if !is_continued || at > limit {
                break;
            }
            at = run_end(text, at + 1, 2, |b| b == b'\r' || b == b'\n');
        }
        if at == previous_end || at > limit {
            return None;
        }
        if let Some((contents, end)) = quotes::literal(text, at) {
            at = end;
            return Some(contents);
        }
        let start = at;
        at = run_end(text, at, WINDOW, |b| is_bare(b) && !b";|)".contains(&b));
        // A quote can follow a flag at once, as in `-p'…'`.
        if let Some((_, end)) = quotes::literal(text, at).filter(|_| text[start] == b'-' && at == start + 2) {
            at = end;
        }
        (at > start && !is_listed && !matches!(text[start], b'>' | b'&')).then_some(start..at)
    })
}

/// The password that `echo` pipes into a program, as in `echo … | docker login --password-stdin`.
pub(super) fn piped(search: &mut Search<'_>, anchor: Range<usize>) {
    let text = search.text;
    let lead = line_before(text, anchor.start);
    let Some(echo) = memchr::memmem::rfind(lead, b"echo ") else { return };
    if !lead[echo..].contains(&b'|') {
        return;
    }
    let Some(mut value) = arguments(text, anchor.start - lead.len() + echo + 4, false).last() else { return };
    if text[anchor].eq_ignore_ascii_case(b"chpasswd") {
        value.start += memchr::memchr(b':', &text[value.clone()]).map_or(0, |colon| colon + 1);
    }
    search.offer(value, Sign::PASSWORD, Place::Literal);
}

/// SQL's `IDENTIFIED BY '…'`, also after `WITH` and a plugin's name.
pub(super) fn identified_by(search: &mut Search<'_>, anchor: Range<usize>) {
    let text = search.text;
    let mut words = arguments(text, anchor.end - 1, false).take(4);
    let is_sql =
        |word: &Range<usize>| text[anchor.start] == b'I' || is_quote(byte(text, skip_blanks(text, word.end)));
    if words.any(|word| text[word.clone()].eq_ignore_ascii_case(b"by") && is_sql(&word))
        && let Some(password) = words.next()
    {
        search.offer(password, Sign::PASSWORD, Place::Literal);
    }
}
