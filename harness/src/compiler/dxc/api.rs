//! The little of `dxcapi.h` that we use.

use std::{
    ffi::c_void,
    path::Path,
    ptr::{self, NonNull},
};

use libloading::Library;

use super::backtrace;
use crate::compiler::job::LibraryOutput;

type Raw = *mut c_void;
type Status = i32;

#[repr(C)]
struct Guid(u32, u16, u16, [u8; 8]);

const COMPILER_CLASS: Guid =
    Guid(0x73e22d93, 0xe6ce, 0x47f3, 0xb5bf_f066_4f39_c1b0_u64.to_be_bytes());
/// `IDxcCompiler3`.
const COMPILER: Guid = Guid(0x228b4687, 0x5a6a, 0x4730, 0x900c_9702_b220_3f54_u64.to_be_bytes());
/// `IDxcResult`.
const RESULT: Guid = Guid(0x58346cda, 0xdde7, 0x4497, 0x9461_6f87_af5e_0659_u64.to_be_bytes());
const OPTIMIZER_CLASS: Guid =
    Guid(0xae2cd79f, 0xcc22, 0x453f, 0x9b6b_b124_e7a5_204c_u64.to_be_bytes());
/// `IDxcOptimizer`.
const OPTIMIZER: Guid = Guid(0x25740e2e, 0x9cba, 0x401b, 0x9119_4fb4_2f39_f270_u64.to_be_bytes());
const UTILS_CLASS: Guid = Guid(0x6245d6af, 0x66e0, 0x48fd, 0x80b4_4d27_1796_748c_u64.to_be_bytes());
/// `IDxcUtils`.
const UTILS: Guid = Guid(0x4605c4cb, 0x2019, 0x492a, 0xada4_65f2_0bb7_d67f_u64.to_be_bytes());

// Places in the tables of methods. The first three are those of `IUnknown`.
const RELEASE: usize = 2;
const COMPILE: usize = 3;
const DISASSEMBLE: usize = 4;
const RUN_OPTIMIZER: usize = 5;
const CREATE_BLOB: usize = 6;
const GET_STATUS: usize = 3;
const GET_RESULT: usize = 4;
const GET_ERROR_BUFFER: usize = 5;
const GET_BUFFER_POINTER: usize = 3;
const GET_BUFFER_SIZE: usize = 4;

/// `DxcBuffer`.
#[repr(C)]
struct Buffer {
    start: *const u8,
    size: usize,
    code_page: u32,
}

const UTF_8: u32 = 65001;

type CreateInstance = unsafe extern "C" fn(&Guid, &Guid, &mut Raw) -> Status;
type Compile =
    unsafe extern "C" fn(Raw, &Buffer, *const *const u32, u32, Raw, &Guid, &mut Raw) -> Status;
type Disassemble = unsafe extern "C" fn(Raw, &Buffer, &Guid, &mut Raw) -> Status;
type RunOptimizer =
    unsafe extern "C" fn(Raw, Raw, *const *const u32, u32, *mut Raw, &mut Raw) -> Status;
type CreateBlob = unsafe extern "C" fn(Raw, *const u8, u32, u32, &mut Raw) -> Status;
type Getter<T> = unsafe extern "C" fn(Raw) -> T;
type Filler<T> = unsafe extern "C" fn(Raw, &mut T) -> Status;

pub(super) struct Api {
    compiler: Object,
    create: CreateInstance,
    /// Last, so that it is unloaded after the object that it made.
    _library: Library,
}

impl Api {
    pub fn load(path: &Path) -> Result<Self, String> {
        // SAFETY: this is a worker, which exists to run foreign code. The signature is the header's.
        unsafe {
            let library =
                backtrace::load_and_watch_throws(path).map_err(|error| error.to_string())?;
            let create: CreateInstance =
                *library.get(b"DxcCreateInstance").map_err(|e| e.to_string())?;
            let compiler = Object::from(|out| create(&COMPILER_CLASS, &COMPILER, out));
            Ok(Self {
                compiler: compiler.ok_or("it has no IDxcCompiler3")?,
                create,
                _library: library,
            })
        }
    }

    pub fn compile(&self, source: &str, arguments: &[String]) -> LibraryOutput {
        let wide = widen(arguments);
        let pointers: Vec<_> = wide.iter().map(|argument| argument.as_ptr()).collect();
        let source = Buffer { start: source.as_ptr(), size: source.len(), code_page: UTF_8 };
        // SAFETY: each method is called on an object of its interface, with the header's signature.
        unsafe {
            let (compile, this) = (self.compiler.method::<Compile>(COMPILE), self.compiler.raw());
            let (list, count) = (pointers.as_ptr(), pointers.len() as u32);
            output_of(|out| compile(this, &source, list, count, ptr::null_mut(), &RESULT, out))
        }
    }

    pub fn disassemble(&self, container: &[u8]) -> LibraryOutput {
        let container = Buffer { start: container.as_ptr(), size: container.len(), code_page: 0 };
        // SAFETY: as in `compile`.
        unsafe {
            let disassemble = self.compiler.method::<Disassemble>(DISASSEMBLE);
            output_of(|out| disassemble(self.compiler.raw(), &container, &RESULT, out))
        }
    }

    pub fn optimise(&self, module: &[u8], passes: &[String]) -> LibraryOutput {
        let wide = widen(passes);
        let pointers: Vec<_> = wide.iter().map(|pass| pass.as_ptr()).collect();
        // SAFETY: as in `compile`.
        let printed = || unsafe {
            let utils = Object::from(|out| (self.create)(&UTILS_CLASS, &UTILS, out))?;
            let optimizer = Object::from(|out| (self.create)(&OPTIMIZER_CLASS, &OPTIMIZER, out))?;
            let create_blob = utils.method::<CreateBlob>(CREATE_BLOB);
            let module = Object::from(|out| {
                create_blob(utils.raw(), module.as_ptr(), module.len() as u32, 0, out)
            })?;
            let run = optimizer.method::<RunOptimizer>(RUN_OPTIMIZER);
            let (list, count) = (pointers.as_ptr(), pointers.len() as u32);
            let text = Object::from(|out| {
                run(optimizer.raw(), module.raw(), list, count, ptr::null_mut(), out)
            })?;
            Some(text.bytes())
        };
        (printed(), String::new())
    }
}

/// `wchar_t` has 32 bits here.
fn widen(strings: &[String]) -> Vec<Vec<u32>> {
    strings.iter().map(|string| string.chars().map(u32::from).chain([0]).collect()).collect()
}

/// # Safety
/// `call` must leave its argument null or make it a new `IDxcResult`.
unsafe fn output_of(call: impl FnOnce(&mut Raw) -> Status) -> LibraryOutput {
    let mut status = 0;
    // SAFETY: each method is called on an object of its interface, with the header's signature.
    unsafe {
        let Some(result) = Object::from(|out| {
            status = call(out);
            status
        }) else {
            return (None, format!("Internal compiler error: status {status:#x}\n"));
        };
        result.method::<Filler<Status>>(GET_STATUS)(result.raw(), &mut status);
        let blob = |getter| {
            let blob = Object::from(|out| result.method::<Filler<Raw>>(getter)(result.raw(), out));
            blob.map(|blob| blob.bytes()).unwrap_or_default()
        };
        let messages = String::from_utf8_lossy(&blob(GET_ERROR_BUFFER)).replace('\0', "");
        ((status >= 0).then(|| blob(GET_RESULT)), messages)
    }
}

/// A counted reference to a COM object.
struct Object(NonNull<c_void>);

impl Object {
    /// # Safety
    /// `create` must leave its argument null or make it a new reference.
    unsafe fn from(create: impl FnOnce(&mut Raw) -> Status) -> Option<Self> {
        let mut raw = ptr::null_mut();
        create(&mut raw);
        NonNull::new(raw).map(Self)
    }

    fn raw(&self) -> Raw {
        self.0.as_ptr()
    }

    /// # Safety
    /// `F` must be the type of the method at `place`.
    unsafe fn method<F: Copy>(&self, place: usize) -> F {
        // SAFETY: an object begins with a pointer to its table of methods.
        unsafe { *self.0.cast::<*const F>().read().add(place) }
    }

    /// # Safety
    /// The object must be an `IDxcBlob`.
    unsafe fn bytes(&self) -> Vec<u8> {
        // SAFETY: a blob owns that many bytes at its pointer, which is null if it is empty.
        unsafe {
            let start = self.method::<Getter<*const u8>>(GET_BUFFER_POINTER)(self.raw());
            let size = self.method::<Getter<usize>>(GET_BUFFER_SIZE)(self.raw());
            if start.is_null() {
                Vec::new()
            } else {
                std::slice::from_raw_parts(start, size).to_vec()
            }
        }
    }
}

impl Drop for Object {
    fn drop(&mut self) {
        // SAFETY: every object has this method, and the reference is ours.
        unsafe { self.method::<Getter<u32>>(RELEASE)(self.raw()) };
    }
}
