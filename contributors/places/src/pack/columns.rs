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

#[derive(Clone)]
pub(crate) struct Reader<'a> {
    bytes: &'a [u8],
}

impl<'a> Reader<'a> {
    pub(crate) fn new(bytes: &'a [u8]) -> Self {
        Self { bytes }
    }

    /// Steps over a column, whose numbers are decoded as they are asked for.
    pub(crate) fn numbers(&mut self) -> Option<impl Iterator<Item = i64> + Clone + use<'a>> {
        let count = self.varint()? as usize;
        let mut column = Self::new(self.skip_varints(count)?);
        let mut number = 0_i64;
        Some(std::iter::from_fn(move || {
            let step = column.varint()?;
            number = number.wrapping_add((step >> 1) as i64 ^ -((step & 1) as i64));
            Some(number)
        }))
    }

    pub(crate) fn text(&mut self) -> Option<&'a str> {
        let length = self.varint()? as usize;
        str::from_utf8(self.bytes.split_off(..length)?).ok()
    }

    pub(crate) fn remaining(&self) -> usize {
        self.bytes.len()
    }

    fn skip_varints(&mut self, mut count: usize) -> Option<&'a [u8]> {
        let mut length = 0;
        // Each takes a byte at least, so the next `count` bytes never reach past the last.
        while count > 0 {
            let next = self.bytes[length..].get(..count)?;
            length += count;
            count = next.iter().filter(|&&byte| byte >= 0x80).count();
        }
        self.bytes.split_off(..length)
    }

    #[inline]
    fn varint(&mut self) -> Option<u64> {
        let mut number = 0;
        let mut shift = 0;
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
