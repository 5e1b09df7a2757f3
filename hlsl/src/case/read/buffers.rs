//! The `Buffers` of a pipeline.

use super::Result;
use super::schema::{self, Text};
use super::yaml::{At, Item};
use crate::case::{Buffer, Format};

/// For all the buffers of a file together, each counted again wherever it is used.
pub const MAX_BUFFER_BYTES: usize = 128 << 20;
const MAX_ARRAY_SIZE: u32 = 1024;

pub struct Buffers {
    pub all: Vec<Buffer>,
    /// How many more bytes may be allocated.
    pub room: usize,
}

impl Buffers {
    pub fn read(entries: &[At<schema::Buffer>], document: &str, room: usize) -> Result<Self> {
        let mut buffers = Self { all: Vec::new(), room };
        for entry in entries {
            let buffer = buffers.buffer(entry, document)?;
            match buffers.all.iter().find(|earlier| earlier.name == buffer.name) {
                Some(earlier) if *earlier != buffer => {
                    return Err(
                        entry.error(format!("two different buffers are named `{}`", buffer.name))
                    );
                }
                Some(_) => {}
                None => buffers.all.push(buffer),
            }
        }
        Ok(buffers)
    }

    pub fn find(&self, name: &Text) -> Result<&Buffer> {
        let text = &name.value;
        self.all.iter().find(|buffer| buffer.name == *text).ok_or_else(|| {
            let names: Vec<_> = self.all.iter().map(|buffer| buffer.name.as_str()).collect();
            name.error(format!("no buffer is named `{text}`: `Buffers` has {}", names.join(", ")))
        })
    }

    /// A copy counts toward the limit, because a file can ask for any number of them.
    pub fn copy(&mut self, name: &Text) -> Result<Buffer> {
        let size = self.find(name)?.data.iter().map(Vec::len).sum();
        self.reserve(size, name)?;
        self.find(name).cloned()
    }

    fn reserve(&mut self, bytes: usize, cause: &Text) -> Result<()> {
        self.room = self.room.checked_sub(bytes).ok_or_else(|| {
            let limit = MAX_BUFFER_BYTES >> 20;
            cause.error(format!(
                "a buffer of {bytes} bytes takes the file's buffers past the limit of {limit} MiB"
            ))
        })?;
        Ok(())
    }

    fn buffer(&mut self, entry: &At<schema::Buffer>, document: &str) -> Result<Buffer> {
        let (name, format) = (entry.name.clone(), entry.format);
        let channels = entry.channels.as_ref().map_or(Ok(1), |it| it.count("`Channels`", 1024))?;
        let stride = entry.stride.as_ref().map(Text::number).transpose()?.filter(|&it| it != 0);
        if stride.is_some() && channels != 1 {
            return Err(entry.error("a buffer cannot have both `Stride` and several `Channels`"));
        }
        let count = entry.array_size.as_ref();
        let count = count.map_or(Ok(1), |it| it.count("`ArraySize`", MAX_ARRAY_SIZE))? as usize;
        let data = match (&entry.data, &entry.fill_size) {
            (Some(data), None) => listed(data, document, format, count)?,
            (None, Some(size)) => {
                let bytes = size.count("`FillSize`", MAX_BUFFER_BYTES as u32)? as usize;
                self.reserve(bytes * count, size)?;
                let value = entry.fill_value.as_ref().map_or(Ok(0), |it| it.bits(format))?;
                let mut data = format.bytes([value]).repeat(bytes.div_ceil(format.size()));
                data.truncate(bytes);
                vec![data; count]
            }
            _ => {
                return Err(
                    entry.error(format!("the buffer `{name}` needs either `Data` or `FillSize`"))
                );
            }
        };
        Ok(Buffer { name, format, channels, stride, data })
    }
}

fn listed(
    data: &At<Vec<Item>>,
    document: &str,
    format: Format,
    count: usize,
) -> Result<Vec<Vec<u8>>> {
    let lists = match data.iter().map(|item| item.list.as_ref()).collect::<Option<Vec<_>>>() {
        Some(lists) if !lists.is_empty() => lists,
        _ => vec![&data.value],
    };
    let bits = |item: &Item| match (&item.list, item.text(document)) {
        (None, text) => text.bits(format),
        (Some(_), text) => Err(text.error("expected a single value here, not a list")),
    };
    let bytes =
        |list: &Vec<_>| Ok(format.bytes(list.iter().map(bits).collect::<Result<Vec<_>>>()?));
    let lists = lists.into_iter().map(bytes).collect::<Result<Vec<_>>>()?;
    if lists.len() != count {
        return Err(
            data.error(format!("`ArraySize` is {count}, but `Data` has {} lists", lists.len()))
        );
    }
    if lists.iter().any(|list| list.len() != lists[0].len()) {
        return Err(data.error("the lists of a resource array must have one length"));
    }
    Ok(lists)
}
