use std::fs;

use camino::Utf8PathBuf;
use testkit::{Chat, in_json};

use crate::Home;

fn configure(home: &Home, settings: &str) {
    home.0.write(".config/segue/config.toml", settings);
}

/// A session in Pi's store below `store`, which ran in `workspace`. Both are in the home.
fn chat(home: &Home, store: &str, id: &str, workspace: &str) -> Chat {
    fs::create_dir_all(home.path().join(workspace)).unwrap();
    Chat::new(&home.path().join(store), id, "2020-01-01", &home.path().join(workspace))
        .ask("Fix the cart")
        .say("Done.")
}

/// The copy's `AGENT:ID`.
fn convert(home: &Home, session: &str, to: &str, more: &[&str]) -> String {
    let copy = home.json(&[&["convert", session, "--to", to], more].concat());
    format!("{}:{}", copy["provider"].as_str().unwrap(), copy["id"].as_str().unwrap())
}

#[track_caller]
fn assert_refused(home: &Home, session: &str, to: &str, more: &[&str]) {
    let stored =
        || home.0.files().into_iter().filter(|file| !file.ends_with("write.lock")).collect::<Vec<_>>();
    let before = stored();
    let run = home.run(&[&["convert", session, "--to", to], more].concat());
    assert!(run.code == 1 && run.stderr.contains("may not go to"), "{run}");
    assert_eq!(stored(), before);
}

fn path_of(home: &Home, session: &str) -> Utf8PathBuf {
    home.json(&["info", session])["path"].as_str().unwrap().into()
}

const WORK_FOLDER: &str = "[[folder]]\npath = '~/work'\nshare_with = ['pi', 'Claude']";
const WORK_ROOT: &str = "[[root]]\nagent = 'pi'\npath = '~/job/.pi/agent'\nname = 'job'\n";

#[test]
fn a_hidden_agent_is_not_listed_but_can_be_named() {
    let home = Home::with(&["claude/image"]);
    chat(&home, "", "a", "shop");
    home.json(&["search", "cart"]);
    configure(&home, "version = 1\nhide = ['pi']");
    assert!(home.json(&["list"]).as_array().unwrap().iter().all(|row| row["provider"] == "claude"));
    assert!(!home.run(&["search", "cart"]).stdout.contains("Fix the cart"));
    assert_eq!(home.json(&["info", "pi:a"])["title"], "Fix the cart");
    insta::assert_snapshot!(home.run(&["list", "--agent", "pi"]));
}

#[test]
fn another_root_resumes_under_its_variable_and_gets_its_conversations_back() {
    let home = Home::default();
    let original = chat(&home, "job", "a", "shop");
    configure(&home, WORK_ROOT);
    assert_eq!(home.json(&["search", "cart"])[0]["id"], "a");
    for name in ["pi:a", original.path.as_str()] {
        assert!(home.run(&["info", name]).to_string().contains("&& PI_CODING_AGENT_DIR=~/job/.pi/agent pi "));
    }
    let copy = convert(&home, "pi:a", "claude", &[]);
    assert_eq!(convert(&home, &copy, "pi", &[]), "pi:a");
    assert!(path_of(&home, &convert(&home, &copy, "pi", &["--new"])).starts_with(home.path().join("job")));
}

#[test]
fn a_named_root_is_a_target_and_gets_no_secrets_from_another_account() {
    let home = Home::default();
    chat(&home, "", "a", "shop").ask("DB_PASSWORD=hunter2hunter2");
    configure(&home, WORK_ROOT);
    let path = path_of(&home, &convert(&home, "pi:a", "job", &[]));
    let copy = fs::read_to_string(&path).unwrap();
    assert!(
        path.starts_with(home.path().join("job"))
            && copy.contains("Fix the cart")
            && !copy.contains("hunter2")
    );
}

#[test]
fn a_restricted_folder_holds_with_any_option_and_for_every_copy() {
    let home = Home::default();
    let original = chat(&home, "", "a", "work/api");
    chat(&home, "", "free", "workshop");
    let earlier = convert(&home, "pi:a", "claude", &["--new", "--cwd", "."]);
    configure(&home, WORK_FOLDER);
    insta::assert_snapshot!(home.run(&["convert", "pi:a", "--to", "codex"]));
    for more in [&["--cwd", "."][..], &["--new"], &["--dry-run"], &["--scope", "1"]] {
        assert_refused(&home, "pi:a", "codex", more);
    }
    assert_refused(&home, original.path.as_str(), "codex", &[]);
    assert_refused(&home, &earlier, "codex", &[]);
    assert_refused(&home, "pi:free", "codex", &["--cwd", "../work"]);
    convert(&home, "pi:free", "codex", &[]);

    let moved = convert(&home, "pi:a", "claude", &["--cwd", "."]);
    let branch = home.json(&["branch", &moved])["id"].as_str().unwrap().to_owned();
    fs::remove_file(original.path).unwrap();
    assert_refused(&home, &moved, "codex", &[]);
    assert_refused(&home, &branch, "codex", &[]);
    configure(&home, "");
    convert(&home, &moved, "codex", &[]);
}

#[test]
fn a_restricted_root_keeps_its_conversations_from_the_agents_other_account() {
    let home = Home::default();
    let original = chat(&home, "job", "a", "shop");
    configure(&home, &format!("{WORK_ROOT}share_with = ['claude']"));
    assert_refused(&home, "pi:a", "codex", &[]);
    home.json(&["branch", "pi:a"]);
    let copy = convert(&home, "pi:a", "claude", &[]);
    assert_eq!(convert(&home, &copy, "pi", &[]), "pi:a");
    fs::remove_file(original.path).unwrap();
    assert_refused(&home, &copy, "pi", &[]);
    convert(&home, &copy, "job", &[]);
}

#[test]
fn an_older_clone_in_another_store_does_not_let_a_session_follow_it() {
    let home = Home::default();
    chat(&home, "", "a", "shop");
    let grown = chat(&home, "job", "a", "shop").ask("Now the payroll");
    let personal = "[[root]]\nagent = 'pi'\npath = '~/.pi/agent'\nname = 'own'";
    configure(&home, &format!("{WORK_ROOT}share_with = []\n{personal}"));
    assert_refused(&home, grown.path.as_str(), "own", &["--new"]);
}

#[cfg(unix)]
#[test]
fn links_and_worktrees_do_not_lead_out_of_a_restricted_folder() {
    let home = Home::default();
    home.0.write("disk/repo/.git/worktrees/fix/commondir", "../..\n");
    home.0.write("fix/.git", format!("gitdir: {}/disk/repo/.git/worktrees/fix\n", home.path()));
    let link =
        |to: &str, name: &str| std::os::unix::fs::symlink(home.path().join(to), home.path().join(name));
    fs::create_dir(home.path().join("disk/repo/secret")).unwrap();
    link("disk/repo/secret", "work").and_then(|()| link("disk", "alias")).unwrap();
    configure(&home, WORK_FOLDER);
    for workspace in ["disk/repo/secret", "alias/repo/secret/gone", "fix/secret/src"] {
        let id = camino::Utf8Path::new(workspace).file_name().unwrap();
        chat(&home, "", id, workspace);
        fs::remove_dir(home.path().join("disk/repo/secret/gone")).ok();
        assert_refused(&home, &format!("pi:{id}"), "codex", &["--cwd", "."]);
    }
    chat(&home, "", "open", "fix/public");
    convert(&home, "pi:open", "codex", &[]);
}

#[test]
fn a_file_as_windows_saves_it_is_read() {
    let home = Home::default();
    chat(&home, "", "a", "work");
    configure(&home, &format!("\u{feff}{}\r\n\r\n", WORK_FOLDER.replace('\n', "\r\n")));
    assert_refused(&home, "pi:a", "codex", &[]);
}

#[test]
fn a_faulty_file_stops_every_command() {
    let home = Home::default();
    chat(&home, "", "a", "shop");
    let faults = [
        "hide = ['pi'",
        "version = 2\nnew_key = true",
        "[[folder]]\npath = '~/work'\nshare-with = ['pi']",
        "[[folder]]\npath = 'work'\nshare_with = []",
        "[[folder]]\npath = '~/work/*'\nshare_with = []",
        "[[root]]\nagent = 'pi'\npath = '~/a'\n[[root]]\nagent = 'pi'\npath = '~/a/'",
        "[[root]]\nagent = 'pi'\npath = '~/a'\nname = 'codex'",
        "[[root]]\nagent = 'claud'\npath = '~/a'\nshare_with = []",
    ];
    let errors = faults.map(|settings| {
        configure(&home, settings);
        let segue = segue::Segue::new(home.0.env.clone());
        let handed =
            segue.convert(&segue.select("pi:a").unwrap(), segue.agent("codex").unwrap(), &Default::default());
        assert!(matches!(handed, Err(segue::Error::Settings { .. })), "{settings}");
        // The list of agents grows.
        home.run(&["list"]).to_string().split("one of:").next().unwrap().to_owned()
    });
    insta::assert_snapshot!(errors.join("\n"));
}

#[test]
fn a_restricted_folder_that_does_not_exist_is_warned_of() {
    let home = Home::default();
    configure(&home, WORK_FOLDER);
    assert!(home.run(&["list"]).to_string().contains("share_with is set for ~/work, which does not exist"));
}

#[test]
fn a_restriction_follows_an_agents_own_fork_into_another_folder() {
    let home = Home::with(&[]);
    chat(&home, "", "a", "work");
    fs::create_dir(home.path().join("play")).unwrap();
    configure(&home, WORK_FOLDER);
    // Pi copies the entries under a new header, and Claude Code drops the lines that it does not know.
    let original = path_of(&home, "pi:a");
    let [work, play] = ["work", "play"].map(|folder| in_json(home.path().join(folder)));
    let forked = fs::read_to_string(&original).unwrap().replacen(&work, &play, 1).replacen(
        "\"a\"",
        &format!("\"b\",\"parentSession\":{original:?}"),
        1,
    );
    fs::write(original.with_file_name("fork.jsonl"), forked).unwrap();
    assert_refused(&home, "pi:b", "codex", &[]);

    let copy = convert(&home, "pi:a", "claude", &["--cwd", "../play"]);
    let copy = path_of(&home, &copy);
    let lines = fs::read_to_string(&copy).unwrap();
    fs::write(copy.with_file_name("fork.jsonl"), lines.split_once('\n').unwrap().1).unwrap();
    for file in [&copy, &original, &original.with_file_name("fork.jsonl")] {
        fs::remove_file(file).unwrap();
    }
    assert_refused(&home, "claude:fork", "codex", &[]);
}

#[test]
#[cfg_attr(windows, ignore = "the recordings ran in folders of Unix")]
fn a_restriction_outlasts_a_codex_thread_being_resumed_elsewhere() {
    let home = Home::with(&["codex/tools"]);
    let row = home.json(&["info", "codex"]);
    configure(&home, &format!("[[folder]]\npath = {}\nshare_with = []", row["workspace"]));
    let path = row["path"].as_str().unwrap();
    let context = serde_json::json!({"timestamp": row["updated"], "type": "turn_context", "payload": {"cwd": home.path()}});
    fs::write(path, format!("{}{context}\n", fs::read_to_string(path).unwrap())).unwrap();
    let run = home.run(&["convert", "codex", "--to", "pi"]);
    assert!(run.stderr.contains("may not go to"), "{run}");
}
