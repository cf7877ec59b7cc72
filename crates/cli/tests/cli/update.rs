//! `segue update`, against releases that each test serves on loopback.
#![cfg(all(unix, feature = "update"))]

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::process::Command;
use std::{fs, thread};

use camino::Utf8PathBuf;
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::Home;
use crate::home::Run;

const NEW: &str = "#!/bin/sh\necho segue 99.0.0\n";

/// A copy of the binary, and the files of a release.
struct Installed {
    home: Home,
    program: Utf8PathBuf,
    site: String,
}

impl Installed {
    fn at(folder: &str) -> Self {
        let home = Home::default();
        let program = home.0.write(format!("{folder}/segue"), "");
        fs::remove_file(&program).unwrap();
        // Were this process to write it, a child that another test forks could keep it busy.
        assert!(
            Command::new("cp")
                .args([env!("CARGO_BIN_EXE_segue"), program.as_str()])
                .status()
                .unwrap()
                .success()
        );
        let source = json!({"owner": "o", "name": "segue"});
        let receipt = json!({"install_prefix": home.path().join(".local/bin"), "source": source});
        home.0.write(".config/segue-cli/segue-cli-receipt.json", receipt.to_string());
        Self { site: serve(home.path().join("site")), home, program }
    }

    /// Gives the archive's path.
    fn publish(&self, version: &str, program: &str) -> Utf8PathBuf {
        let name = format!("segue-cli-{}.tar.gz", target_triple::TARGET);
        let app = json!({"app_name": "segue-cli", "app_version": version, "artifacts": [name]});
        let manifest = json!({"announcement_tag": format!("v{version}"), "releases": [app]});
        self.home.0.write("site/o/segue/releases/latest/download/dist-manifest.json", manifest.to_string());
        self.home.0.write("build/segue", program);
        let archive = self.home.0.write(format!("site/o/segue/releases/download/v{version}/{name}"), "");
        let mut tar = Command::new("tar");
        assert!(
            tar.args(["czf", archive.as_str(), "build"])
                .current_dir(self.home.path())
                .status()
                .unwrap()
                .success()
        );
        let sum = Sha256::digest(fs::read(&archive).unwrap());
        self.home.0.write(format!("{archive}.sha256"), format!("{sum:x} *{name}\n"));
        archive
    }

    fn run(&self, arguments: &[&str]) -> Run {
        let mut command = Command::new(&self.program);
        command.args(arguments).env_clear().env("HOME", self.home.path());
        self.home.run_command(command.env("SEGUE_CLI_INSTALLER_GITHUB_BASE_URL", &self.site), "")
    }

    #[track_caller]
    fn is_left_alone(&self, arguments: &[&str], code: i32, says: &str) {
        let run = self.run(arguments);
        assert!(run.code == code && run.to_string().contains(says), "{run}");
        assert_eq!(self.run(&["--version"]).stdout, format!("segue {}\n", env!("CARGO_PKG_VERSION")));
        assert_eq!(self.program.parent().unwrap().read_dir().unwrap().count(), 1);
    }
}

fn serve(folder: Utf8PathBuf) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            let file = fs::read(format!("{folder}{}", head[0].split(' ').nth(1).unwrap()));
            let (status, body) = file.map_or(("404 Not Found", Vec::new()), |body| ("200 OK", body));
            let head =
                format!("HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n", body.len());
            stream.write_all(&[head.as_bytes(), &body].concat()).ok();
        }
    });
    address
}

#[test]
fn only_a_newer_release_replaces_the_program() {
    let installed = Installed::at(".local/bin");
    for version in ["0.0.1", env!("CARGO_PKG_VERSION")] {
        installed.publish(version, NEW);
        installed.is_left_alone(&["update"], 0, "up to date");
    }
    installed.publish("99.0.0", NEW);
    installed.is_left_alone(&["update", "--dry-run"], 0, "99.0.0 is out");

    installed.home.0.write(".config/segue/config.toml", "version = 99");
    installed.home.0.write(".local/bin/.segue-update", "what a killed update left");
    assert!(installed.run(&["update", "--json"]).stdout.contains("\"updated\": true"));
    assert_eq!(installed.run(&["--version"]).stdout, "segue 99.0.0\n");
    assert_eq!(installed.program.parent().unwrap().read_dir().unwrap().count(), 1);
}

#[test]
fn a_release_that_is_missing_damaged_or_does_not_start_changes_nothing() {
    let mut installed = Installed::at(".local/bin");
    installed.is_left_alone(&["update"], 1, "404");
    let archive = installed.publish("99.0.0", NEW);
    fs::write(&archive, [fs::read(&archive).unwrap(), vec![0]].concat()).unwrap();
    installed.is_left_alone(&["update"], 1, "does not match its published checksum");
    installed.publish("99.0.0", "#!/bin/sh\necho GLIBC_9 not found >&2; exit 1\n");
    installed.is_left_alone(&["update"], 1, "GLIBC_9 not found");
    installed.site = installed.site.replace("127.0.0.1", "127.0.0.2");
    installed.is_left_alone(&["update"], 1, "not an https address");
}

#[test]
fn a_package_manager_keeps_its_own_install() {
    let managed = [
        ("Cellar/segue/0.1.0/bin", "brew upgrade"),
        ("node_modules/segue-cli", "npm update"),
        (".cargo/bin", "cargo install"),
    ];
    for (folder, advice) in managed {
        let installed = Installed::at(folder);
        installed.publish("99.0.0", NEW);
        installed.is_left_alone(&["update"], 1, advice);
    }
}
