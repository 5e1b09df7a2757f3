//! The frames of a stack dump.

use std::{collections::BTreeMap, path::Path};

use super::symbols::Symbols;
use crate::text::{find, pattern};

const FUNCTIONS_KEPT: usize = 5;
/// A dump stops at 256 frames. Compiling a shader takes far fewer, unless it recurses.
const DEEP: usize = 250;
/// The frames of such a dump that may belong to the last call, and not to the recursion.
const UNSETTLED: usize = 64;

/// The function of each frame, the innermost first. None if it is the system's or has no name.
pub(super) fn frames(log: &str) -> Vec<Option<String>> {
    let frame = pattern!(r"(?m)(?:#\d+ |^\d+ +\S+ +)0x[0-9a-f]+ +(?:in )?(.*)");
    let in_file = pattern!(r"^\((.+)\+0x([0-9a-f]+)\)(?: \(BuildId: \w+\))?$");
    let of_system =
        pattern!(r"/lib(?:c|m|pthread|gcc_s|asan|clang_rt\.asan[\w-]*|stdc\+\+|c\+\+(?:abi)?)\.so");
    // AddressSanitizer goes on to say where the memory came from.
    let of_sanitiser = pattern!(r"(?m)^==\d+==ERROR: AddressSanitizer(?s:.*?)((?:^ +#\d+ .*\n)+)");
    let log = find(of_sanitiser, log).unwrap_or(log);
    let mut follows_system = true;
    let name = |text: &str| {
        // With source lines, the sanitiser's own functions show no library.
        let is_system = of_system.is_match(text)
            || text.contains("sanitizer_common")
            || text.contains("/asan/");
        let may_be_signalled = std::mem::replace(&mut follows_system, is_system);
        let Some(place) = in_file.captures(text) else {
            return function_name(text).filter(|_| !is_system);
        };
        let symbols = (!is_system).then(|| Symbols::of(Path::new(&place[1])))??;
        let address = u64::from_str_radix(&place[2], 16).ok()?;
        // A return address may lie just past its function; that of a fault lies within.
        let signalled = may_be_signalled.then(|| symbols.function_at(address)).flatten();
        function_name(&signalled.or_else(|| symbols.function_at(address.checked_sub(1)?))?)
    };
    frame.captures_iter(log).map(|frame| frame.extract::<1>().1[0]).map(name).collect()
}

pub(super) fn innermost(frames: &[Option<String>]) -> Vec<String> {
    let reporting = pattern!(
        r"(?x) StackTrace | CrashRecovery | Process::Exit | LLVMErrorHandler | report_fatal_error
        | reportFatal | report_bad_alloc | llvm_unreachable | llvm_(?:cast_)?assert | reportGISel
        | ^(?:abort|raise|gsignal|_start)$ | ^__"
    );
    let mut names: Vec<_> = frames.iter().flatten().cloned().collect();
    // Handlers nest when reporting a crash fails in its turn.
    let handlers =
        names.iter().rposition(|name| name.contains("Signal")).map_or(0, |last| last + 1);
    names.drain(..handlers);
    names.retain(|name| !reporting.is_match(name));
    names.dedup();
    names.truncate(FUNCTIONS_KEPT);
    names
}

/// The functions that keep calling each other, if the stack is that deep.
pub(super) fn recursion(frames: &[Option<String>]) -> Option<Vec<String>> {
    let mut calls = BTreeMap::<&String, usize>::new();
    for name in frames.get(UNSETTLED..DEEP)?.iter().flatten() {
        *calls.entry(name).or_default() += 1;
    }
    let recurring = calls.into_iter().filter(|&(_, count)| count > 2).map(|(name, _)| name.clone());
    Some(Vec::from_iter(recurring.take(FUNCTIONS_KEPT))).filter(|names| !names.is_empty())
}

/// The qualified name alone, without result, template arguments or parameters.
pub(super) fn function_name(signature: &str) -> Option<String> {
    let mut depth = 0;
    let outside_brackets = |&character: &char| {
        depth += i32::from(character == '<') - i32::from(character == '>');
        depth <= 0 && character != '>'
    };
    let signature = pattern!(r"(?:\(anonymous namespace\)|\{anonymous\})::|\[abi:\w+\]")
        .replace_all(signature, "");
    let signature = pattern!(r"\boperator(?:\(\)|[^\w(]+)").replace_all(&signature, "operator");
    let plain: String = signature.chars().filter(outside_brackets).collect();
    find(pattern!(r"^(?:[^(]*[ *&])?([\w:~]+)\("), &plain)
        .or_else(|| find(pattern!(r"^([A-Za-z_][\w:~]*)(?: |$)"), &plain))
        .map(String::from)
}

#[test]
fn a_signature_is_cut_down_to_its_name() {
    for (signature, name) in [
        ("bool llvm::is<a (*)(b), c<d>>(int) /src/a.h:1:2", "llvm::is"),
        ("(anonymous namespace)::SROA::run(llvm::Function&) SROA.cpp:0:0", "SROA::run"),
        ("const llvm::Use *llvm::User::use(unsigned int) const", "llvm::User::use"),
        ("T& {anonymous}::List<T>::operator[](size_t) [with T = int]", "List::operator"),
        ("llvm::operator<<(llvm::raw_ostream&, int)", "llvm::operator"),
        ("llvm::name[abi:cxx11]()", "llvm::name"),
        ("main", "main"),
    ] {
        assert_eq!(function_name(signature).as_deref(), Some(name));
    }
}
