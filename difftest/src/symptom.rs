//! Messages without what varies between two programs that meet the same fault.

use std::sync::LazyLock;

use hlslsmith_hlsl::typed::{AtomicOp, Intrinsic};
use regex::{Captures, Regex};

const MAX_LENGTH: usize = 160;

/// Applied in order.
const GENERALISATIONS: &[(&str, &str)] = &[
    // Where it happened: `source.hlsl:3:7: error: `, `error: line 12: `, `(in function: main)`.
    (r"^\S*:\d+(:\d+)?: ", ""),
    (r"^((fatal )?error|line \d+): ", ""),
    (r"^line \d+: ", ""),
    (r" \(in function: [^)]*\)", ""),
    (r"\[VUID[^\]]*\] ", ""),
    // A machine instruction is known by its opcode.
    (
        r"(unable to legalize instruction|cannot select):.*?\b(G_[A-Z_]+)\b.*?(intrinsic\([^)]*\)).*",
        "$1 $2 $3",
    ),
    (r"(unable to legalize instruction|cannot select):.*?\b(G_[A-Z_]+)\b.*", "$1 $2"),
    // Which signal a memory error ends in is luck.
    (r"\bSIG(SEGV|BUS|ABRT|ILL)\b", "fatal signal"),
    // Ids, names and types.
    (r"\bdecl \w+", "decl _"),
    (r" \(vector of [^)]*\)", ""),
    (r" \(aka '[^']*'\)", ""),
    // An operator and the name of a function are kept, by way of quotes that the next rule passes over.
    (r"'([^\w\s']{1,3})'", "`$1`"),
    (r"(call to|function|intrinsic) '(\w+)'", "$1 `$2`"),
    (r"'[^' ]+( [^' ]+)*'", "_"),
    (r"\d+\[%[^\]]*\]|%\w+", "_"),
    (r"\b(0x[0-9a-fA-F]*|\d+(\.\d+)*)\b", "N"),
    (r"\s+", " "),
];

pub fn symptom(message: &str) -> String {
    static RULES: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
        let compile = |&(pattern, with)| (Regex::new(pattern).expect("a valid pattern"), with);
        GENERALISATIONS.iter().map(compile).collect()
    });
    let first_line = message.lines().find(|line| !line.trim().is_empty()).unwrap_or_default();
    let general =
        RULES.iter().fold(without_own_callee(first_line.trim()), |text, (pattern, with)| {
            pattern.replace_all(&text, *with).into_owned()
        });
    general.trim_end_matches([' ', '.', ':']).chars().take(MAX_LENGTH).collect()
}

/// What a program calls its own functions says nothing of the fault.
fn without_own_callee(line: &str) -> String {
    static CALL: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"call to '(\w+)'").expect("a valid pattern"));
    let general = CALL.replace(line, |call: &Captures| {
        let is_built_in =
            call[1].parse::<Intrinsic>().is_ok() || AtomicOp::of_function(&call[1]).is_some();
        if is_built_in { call[0].to_owned() } else { "call to _".into() }
    });
    general.into_owned()
}

#[cfg(test)]
mod tests {
    use super::symptom;

    #[test]
    fn ids_types_and_places_are_left_out() {
        for (message, expected) in [
            ("no matching function for call to 'helper7'", "no matching function for call to _"),
            (
                "unable to legalize instruction: %48:viid(<6 x s1>) = G_ICMP intpred(ne), %44:viid(<6 x s32>)",
                "unable to legalize instruction G_ICMP",
            ),
            (
                "block <ID> 101 branches to the selection construct\n  %101 = OpLabel",
                "block <ID> N branches to the selection construct",
            ),
            (
                "source.hlsl:3:7: error: invalid argument type 'bool2x2' (aka 'matrix<bool, 2, 2>') to unary expression",
                "invalid argument type _ to unary expression",
            ),
            (
                "binary operator '|=' over matrix type unimplemented",
                "binary operator `|=` over matrix type unimplemented",
            ),
            ("no matching function for call to 'mul'", "no matching function for call to `mul`"),
            (
                "[VUID-StandaloneSpirv-None-10684] Invalid explicit layout.",
                "Invalid explicit layout",
            ),
        ] {
            assert_eq!(symptom(message), expected);
        }
    }
}
