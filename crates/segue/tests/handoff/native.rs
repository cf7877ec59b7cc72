//! What each agent itself writes when a person types a turn or rewinds one.

use std::io::Write;

use segue::Session;
use serde_json::{Value, json};

pub fn append(session: &Session, records: &[Value]) {
    let mut file = std::fs::OpenOptions::new().append(true).open(&session.locator.path).unwrap();
    records.iter().for_each(|record| writeln!(file, "{record}").unwrap());
}

/// Adds the prompt `text` and the reply `re text`.
pub fn type_turn(session: &Session, text: &str) {
    turn(session, text, false);
}

/// The same, in place of the last turn.
pub fn retype_turn(session: &Session, text: &str) {
    turn(session, text, true);
}

/// Adds user lines that get no reply to a Claude Code session: a command and its output, or a refused prompt.
pub fn touch(session: &Session, lines: &[&str]) {
    let cursor = session.read_stored().unwrap().meta.cursor.unwrap();
    let mut parent = cursor.get::<segue::core::agent::LogEnd>().unwrap().leaf.clone();
    for text in lines {
        let time = session.installation.env.now();
        let id = time.to_string();
        let line = json!({"type": "user", "uuid": id, "parentUuid": parent, "timestamp": time, "message": {"content": text}});
        append(session, &[line, json!({"type": "last-prompt", "leafUuid": id})]);
        parent = Some(id);
    }
}

fn turn(session: &Session, text: &str, rewinds: bool) {
    let (stored, time) = (session.read_stored().unwrap(), session.installation.env.now());
    let (cursor, last_prompt) =
        (stored.meta.cursor.clone().unwrap(), stored.prompts().next_back().map_or(0, |last| last.position));
    let rewound = || {
        let file = std::fs::read_to_string(&session.locator.path).unwrap();
        serde_json::from_str::<Value>(file[last_prompt as usize..].lines().next().unwrap()).unwrap()
    };
    let parent = |key: &str| {
        if rewinds {
            rewound()[key].clone()
        } else {
            json!(cursor.get::<segue::core::agent::LogEnd>().unwrap().leaf)
        }
    };
    let (asked, answer, answered) = (format!("q-{text}"), format!("re {text}"), format!("a-{text}"));
    let records = match session.installation.id().as_str() {
        "claude" => vec![
            json!({"type": "user", "uuid": asked, "parentUuid": parent("parentUuid"), "timestamp": time, "message": {"content": text}}),
            json!({"type": "assistant", "uuid": answered, "parentUuid": asked, "timestamp": time, "message": {"content": answer}}),
            json!({"type": "last-prompt", "leafUuid": answered}),
        ],
        "pi" => vec![
            json!({"type": "message", "id": asked, "parentId": parent("parentId"), "timestamp": time, "message": {"role": "user", "content": text}}),
            json!({"type": "message", "id": answered, "parentId": asked, "timestamp": time, "message": {"role": "assistant", "content": answer}}),
        ],
        "gemini" => (rewinds.then(|| json!({"$rewindTo": rewound()["id"]})).into_iter())
            .chain([
                json!({"id": asked, "timestamp": time, "type": "user", "content": [{"text": text}]}),
                json!({"id": answered, "timestamp": time, "type": "gemini", "content": answer}),
                json!({"$set": {"lastUpdated": time}}),
            ])
            .collect(),
        "codex" => {
            let say = |role, text| {
                (
                    "response_item",
                    json!({"type": "message", "role": role, "content": [{"type": "input_text", "text": text}]}),
                )
            };
            let rollback =
                rewinds.then(|| ("event_msg", json!({"type": "thread_rolled_back", "num_turns": 1})));
            let lines = rollback.into_iter().chain([
                ("event_msg", json!({"type": "task_started"})),
                say("user", text),
                say("assistant", &answer),
            ]);
            let line = |((kind, payload), ordinal)| json!({"timestamp": time, "ordinal": ordinal, "type": kind, "payload": payload});
            let file = std::fs::read_to_string(&session.locator.path).unwrap();
            let last: Value = serde_json::from_str(file.lines().last().unwrap()).unwrap();
            lines.zip(last["ordinal"].as_u64().unwrap() + 1..).map(line).collect()
        }
        _ => {
            let kept = if rewinds { last_prompt } else { u32::MAX.into() };
            return insert_rows(
                session,
                kept,
                time.as_millisecond(),
                [("user", &format!("msg_{asked}"), text), ("assistant", &format!("msg_{answered}"), &answer)],
            );
        }
    };
    append(session, &records);
}

/// OpenCode deletes the rows of a turn that is undone.
fn insert_rows(session: &Session, kept: u64, time: i64, messages: [(&str, &str, &str); 2]) {
    let (database, id) =
        (rusqlite::Connection::open(&session.locator.path).unwrap(), session.locator.id.as_str());
    let run = |sql: &str, values: &[&dyn rusqlite::ToSql]| database.execute(sql, values).unwrap();
    run(
        "DELETE FROM message WHERE id IN (SELECT id FROM message WHERE session_id = ? ORDER BY time_created, id LIMIT -1 OFFSET ?)",
        &[&id, &(kept as i64)],
    );
    run("UPDATE session SET time_updated = ? WHERE id = ?", &[&time, &id]);
    for ((role, key, text), time) in messages.into_iter().zip(time..) {
        let (info, part) = (
            json!({"role": role, "agent": "build", "finish": "stop", "time": {"created": time}}),
            json!({"type": "text", "text": text}),
        );
        run(
            "INSERT INTO message (id, session_id, time_created, data) VALUES (?, ?, ?, ?)",
            &[&key, &id, &time, &info.to_string()],
        );
        run(
            "INSERT INTO part (id, message_id, session_id, data) VALUES (?1, ?1, ?2, ?3)",
            &[&key, &id, &part.to_string()],
        );
    }
}
