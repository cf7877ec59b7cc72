use std::fs;

use interchange::archive::{self, Change, Kept};
use segue::{Action, Filter, Options, Session};
use testkit::{Fixture, model_view};

use crate::{ID, World};

impl World {
    fn keep(&self, session: &Session) -> Kept {
        archive::keep(&self.segue, session).unwrap()
    }

    fn kept(&self) -> Session {
        self.segue.select(&format!("archive:{ID}")).unwrap()
    }

    /// Keeps a session and deletes its original.
    fn orphan(&self, words: &str) -> Session {
        let session = self.claude(words);
        self.keep(&session);
        fs::remove_file(session.locator.path).unwrap();
        self.segue.select(ID).unwrap()
    }

    fn listed(&self) -> Vec<(String, bool)> {
        let all = self.segue.list(&Filter { all: true, ..Filter::default() }).sessions;
        all.iter().map(|each| (each.row.session.to_string(), each.session.is_kept())).collect()
    }
}

#[test]
fn a_kept_session_takes_its_originals_place_only_once_that_is_lost() {
    let world = World::new();
    let (session, name) = (world.claude("a b"), format!("claude:{ID}"));
    let row = session.peek().unwrap();
    world.keep(&session);
    let check = |is_kept| {
        assert_eq!(world.listed(), [(name.clone(), is_kept)]);
        for selector in [&ID[..8], &name, "a", "latest", "claude"] {
            assert_eq!(world.segue.select(selector).unwrap().is_kept(), is_kept, "{selector}");
        }
    };
    check(false);
    fs::write(&row.path, "").unwrap();
    check(true);
    fs::remove_file(&row.path).unwrap();
    check(true);
    assert_eq!(session_core::agent::Row { path: row.path.clone(), ..world.kept().peek().unwrap() }, row);
    archive::remove(&world.segue, &world.kept()).unwrap();
    assert_eq!(world.listed(), []);
}

#[test]
fn it_is_kept_whole() {
    for (agent, name) in
        [("claude", "compaction"), ("codex", "tools"), ("gemini", "image"), ("opencode", "tools")]
    {
        let world = World::of(Fixture::named(agent.parse().unwrap(), name).scratch());
        let Ok(session) = world.segue.select(agent) else { continue };
        let kept = world.segue.open(&world.keep(&session).path).unwrap();
        let [before, after] = [session, kept].map(|each| world.segue.read(&each).unwrap());
        assert_eq!(testkit::outline(&after).lines().next(), testkit::outline(&before).lines().next());
        assert_eq!(
            (model_view(&after.entries), after.entries.len()),
            (model_view(&before.entries), before.entries.len())
        );
    }
}

#[test]
fn a_kept_file_is_imported_whatever_its_name() {
    let world = World::new();
    let bytes = fs::read(world.keep(&world.claude("a b")).path).unwrap();
    assert_eq!(crate::words(&world.read(bytes).transcript), "a b");
}

#[test]
fn it_is_restored_verbatim_and_once_and_is_masked_for_others() {
    let world = World::new();
    let kept = world.orphan("DB_PASSWORD=hunter2 ok");
    let restored = world.convert(&kept, world.segue.owner_of(&kept).unwrap().id().as_str());
    assert_eq!(world.said(&restored.session), "DB_PASSWORD=hunter2 ok");
    assert_eq!(world.convert(&kept, "claude").action, Action::Reused);
    assert!(!world.said(&world.convert(&kept, "codex").session).contains("hunter2"));
    assert_eq!(world.segue.list(&Filter::default()).sessions.len(), 1);
}

#[test]
fn a_stale_one_takes_no_turns_from_a_newer_copy() {
    let world = World::new();
    world.keep(&world.claude("a b"));
    let session = world.claude("a b c d");
    let copy = world.convert(&session, "codex");
    fs::remove_file(session.locator.path).unwrap();
    assert_eq!(world.said(&world.convert(&world.kept(), "codex").session), "a b c d");
    assert_eq!(
        world.segue.resume(&world.kept(), None, &Options::default()).unwrap().row.session,
        copy.row.session
    );
}

#[test]
fn keeping_everything_reads_only_what_changed() {
    let world = World::new();
    let changes = || archive::keep_all(&world.segue).kept.iter().map(|each| each.change).collect::<Vec<_>>();
    world.claude("a b");
    world.scratch.write(".claude/projects/p/5e551011-0000-4000-8000-000000000002.jsonl", "");
    assert_eq!([changes(), changes()], [[Change::Added], [Change::Unchanged]]);
    world.claude("a b c d");
    assert_eq!((changes(), world.said(&world.kept())), (vec![Change::Updated], "a b c d".into()));
}

#[test]
fn damage_to_the_original_costs_no_turn() {
    let world = World::new();
    world.keep(&world.claude("a b c d e f"));
    assert_eq!(world.keep(&world.claude("a b")).rescued, 4);
    world.keep(&world.claude("a b e f g h"));
    let session = world.claude("a b i j");
    fs::write(&session.locator.path, fs::read_to_string(&session.locator.path).unwrap() + "{\"torn\n")
        .unwrap();
    world.keep(&session);
    world.keep(&world.claude("a b i j k l"));
    fs::write(&session.locator.path, "").unwrap();
    assert!(archive::keep_all(&world.segue).errors.is_empty());
    assert_eq!(world.said(&world.kept()), "a b c d e f g h i j k l");
}

#[test]
fn a_rewind_is_followed_and_what_it_took_back_is_set_aside() {
    let world = World::new();
    world.keep(&world.claude("a b c d"));
    let earlier = world.keep(&world.claude("a b ee f")).earlier.unwrap();
    assert_eq!(world.said(&world.kept()), "a b ee f");
    assert_eq!(world.said(&world.segue.open(&earlier).unwrap()), "a b c d");
    assert_eq!(world.listed().len(), 1);
}

#[test]
fn a_digest_suggests_keeping_until_it_is_done() {
    let world = World::new();
    let turns: Vec<_> = (0..40).map(|turn| format!("p{turn} r{turn}{}", ",word".repeat(200))).collect();
    let session = world.claude(&turns.join(" "));
    let copy = segue::CopyOptions::default().with_budget(Some(3000));
    let options = Options::default().with_copy(copy).with_dry_run(true);
    let advice =
        || world.segue.convert(&session, world.segue.agent("pi").unwrap(), &options).unwrap().worth_keeping;
    assert_eq!(advice(), Some(session.reference()));
    world.keep(&session);
    assert_eq!(advice(), None);
}

#[test]
fn a_restriction_outlasts_the_original() {
    let scratch = testkit::Scratch::new();
    scratch.write(
        ".config/segue/config.toml",
        "version = 1\n[[root]]\nagent = 'claude'\npath = '~/.claude'\nshare_with = []",
    );
    let world = World::of(scratch);
    let refusal =
        world.segue.convert(&world.orphan("a b"), world.segue.agent("pi").unwrap(), &Options::default());
    assert!(matches!(refusal, Err(segue::Error::NotShared { .. })), "{refusal:?}");
    assert_eq!(world.said(&world.convert(&world.kept(), "claude").session), "a b");
}

#[test]
fn a_hidden_agents_sessions_are_archived_too() {
    let scratch = testkit::Scratch::new();
    scratch.write(".config/segue/config.toml", "hide = ['claude']");
    let world = World::of(scratch);
    world.claude("a b");
    assert_eq!(archive::keep_all(&world.segue).kept.len(), 1);
}

#[test]
fn a_saved_output_outlives_its_session() {
    let world = World::new();
    let session = world.claude("a b");
    let saved = world.scratch.write(format!(".claude/projects/p/{ID}/tool-results/big1.txt"), "all of it");
    let call = serde_json::json!({"type": "assistant", "uuid": "c", "parentUuid": "b", "message":
        {"id": "c", "content": [{"type": "tool_use", "id": "t", "name": "Bash", "input": {"command": "make"}}]}});
    let result = serde_json::json!({"type": "user", "uuid": "d", "parentUuid": "c", "message":
        {"content": [{"type": "tool_result", "tool_use_id": "t", "content": format!("Saved to: {saved}")}]}});
    let path = &session.locator.path;
    fs::write(path, format!("{}{call}\n{result}\n", fs::read_to_string(path).unwrap())).unwrap();
    world.keep(&session);
    fs::remove_dir_all(path.parent().unwrap()).unwrap();

    let kept = world.segue.read(&world.kept()).unwrap();
    let output = kept.entries.last().unwrap().calls()[0].output();
    let copy = output.rsplit_once(" is at ").unwrap().1.trim_end_matches(']');
    assert_eq!(fs::read_to_string(copy).unwrap(), "all of it");
}
