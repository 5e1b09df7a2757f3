//! Binds each module as its compiler bound it.
//!
//! Where the source leaves a binding or a register open, or gives `b0`, `t0` and `u0` one Vulkan
//! binding, the pipeline's numbers are only ours. Such a resource is found by its name.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::LazyLock;

use hlslsmith_harness::artifact::Code;
use hlslsmith_harness::spirv::{ShaderResource, rebound, resources_of};
use hlslsmith_harness::translator::Translator;
use hlslsmith_hlsl::case::{Binding, Case, Pipeline, ResourceKind};
use hlslsmith_hlsl::typed::Checked;
use regex::Regex;

use crate::bindings::moves_names_or_bindings;
use crate::test_case::{Reference, TestCase};

/// Far above any register that a compiler gives out, for the resources that it has dropped.
const UNUSED_REGISTERS: u32 = 1 << 24;
/// More than the buffers of any array.
const UNUSED_RANGE: u32 = 1 << 12;

/// What the source says of the places of its resources. It is empty if our front end does not
/// take the source, which leaves each module as it is.
#[derive(Clone, Debug, Default)]
pub struct Placement(Vec<Declared>);

#[derive(Clone, Debug)]
struct Declared {
    name: String,
    kind: ResourceKind,
    /// As the source has it, or else as DXC would choose.
    binding: Binding,
    /// An index into the pipeline's resources.
    supplier: Option<usize>,
    is_open_in_vulkan: bool,
    has_register: bool,
}

impl Declared {
    /// Some compilers keep the namespaces in a name, and each has its own for the loose globals.
    fn is_called(&self, name: &str) -> bool {
        name.rsplit("::").next() == Some(&self.name)
            || self.name == "$Globals" && ["$Global", "globalParams"].contains(&name)
    }
}

impl Placement {
    pub fn of(case: &Case, checked: &Checked) -> Self {
        let are_moved = case.flags.arguments.iter().any(|flag| moves_names_or_bindings(flag));
        let bound = || checked.resources.iter().filter_map(|it| Some((it, it.binding?)));
        let declared = bound().map(|(resource, binding)| {
            let is_shared = bound().any(|(other, its)| {
                (its.set, its.binding) == (binding.set, binding.binding)
                    && other.ty.kind.register_class() != resource.ty.kind.register_class()
            });
            Declared {
                name: resource.name.clone(),
                kind: resource.ty.kind,
                binding,
                supplier: resource.supplier(&case.pipeline),
                is_open_in_vulkan: !resource.is_bound_explicitly || is_shared || are_moved,
                has_register: resource.has_register,
            }
        });
        Self(declared.collect())
    }

    /// Whether the pipeline calls each resource what the source does, so that its numbers are not
    /// needed to tell which is which.
    pub(crate) fn has_the_names_of(&self, pipeline: &Pipeline) -> bool {
        let is_named = |it: &Declared| {
            it.supplier.is_some_and(|at| pipeline.resources[at].buffer.name == it.name)
        };
        self.0.iter().all(is_named)
    }

    fn only(&self, is_it: impl Fn(&Declared) -> bool) -> Option<&Declared> {
        let mut found = self.0.iter().filter(|it| is_it(it));
        found.next().filter(|_| found.next().is_none())
    }

    /// The module with its descriptors where the pipeline has them, if any may be elsewhere.
    fn of_spirv(&self, words: &[u32], pipeline: &Pipeline) -> Result<Option<Vec<u32>>, String> {
        if !self.0.iter().any(|it| it.is_open_in_vulkan) {
            return Ok(None);
        }
        let mut places = HashMap::new();
        for variable in resources_of(words) {
            let (declared, is_counter) =
                self.identify(&variable).ok_or_else(|| unknown(&variable.name))?;
            if let Some(index) = declared.supplier.filter(|_| declared.is_open_in_vulkan) {
                let Binding { set, binding, counter, .. } = pipeline.resources[index].binding;
                let binding = if is_counter { counter } else { Some(binding) };
                places.extend(binding.map(|binding| (variable.id, [set, binding])));
            }
        }
        Ok(Some(rebound(words, &places)))
    }

    /// The resource that a variable stands for, and whether it is that one's counter.
    fn identify(&self, variable: &ShaderResource) -> Option<(&Declared, bool)> {
        let name = variable.name.as_str();
        let suffixes = [".counter", "@count", "_counter"];
        let owner = name
            .strip_prefix("counter.var.")
            .or(suffixes.iter().find_map(|it| name.strip_suffix(it)));
        let is_of_its_kind = |it: &Declared| {
            variable.kind.map(ResourceKind::descriptor) == Some(it.kind.descriptor())
        };
        let is_at_its_register = |it: &Declared| {
            (it.has_register || !it.is_open_in_vulkan)
                && (it.binding.set, it.binding.binding) == (variable.set, variable.binding)
        };
        let data = |it| (it, false);
        (self.only(|it| it.is_called(name)).map(data))
            .or_else(|| Some((self.only(|it| owner.is_some_and(|name| it.is_called(name)))?, true)))
            .or_else(|| self.only(|it| is_at_its_register(it) && is_of_its_kind(it)).map(data))
            .or_else(|| {
                self.only(|it| is_of_its_kind(it) && it.binding.counter.is_none()).map(data)
            })
    }

    /// The pipeline with the registers that the DXIL has.
    fn for_dxil<'a>(
        &self,
        text: &str,
        pipeline: &'a Pipeline,
    ) -> Result<Cow<'a, Pipeline>, String> {
        let mut adapted = Cow::Borrowed(pipeline);
        if self.0.iter().all(|it| it.has_register) {
            return Ok(adapted);
        }
        let registers = registers(text);
        if let Some((name, _)) =
            registers.iter().find(|it| self.only(|own| own.is_called(it.0)).is_none())
        {
            return Err(unknown(name));
        }
        for declared in self.0.iter().filter(|it| !it.has_register) {
            let Some(index) = declared.supplier else { continue };
            let unused = [0, UNUSED_REGISTERS + UNUSED_RANGE * index as u32];
            let given = registers.iter().find(|(name, _)| declared.is_called(name));
            let binding = &mut adapted.to_mut().resources[index].binding;
            [binding.space, binding.register] = given.map_or(unused, |it| it.1);
        }
        Ok(adapted)
    }

    /// A translation of the DXIL, with its descriptors where those of `pipeline` are translated to.
    pub(crate) fn of_translation(
        &self,
        words: &[u32],
        dxil: &str,
        pipeline: &Pipeline,
    ) -> Result<Vec<u32>, String> {
        let Ok(Cow::Owned(own)) = self.for_dxil(dxil, pipeline) else { return Ok(words.into()) };
        let (from, to) = (Translator::pipeline(&own)?, Translator::pipeline(pipeline)?);
        let mut moves = HashMap::new();
        for (from, to) in
            from.resources.iter().zip(&to.resources).map(|(a, b)| (a.binding, b.binding))
        {
            moves.insert([from.set, from.binding], [to.set, to.binding]);
            moves.extend(from.counter.zip(to.counter).map(|(a, b)| ([from.set, a], [to.set, b])));
        }
        let place = |it: ShaderResource| Some((it.id, *moves.get(&[it.set, it.binding])?));
        Ok(rebound(words, &resources_of(words).into_iter().filter_map(place).collect()))
    }

    /// The pipeline for clang's IR, in which a handle has the name of its resource.
    fn for_llvm_ir<'a>(&self, pipeline: &'a Pipeline) -> Result<Cow<'a, Pipeline>, String> {
        let mut adapted = Cow::Borrowed(pipeline);
        for declared in &self.0 {
            let Some(index) = declared.supplier else { continue };
            if declared.is_open_in_vulkan || !declared.has_register {
                self.only(|it| it.name == declared.name).ok_or_else(|| unknown(&declared.name))?;
                let resource = &mut adapted.to_mut().resources[index];
                resource.buffer.name.clone_from(&declared.name);
                [resource.binding.set, resource.binding.space] = [Binding::UNASSIGNED; 2];
            }
        }
        Ok(adapted)
    }
}

/// The code and the pipeline, so that they fit each other. The error says why they cannot.
pub(crate) fn fitted<'a>(
    code: &'a Code,
    test: &'a TestCase,
) -> Result<(Cow<'a, Code>, Cow<'a, Pipeline>), String> {
    let (placement, pipeline) = (&test.placement, &test.case.pipeline);
    let fitted = match code {
        Code::Spirv(words) => placement.of_spirv(words, pipeline).map(|moved| {
            (
                moved.map_or(Cow::Borrowed(code), |it| Cow::Owned(Code::Spirv(it))),
                Cow::Borrowed(pipeline),
            )
        }),
        Code::Dxil(dxil) => {
            placement.for_dxil(&dxil.text, pipeline).map(|it| (Cow::Borrowed(code), it))
        }
        Code::LlvmIr(_) => placement.for_llvm_ir(pipeline).map(|it| (Cow::Borrowed(code), it)),
    };
    match test.reference {
        Reference::Computed(_) => fitted,
        // The numbers are the file's own, and so no guess of ours.
        _ => Ok(fitted.unwrap_or((Cow::Borrowed(code), Cow::Borrowed(pipeline)))),
    }
}

fn unknown(name: &str) -> String {
    format!("the compiler chose its own bindings, and which resource `{name}` is cannot be told")
}

/// The name, space and register of each resource. DXC's finished DXIL has the names only in the
/// table that its listing begins with.
fn registers(text: &str) -> Vec<(&str, [u32; 2])> {
    static FORMS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        [
            r"(?m)^; (?<name>\S+?) *(?:cbuffer|tbuffer|texture|UAV) .*(?:CB|T|U)\d+ *(?:cb|t|u)(?<first>\d+)(?:,space(?<space>\d+))? *(?:\d+|unbounded)$",
            r#"(?m)^!\d+ = !\{i32 \d+, [^!]*, !"(?<name>[^"]+)", i32 (?<space>\d+), i32 (?<first>\d+), i32 "#,
        ]
        .map(|pattern| Regex::new(pattern).expect("a valid pattern"))
    });
    let found = FORMS.iter().flat_map(|form| form.captures_iter(text));
    let register = |found: regex::Captures<'_>| {
        let number = |group| found.name(group).map_or(Some(0), |it| it.as_str().parse().ok());
        Some((&text[found.name("name")?.range()], [number("space")?, number("first")?]))
    };
    found.filter_map(register).collect()
}
