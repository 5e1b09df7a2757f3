//! Edits to what the buffers hold.

use hlslsmith_hlsl::case::Format;

use super::editor::Editor;
use crate::choices::Choices;

/// Buffers of zeros are left alone: they are nearly always outputs.
pub fn other_values(editor: &mut Editor) -> Option<()> {
    let pipeline = &mut editor.pipeline;
    let buffers = pipeline.resources.iter_mut().map(|resource| &mut resource.buffer);
    let mut inputs: Vec<(Format, &mut Vec<u8>)> = buffers
        .flat_map(|buffer| std::iter::repeat(buffer.format).zip(&mut buffer.data))
        .chain([(Format::Hex32, &mut pipeline.push_constants)])
        .filter(|(format, bytes)| format.values(bytes).any(|bits| bits != 0))
        .collect();
    let choices = &mut *editor.choices;
    let chosen = choices.word().checked_rem(inputs.len() as u64)? as usize;
    let (format, bytes) = inputs.swap_remove(chosen);
    let mut values: Vec<u64> = format.values(bytes).collect();
    for _ in 0..choices.between(1, 4) {
        // Shaders mostly read the start of a large buffer.
        let reach = values.len().min(choices.one_of([16, 256, 1 << 16])) as u32;
        let (place, other) = (choices.below(reach) as usize, choices.below(reach) as usize);
        values[place] =
            if choices.percent(25) { values[other] } else { new_value(format, choices) };
    }
    bytes.splice(..values.len() * format.size(), format.bytes(values));
    Some(())
}

fn new_value(format: Format, choices: &mut Choices) -> u64 {
    let small = i64::from(choices.below(25)) - 8;
    let sign_bit = 1 << (8 * format.size() - 1);
    match format.float_type() {
        Some(float) => float.encode_float(small as f64 / 4.0),
        None if format == Format::Bool => choices.below(2).into(),
        None => {
            let any = choices.word();
            choices.one_of([small as u64, small.unsigned_abs(), sign_bit, sign_bit - 1, any])
        }
    }
}
