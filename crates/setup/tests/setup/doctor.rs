use std::io::Write;

use jiff::SignedDuration;
use setup::doctor::examine;
use testkit::Fixture;

use crate::Home;

#[test]
fn finds_unknown_records_unreadable_files_and_sessions_near_their_end() {
    let home =
        Home::with(&[(".claude/projects/x/11111111-1111-4111-8111-111111111111.jsonl", "not a session\n")]);
    home.scratch.copy_in(&Fixture::named("claude".parse().unwrap(), "tools").folder);
    let session = home.segue.select("claude").unwrap();
    let mut file = std::fs::OpenOptions::new().append(true).open(&session.locator.path).unwrap();
    writeln!(file, r#"{{"type":"novelty"}}"#).unwrap();
    let written = home.scratch.env.now() - SignedDuration::from_hours(25 * 24);
    file.set_modified(crate::system_time(written)).unwrap();
    let claude = || {
        examine(&home.segue, "/bin/segue".as_ref())
            .into_iter()
            .find(|health| health.agent.as_str() == "claude")
            .unwrap()
    };

    let health = claude();
    assert_eq!((health.read, health.skipped.len(), health.set_up), (1, 1, Some(false)));
    assert_eq!(health.unknown_records, [("novelty".into(), 1)].into());
    let expiring: Vec<_> = health.expiring.iter().map(|each| (each.session.clone(), each.expires)).collect();
    assert_eq!(expiring, [(session.reference(), written + SignedDuration::from_hours(30 * 24))]);

    home.scratch.write(".claude/settings.json", r#"{"cleanupPeriodDays": 365}"#);
    assert!(claude().expiring.is_empty());
}

#[test]
fn geminis_clean_up_follows_its_settings() {
    let home = Home::with(&[]);
    home.scratch.copy_in(&Fixture::named("gemini".parse().unwrap(), "tools").folder);
    let session = home.segue.select("gemini").unwrap();
    let row = session.peek().unwrap();
    let days_with = |settings: &str| {
        home.scratch.write(
            ".gemini/settings.json",
            format!("// mine\n{{\"general\": {{\"sessionRetention\": {settings}}}}}"),
        );
        let retention = session.installation.agent.retention(&session.installation.env)?;
        retention
            .expiry(&session.locator, &row)
            .map(|expires| expires.duration_since(row.updated).as_hours() / 24)
    };
    assert_eq!(
        ["{}", r#"{"maxAge": "2w"}"#, r#"{"enabled": false}"#].map(days_with),
        [Some(30), Some(14), None]
    );
}
