//! The recording at the top of the README: a real switch at a limit, as an animated SVG.

use std::fmt::Write;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::LONG;
use super::attended::set_up;
use crate::conformance::agents::Agent::{Claude, Codex};
use crate::conformance::api::{Refusal, Step};
use crate::conformance::desk::Desk;
use crate::conformance::model::Script;
use crate::conformance::stage::Stage;
use crate::project;

const COLUMNS: u16 = 96;
const ROWS: u16 = 30;
/// A cell's width and height, and the margin around the screen, in pixels.
const CELL: (f32, usize) = (8.4, 18);
const MARGIN: usize = 12;
const PALETTE: [&str; 8] =
    ["#5c6370", "#e06c75", "#98c379", "#e5c07b", "#61afef", "#c678dd", "#56b6c2", "#d6dae0"];

/// A screen with its colour codes, and the seconds for which it is shown.
type Frame = (String, f32);

pub fn record(stage: &Stage) -> Result<()> {
    set_up(stage, false)?;
    let cart = stage.workspace.join("cart.py");
    let (old, new) = ("    return sum(prices)", "    return round(sum(prices), 2)");
    project::write(&cart, &format!("def total(prices):\n{old}\n"))?;
    let saying = |text: &str, step| Step { text: Some(text.into()), ..step };
    let steps = [
        Step::calling(Claude.read(cart.as_str())),
        saying("The sum of floats is never rounded.", Step::calling(Claude.edit(cart.as_str(), old, new))),
        Step::refusing(Refusal::SpentFor(LONG)),
        Step::calling(Codex.shell("python3 -c 'import cart; print(cart.total([0.1, 0.2]))'")),
        Step::saying("The edit works: the total is now 0.3."),
    ];
    stage.model.load(Script { cue: "cart total", steps: steps.into() });

    let (desk, mut frames) = (Desk::open(stage, COLUMNS, ROWS)?, Vec::new());
    let capture = || desk.tmux(&["capture-pane", "-pe"]);
    desk.write("segue start claude --then codex")?;
    frames.push((capture()?, 2.0));
    desk.press("Enter")?;
    desk.until_idle(Claude, "")?;
    desk.write("The cart total shows 0.30000000000000004. Fix it.")?;
    frames.push((capture()?, 2.0));
    desk.press("Enter")?;
    // The stand-in model answers at once, so the last screen of the first agent is held for long enough to read.
    let (began, mut last) = (Instant::now(), String::new());
    while desk.runs(Claude) && began.elapsed() < Duration::from_secs(60) {
        last = Some(capture()?).filter(|screen| screen.contains("429")).unwrap_or(last);
    }
    ensure!(!last.is_empty(), "Claude Code was closed before its error was seen; record again");
    frames.push((last, 3.5));
    desk.until_idle(Codex, "now 0.3")?;
    frames.push((capture()?, 6.0));

    let picture = animate(&frames);
    let scratch = stage.folder.file_name().unwrap_or_default();
    ensure!(!picture.contains(scratch), "the recording shows the scratch folder");
    project::write(&project::root().join("docs/switch.svg"), &picture)
}

fn animate(frames: &[Frame]) -> String {
    let (width, height) =
        (f32::from(COLUMNS) * CELL.0 + 2.0 * MARGIN as f32, usize::from(ROWS) * CELL.1 + 2 * MARGIN);
    let total: f32 = frames.iter().map(|(_, seconds)| seconds).sum();
    let mut svg = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width:.0}\" height=\"{height}\" font-size=\"14\" \
         font-family=\"DejaVu Sans Mono,Menlo,Consolas,monospace\" fill=\"#d6dae0\">\n\
         <rect width=\"100%\" height=\"100%\" rx=\"8\" fill=\"#171a21\"/>\n"
    );
    let mut start = 0.0;
    for (index, (screen, seconds)) in frames.iter().enumerate() {
        // A viewer that does not animate shows the last frame.
        let still = u8::from(index + 1 == frames.len());
        let (from, to) = (start / total, (start + seconds) / total);
        writeln!(
            svg,
            "<g transform=\"translate({MARGIN} {MARGIN})\" opacity=\"{still}\"><animate attributeName=\"opacity\" \
             calcMode=\"discrete\" values=\"0;1;0\" keyTimes=\"0;{from:.3};{to:.3}\" dur=\"{total}s\" \
             repeatCount=\"indefinite\"/>\n{}</g>",
            draw(screen)
        )
        .ok();
        start += seconds;
    }
    svg + "</svg>\n"
}

#[derive(Default)]
struct Pen {
    colour: Option<String>,
    background: Option<String>,
    is_bold: bool,
    is_dim: bool,
}

impl Pen {
    /// Takes in the numbers of one colour code.
    fn change(&mut self, code: &str) {
        let mut numbers = code.split(';').map(|number| number.parse::<u8>().unwrap_or(0));
        while let Some(number) = numbers.next() {
            let mut extended = || match numbers.next()? {
                5 => Some(indexed(numbers.next()?)),
                _ => Some(format!("#{:02x}{:02x}{:02x}", numbers.next()?, numbers.next()?, numbers.next()?)),
            };
            match number {
                0 => *self = Self::default(),
                1 => self.is_bold = true,
                2 => self.is_dim = true,
                22 => (self.is_bold, self.is_dim) = (false, false),
                30..=37 | 90..=97 => self.colour = Some(indexed(number % 10)),
                38 => self.colour = extended(),
                39 => self.colour = None,
                48 => self.background = extended(),
                49 => self.background = None,
                _ => {}
            }
        }
    }
}

/// One of a terminal's 256 colours.
fn indexed(index: u8) -> String {
    let level = |step: u8| if step == 0 { 0 } else { 55 + 40 * step };
    let [red, green, blue] = match index {
        0..16 => return PALETTE[usize::from(index % 8)].into(),
        16..232 => [(index - 16) / 36, (index - 16) / 6 % 6, (index - 16) % 6].map(level),
        _ => [8 + 10 * (index - 232); 3],
    };
    format!("#{red:02x}{green:02x}{blue:02x}")
}

fn draw(screen: &str) -> String {
    let (mut svg, mut pen) = (String::new(), Pen::default());
    for (row, line) in screen.lines().enumerate() {
        let (mut column, top) = (0, row * CELL.1);
        for (index, piece) in line.split('\x1b').enumerate() {
            let text = match piece.strip_prefix('[').and_then(|piece| piece.split_once('m')) {
                _ if index == 0 => piece,
                Some((code, text)) => {
                    pen.change(code);
                    text
                }
                // The target of a link is not drawn. Its label follows the backslash that ends the target.
                None => piece.strip_prefix('\\').unwrap_or_default(),
            };
            let cells = |text: &str| text.chars().count();
            let across = |cells: usize| format!("{:.1}", cells as f32 * CELL.0);
            if let Some(fill) = pen.background.as_ref().filter(|_| !text.is_empty()) {
                let (x, width) = (across(column), across(cells(text)));
                writeln!(
                    svg,
                    "<rect x=\"{x}\" y=\"{top}\" width=\"{width}\" height=\"{}\" fill=\"{fill}\"/>",
                    CELL.1
                )
                .ok();
            }
            if !text.trim().is_empty() {
                let (x, length) =
                    (across(column + cells(text) - cells(text.trim_start())), across(cells(text.trim())));
                let fill = pen.colour.as_ref().map(|fill| format!(" fill=\"{fill}\"")).unwrap_or_default();
                let bold = if pen.is_bold { " font-weight=\"bold\"" } else { "" };
                let dim = if pen.is_dim { " opacity=\".6\"" } else { "" };
                let shown = text.trim().replace('&', "&amp;").replace('<', "&lt;").replace(' ', "\u{a0}");
                writeln!(
                    svg,
                    "<text x=\"{x}\" y=\"{}\" textLength=\"{length}\"{fill}{bold}{dim}>{shown}</text>",
                    top + 13
                )
                .ok();
            }
            column += cells(text);
        }
    }
    svg
}
