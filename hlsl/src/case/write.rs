//! Writes a case in the subset of the `.test` format that upstream's tools accept.

use std::fmt::{self, Display, Formatter};
use std::sync::LazyLock;

use regex::Regex;

use super::keywords::{self, FORMAT_VERSION, VERSION_KEY};
use super::{
    Buffer, Case, DenormMode, Format, LayoutRule, Resource, ResourceKind, Rule, names_a_type,
};

const LINE_WIDTH: usize = 100;
const RECONVERGENCE: &str = "VK_KHR_shader_maximal_reconvergence";

impl Case {
    pub fn to_test_file(&self) -> String {
        TestFile(self).to_string()
    }
}

struct TestFile<'a>(&'a Case);

impl Display for TestFile<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "#--- source.hlsl\n\n{}\n", keywords::hide(self.0.source.trim_end()))?;
        if !self.0.is_compile_only() {
            writeln!(f, "//--- pipeline.yaml\n\n---")?;
            self.shader(f)?;
            self.buffers(f)?;
            self.push_constants(f)?;
            self.results(f)?;
            self.descriptor_sets(f)?;
            writeln!(f, "...")?;
        }
        writeln!(f, "#--- end\n\n# {VERSION_KEY}: {FORMAT_VERSION}")?;
        self.annotations(f)?;
        self.commands(f)
    }
}

impl TestFile<'_> {
    fn shader(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let pipeline = &self.0.pipeline;
        writeln!(f, "Shaders:\n  - Stage: Compute\n    Entry: {}", pipeline.entry)?;
        if !pipeline.specialization.is_empty() {
            writeln!(f, "    SpecializationConstants:")?;
        }
        for constant in &pipeline.specialization {
            let (id, format, value) =
                (constant.id, constant.format, constant.format.text(constant.bits));
            writeln!(f, "      - {{ ConstantID: {id}, Type: {format}, Value: {value} }}")?;
        }
        match pipeline.group_count {
            [1, 1, 1] => Ok(()),
            [x, y, z] => {
                writeln!(f, "DispatchParameters:\n  DispatchGroupCount: [ {x}, {y}, {z} ]")
            }
        }
    }

    /// `CHECK` lines depend on the order of the buffers, so theirs comes first.
    fn buffers(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Case { pipeline, expectation, .. } = self.0;
        let checked = expectation.checks.iter().flat_map(|checks| &checks.buffers);
        let bound = pipeline.resources.iter().map(|resource| &resource.buffer);
        let expected = expectation.results.iter().map(|result| &result.expected);
        let mut buffers: Vec<&Buffer> = Vec::new();
        for buffer in checked.chain(bound.clone()).chain(expected) {
            if buffers.iter().all(|written| written.name != buffer.name) {
                buffers
                    .push(bound.clone().find(|bound| bound.name == buffer.name).unwrap_or(buffer));
            }
        }
        writeln!(f, "Buffers:{}", if buffers.is_empty() { " []" } else { "" })?;
        buffers
            .into_iter()
            .try_for_each(|buffer| write_buffer(f, buffer, self.faithful_format(buffer)))
    }

    /// The buffer's own format, unless that would lose bits and nothing depends on it.
    fn faithful_format(&self, buffer: &Buffer) -> Format {
        let format = buffer.format;
        let is_typed = |resource: &Resource| {
            resource.buffer.name == buffer.name
                && matches!(resource.kind, ResourceKind::Buffer | ResourceKind::RWBuffer)
        };
        let is_compared_as_floats = self.0.expectation.results.iter().any(|result| {
            result.rule != Rule::BufferExact
                && [&result.actual, &result.expected.name].contains(&&buffer.name)
        });
        let is_lost =
            |bits| format.float(bits).is_nan() && format.parse(&format.text(bits)) != Some(bits);
        let loses_payloads =
            || buffer.data.iter().flat_map(|bytes| format.values(bytes)).any(is_lost);
        let has_partial_value =
            buffer.data.iter().any(|bytes| !bytes.len().is_multiple_of(format.size()));
        match format {
            _ if is_compared_as_floats || self.0.pipeline.resources.iter().any(is_typed) => format,
            _ if has_partial_value && fill_value(buffer, format).is_none() => Format::Hex8,
            Format::Float32 if loses_payloads() => Format::Hex32,
            Format::Float64 if loses_payloads() => Format::Hex64,
            _ => format,
        }
    }

    fn push_constants(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let bytes = &self.0.pipeline.push_constants;
        if bytes.is_empty() {
            return Ok(());
        }
        let format = if bytes.len().is_multiple_of(4) { Format::Hex32 } else { Format::Hex8 };
        writeln!(f, "PushConstants:\n  - Stage: Compute\n    Values:")?;
        writeln!(f, "    - Format: {format}\n      Offset: 0")?;
        write_values(f, "      Data: ", format, bytes)
    }

    fn results(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let results = &self.0.expectation.results;
        if !results.is_empty() {
            writeln!(f, "Results:")?;
        }
        for result in results {
            writeln!(f, "  - Result: {}\n    Rule: {}", Name(&result.name), result.rule)?;
            let denormals = match result.rule {
                Rule::BufferExact => DenormMode::Any,
                Rule::BufferFloatULP { tolerance, denormals } => {
                    writeln!(f, "    ULPT: {tolerance}")?;
                    denormals
                }
                Rule::BufferFloatULPNearZero { tolerance, denormals, zero_tolerance } => {
                    writeln!(f, "    ULPT: {tolerance}\n    ZeroTolerance: {zero_tolerance:?}")?;
                    denormals
                }
                Rule::BufferFloatEpsilon { epsilon, denormals } => {
                    writeln!(f, "    Epsilon: {epsilon:?}")?;
                    denormals
                }
            };
            if denormals != DenormMode::Any {
                writeln!(f, "    DenormMode: {denormals}")?;
            }
            writeln!(f, "    Actual: {}", Name(&result.actual))?;
            writeln!(f, "    Expected: {}", Name(&result.expected.name))?;
        }
        Ok(())
    }

    /// A set's number is its place in the list, so unused sets are written too.
    fn descriptor_sets(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let resources = &self.0.pipeline.resources;
        writeln!(f, "DescriptorSets:")?;
        for set in 0..=resources.iter().map(|resource| resource.binding.set).max().unwrap_or(0) {
            let mut members =
                resources.iter().filter(|resource| resource.binding.set == set).peekable();
            writeln!(f, "  - Resources:{}", if members.peek().is_none() { " []" } else { "" })?;
            members.try_for_each(|resource| write_resource(f, resource))?;
        }
        Ok(())
    }

    fn annotations(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let annotations = &self.0.annotations;
        let stated: Vec<_> = annotations.requires.iter().map(ToString::to_string).collect();
        let implied = self.implied_features().filter(|feature| {
            !stated.iter().flat_map(|line| line.split("&&")).any(|it| it.trim() == feature)
        });
        for condition in stated.iter().cloned().chain(implied) {
            writeln!(f, "# REQUIRES: {condition}")?;
        }
        for condition in &annotations.unsupported {
            writeln!(f, "# UNSUPPORTED: {condition}")?;
        }
        let is_stated = (annotations.requires.iter().chain(&annotations.unsupported))
            .any(|line| line.to_string().contains(RECONVERGENCE));
        let dialect = self.0.flags.dialect();
        if dialect.reconverges && !is_stated {
            writeln!(f, "# UNSUPPORTED: Vulkan && !{RECONVERGENCE}")?;
        }
        // The flags for these are DXC's alone.
        if (self.has_vulkan_layout() || dialect.legacy_matrix_order)
            && annotations.unsupported.iter().all(|line| line.to_string() != "Clang")
        {
            writeln!(f, "# UNSUPPORTED: Clang")?;
        }
        for failure in &annotations.xfail {
            for link in &failure.links {
                writeln!(f, "# Bug {link}")?;
            }
            writeln!(f, "# XFAIL: {}", failure.condition)?;
        }
        Ok(())
    }

    fn has_vulkan_layout(&self) -> bool {
        matches!(self.0.flags.dialect().layout, LayoutRule::Scalar | LayoutRule::OpenGl)
    }

    /// The lit features that a device needs for the layout, and for the types and the wave size
    /// that the source names.
    fn implied_features(&self) -> impl Iterator<Item = String> {
        static WAVE_SIZE: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?m)^\s*\[WaveSize\((\d+)\)\]").expect("a valid pattern")
        });
        let wave_size = WAVE_SIZE.captures(&self.0.source).map(|it| format!("WaveSize_{}", &it[1]));
        let native = self.0.flags.dialect().native_16_bit;
        let types: [(_, &[_], _); 4] = [
            ("Int16", &["int16_t", "uint16_t"], native),
            ("Half", &["half", "float16_t"], native),
            ("Int64", &["int64_t", "uint64_t"], true),
            ("Double", &["double", "float64_t"], true),
        ];
        let is_needed = move |names, counts| counts && names_a_type(&self.0.source, names);
        types
            .into_iter()
            .filter_map(move |(feature, names, counts)| is_needed(names, counts).then_some(feature))
            .map(String::from)
            .chain(wave_size)
            .chain(self.has_vulkan_layout().then(|| "Vulkan".into()))
    }

    fn commands(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Case { flags, pipeline, expectation, .. } = self.0;
        write!(f, "\n# RUN: split-file %s %t\n# RUN: %dxc_target -T {}", flags.profile)?;
        if !["main", ""].contains(&pipeline.entry.as_str()) {
            write!(f, " -E {}", pipeline.entry)?;
        }
        for argument in &flags.arguments {
            write!(f, " {argument}")?;
        }
        writeln!(f, " -Fo %t.o %t/source.hlsl")?;
        if self.0.is_compile_only() {
            return Ok(());
        }
        write!(f, "# RUN: %offloader %t/pipeline.yaml %t.o")?;
        let Some(checks) = &expectation.checks else { return writeln!(f) };
        writeln!(f, " | FileCheck %s\n")?;
        checks
            .directives
            .iter()
            .try_for_each(|check| writeln!(f, "# CHECK{}: {}", check.kind, check.pattern))
    }
}

fn write_buffer(f: &mut Formatter<'_>, buffer: &Buffer, format: Format) -> fmt::Result {
    writeln!(f, "  - Name: {}\n    Format: {format}", Name(&buffer.name))?;
    match (buffer.channels, buffer.stride) {
        (1, None) => {}
        (1, Some(stride)) => writeln!(f, "    Stride: {stride}")?,
        (channels, _) => writeln!(f, "    Channels: {channels}")?,
    }
    if buffer.data.len() != 1 {
        writeln!(f, "    ArraySize: {}", buffer.data.len())?;
    }
    match (fill_value(buffer, format), buffer.data.as_slice()) {
        (Some(0), [first, ..]) => writeln!(f, "    FillSize: {}", first.len()),
        (Some(bits), [first, ..]) => {
            writeln!(f, "    FillSize: {}\n    FillValue: {}", first.len(), format.text(bits))
        }
        (_, [only]) => write_values(f, "    Data: ", format, only),
        (_, array) => {
            writeln!(f, "    Data:")?;
            array.iter().try_for_each(|bytes| write_values(f, "      - ", format, bytes))
        }
    }
}

/// The one value that fills the buffer, unless listing its values is as short and clearer.
fn fill_value(buffer: &Buffer, format: Format) -> Option<u64> {
    let first = buffer.data.first().filter(|bytes| !bytes.is_empty())?;
    let bits = format.values(first).next().unwrap_or(0);
    let pattern = format.bytes([bits]);
    let repeats =
        |bytes: &Vec<u8>| bytes.chunks(format.size()).all(|value| pattern.starts_with(value));
    let is_short = first.len() <= 4 * format.size() && first.len().is_multiple_of(format.size());
    (!is_short && buffer.data.iter().all(repeats)).then_some(bits)
}

fn write_values(f: &mut Formatter<'_>, lead: &str, format: Format, bytes: &[u8]) -> fmt::Result {
    let mut line = format!("{lead}[");
    for (index, value) in format.values(bytes).map(|bits| format.text(bits)).enumerate() {
        if index > 0 {
            line.push(',');
        }
        if line.len() + value.len() + " ]".len() >= LINE_WIDTH {
            writeln!(f, "{line}")?;
            line = " ".repeat(lead.len() + 1);
        }
        line.push(' ');
        line += &value;
    }
    writeln!(f, "{line} ]")
}

fn write_resource(
    f: &mut Formatter<'_>,
    Resource { kind, binding, buffer }: &Resource,
) -> fmt::Result {
    writeln!(f, "    - Name: {}\n      Kind: {kind}", Name(&buffer.name))?;
    if binding.counter.is_some() {
        writeln!(f, "      HasCounter: true")?;
    }
    writeln!(f, "      DirectXBinding:")?;
    writeln!(f, "        Register: {}\n        Space: {}", binding.register, binding.space)?;
    writeln!(f, "      VulkanBinding:\n        Binding: {}", binding.binding)?;
    binding.counter.map_or(Ok(()), |counter| writeln!(f, "        CounterBinding: {counter}"))
}

/// A YAML string in which neither YAML nor lit can find anything special.
struct Name<'a>(&'a str);

impl Display for Name<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '_';
        if !self.0.is_empty() && self.0.chars().all(is_plain) {
            return f.write_str(self.0);
        }
        let escape = |c: char| {
            if is_plain(c) || c == ' ' { c.into() } else { format!("\\U{:08X}", u32::from(c)) }
        };
        write!(f, "\"{}\"", self.0.chars().map(escape).collect::<String>())
    }
}
