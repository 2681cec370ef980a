//! Cuts a stream into records: JSON Lines, indented objects one after another, or a JSON array.
//!
//! It does not parse them, so a broken record costs only itself and gets the decoder's own error.

use waybill_schemas::json::Scanner;
use waybill_schemas::limits::RECORD_BYTES;

use super::array::{Elements, Step};

/// An element of an array is broken, and so is all that follows it.
#[derive(Debug, thiserror::Error)]
#[error(
    "stopped at line {line}: the record that starts there has a stray quote or never ends, so the records after it cannot be told apart"
)]
pub struct Lost {
    line: u64,
}

#[derive(Default)]
pub struct Splitter {
    mode: Mode,
    /// Line breaks passed.
    breaks: u64,
    /// The record so far, cut just past the size limit, and the line on which it began.
    record: Vec<u8>,
    first_line: u64,
    scanner: Scanner,
    /// How much of `record` the scanner has seen, between lines.
    scanned: usize,
    elements: Elements,
    /// How far the line is indented, before the first element of an array.
    indent: Option<usize>,
}

#[derive(Default, Clone, Copy, PartialEq)]
enum Mode {
    #[default]
    Start,
    /// After an opening `[`, which may yet be just a bad first line.
    Bracket,
    Array,
    Line,
    /// At the start of a line, with an object still open.
    Unclosed,
}

impl Splitter {
    pub fn feed(
        &mut self,
        mut chunk: &[u8],
        emit: &mut impl FnMut(u64, &[u8]),
    ) -> Result<(), Lost> {
        while let Some(&byte) = chunk.first() {
            let used = match self.mode {
                Mode::Line => self.line(chunk, emit),
                Mode::Array => self.element(chunk, emit)?,
                Mode::Start | Mode::Bracket if byte.is_ascii_whitespace() => {
                    self.breaks += u64::from(byte == b'\n');
                    self.indent = if byte == b'\n' {
                        Some(0)
                    } else {
                        self.indent.map(|indent| indent + 1)
                    };
                    1
                }
                Mode::Start if byte == b'[' => {
                    self.indent = None;
                    self.enter(Mode::Bracket) + 1
                }
                Mode::Bracket if matches!(byte, b'{' | b']') || self.breaks > 0 => {
                    self.elements = Elements::new(self.indent);
                    self.enter(Mode::Array)
                }
                Mode::Bracket => {
                    self.keep(b"[");
                    self.enter(Mode::Line)
                }
                Mode::Unclosed if !b" \t\r\n\"}],".contains(&byte) => {
                    self.finish(emit);
                    self.enter(Mode::Line)
                }
                Mode::Start | Mode::Unclosed => self.enter(Mode::Line),
            };
            chunk = &chunk[used..];
        }
        Ok(())
    }

    /// At the end of the input.
    pub fn end(&mut self, emit: &mut impl FnMut(u64, &[u8])) -> Result<(), Lost> {
        if self.mode == Mode::Array && self.elements.is_open() {
            return Err(Lost {
                line: self.first_line,
            });
        }
        self.finish(emit);
        Ok(())
    }

    /// Emits whatever is held.
    fn finish(&mut self, emit: &mut impl FnMut(u64, &[u8])) {
        if !self.record.is_empty() {
            emit(self.first_line, &self.record);
        }
        self.record.clear();
        (self.scanner, self.scanned) = (Scanner::default(), 0);
    }

    fn enter(&mut self, mode: Mode) -> usize {
        self.mode = mode;
        0
    }

    fn keep(&mut self, mut bytes: &[u8]) {
        if self.record.is_empty() {
            let blank = bytes.len() - bytes.trim_ascii_start().len();
            self.first_line = self.breaks + 1 + count_breaks(&bytes[..blank]);
            bytes = &bytes[blank..];
        }
        self.record
            .extend_from_slice(&bytes[..bytes.len().min(RECORD_BYTES + 1 - self.record.len())]);
    }

    fn line(&mut self, chunk: &[u8], emit: &mut impl FnMut(u64, &[u8])) -> usize {
        let Some(end) = memchr::memchr(b'\n', chunk) else {
            self.keep(chunk);
            return chunk.len();
        };
        if self.record.is_empty() && looks_whole(&chunk[..end]) {
            emit(self.breaks + 1, &chunk[..end]);
        } else {
            self.keep(&chunk[..=end]);
            if self.is_unclosed() {
                self.mode = Mode::Unclosed
            } else {
                self.finish(emit)
            }
        }
        self.breaks += 1;
        end + 1
    }

    /// Whether the lines so far are the start of an object that goes on.
    fn is_unclosed(&mut self) -> bool {
        if !self.record.starts_with(b"{") || self.scanned == 0 && looks_whole(&self.record) {
            return false;
        }
        let outside_strings = self.record[self.scanned..]
            .iter()
            .fold(false, |_, &byte| self.scanner.step(byte));
        self.scanned = self.record.len();
        outside_strings && self.scanner.depth > 0
    }

    fn element(&mut self, chunk: &[u8], emit: &mut impl FnMut(u64, &[u8])) -> Result<usize, Lost> {
        let mut steps = chunk
            .iter()
            .map(|byte| self.elements.step(*byte))
            .enumerate();
        let end = steps.find(|(_, step)| *step != Step::Inside);
        let (length, step) = end.unwrap_or((chunk.len(), Step::Inside));
        self.keep(&chunk[..length]);
        self.breaks += count_breaks(&chunk[..length]);
        match step {
            Step::Inside => return Ok(length),
            Step::Lost => {
                return Err(Lost {
                    line: self.first_line,
                });
            }
            Step::EndsArray => self.mode = Mode::Start,
            Step::Ends | Step::StartsNext => {}
        }
        self.finish(emit);
        Ok(length + usize::from(step != Step::StartsNext))
    }
}

fn looks_whole(line: &[u8]) -> bool {
    matches!(line.trim_ascii(), [b'{', .., b'}'])
}

fn count_breaks(bytes: &[u8]) -> u64 {
    memchr::memchr_iter(b'\n', bytes).count() as u64
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Checks the lines and records, with the text arriving in chunks of every size.
    fn check(text: &str, expected: &[(u64, &str)]) {
        for size in 1..=text.len() {
            let mut splitter = Splitter::default();
            let mut found = Vec::new();
            let mut emit = |line, record: &[u8]| {
                found.push((line, String::from_utf8_lossy(record).trim().to_owned()))
            };
            text.as_bytes()
                .chunks(size)
                .try_for_each(|chunk| splitter.feed(chunk, &mut emit))
                .and_then(|()| splitter.end(&mut emit))
                .unwrap_or_else(|lost| emit(lost.line, b"lost"));
            let found: Vec<_> = found
                .iter()
                .map(|(line, record)| (*line, record.as_str()))
                .collect();
            assert_eq!(found, expected, "in chunks of {size}");
        }
    }

    #[test]
    fn splits_lines_and_skips_blank_ones() {
        check("\n{\"a\":1}\r\n  \n{}", &[(2, "{\"a\":1}"), (4, "{}")]);
    }

    #[test]
    fn a_broken_line_costs_only_itself() {
        let text = "[1,2]\n{\"a\":\n{}\n{\"a\":\"cut\n {}\n{\"a\":[\njunk\n[]\n";
        check(
            text,
            &[
                (1, "[1,2]"),
                (2, "{\"a\":"),
                (3, "{}"),
                (4, "{\"a\":\"cut"),
                (5, "{}"),
                (6, "{\"a\":["),
                (7, "junk"),
                (8, "[]"),
            ],
        );
    }

    #[test]
    fn joins_an_indented_object() {
        check(
            "{\n \"a\": {}\n}\n{\"b\": 1,\n \"c\": \"}\"}\n",
            &[(1, "{\n \"a\": {}\n}"), (4, "{\"b\": 1,\n \"c\": \"}\"}")],
        );
    }

    #[test]
    fn splits_an_array() {
        check(
            "[\n {\"a\": [1, \"],\"]},\n 7, {}\n]\n",
            &[(2, "{\"a\": [1, \"],\"]}"), (3, "7"), (3, "{}")],
        );
        check("[]", &[]);
    }

    #[test]
    fn a_stray_quote_in_an_array_costs_its_element_where_each_starts_a_line() {
        let broken = r#"{"a": "12" pan", "b": [{}]}"#;
        let text = format!("[\n {broken},\n {{}},\n {broken}\n]");
        check(&text, &[(2, &format!("{broken},")), (3, "{}"), (4, broken)]);
        let indented = "{\n  \"a\": [\n   {\"b\": \"cut}\n  ]\n },";
        check(
            &format!("[\n {indented}\n {{}}\n]"),
            &[(2, indented), (7, "{}")],
        );
    }

    #[test]
    fn elsewhere_it_says_where_it_stopped() {
        check(
            r#"[{}, {"a": "12" pan"}, {"a": "9" pan"}, {}]"#,
            &[(1, "{}"), (1, "lost")],
        );
        check("[\n{},\n{\"a\": [1},\n{}", &[(2, "{}"), (3, "lost")]);
        check("[{}, {\"cut", &[(1, "{}"), (1, "lost")]);
    }
}
