//! A real `sshd` on loopback, with keys and settings of its own, that leads into another stage.

use std::io::{self, Read};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Command};
use std::time::Duration;

use anyhow::{Context, Result};

use crate::conformance::stage::Stage;
use crate::project;

/// The far stage's name.
pub const HOST: &str = "box";
/// The same machine, over a link that breaks after [`BYTES_UNTIL_CUT`] in either direction.
pub const FLAKY_HOST: &str = "flaky";
pub const BYTES_UNTIL_CUT: u64 = 200_000;

pub struct Sshd(Child);

impl Sshd {
    /// Makes `ssh box` on the `near` stage reach the `far` one.
    pub fn start(near: &Stage, far: &Stage) -> Result<Self> {
        let folder = &far.folder;
        for key in ["host-key", "user-key"] {
            project::stdout(
                Command::new("ssh-keygen").args(["-qt", "ed25519", "-N", "", "-f"]).arg(folder.join(key)),
            )?;
        }
        let port = TcpListener::bind("127.0.0.1:0")?.local_addr()?.port();
        let shell = far.command("sh".as_ref());
        let variables = shell
            .get_envs()
            .filter_map(|(name, value)| Some(format!(" {}={}", name.display(), value?.display())));
        let server = format!(
            "ListenAddress 127.0.0.1:{port}\nHostKey {folder}/host-key\nAuthorizedKeysFile {folder}/user-key.pub\n\
             PidFile none\nStrictModes no\nPasswordAuthentication no\nPermitUserRC no\nSetEnv{}\n",
            variables.collect::<String>()
        );
        project::write(&folder.join("sshd_config"), &server)?;
        let client = format!(
            "Host {FLAKY_HOST}\nPort {}\nHost *\nHostName 127.0.0.1\nPort {port}\nIdentityFile {folder}/user-key\n\
             IdentitiesOnly yes\nUserKnownHostsFile {folder}/known_hosts\nStrictHostKeyChecking accept-new\n",
            start_flaky_relay(port)?
        );
        project::write(&folder.join("ssh_config"), &client)?;
        // `ssh` finds its settings by the account, whatever HOME says.
        let (ssh, wrapper) =
            (project::find_program("ssh").context("install ssh")?, near.folder.join("bin/ssh"));
        project::write(&wrapper, &format!("#!/bin/sh\nexec {ssh} -F {folder}/ssh_config \"$@\"\n"))?;
        std::fs::set_permissions(wrapper, std::fs::Permissions::from_mode(0o755))?;

        // Only root needs this folder, and only root can make it.
        std::fs::create_dir_all("/run/sshd").ok();
        let mut sshd = Command::new("/usr/sbin/sshd");
        sshd.args(["-Df", folder.join("sshd_config").as_str(), "-E", folder.join("sshd.log").as_str()]);
        let sshd = Self(sshd.spawn().context("cannot run /usr/sbin/sshd; install openssh-server")?);
        let is_up = |_: &u32| {
            std::thread::sleep(Duration::from_millis(50));
            TcpStream::connect(("127.0.0.1", port)).is_ok()
        };
        (0..200).find(is_up).with_context(|| format!("sshd did not start; see {folder}/sshd.log"))?;
        Ok(sshd)
    }
}

impl Drop for Sshd {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

/// Returns the relay's own port.
fn start_flaky_relay(port: u16) -> Result<u16> {
    fn relay(from: &TcpStream, mut to: &TcpStream) {
        io::copy(&mut from.take(BYTES_UNTIL_CUT), &mut to).ok();
        [from, to].iter().for_each(|end| drop(end.shutdown(Shutdown::Both)));
    }
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let own = listener.local_addr()?.port();
    std::thread::spawn(move || {
        for near in listener.incoming().flatten() {
            let Ok(far) = TcpStream::connect(("127.0.0.1", port)) else { continue };
            std::thread::scope(|scope| {
                scope.spawn(|| relay(&near, &far));
                relay(&far, &near);
            });
        }
    });
    Ok(own)
}
