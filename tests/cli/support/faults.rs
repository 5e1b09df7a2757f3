//! Real compilers and drivers behind wrappers that inject a fault.

use serde_json::json;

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

/// Uses at least [`BURNT_SECONDS`] of CPU time on any program, however fast or busy the machine is.
pub const BURNS_CPU: &str =
    "python3 -c 'import time\nwhile time.process_time() < 0.3: pass'; compile";
pub const BURNT_SECONDS: f64 = 0.3;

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

    /// Adds a device that is lavapipe behind `driver.c`, which says what a `fault` can be. Lines
    /// that are configured next belong to it.
    pub fn driver(&self, name: &str, fault: &str) -> &Self {
        self.write("driver.c", include_str!("driver.c"));
        self.tool("cc", &format!("-shared -fPIC -D{fault} driver.c -o {name}.so -ldl"));
        let library = self.path(&format!("{name}.so"));
        let icd = json!({ "library_path": library, "api_version": "1.3.0" });
        self.write(
            &format!("{name}.json"),
            json!({ "file_format_version": "1.0.0", "ICD": icd }).to_string(),
        );
        let (real, log) =
            (installed("conda/lib/libvulkan_lvp.so"), self.path(&format!("{name}.log")));
        self.configure(&format!(
            "[devices.{name}]\nicd = '{name}.json'\nenvironment = {{ REAL_DRIVER = {real:?}, MODULE_LOG = {log:?} }}"
        ))
    }

    /// A cache folder like the real one, whose DXIL translator goes on to run `script`.
    pub fn cache_with_translator(&self, script: &str) -> std::path::PathBuf {
        let (cache, tools) = (self.path("cache"), installed("conda/bin").display().to_string());
        let real = installed("vkd3d");
        std::fs::create_dir_all(cache.join("vkd3d")).unwrap();
        let entries = |folder: &std::path::Path| {
            std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path())
        };
        let link = |path: &std::path::Path, to: &std::path::Path| {
            std::os::unix::fs::symlink(path, to.join(path.file_name().unwrap())).unwrap()
        };
        entries(real.parent().unwrap())
            .filter(|path| *path != real)
            .for_each(|path| link(&path, &cache));
        entries(&real)
            .filter(|path| !path.ends_with("vkd3d-compiler"))
            .for_each(|path| link(&path, &cache.join("vkd3d")));
        let real = real.join("vkd3d-compiler").display().to_string();
        let script = format!(
            "#!/bin/sh\nPATH='{tools}':$PATH\n'{real}' \"$@\" || exit\n[ -f shader.spv ] || exit 0\n{script}\n"
        );
        self.write("translator.txt", script)
            .tool("install", "translator.txt cache/vkd3d/vkd3d-compiler");
        cache
    }

    /// How many modules have reached a [`Self::driver`].
    pub fn modules_sent_to(&self, name: &str) -> usize {
        std::fs::read(self.path(&format!("{name}.log"))).map_or(0, |log| log.len())
    }
}
