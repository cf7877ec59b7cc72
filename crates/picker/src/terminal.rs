//! Taking the terminal, and giving it back however the picker ends.

use std::io::{self, BufWriter, Stdout};
use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering};

use ratatui::Terminal;
use ratatui::backend::CrosstermBackend;
use ratatui::crossterm::event::{DisableBracketedPaste, EnableBracketedPaste};
use ratatui::crossterm::terminal::{self, EnterAlternateScreen, LeaveAlternateScreen};
use ratatui::crossterm::{cursor, execute};

static IS_TAKEN: AtomicBool = AtomicBool::new(false);

/// The terminal, until this is dropped, its thread panics or a signal ends the process.
pub(crate) struct Screen(pub Terminal<CrosstermBackend<BufWriter<Stdout>>>);

impl Screen {
    pub fn take() -> io::Result<Self> {
        static GUARDS: Once = Once::new();
        GUARDS.call_once(|| {
            guard_against_panics();
            #[cfg(unix)]
            guard_against_signals();
        });
        let out = BufWriter::with_capacity(1 << 16, io::stdout());
        let screen = Self(Terminal::new(CrosstermBackend::new(out))?);
        terminal::enable_raw_mode()?;
        IS_TAKEN.store(true, Ordering::SeqCst);
        execute!(io::stdout(), EnterAlternateScreen, terminal::Clear(terminal::ClearType::All))?;
        // Without it a pasted line break would resume a session. Old Windows consoles lack it.
        execute!(io::stdout(), EnableBracketedPaste).ok();
        Ok(screen)
    }

    /// Stops the process as Ctrl-Z does, and takes the terminal again when it goes on.
    pub fn suspend(self) -> io::Result<Self> {
        drop(self);
        #[cfg(unix)]
        signal_hook::low_level::raise(signal_hook::consts::SIGTSTP)?;
        Self::take()
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        give_back();
    }
}

fn give_back() {
    if IS_TAKEN.swap(false, Ordering::SeqCst) {
        execute!(io::stdout(), DisableBracketedPaste).ok();
        execute!(io::stdout(), LeaveAlternateScreen, cursor::Show).ok();
        terminal::disable_raw_mode().ok();
    }
}

/// A job's panic is caught and shown in the picker, so only this thread's is printed.
fn guard_against_panics() {
    let (owner, usual) = (std::thread::current().id(), std::panic::take_hook());
    std::panic::set_hook(Box::new(move |panic| {
        if std::thread::current().id() == owner {
            give_back();
        }
        if !IS_TAKEN.load(Ordering::SeqCst) {
            usual(panic);
        }
    }));
}

/// On a thread of its own, as a read from a terminal that has hung up may never return.
#[cfg(unix)]
fn guard_against_signals() {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    let Ok(mut signals) = signal_hook::iterator::Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM]) else {
        return;
    };
    std::thread::spawn(move || {
        for signal in signals.forever() {
            // No frame may follow.
            let _out = io::stdout().lock();
            give_back();
            signal_hook::low_level::emulate_default_handler(signal).ok();
        }
    });
}
