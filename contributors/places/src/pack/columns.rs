//! Stores a table column by column, numbers as the steps between them, because neighbours in a list of places are close.

#[derive(Default)]
pub(crate) struct Writer {
    bytes: Vec<u8>,
}

impl Writer {
    pub(crate) fn numbers(&mut self, column: impl ExactSizeIterator<Item = i64>) {
        self.varint(column.len() as u64);
        let mut previous = 0;
        for number in column {
            let step = number.wrapping_sub(previous);
            self.varint(((step << 1) ^ (step >> 63)) as u64);
            previous = number;
        }
    }

    pub(crate) fn text(&mut self, text: &str) {
        self.varint(text.len() as u64);
        self.bytes.extend(text.as_bytes());
    }

    pub(crate) fn lines<'a>(&mut self, lines: impl Iterator<Item = &'a str>) {
        self.text(&lines.flat_map(|line| [line, "\n"]).collect::<String>());
    }

    pub(crate) fn finish(self) -> Vec<u8> {
        self.bytes
    }

    fn varint(&mut self, mut number: u64) {
        while number >= 0x80 {
            self.bytes.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.bytes.push(number as u8);
    }
}

pub(crate) struct Reader<'a> {
    bytes: &'a [u8],
}

impl<'a> Reader<'a> {
    pub(crate) fn new(bytes: &'a [u8]) -> Self {
        Self { bytes }
    }

    pub(crate) fn numbers(&mut self) -> Option<Vec<i64>> {
        let count = self.varint()? as usize;
        let mut column = Vec::with_capacity(count.min(self.bytes.len()));
        let mut number = 0_i64;
        while column.len() < count {
            let step = self.varint()?;
            number = number.wrapping_add((step >> 1) as i64 ^ -((step & 1) as i64));
            column.push(number);
        }
        Some(column)
    }

    pub(crate) fn text(&mut self) -> Option<&'a str> {
        let length = self.varint()? as usize;
        str::from_utf8(self.bytes.split_off(..length)?).ok()
    }

    pub(crate) fn remaining(&self) -> usize {
        self.bytes.len()
    }

    #[inline]
    fn varint(&mut self) -> Option<u64> {
        let (mut number, mut shift) = (0, 0);
        while let [byte, rest @ ..] = self.bytes
            && shift < 64
        {
            self.bytes = rest;
            number |= ((*byte & 0x7f) as u64) << shift;
            if *byte < 0x80 {
                return Some(number);
            }
            shift += 7;
        }
        None
    }
}
