//! Passing on to an agent the signals that were meant for it.
//!
//! The agent shares segue's process group, so the terminal signals both. Only a signal that another process sent to
//! segue alone needs passing on. While there is no agent, each signal does what it does by default.

#[cfg(not(unix))]
pub use self::other::Relay;
#[cfg(unix)]
pub use self::unix::Relay;

#[cfg(unix)]
mod unix {
    use std::io;
    use std::process::Child;
    use std::sync::atomic::{AtomicBool, AtomicI32, Ordering::SeqCst};

    use nix::sys::signal::{Signal, kill};
    use nix::unistd::Pid;
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
    use signal_hook::iterator::SignalsInfo;
    use signal_hook::iterator::exfiltrator::WithRawSiginfo;

    /// Handlers belong to the whole process and cannot be taken back, so their state does too.
    static IS_LISTENING: AtomicBool = AtomicBool::new(false);
    static AGENT: AtomicI32 = AtomicI32::new(0);
    static MUST_END: AtomicBool = AtomicBool::new(false);

    /// Passes signals on to one agent for as long as it lives.
    #[derive(Debug)]
    pub struct Relay(Pid);

    impl Relay {
        pub fn to(agent: &Child) -> io::Result<Self> {
            let pid = Pid::from_raw(agent.id().cast_signed());
            AGENT.store(pid.as_raw(), SeqCst);
            if !IS_LISTENING.swap(true, SeqCst) {
                listen()?;
            }
            Ok(Self(pid))
        }

        /// Whether someone has told segue to end, so that no other agent may follow this one.
        pub fn must_end(&self) -> bool {
            MUST_END.load(SeqCst)
        }

        /// Asks the agent to end.
        pub fn terminate(&self, _: &mut Child) {
            kill(self.0, Signal::SIGTERM).ok();
        }
    }

    impl Drop for Relay {
        fn drop(&mut self) {
            AGENT.store(0, SeqCst);
        }
    }

    fn listen() -> io::Result<()> {
        let mut signals =
            SignalsInfo::<WithRawSiginfo>::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2])?;
        std::thread::spawn(move || {
            for info in &mut signals {
                let agent @ 1.. = AGENT.load(SeqCst) else {
                    signal_hook::low_level::emulate_default_handler(info.si_signo).ok();
                    continue;
                };
                #[cfg(target_vendor = "apple")]
                let is_from_kernel = info.si_pid == 0;
                #[cfg(not(target_vendor = "apple"))]
                let is_from_kernel = info.si_code > 0;
                MUST_END.fetch_or([SIGHUP, SIGTERM].contains(&info.si_signo), SeqCst);
                // A terminal that closes signals only the leader of its session, which may be segue.
                if (!is_from_kernel || info.si_signo == SIGHUP)
                    && let Ok(signal) = Signal::try_from(info.si_signo)
                {
                    kill(Pid::from_raw(agent), signal).ok();
                }
            }
        });
        Ok(())
    }
}

#[cfg(not(unix))]
mod other {
    use std::process::Child;

    /// The console already gives Ctrl-C to every process that is attached to it.
    #[derive(Debug)]
    pub struct Relay;

    impl Relay {
        pub fn to(_: &Child) -> std::io::Result<Self> {
            Ok(Self)
        }

        pub fn must_end(&self) -> bool {
            false
        }

        pub fn terminate(&self, agent: &mut Child) {
            agent.kill().ok();
        }
    }
}
