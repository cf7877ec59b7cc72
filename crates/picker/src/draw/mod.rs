//! The screen: a search line, the list and its preview, and a line of keys.

mod bars;
mod dialogs;
mod list;
mod preview;
mod style;

use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Margin, Rect};
use ratatui::text::Text;
use ratatui::widgets::{Block, Borders, Padding};

use crate::Picker;
use crate::state::PaneSize;

/// From this many columns the preview is beside the list, not under it.
const WIDE: u16 = 130;
/// Beside it, the list keeps this many, so that titles can be read.
const LIST: u16 = 76;
/// With fewer lines, there is no room for it under the list.
const TALL: u16 = 14;

impl Picker {
    /// Draws the whole screen.
    pub fn draw(&mut self, frame: &mut Frame<'_>) {
        let (screen, now) = (frame.area(), self.segue.env().now());
        let footer = Text::from(bars::footer(self, screen.width.saturating_sub(2)));
        let heights =
            [Length(1), Length(1), Fill(1), Length(self.yolo.into()), Length(footer.height() as u16)];
        let [search, tabs, body, banner, bottom] = Layout::vertical(heights).areas(screen);
        let inset = |area: Rect| area.inner(Margin::new(1, 0));
        bars::search(self, inset(search), frame);
        bars::tabs(self, tabs, frame.buffer_mut());
        bars::banner(banner, frame.buffer_mut());
        frame.render_widget(footer, inset(bottom));

        let is_wide = screen.width >= WIDE;
        let [list, pane] = match self.pane.size {
            _ if self.list.slots.is_empty() => [body, Rect::ZERO],
            PaneSize::Large => [Rect::ZERO, body],
            PaneSize::Beside if is_wide => {
                Layout::horizontal([Length(LIST.max(screen.width / 2)), Fill(1)]).areas(body)
            }
            // Measured from the screen, so that a notice does not move it.
            PaneSize::Beside if screen.height >= TALL => {
                Layout::vertical([Length(screen.height / 2 - 1), Fill(1)]).areas(body)
            }
            _ => [body, Rect::ZERO],
        };
        list::draw(self, list, now, frame.buffer_mut());
        let border = match (list.is_empty(), is_wide) {
            (true, _) => Borders::NONE,
            (false, true) => Borders::LEFT,
            (false, false) => Borders::TOP,
        };
        let block = Block::new().borders(border).border_style(style::FAINT).padding(Padding::horizontal(1));
        let inside = block.inner(pane);
        frame.render_widget(block, pane);
        preview::draw(self, inside, border == Borders::TOP, now, frame.buffer_mut());
        dialogs::draw(self, body.union(tabs), frame);

        if self.segue.env().var("NO_COLOR").is_some() {
            style::remove_colours(frame.buffer_mut());
        }
    }
}
