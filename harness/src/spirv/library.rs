//! SPIRV-Tools' validator, loaded in a worker. The declarations follow `libspirv.h`.

use std::{
    ffi::{CStr, CString, c_char, c_int, c_void},
    path::PathBuf,
    ptr,
};

use libloading::Library;

use super::validator::TARGET_ENVIRONMENT;
use crate::worker::Service;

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

pub(crate) struct ValidatorLibrary {
    context: Handle,
    options: Handle,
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
            let options = library.get::<CreateOptions>(b"spvValidatorOptionsCreate")?();
            library.get::<SetOption>(b"spvValidatorOptionsSetScalarBlockLayout")?(options, true);
            let context = library.get::<CreateContext>(b"spvContextCreate")?(environment);
            let validate = *library.get(b"spvValidateWithOptions")?;
            let destroy_diagnostic = *library.get(b"spvDiagnosticDestroy")?;
            Ok(Self { context, options, validate, destroy_diagnostic, _library: library })
        }
    }
}

impl Service for ValidatorLibrary {
    const NAME: &str = "validator";
    type Setup = PathBuf;
    type Request = Vec<u32>;
    type Response = Result<(), String>;

    fn start(path: PathBuf) -> Result<Self, String> {
        // SAFETY: the wrong library can harm only this worker.
        unsafe { Self::load(path) }.map_err(|error| error.to_string())
    }

    fn handle(&mut self, words: Vec<u32>) -> Self::Response {
        let binary = Binary { words: words.as_ptr(), count: words.len() };
        let mut diagnostic = ptr::null_mut();
        // SAFETY: the handles live as long as `self`, and the message is copied before it is freed.
        unsafe {
            let status = (self.validate)(self.context, self.options, &binary, &mut diagnostic);
            let message = diagnostic.as_ref().map(|diagnostic| CStr::from_ptr(diagnostic.message));
            let message = message.unwrap_or_default().to_string_lossy().into_owned();
            (self.destroy_diagnostic)(diagnostic);
            if status == 0 { Ok(()) } else { Err(message) }
        }
    }
}
