//! What a compiler engineer reads first.

use crate::compiler::{CompileOptions, Compiler, Error, Kind, Shader};

const VIEWS: [(&str, &[&str]); 2] = [
    ("front-end.ll", &["-Xclang", "-emit-llvm", "-Xclang", "-disable-llvm-passes"]),
    ("optimised.ll", &["-Xclang", "-emit-llvm"]),
];

impl Compiler {
    /// clang's intermediate code by file name, as far as it gets. Other compilers show none.
    pub fn evidence(&self, shader: &Shader) -> Result<Vec<(String, String)>, Error> {
        let mut files = Vec::new();
        for (name, flags) in VIEWS.iter().filter(|_| self.kind() == Kind::Clang) {
            let product = self.run(shader, &CompileOptions::with_flags(flags))?.product;
            let text = product.ok().and_then(|bytes| String::from_utf8(bytes).ok());
            files.extend(text.map(|text| (name.to_string(), text)));
        }
        Ok(files)
    }
}
