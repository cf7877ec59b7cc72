//! Two homes joined by a stand-in for `ssh`. `cargo xtask hosts` does the same over a real `sshd`.

use std::collections::HashSet;
use std::fs;

use camino::Utf8PathBuf;
use serde_json::Value;
use testkit::Chat;

use crate::Home;

const SEGUE: &str = env!("CARGO_BIN_EXE_segue");

/// The person's machine, and the one that they know as `box`.
struct Pair {
    desk: Home,
    far: Home,
}

impl Pair {
    fn new(far: Home) -> Self {
        let pair = Self { desk: Home::default(), far };
        pair.far.install("segue", &format!("exec '{SEGUE}' \"$@\""));
        pair.connect("", "");
        pair
    }

    /// `ssh` runs its last argument in the other home, between two filters. What comes back is also kept in `wire`.
    fn connect(&self, there: &str, back: &str) {
        let (desk, far) = (self.desk.path(), self.far.path());
        let script = format!(
            "PATH=/usr/bin:/bin; echo \"$@\" >> '{desk}/connections'; for last; do :; done; cd '{far}'\n\
             {there} HOME='{far}' PATH='{far}/bin':$PATH sh -c \"$last\" {back} | tee '{desk}/wire'"
        );
        self.desk.install("ssh", &script);
    }

    fn wire(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.desk.path().join("wire")).unwrap()).into()
    }
}

fn chat(home: &Home, id: &str, workspace: &str) -> Chat {
    fs::create_dir_all(home.path().join(workspace)).unwrap();
    Chat::new(home.path(), id, "2020-01-01", &home.path().join(workspace))
}

fn name(row: &Value) -> String {
    format!("{}:{}", row["provider"].as_str().unwrap(), row["id"].as_str().unwrap())
}

fn path(row: &Value) -> Utf8PathBuf {
    row["path"].as_str().unwrap().into()
}

/// Adds a turn to a Pi session, as Pi would.
fn type_into(row: &Value, text: &str) {
    // Turns are ordered by the millisecond.
    std::thread::sleep(std::time::Duration::from_millis(2));
    let file = fs::read_to_string(path(row)).unwrap();
    let last: Value = serde_json::from_str(file.lines().last().unwrap()).unwrap();
    let record = serde_json::json!({"type": "message", "id": text.replace(' ', ""), "parentId": last["id"],
        "timestamp": jiff::Timestamp::now(), "message": {"role": "user", "content": text}});
    fs::write(path(row), format!("{file}{record}\n")).unwrap();
}

/// The words that start with `turn`, as the session shows them.
fn turns(home: &Home, row: &Value) -> Vec<String> {
    let shown = home.run(&["show", &name(row)]).stdout;
    let body = shown.lines().skip_while(|line| !line.is_empty());
    body.flat_map(str::split_whitespace).filter(|word| word.starts_with("turn-")).map(Into::into).collect()
}

fn sessions(home: &Home) -> Vec<Utf8PathBuf> {
    home.0.files().into_iter().filter(|file| file.extension() == Some("jsonl")).collect()
}

#[test]
fn another_machine_is_listed_and_searched_over_one_connection_each() {
    let Pair { desk, far } = Pair::new(Home::default());
    chat(&far, "a", "shop").ask("Fix the \u{1b}[2Jcart").say("The coupon was rounded twice.");
    chat(&far, "b", "blog").ask("Write a post").say("Done.");
    assert_eq!(desk.json(&["list", "--host", "box"]).as_array().unwrap().len(), 2);
    let hits = desk.json(&["search", "coupon", "--host", "box"]);
    assert_eq!((&hits[0]["id"], &hits[0]["host"], hits.get(1)), (&"a".into(), &"box".into(), None));
    let shown = desk.run(&["search", "coupon", "--host", "box"]).stdout;
    assert!(
        shown.contains("@box") && shown.contains("rounded twice") && !shown.contains('\u{1b}'),
        "{shown}"
    );
    assert_eq!(fs::read_to_string(desk.path().join("connections")).unwrap().lines().count(), 3);
}

#[test]
fn work_on_both_sides_arrives_once_and_a_repeat_sends_only_what_is_new() {
    let pair = Pair::new(Home::default());
    let Pair { desk, far } = &pair;
    chat(far, "a", "shop").titled("Cart").ask("turn-1").say("First answer.");
    let (original, mut expected) = (far.json(&["info", "pi:a"]), vec!["turn-1".to_owned()]);
    let mut here = desk.json(&["convert", "latest@box", "--to", "pi"]);
    assert_eq!(here["workspace"], desk.0.env.cwd().as_str());
    for round in 0..3 {
        let [at_desk, on_box] = [2, 3].map(|number| format!("turn-{}", round * 2 + number));
        type_into(&here, &at_desk);
        type_into(&original, &on_box);
        expected.extend([at_desk, on_box.clone()]);
        here = desk.json(&["convert", "pi:a@box", "--to", "pi"]);
        assert!(pair.wire().contains(&on_box) && !pair.wire().contains("First answer"), "{}", pair.wire());
        assert_eq!(turns(desk, &here), expected);
    }
    let there = desk.json(&["convert", &name(&here), "--to", "claude@box"]);
    assert_eq!(turns(far, &there), expected);
    let before = sessions(far);
    assert_eq!(name(&desk.json(&["convert", &name(&here), "--to", "claude@box"])), name(&there));
    assert_eq!(sessions(far), before);
}

#[test]
fn within_one_agent_the_records_travel_as_they_are() {
    for fixture in ["claude/tools", "claude/subagent", "codex/tools", "gemini/tools", "pi/tools"] {
        let Pair { desk, far } = Pair::new(Home::with(&[fixture]));
        let rows = far.json(&["list", "--all"]);
        let original = rows.as_array().unwrap().iter().find(|row| row["kind"] != "subagent").unwrap();
        let (agent, cwd) = (original["provider"].as_str().unwrap(), desk.0.env.cwd().as_str());
        let copy = desk.json(&["convert", &format!("{}@box", name(original)), "--to", agent, "--cwd", cwd]);
        // A conversion would write other fields, and fewer.
        let fields = |row| {
            let file = fs::read_to_string(path(row)).unwrap();
            file.split("\":").filter_map(|before| before.rsplit('"').next()).map(String::from).collect()
        };
        let [theirs, ours]: [HashSet<_>; 2] = [original, &copy].map(fields);
        assert!(theirs.difference(&ours).count() <= 2, "{fixture} lost {:?}", theirs.difference(&ours));
        assert_eq!(copy["workspace"], cwd, "{fixture}");
        assert_eq!(desk.json(&["info", &name(&copy)])["turns"], original["turns"], "{fixture}");
    }
}

#[test]
fn the_sender_masks_what_goes_to_another_agent() {
    let pair = Pair::new(Home::default());
    chat(&pair.far, "a", "shop").ask("Connect").run("cat .env", "DB_PASSWORD=k9Xq2mVt7wLp").say("Done.");
    let copy = pair.desk.json(&["convert", "latest@box", "--to", "codex"]);
    assert!(pair.wire().contains("DB_PASSWORD") && !pair.wire().contains("k9Xq2mVt7wLp"));
    assert!(!fs::read_to_string(path(&copy)).unwrap().contains("k9Xq2mVt7wLp"));
}

#[test]
fn share_with_holds_on_the_sender_and_then_on_the_receiver() {
    let pair = Pair::new(Home::default());
    let Pair { desk, far } = &pair;
    let allow = |names: &str| {
        desk.0.write(
            ".config/segue/config.toml",
            format!("[[folder]]\npath = '~/shop'\nshare_with = [{names}]"),
        )
    };
    chat(desk, "a", "shop").ask("The secret plan").say("Noted.");
    allow("'pi', 'claude'");
    let refused = desk.run(&["convert", "pi:a", "--to", "claude@box"]);
    assert!(refused.code == 1 && refused.stderr.contains("may not go to claude@box"), "{refused}");
    assert!(sessions(far).is_empty());

    allow("'pi', 'claude@box'");
    let lent = name(&desk.json(&["convert", "pi:a", "--to", "claude@box"]));
    let onward = far.run(&["convert", &lent, "--to", "codex"]);
    assert!(onward.code == 1 && sessions(far).len() == 1, "{onward}");
    let piped = far.run(&["convert", &lent, "--to", "codex", "--stdout"]);
    assert!(piped.code == 1 && piped.stdout.is_empty(), "{piped}");

    far.0.write(".config/segue/config.toml", "[[folder]]\npath = '~/job'\nshare_with = ['pi']");
    chat(far, "b", "job").ask("The payroll").say("Noted.");
    for arguments in [
        &["list", "--host", "box"][..],
        &["search", "payroll", "--host", "box"],
        &["convert", "pi:b@box", "--to", "pi"],
    ] {
        desk.run(arguments);
        assert!(!pair.wire().contains("payroll"), "{arguments:?}: {}", pair.wire());
    }
}

#[test]
fn the_workspace_is_a_clone_of_the_same_repository_and_other_code_is_named() {
    let Pair { desk, far } = Pair::new(Home::default());
    let git = |home: &Home, script: &str| {
        let mut shell = std::process::Command::new("sh");
        shell.args(["-ec", script]).current_dir(home.path()).env("HOME", home.path());
        assert!(shell.output().unwrap().status.success());
    };
    let commit = "git -c user.name=a -c user.email=a@example.com commit -q --allow-empty -m";
    git(&far, &format!("git init -q -b cart srv/api; cd srv/api; {commit} one"));
    chat(&far, "a", "srv/api").ask("Fix the cart").say("Done.");
    let lost = desk.run(&["convert", "latest@box", "--to", "claude"]);
    assert!(lost.code == 1 && lost.stderr.contains("name one with --cwd"), "{lost}");

    git(
        &desk,
        &format!(
            "git clone -q '{}/srv/api' code/mine; cd code/mine; git checkout -qb other; {commit} two",
            far.path()
        ),
    );
    desk.install("git", "PATH=/usr/bin:/bin exec git \"$@\"");
    chat(&desk, "b", "code/mine").ask("Something else");
    let copy = desk.json(&["convert", "latest@box", "--to", "claude"]);
    assert_eq!(copy["workspace"], desk.path().join("code/mine").as_str());
    let warning = desk.run(&["convert", "latest@box", "--to", "claude"]).stderr;
    assert!(warning.contains("on cart") && warning.contains("on other"), "{warning}");
    let told = fs::read_to_string(path(&copy)).unwrap();
    assert!(
        told.lines().any(|line| line.contains("srv/api") && line.matches("code/mine").count() > 1),
        "{told}"
    );
}

#[test]
fn a_link_that_drops_leaves_nothing_on_either_side() {
    let pair = Pair::new(Home::default());
    let Pair { desk, far } = &pair;
    let long = "A line of output.\n".repeat(20_000);
    chat(far, "a", "shop").ask("turn-1").run("make", &long).say("Done.");
    chat(desk, "b", "shop").ask("turn-1").run("make", &long).say("Done.");
    let cut = "dd bs=1 count=20000 2>/dev/null";
    for (there, back, session, to) in [
        (String::new(), format!("| {cut}"), "pi:a@box", "pi"),
        (String::new(), format!("| {cut}"), "pi:a@box", "claude"),
        (format!("{cut} |"), String::new(), "pi:b", "claude@box"),
    ] {
        pair.connect(&there, &back);
        let run = desk.run(&["convert", session, "--to", to]);
        assert!(run.code == 1 && run.stderr.contains("the link was lost"), "{run}");
        assert_eq!((sessions(desk).len(), sessions(far).len()), (1, 1));
    }
    // `ssh` exits with 255 both when it cannot connect and when it loses the connection.
    pair.connect("", &format!("| {cut}; echo 'client_loop: Broken pipe' >&2; exit 255; :"));
    let run = desk.run(&["convert", "pi:a@box", "--to", "claude"]);
    assert!(run.stderr.contains("the link was lost"), "{run}");
    pair.connect("", "");
    assert_eq!(turns(desk, &desk.json(&["convert", "pi:a@box", "--to", "claude"])), ["turn-1"]);
}

#[test]
fn each_way_that_a_host_fails_says_what_to_do() {
    let home = Home::default();
    let hello = |version| format!(r#"echo '{{"segue_protocol":{version},"release":"9.0.0","name":"box"}}'"#);
    let scripts = [
        "echo 'ssh: connect to host box port 22: Connection refused' >&2; exit 255".to_owned(),
        "echo 'sh: segue: not found' >&2; exit 127".into(),
        "echo 'error: unrecognized subcommand' >&2; exit 2".into(),
        format!("{}; read a; read b", hello(2)),
        format!("echo Welcome; {}; read a; read b; echo '[1]'", hello(1)),
        format!(r#"{}; read a; read b; printf '%s\n' '{{"error":"no \u001b[2J luck"}}'"#, hello(1)),
    ];
    let mut said = home.run(&["list", "--host", "box"]).stderr;
    for script in scripts {
        home.install("ssh", &script);
        said += &home.run(&["list", "--host", "box"]).stderr;
    }
    insta::assert_snapshot!(said);
}

#[test]
fn a_host_name_cannot_become_an_option_or_a_command() {
    let Pair { desk, .. } = Pair::new(Home::default());
    chat(&desk, "a", "shop").ask("Fix the cart");
    for host in ["-oProxyCommand=true", "box;true", "$(true)", "a b", "me@-x", ""] {
        assert_ne!(desk.run(&["list", &format!("--host={host}")]).code, 0);
        assert_ne!(desk.run(&["resume", &format!("latest@{host}")]).code, 0);
        assert_ne!(desk.run(&["convert", "pi:a", "--to", &format!("claude@{host}")]).code, 0);
    }
    assert!(!desk.path().join("connections").exists());
}
