//! Real compilers behind wrappers that inject a fault.

use super::{Project, installed};

/// Scripts for [`Project::wrapper`]. Each goes wrong only on a program that multiplies.
pub const ALTERS_AN_INSTRUCTION: &str = "compile && edit 's/OpIMul/OpISub/'";
pub const EMITS_INVALID_SPIRV: &str = "compile && edit 's/OpIMul/OpFMul/'";
pub const CRASHES: &str = "multiplies && kill -SEGV $$; compile";
pub const NEVER_RETURNS: &str = "while multiplies; do :; done; compile";
pub const REJECTS: &str =
    "multiplies && echo 'source.hlsl:1:1: error: no products' >&2 && exit 1; compile";
/// The loop holds a store, since a driver may remove one that does nothing.
pub const EMITS_AN_ENDLESS_LOOP: &str = "compile && edit '/OpIMul/,/OpStore/ s/OpStore.*/\
    OpBranch %head %head = OpLabel & OpLoopMerge %exit %head None OpBranch %head %exit = OpLabel/'";

impl Project {
    /// Adds a compiler that is a shell script. There `compile` runs glslang, the quickest real
    /// compiler that is a program, `edit` applies sed to the disassembly of its output, and
    /// `multiplies` tests the source.
    pub fn wrapper(&self, name: &str, kind: &str, script: &str) -> &Self {
        let tools = installed("conda/bin").display().to_string();
        let script = format!(
            r#"#!/bin/sh
PATH='{tools}':$PATH
[ -f source.hlsl ] || exit 1
compile() {{ glslang -D -V --target-env vulkan1.3 -S comp -e main -o output.bin source.hlsl; }}
edit() {{ spirv-dis output.bin | sed "$1" >edited && spirv-as --target-env vulkan1.3 -o output.bin edited; }}
multiplies() {{ grep -q '[*]' source.hlsl; }}
{script}
"#
        );
        // Another test's fork could hold open a file that this process wrote, and it would not run.
        self.write(&format!("{name}.txt"), script);
        self.tool("install", &format!("{name}.txt {name}.sh"));
        self.configure(&format!("[compilers.{name}]\nkind = '{kind}'\npath = '{name}.sh'"))
    }
}
