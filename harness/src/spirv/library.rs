//! SPIRV-Tools' validator and assembler, loaded in a worker. The declarations follow `libspirv.h`.

use std::{
    ffi::{CStr, CString, c_char, c_int, c_void},
    path::PathBuf,
    ptr,
};

use libloading::Library;
use serde::{Deserialize, Serialize};

use crate::worker::Service;

pub(super) const TARGET_ENVIRONMENT: &str = "vulkan1.3";

type Handle = *mut c_void;

#[repr(C)]
struct Binary {
    words: *const u32,
    count: usize,
}

#[repr(C)]
struct Diagnostic {
    position: [usize; 3],
    message: *const c_char,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Request {
    Validate { words: Vec<u32>, before_legalisation: bool },
    Assemble(String),
}

pub(crate) struct ValidatorLibrary {
    context: Handle,
    options: Handle,
    lenient_options: Handle,
    assemble: unsafe extern "C" fn(
        Handle,
        *const u8,
        usize,
        &mut *mut Binary,
        *mut *mut Diagnostic,
    ) -> c_int,
    destroy_binary: unsafe extern "C" fn(*mut Binary),
    validate: unsafe extern "C" fn(Handle, Handle, &Binary, &mut *mut Diagnostic) -> c_int,
    destroy_diagnostic: unsafe extern "C" fn(*mut Diagnostic),
    _library: Library,
}

impl ValidatorLibrary {
    /// # Safety
    /// `path` must be SPIRV-Tools' shared library.
    unsafe fn load(path: PathBuf) -> Result<Self, Box<dyn std::error::Error>> {
        type ParseEnvironment = unsafe extern "C" fn(*const c_char, &mut c_int) -> bool;
        type CreateContext = unsafe extern "C" fn(c_int) -> Handle;
        type CreateOptions = unsafe extern "C" fn() -> Handle;
        type SetOption = unsafe extern "C" fn(Handle, bool);
        let (name, mut environment) = (CString::new(TARGET_ENVIRONMENT)?, 0);
        unsafe {
            let library = Library::new(path)?;
            if !library.get::<ParseEnvironment>(b"spvParseTargetEnv")?(
                name.as_ptr(),
                &mut environment,
            ) {
                return Err(format!("this SPIRV-Tools is too old for {TARGET_ENVIRONMENT}").into());
            }
            let create_options = library.get::<CreateOptions>(b"spvValidatorOptionsCreate")?;
            let [options, lenient_options] = [create_options(), create_options()];
            for options in [options, lenient_options] {
                library.get::<SetOption>(b"spvValidatorOptionsSetScalarBlockLayout")?(
                    options, true,
                );
            }
            library.get::<SetOption>(b"spvValidatorOptionsSetBeforeHlslLegalization")?(
                lenient_options,
                true,
            );
            Ok(Self {
                context: library.get::<CreateContext>(b"spvContextCreate")?(environment),
                options,
                lenient_options,
                assemble: *library.get(b"spvTextToBinary")?,
                destroy_binary: *library.get(b"spvBinaryDestroy")?,
                validate: *library.get(b"spvValidateWithOptions")?,
                destroy_diagnostic: *library.get(b"spvDiagnosticDestroy")?,
                _library: library,
            })
        }
    }
}

impl Service for ValidatorLibrary {
    const NAME: &str = "validator";
    type Setup = PathBuf;
    type Request = Request;
    /// The words that were assembled, if any, or the reason for a refusal.
    type Response = Result<Vec<u32>, String>;

    fn start(path: PathBuf) -> Result<Self, String> {
        // SAFETY: the wrong library can harm only this worker.
        unsafe { Self::load(path) }.map_err(|error| error.to_string())
    }

    fn handle(&mut self, request: Request) -> Self::Response {
        let (mut diagnostic, mut assembled) = (ptr::null_mut(), ptr::null_mut());
        // SAFETY: the handles live as long as `self`, and the answers are copied before they are freed.
        unsafe {
            let status = match request {
                Request::Validate { words, before_legalisation } => {
                    let options =
                        if before_legalisation { self.lenient_options } else { self.options };
                    let binary = Binary { words: words.as_ptr(), count: words.len() };
                    (self.validate)(self.context, options, &binary, &mut diagnostic)
                }
                Request::Assemble(text) => (self.assemble)(
                    self.context,
                    text.as_ptr(),
                    text.len(),
                    &mut assembled,
                    &mut diagnostic,
                ),
            };
            let words = assembled
                .as_ref()
                .map(|it| std::slice::from_raw_parts(it.words, it.count).to_vec());
            let message = diagnostic.as_ref().map(|diagnostic| CStr::from_ptr(diagnostic.message));
            let message = message.unwrap_or_default().to_string_lossy().into_owned();
            (self.destroy_diagnostic)(diagnostic);
            (self.destroy_binary)(assembled);
            if status == 0 { Ok(words.unwrap_or_default()) } else { Err(message) }
        }
    }
}
