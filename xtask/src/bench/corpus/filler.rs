//! Seeded text and images. All text is already escaped for JSON, so that writing gigabytes is only copying.

use anyhow::Result;
use base64::prelude::*;
use fastrand::Rng;

/// The commonest words come first.
const WORDS: &str = "the to a is of and in it that for error request this with file not test value on now we be \
    return so from as when but each path can name will fails config should first only then after user cache \
    build line before type list call read write check server client session token parse result index buffer \
    handler timeout retry queue state event message update query stream worker schema field header limit café \
    naïve 日本語 ✅";
const SYLLABLES: &str = "al an ar ba con de di el en er ex fi ger im in ka la lo ma men mo na or pa per pro ra \
    re ro se si sta ta ter ti tion to tra un ver";
const VOCABULARY: usize = 30_000;
const POOL_LINES: usize = 60_000;

/// Lines from which runs are cut.
#[derive(Debug)]
pub struct Pool {
    text: String,
    starts: Vec<usize>,
}

impl Pool {
    fn new(mut line: impl FnMut() -> String) -> Self {
        let mut pool = Self { text: String::new(), starts: Vec::new() };
        for _ in 0..POOL_LINES {
            pool.starts.push(pool.text.len());
            pool.text += &line();
        }
        pool
    }

    /// Whole lines: about `median` bytes, and now and then many times that.
    pub fn cut(&self, random: &mut Rng, median: usize) -> &str {
        let size = ((median as f64 * log_normal(random, 1.0)) as usize).clamp(1, 50_000);
        let start = self.starts[random.usize(..POOL_LINES / 10 * 9)];
        let end = self.starts.get(self.starts.partition_point(|at| *at < start + size));
        &self.text[start..*end.unwrap_or(&self.text.len())]
    }
}

#[derive(Debug)]
pub struct Filler {
    pub code: Pool,
    pub prose: Pool,
    pub log: Pool,
    /// A PNG of noise, in base64.
    pub image: String,
}

impl Filler {
    pub fn new() -> Result<Self> {
        let mut random = Rng::with_seed(1);
        let syllables: Vec<_> = SYLLABLES.split_whitespace().collect();
        let coin = |_| (0..random.u8(2..5)).map(|_| syllables[random.usize(..syllables.len())]).collect();
        let words: Vec<String> =
            WORDS.split_whitespace().map(String::from).chain((0..VOCABULARY).map(coin)).collect();
        // A log-uniform rank gives Zipf's law.
        let word = |random: &mut Rng| words[(words.len() as f64).powf(random.f64()) as usize - 1].as_str();
        let code = Pool::new(|| code_line([(); 4].map(|()| word(&mut random)), &mut random));
        let log = Pool::new(|| log_line([(); 4].map(|()| word(&mut random)), &mut random));
        let prose = Pool::new(|| {
            let sentence: Vec<_> = (0..random.u8(5..16)).map(|_| word(&mut random)).collect();
            sentence.join(" ") + if random.u8(..5) == 0 { r".\n\n" } else { ". " }
        });
        Ok(Self { code, prose, log, image: BASE64_STANDARD.encode(noise(&mut random)?) })
    }

    /// Stands in for a signature or encrypted reasoning.
    pub fn opaque(&self, random: &mut Rng, size: usize) -> &str {
        &self.image[random.usize(100..self.image.len() / 2)..][..size]
    }
}

fn code_line([a, b, c, d]: [&str; 4], random: &mut Rng) -> String {
    let line = match random.u8(..8) {
        0 => format!("pub fn {a}_{b}(&self, {c}: &str) -> Result<{d}> {{"),
        1 => format!("let {a} = self.{b}_{c}({d}, {})?;", random.u16(..512)),
        2 => format!(r#"if {a}.{b}() != \"{c}\" {{ return Err({d}); }}"#),
        3 => format!("// {a} {b} {c} {d}"),
        4 => format!("const {{ {a}, {b} }} = await {c}Client.get(`/{d}/${{id}}`);"),
        5 => format!("for {a} in {b}.{c}_items(): yield {d}[{a}]"),
        6 => format!(r#"log.info(\"{a} {b}: %s\\n\", {c}.{d})"#),
        _ => "}".into(),
    };
    format!(r"{}{line}\n", "    ".repeat(random.usize(..4)))
}

fn log_line([a, b, c, d]: [&str; 4], random: &mut Rng) -> String {
    let number = random.u16(1..900);
    match random.u8(..4) {
        0 => format!(r"test {a}::{b}_{c}_{d} ... ok ({number} ms)\n"),
        1 => format!(r"src/{a}/{b}.rs:{number}: warning: unused {c} in `{d}`\n"),
        2 => format!(r"{:08x} {a} {b} {c} {d} (#{number})\n", random.u32(..)),
        _ => format!(r#"INFO {a}\t{{\"{b}\": \"{c}\", \"{d}\": {number}}}\n"#),
    }
}

fn noise(random: &mut Rng) -> Result<Vec<u8>> {
    let (mut file, mut pixels) = (Vec::new(), vec![0; 400 * 300]);
    random.fill(&mut pixels);
    png::Encoder::new(&mut file, 400, 300).write_header()?.write_image_data(&pixels)?;
    Ok(file)
}

/// A factor whose median is 1.
pub fn log_normal(random: &mut Rng, sigma: f64) -> f64 {
    let normal = (-2.0 * (1.0 - random.f64()).ln()).sqrt() * (std::f64::consts::TAU * random.f64()).cos();
    (sigma * normal).exp()
}
