//! Figures as Markdown: a row for each operation and program, and a column for each size.

use anyhow::Result;

use super::home::Figure;
use crate::markdown;

#[derive(Debug)]
pub struct Table {
    title: &'static str,
    sizes: Vec<String>,
    rows: Vec<Vec<String>>,
    pub failures: usize,
}

impl Table {
    /// The last size is ten times the one before.
    pub fn new(title: &'static str, sizes: Vec<String>) -> Self {
        Self { title, sizes, rows: Vec::new(), failures: 0 }
    }

    /// Measures one row. A failure is shown and counted, and does not cost the other rows.
    pub fn add<T>(
        &mut self,
        operation: &str,
        program: &str,
        inputs: &[T],
        measure: impl Fn(&T) -> Result<Figure>,
    ) {
        let cells = match inputs.iter().map(measure).collect::<Result<Vec<_>>>() {
            Ok(figures) => cells(&figures),
            Err(error) => {
                eprintln!("error: {error:#}");
                self.failures += 1;
                vec!["**failed**".into(); inputs.len() + usize::from(inputs.len() > 1)]
            }
        };
        let row = [vec![operation.into(), program.into()], cells].concat();
        eprintln!("{}", row.join("  "));
        self.rows.push(row);
    }

    pub fn markdown(self) -> String {
        if self.rows.is_empty() {
            return String::new();
        }
        let ratio = Vec::from_iter((self.sizes.len() > 1).then(|| "10x / 1x".into()));
        let head = [vec!["Operation".into(), "Program".into()], self.sizes, ratio].concat();
        format!("### {}\n\n{}\n", self.title, markdown::table(head, self.rows))
    }
}

fn cells(figures: &[Figure]) -> Vec<String> {
    let cell = |Figure { median, peak_bytes, runs }: &Figure| {
        let milliseconds = median.as_secs_f64() * 1000.0;
        let (decimals, once) = (usize::from(milliseconds < 10.0), if *runs == 1 { "†" } else { "" });
        format!("{milliseconds:.decimals$} ms{once}, {} MB", peak_bytes.div_ceil(1_000_000))
    };
    let ratio = figures
        .last_chunk()
        .map(|[small, large]| format!("{:.1}", large.median.div_duration_f64(small.median)));
    figures.iter().map(cell).chain(ratio).collect()
}

pub fn megabytes(bytes: usize) -> String {
    let megabytes = bytes as f64 / 1e6;
    format!("{megabytes:.*} MB", usize::from(megabytes < 10.0))
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn the_ratio_compares_the_two_largest_sizes() {
        let figure =
            |(millis, runs)| Figure { median: Duration::from_millis(millis), peak_bytes: 7_500_000, runs };
        let row = cells(&[(2, 9), (400, 3), (4600, 1)].map(figure));
        assert_eq!(row, ["2.0 ms, 8 MB", "400 ms, 8 MB", "4600 ms†, 8 MB", "11.5"]);
    }
}
