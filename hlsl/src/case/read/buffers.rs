//! The `Buffers` of a pipeline.

use super::Result;
use super::yaml::{Map, Node};
use crate::case::{Buffer, Format};

/// For all the buffers of a file together, each counted again wherever it is used.
pub const MAX_BUFFER_BYTES: usize = 128 << 20;
const MAX_BUFFERS: usize = 1024;
const MAX_ARRAY_SIZE: u32 = 1024;

pub struct Buffers {
    pub all: Vec<Buffer>,
    /// How many more bytes may be allocated.
    pub room: usize,
}

impl Buffers {
    pub fn read(nodes: &[Node], room: usize) -> Result<Self> {
        if let Some(excess) = nodes.get(MAX_BUFFERS) {
            return Err(
                excess.error(format!("there are more buffers than the limit of {MAX_BUFFERS}"))
            );
        }
        let mut buffers = Self { all: Vec::new(), room };
        for node in nodes {
            let buffer = buffers.buffer(node)?;
            match buffers.all.iter().find(|earlier| earlier.name == buffer.name) {
                Some(earlier) if *earlier != buffer => {
                    return Err(
                        node.error(format!("two different buffers are named `{}`", buffer.name))
                    );
                }
                Some(_) => {}
                None => buffers.all.push(buffer),
            }
        }
        Ok(buffers)
    }

    pub fn find(&self, name: &Node) -> Result<&Buffer> {
        let text = name.text()?;
        self.all.iter().find(|buffer| buffer.name == text).ok_or_else(|| {
            let names: Vec<_> = self.all.iter().map(|buffer| buffer.name.as_str()).collect();
            name.error(format!("no buffer is named `{text}`: `Buffers` has {}", names.join(", ")))
        })
    }

    /// A copy counts toward the limit, because a file can ask for any number of them.
    pub fn copy(&mut self, name: &Node) -> Result<Buffer> {
        let size = self.find(name)?.data.iter().map(Vec::len).sum();
        self.reserve(size, name)?;
        self.find(name).cloned()
    }

    fn reserve(&mut self, bytes: usize, node: &Node) -> Result<()> {
        self.room = self.room.checked_sub(bytes).ok_or_else(|| {
            let limit = MAX_BUFFER_BYTES >> 20;
            node.error(format!(
                "a buffer of {bytes} bytes takes the file's buffers past the limit of {limit} MiB"
            ))
        })?;
        Ok(())
    }

    fn buffer(&mut self, node: &Node) -> Result<Buffer> {
        let map = node.map(&[
            "Name",
            "Format",
            "Channels",
            "Stride",
            "ArraySize",
            "Data",
            "FillSize",
            "FillValue",
            "ZeroInitSize",
            "OutputProps",
        ])?;
        let name = map.required("Name")?.text()?.into();
        let format = map.required("Format")?.choice("buffer format")?;
        let channels =
            map.optional("Channels", |node| node.count("`Channels`", 1024))?.unwrap_or(1);
        let stride = map.optional("Stride", Node::number)?.filter(|&stride| stride != 0);
        if stride.is_some() && channels != 1 {
            return Err(node.error("a buffer cannot have both `Stride` and several `Channels`"));
        }
        let count = map
            .optional("ArraySize", |node| node.count("`ArraySize`", MAX_ARRAY_SIZE))?
            .unwrap_or(1) as usize;
        let data = match (map.get("Data"), map.get("FillSize").or(map.get("ZeroInitSize"))) {
            (Some(data), None) => listed(data, format, count)?,
            (None, Some(size)) => self.filled(&map, size, format, count)?,
            _ => {
                return Err(
                    node.error(format!("the buffer `{name}` needs either `Data` or `FillSize`"))
                );
            }
        };
        Ok(Buffer { name, format, channels, stride, data })
    }

    fn filled(
        &mut self,
        map: &Map,
        size: &Node,
        format: Format,
        count: usize,
    ) -> Result<Vec<Vec<u8>>> {
        let bytes = size.count("`FillSize`", MAX_BUFFER_BYTES as u32)? as usize;
        self.reserve(bytes * count, size)?;
        let value = map.optional("FillValue", |node| node.bits(format))?.unwrap_or(0);
        let mut data = format.bytes([value]).repeat(bytes.div_ceil(format.size()));
        data.truncate(bytes);
        Ok(vec![data; count])
    }
}

pub fn values(list: &Node, format: Format) -> Result<Vec<u8>> {
    let values: Result<Vec<_>> = list.items()?.iter().map(|value| value.bits(format)).collect();
    Ok(format.bytes(values?))
}

fn listed(data: &Node, format: Format, count: usize) -> Result<Vec<Vec<u8>>> {
    let items = data.items()?;
    let lists =
        if items.first().is_some_and(Node::is_list) { items } else { std::slice::from_ref(data) };
    let lists = lists.iter().map(|list| values(list, format)).collect::<Result<Vec<_>>>()?;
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
