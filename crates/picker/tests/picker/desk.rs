use std::fs;
use std::sync::Mutex;
use std::time::{Duration, UNIX_EPOCH};

use picker::{Choice, Picker, Worker};
use ratatui::Terminal;
use ratatui::backend::TestBackend;
use ratatui::buffer::Buffer;
use ratatui::crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers};
use segue::core::env::Output;
use segue::{Env, Options, Segue};
use serde_json::json;
use testkit::{Chat, FakeSystem, Scratch};
use unicode_width::UnicodeWidthStr;

/// A person at the picker. Jobs are done on this thread, when the test says so.
pub struct Desk {
    pub scratch: Scratch,
    pub segue: Segue,
    pub picker: Picker,
    worker: Worker,
    terminal: Terminal<TestBackend>,
}

pub fn with_programs(names: &[&'static str]) -> FakeSystem {
    let succeed = |_: &Env, _: &_| Output { success: true, ..Output::default() };
    names.iter().fold(FakeSystem::default(), |system, name| system.with_program(name, succeed))
}

/// Three folders, of which one is gone, and one conversation that has gone on in Claude Code.
pub fn home(system: FakeSystem) -> Scratch {
    let scratch = Scratch::with_system(system);
    let home = scratch.env.home();
    fs::create_dir(home.join("blog")).unwrap();
    let chat = |id: &str, date: &str, folder| Chat::new(home, id, date, &home.join(folder));
    let log: String = (1..=20)
        .map(|line| format!("test {line} {}\n", if line == 15 { "overflowed" } else { "ok" }))
        .collect();
    let edit = json!({"path": "cart.py", "edits": [{"oldText": "int(total)", "newText": "round(total, 2)"}]});
    chat("cart-1", "2027-01-01", "shop")
        .ask("The cart total is off by a cent")
        .run("DB_PASSWORD=hunter2 pytest", &log)
        .say("The sum is **truncated**.")
        .ask("Fix it")
        .call("edit", edit, "Edited")
        .say("It rounds now.");
    chat("wide-1", "2026-12-31", "blog").ask("hello").say("Hi.").titled(
        "買い物かご \x1b[2J\x1b]0;x\x07の合計を直して、それからテストも全部書き直してください、お願いします",
    );
    chat("gone-1", "2026-12-30", "old").ask("Port the importer").say("Ported.");
    for day in 11..=18 {
        chat(&format!("chore-{day}"), &format!("2026-12-{day}"), "shop")
            .ask(&format!("Chore {day}"))
            .say("Done.");
    }
    chat("feed-1", "2026-12-20", "blog").ask("Add an Atom feed").say("The feed is at /atom.xml.");
    let segue = Segue::new(scratch.env.clone());
    let (feed, claude) = (segue.select("feed-1").unwrap(), segue.agent("claude").unwrap());
    let copy = segue.convert(&feed, claude, &Options::default()).unwrap();
    // Its expiry counts from the file's time, which must follow the tests' clock.
    let file = fs::File::options().append(true).open(&copy.row.path).unwrap();
    file.set_modified(UNIX_EPOCH + Duration::from_secs(copy.row.updated.as_second().unsigned_abs())).unwrap();
    scratch
}

impl Desk {
    /// The usual home at 80x24, loaded.
    pub fn new() -> Self {
        let mut desk = Self::at(home(with_programs(&["pi", "claude", "codex"])), 80, 24);
        desk.settle();
        desk
    }

    /// Before any job is done.
    pub fn at(scratch: Scratch, width: u16, height: u16) -> Self {
        let segue = interchange::extend(Segue::new(scratch.env.clone().with_var("TZ", "UTC")));
        let terminal = Terminal::new(TestBackend::new(width, height)).unwrap();
        Self { picker: Picker::new(&segue), worker: Worker::new(&segue), terminal, segue, scratch }
    }

    pub fn resize(&mut self, width: u16, height: u16) -> &mut Self {
        self.terminal.backend_mut().resize(width, height);
        self.settle()
    }

    pub fn buffer(&mut self) -> Buffer {
        self.terminal.draw(|frame| self.picker.draw(frame)).unwrap().buffer.clone()
    }

    /// Does every job.
    pub fn settle(&mut self) -> &mut Self {
        loop {
            self.buffer();
            let (jobs, answers) = (self.picker.jobs(), Mutex::new(Vec::new()));
            if jobs.is_empty() {
                return self;
            }
            jobs.into_iter()
                .for_each(|job| self.worker.run(job, |answer| answers.lock().unwrap().push(answer)));
            answers.into_inner().unwrap().into_iter().for_each(|answer| self.picker.receive(answer));
        }
    }

    /// Presses keys with no job done in between: names such as `enter` or `^O`, and anything else as text.
    pub fn hurry(&mut self, keys: &[&str]) -> &mut Self {
        for key in keys {
            let codes = match *key {
                "enter" => vec![KeyCode::Enter],
                "esc" => vec![KeyCode::Esc],
                "tab" => vec![KeyCode::Tab],
                "up" => vec![KeyCode::Up],
                "down" => vec![KeyCode::Down],
                "left" => vec![KeyCode::Left],
                "right" => vec![KeyCode::Right],
                "f3" => vec![KeyCode::F(3)],
                "shift-left" => vec![KeyCode::Left],
                "end" => vec![KeyCode::End],
                text => text.trim_start_matches('^').chars().map(KeyCode::Char).collect(),
            };
            let modifiers = match *key {
                "shift-left" => KeyModifiers::SHIFT,
                _ if key.starts_with('^') => KeyModifiers::CONTROL,
                _ => KeyModifiers::NONE,
            };
            codes.into_iter().for_each(|code| self.picker.input(&Event::Key(KeyEvent::new(code, modifiers))));
        }
        self
    }

    /// Presses keys, and does every job after each.
    pub fn press(&mut self, keys: &[&str]) -> &mut Self {
        keys.iter().fold(self, |desk, key| desk.hurry(&[key]).settle())
    }

    pub fn screen(&mut self) -> String {
        let buffer = self.buffer();
        let line = |cells: &[ratatui::buffer::Cell]| {
            let (mut line, mut x) = (String::new(), 0);
            while let Some(cell) = cells.get(x) {
                line += cell.symbol();
                x += cell.symbol().width().max(1);
            }
            testkit::with_slashes(line.trim_end()) + "\n"
        };
        buffer.content.chunks(buffer.area.width.into()).map(line).collect()
    }

    /// The line under the cursor.
    pub fn selected(&mut self) -> String {
        self.screen().lines().find(|line| line.starts_with(" › ")).unwrap_or_default().to_owned()
    }

    #[track_caller]
    pub fn shows(&mut self, text: &str) -> &mut Self {
        let screen = self.screen();
        assert!(screen.contains(text), "no {text:?} in\n{screen}");
        self
    }

    #[track_caller]
    pub fn lacks(&mut self, text: &str) -> &mut Self {
        let screen = self.screen();
        assert!(!screen.contains(text), "{text:?} in\n{screen}");
        self
    }

    #[track_caller]
    pub fn choice(&self) -> Choice {
        self.picker.outcome().unwrap().unwrap().clone()
    }

    /// Every session in the stores.
    pub fn stored(&self) -> Vec<String> {
        let mut all: Vec<_> =
            self.segue.scan().sessions.iter().map(|(each, _)| each.reference().to_string()).collect();
        all.sort();
        all
    }
}
