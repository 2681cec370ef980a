//! Reads records from a file or standard input, and enriches them in order on every core.

mod array;
mod avro;
mod in_order;
mod sheet;
mod split;
mod summary;
mod table;

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressStyle};
use waybill_memory::Millis;
use waybill_schemas::avro::Container;
use waybill_schemas::sheet::{Sheet, is_workbook};
use waybill_schemas::{Rejection, json};

use crate::engine::mapping::{Columns, Mapping};
use crate::engine::{Batch, Engine, Record, State};
pub use in_order::enrich_in_order;
pub use summary::Summary;
pub use table::Table;

const BUFFER_BYTES: usize = 256 << 10;

pub struct Input {
    name: String,
    reader: Box<dyn Read + Send>,
    /// Set for a file that can be read twice, as a spreadsheet is.
    path: Option<PathBuf>,
    progress: ProgressBar,
    /// What to take from it, if it is a spreadsheet.
    columns: Option<Columns>,
}

impl Input {
    /// Standard input, for no path or `-`.
    pub fn open(path: Option<&PathBuf>) -> Result<Self> {
        let mut input = Self {
            name: "standard input".into(),
            reader: Box::new(io::stdin()),
            path: None,
            progress: ProgressBar::hidden(),
            columns: None,
        };
        if let Some(path) = path.filter(|path| *path != Path::new("-")) {
            input.name = path.display().to_string();
            let file = File::open(path).with_context(|| format!("cannot read {}", input.name))?;
            input.reader = Box::new(file);
            input.path = path.is_file().then(|| path.clone());
        }
        Ok(input)
    }

    pub fn of_bytes(name: &str, bytes: Vec<u8>) -> Self {
        Self {
            name: name.into(),
            path: None,
            progress: ProgressBar::hidden(),
            columns: None,
            reader: Box::new(io::Cursor::new(bytes)),
        }
    }

    /// Shows how much has been read, if standard error is a terminal.
    pub fn with_progress(self) -> Self {
        let about = self.path.as_ref().and_then(|path| path.metadata().ok());
        let (bar, template) = match about {
            Some(about) => (
                ProgressBar::new(about.len()),
                "{wide_bar} {percent}% {binary_bytes_per_sec}, {eta} left",
            ),
            None => (ProgressBar::new_spinner(), "{spinner} {binary_bytes} read"),
        };
        let style = ProgressStyle::with_template(template).expect("the template is well formed");
        let progress = bar
            .with_style(style)
            .with_finish(indicatif::ProgressFinish::AndClear);
        Self {
            reader: Box::new(progress.wrap_read(self.reader)),
            progress,
            ..self
        }
    }

    /// Reads a spreadsheet as these engines' mappings need it.
    pub fn for_engines(self, engines: &[Arc<Engine>]) -> Self {
        let mut wanted = engines
            .iter()
            .filter_map(|engine| engine.form(true)?.columns());
        let first = wanted.next().cloned();
        Self {
            columns: first.map(|first| wanted.fold(first, Columns::with)),
            ..self
        }
    }

    /// Hands over the records in batches, each as soon as reading more might mean waiting.
    /// `take` says whether to go on.
    pub fn read(mut self, take: impl FnMut(Batch) -> bool) -> Result<()> {
        let unreadable = || format!("cannot read {}", self.name);
        let mut start = Vec::new();
        let mut first_bytes = self.reader.by_ref().take(Container::MAGIC.len() as u64);
        first_bytes
            .read_to_end(&mut start)
            .with_context(unreadable)?;
        let bytes = start.as_slice().chain(self.reader);
        if start == Container::MAGIC {
            return avro::read(BufReader::with_capacity(BUFFER_BYTES, bytes), take)
                .with_context(unreadable);
        }
        // Bytes with no byte-order mark, such as a workbook's, pass through as they are.
        let text = encoding_rs_io::DecodeReaderBytesBuilder::new()
            .utf8_passthru(true)
            .strip_bom(true)
            .build(bytes);
        let mut text = BufReader::with_capacity(BUFFER_BYTES, text);
        let head = sheet::head(&mut text).with_context(unreadable)?;
        let is_sheet = is_workbook(&start) || sheet::is_table(&self.name, &head);
        let text = head.as_slice().chain(text);
        if !is_sheet {
            return read_json(text, take).with_context(unreadable);
        }
        let open = |required: &[&[&str]]| match &self.path {
            Some(path) => Sheet::open(path, required),
            None => Sheet::from_pipe(&self.name, text, required),
        };
        let ours = || Mapping::of_our_columns().sheets.columns();
        let columns = self
            .columns
            .as_ref()
            .or_else(ours)
            .expect("a sheet's form has columns");
        sheet::read(open, columns, &self.progress, take)
    }

    /// Gives `take` each finished batch, in order.
    pub fn enrich(
        self,
        engine: &Arc<Engine>,
        mut take: impl FnMut(&Batch) -> Result<()>,
    ) -> Result<()> {
        let input = self.for_engines(std::slice::from_ref(engine));
        enrich_in_order([engine], |submit| input.read(submit), |[batch]| take(batch))
    }
}

fn read_json(mut text: impl BufRead, mut take: impl FnMut(Batch) -> bool) -> io::Result<()> {
    let mut splitter = split::Splitter::default();
    let mut batch = Batch::default();
    let mut wanted = true;
    let mut at_end = false;
    while wanted && !at_end {
        let chunk = text.fill_buf()?;
        let now = Millis::now();
        let length = chunk.len();
        let mut push = |line: u64, record: &[u8]| {
            batch.push(line as i64, now, None, Some(record));
            if batch.is_full() {
                wanted &= take(std::mem::take(&mut batch));
            }
        };
        at_end = chunk.is_empty();
        let split = if at_end {
            splitter.end(&mut push)
        } else {
            splitter.feed(chunk, &mut push)
        };
        text.consume(length);
        if !batch.records.is_empty() {
            wanted &= take(std::mem::take(&mut batch));
        }
        split.map_err(io::Error::other)?;
    }
    Ok(())
}

/// The event, the dead letter or the skip, as `enrich` prints it. None for a tombstone.
pub fn outcome_line<'a>(
    engine: &Engine,
    batch: &'a Batch,
    record: &Record,
) -> Option<Cow<'a, [u8]>> {
    match &record.state {
        State::Enriched(_, span) => Some(batch.event(span).into()),
        State::Dead(letter) => {
            let (id, Rejection { reason, message }) = (
                engine.id_of(&batch.json(record), batch.is_sheet),
                &letter.rejection,
            );
            let line = serde_json::json!({"status": "dead_letter", "id": id, "line": record.offset, "reason": reason, "message": message, "board": letter.board});
            Some(line.to_string().into_bytes().into())
        }
        State::Skipped => {
            let mut line = format!(r#"{{"status":"skipped","line":{}"#, record.offset);
            if let Some(why) = why_skipped(engine, batch, record) {
                let id = engine.id_of(&batch.json(record), batch.is_sheet);
                line += &format!(
                    r#","id":{},"message":{}"#,
                    serde_json::json!(id),
                    serde_json::json!(why)
                );
            }
            Some((line + "}").into_bytes().into())
        }
        _ => None,
    }
}

/// `None` where it was for the mapping's filter.
pub fn why_skipped<'a>(engine: &'a Engine, batch: &Batch, record: &Record) -> Option<&'a str> {
    let record = batch.json(record);
    engine
        .form(batch.is_sheet)?
        .why_skipped(json::text_of(&record).ok()?)
}
