//! The keys of a pipeline in YAML, as upstream names them.

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::yaml::{At, Item};
use crate::case::{DenormMode, Format, ResourceKind};

pub type Text = At<String>;

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase", deny_unknown_fields)]
pub struct Pipeline {
    pub shaders: At<Vec<Shader>>,
    pub dispatch_parameters: Option<DispatchParameters>,
    pub buffers: Vec<At<Buffer>>,
    pub push_constants: Option<Vec<PushConstants>>,
    pub results: Option<Vec<At<Comparison>>>,
    pub descriptor_sets: Vec<DescriptorSet>,
    _runtime_settings: Option<IgnoredAny>,
    _samplers: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase", deny_unknown_fields)]
pub struct Shader {
    _stage: Stage,
    pub entry: Text,
    pub dispatch_size: Option<At<Vec<Text>>>,
    pub specialization_constants: Option<Vec<At<SpecializationConstant>>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase", deny_unknown_fields)]
pub struct DispatchParameters {
    pub dispatch_group_count: Option<At<Vec<Text>>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase", deny_unknown_fields)]
pub struct SpecializationConstant {
    #[serde(rename = "ConstantID")]
    pub id: Text,
    pub r#type: Format,
    #[serde(rename = "Value")]
    pub text: Text,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase", deny_unknown_fields)]
pub struct Buffer {
    pub name: String,
    pub format: Format,
    pub channels: Option<Text>,
    pub stride: Option<Text>,
    pub array_size: Option<Text>,
    pub data: Option<At<Vec<Item>>>,
    #[serde(alias = "ZeroInitSize")]
    pub fill_size: Option<Text>,
    pub fill_value: Option<Text>,
    _output_props: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase", deny_unknown_fields)]
pub struct PushConstants {
    _stage: Stage,
    pub values: Vec<At<PushConstant>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase", deny_unknown_fields)]
pub struct PushConstant {
    pub format: Format,
    pub offset: Text,
    pub data: Vec<Text>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase", deny_unknown_fields)]
pub struct Comparison {
    pub result: String,
    pub rule: Rule,
    pub actual: Text,
    pub expected: Text,
    #[serde(rename = "ULPT")]
    pub tolerance: Option<Text>,
    pub zero_tolerance: Option<Text>,
    pub epsilon: Option<Text>,
    #[serde(default)]
    pub denorm_mode: DenormMode,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase", deny_unknown_fields)]
pub struct DescriptorSet {
    pub resources: Option<Vec<At<Resource>>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase", deny_unknown_fields)]
pub struct Resource {
    pub name: Text,
    pub kind: ResourceKind,
    #[serde(default)]
    pub has_counter: bool,
    pub direct_x_binding: DirectXBinding,
    pub vulkan_binding: Option<At<VulkanBinding>>,
    #[serde(default)]
    _is_reserved: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase", deny_unknown_fields)]
pub struct DirectXBinding {
    pub register: Text,
    pub space: Text,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase", deny_unknown_fields)]
pub struct VulkanBinding {
    pub binding: Text,
    pub counter_binding: Option<Text>,
}

/// The keys that pipelines of every kind have.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct AnyPipeline {
    pub shaders: Vec<AnyShader>,
    pub descriptor_sets: Vec<AnyDescriptorSet>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct AnyShader {
    pub stage: Text,
    pub entry: Text,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct AnyDescriptorSet {
    pub resources: Option<Vec<AnyResource>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct AnyResource {
    pub name: String,
    pub kind: Text,
    #[serde(default)]
    pub is_reserved: bool,
    pub tiles_mapped: Option<IgnoredAny>,
    pub heap_index: Option<IgnoredAny>,
}

#[derive(Deserialize)]
enum Stage {
    Compute,
}

#[derive(Deserialize)]
pub enum Rule {
    #[serde(rename = "BufferExact")]
    Exact,
    #[serde(rename = "BufferFloatULP")]
    Ulp,
    #[serde(rename = "BufferFloatEpsilon")]
    Epsilon,
}
