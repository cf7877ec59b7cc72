//! The loop: draw, hand out jobs, take keys and answers.

use std::collections::HashMap;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use ratatui::crossterm::event::{self, KeyCode, KeyModifiers};
use segue::{HostName, Segue};

use crate::message::{Event, Task};
use crate::terminal::Screen;
use crate::{Answer, Choice, Job, Picker, Worker};

/// How long to wait for a key before looking for answers.
const WHILE_BUSY: Duration = Duration::from_millis(4);
/// Ages on the screen move on this often.
const WHILE_IDLE: Duration = Duration::from_secs(20);
/// Progress alone is not drawn more often.
const PROGRESS_PACE: Duration = Duration::from_millis(150);

/// Runs the picker on the terminal, which is as it was by the time this returns.
pub fn pick(segue: &Segue) -> io::Result<Option<Choice>> {
    let (sender, answers) = mpsc::channel();
    let worker = Arc::new(Worker::new(segue));
    let mut lanes = Lanes { worker, sender, threads: HashMap::new(), pending: Arc::default() };
    let mut picker = Picker::new(segue);
    // The sessions load while the terminal is taken and the first frame is drawn.
    picker.jobs().into_iter().for_each(|job| lanes.start(job));
    let mut screen = Screen::take()?;
    let (mut is_stale, mut drawn) = (true, Instant::now());
    loop {
        if std::mem::take(&mut is_stale) {
            screen.0.draw(|frame| picker.draw(frame))?;
            drawn = Instant::now();
        }
        picker.jobs().into_iter().for_each(|job| lanes.start(job));
        if let Some(outcome) = picker.outcome() {
            drop(screen);
            return Ok(outcome.cloned());
        }
        // Read before the answers are, so that the last of them is never slept through.
        let is_busy = lanes.pending.load(Ordering::SeqCst) > 0;
        for answer in answers.try_iter() {
            let is_progress = matches!(answer, Answer(Event::Indexing(Some(_))));
            is_stale |= !is_progress || drawn.elapsed() > PROGRESS_PACE;
            picker.receive(answer);
        }
        let mut wait = if is_stale {
            Duration::ZERO
        } else if is_busy {
            WHILE_BUSY
        } else {
            WHILE_IDLE
        };
        is_stale |= wait == WHILE_IDLE;
        while picker.outcome().is_none() && event::poll(std::mem::take(&mut wait))? {
            match event::read()? {
                event::Event::Key(key)
                    if key.is_press()
                        && (key.code, key.modifiers) == (KeyCode::Char('z'), KeyModifiers::CONTROL) =>
                {
                    screen = screen.suspend()?;
                }
                input => picker.input(&input),
            }
            is_stale = true;
        }
    }
}

/// Jobs of one kind wait only for each other.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
enum Lane {
    Scan,
    Index,
    List,
    Search,
    Preview,
    Targets,
    Plan,
    Write,
    HostList(HostName),
    HostSearch(HostName),
    /// What is pulled appears whole or not at all, so leaving need not wait for a slow link.
    Pull,
}

struct Lanes {
    worker: Arc<Worker>,
    sender: mpsc::Sender<Answer>,
    threads: HashMap<Lane, (mpsc::Sender<Job>, JoinHandle<()>)>,
    pending: Arc<AtomicUsize>,
}

impl Lanes {
    fn start(&mut self, job: Job) {
        let lane = match &job.0 {
            Task::Scan => Lane::Scan,
            Task::Index => Lane::Index,
            Task::List(_) => Lane::List,
            Task::Search { .. } => Lane::Search,
            Task::Preview(..) => Lane::Preview,
            Task::Targets(_) => Lane::Targets,
            Task::Plan(..) => Lane::Plan,
            Task::Branch(..) | Task::Rename(..) | Task::Delete(_) | Task::DeleteConversation(_) => {
                Lane::Write
            }
            Task::AskHost { host, text, .. } if text.is_empty() => Lane::HostList(host.clone()),
            Task::AskHost { host, .. } => Lane::HostSearch(host.clone()),
            Task::Pull(..) => Lane::Pull,
        };
        let (queue, _) = self.threads.entry(lane.clone()).or_insert_with(|| {
            let (queue, jobs) = mpsc::channel();
            let (worker, sender, pending) = (self.worker.clone(), self.sender.clone(), self.pending.clone());
            (queue, thread::spawn(move || serve(&lane, &jobs, &worker, &sender, &pending)))
        });
        self.pending.fetch_add(1, Ordering::SeqCst);
        queue.send(job).ok();
    }
}

fn serve(
    lane: &Lane,
    jobs: &mpsc::Receiver<Job>,
    worker: &Worker,
    sender: &mpsc::Sender<Answer>,
    pending: &AtomicUsize,
) {
    let answer = |answer| drop(sender.send(answer));
    while let Ok(first) = jobs.recv() {
        // Every write is done; of anything else, only the latest is still wanted.
        let later = jobs.try_iter().take(if *lane == Lane::Write { 0 } else { usize::MAX });
        let (job, count) = later.fold((first, 1), |(_, count), job| (job, count + 1));
        if catch_unwind(AssertUnwindSafe(|| worker.run(job, answer))).is_err() {
            answer(Answer(Event::Failed(format!(
                "{lane:?} failed through a fault in segue; please report it"
            ))));
        }
        pending.fetch_sub(count, Ordering::SeqCst);
    }
}

impl Drop for Lanes {
    /// Leaving waits for a write, and for nothing else.
    fn drop(&mut self) {
        self.worker.stop();
        if let Some((queue, thread)) = self.threads.remove(&Lane::Write) {
            drop(queue);
            thread.join().ok();
        }
    }
}
