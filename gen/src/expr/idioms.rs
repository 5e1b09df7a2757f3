//! What optimisers look for, spelt with plain operators. Each is only the centre of a cloud of
//! expressions: see `idiom`.
//!
//! `x`, `y` and `z` are values, and `C` and `D` any constants. For a width `W`: `K` and `L` are shift
//! counts, `S` is `W - 1`, `P` is `1 << K`, `M` is `P - 1`, `H` is the top bit and `A` is all bits.
//! `s` and `u` read a value as signed and as unsigned, `w` widens it, `n` narrows it again, `h` cuts
//! it to half its width and extends it, and `b` makes a number of a test.

use std::sync::LazyLock;

use hlslsmith_hlsl::syntax::{Declaration, Expr, StmtKind};

pub static TESTS: LazyLock<Vec<Expr>> = LazyLock::new(|| {
    parsed(&[
        // Overflow.
        "x + y < x; x + C < x; x + C > C; x - y > x; x > ~y; x > A - y; x * C / C == x",
        "x > A / C; w(x) + w(y) > A; w(x) * w(y) > A; w(x) * w(y) >> W != 0; w(s(x)) + w(s(y)) + H > A",
        "s((x ^ (x + y)) & (y ^ (x + y))) < 0; s((x ^ y) & (x ^ (x - y))) < 0; x << K >> K == x",
        // Ranges.
        "x >= C && x <= D; x < C || x > D; x - C < D; x + C < D; s(x) >= 0 && s(x) < s(y & M)",
        "x == C || x == C + 1; x != C && x != (C ^ P); x == C || x == D || x < K; x + P < P + P",
        "x < C && x < D; x == 0 || y <= x - 1; x != 0 && y < x; h(x) == x; min(x, C) < D; max(x, y) == x",
        // A comparison through an operation.
        "x / C < D; x / K == L; s(x) / C > D; x % C == 0; x % P == K; x * C == D; x * K < L",
        "x >> K < C; s(x) >> K > C; x << K < C; x << K == y << K; x >> K == y >> K; C >> x == D; 1 << x < C",
        "(x ^ C) < D; (x ^ H) < (y ^ H); ~x < ~y; ~x < C; C - x < D; -x < C; x + z < y + z; x - y < 0",
        "(x | C) < D; (x | y) == x; (x & C) > D; (x >> K & C) == D; (x << K & C) != 0; h(x) < C; w(x) < w(y) + C",
        // Bits.
        "(x & (x - 1)) == 0; x != 0 && (x & (x - 1)) == 0; (x & -x) == x; (x ^ (x - 1)) > x - 1",
        "(x & M) == x; (x & ~M) == 0; (x & C) == C; (x & 1 << y) != 0; (x & H) != 0; s(x ^ y) < 0",
        "(x & C) == 0 && (x & D) == 0; (x & C) == C || (x & D) != 0; (x & C) == (y & C) && (x & D) == D",
        "x == 0 && y == 0; s(x) < 0 || s(y) < 0; (x | y) < P; countbits(x) == 1; firstbitlow(x) > K",
        // Tests of tests.
        "x < y == y < z; b(x < y) + b(x < z) > 1; (x < y ? C : D) == C; (x < C ? x : y) < D; !(x < y) && !(y < x)",
    ])
});

pub static VALUES: LazyLock<Vec<Expr>> = LazyLock::new(|| {
    parsed(&[
        // Choices that amount to an intrinsic.
        "x < y ? x : y; x > C ? x : C; x < C ? C - 1 : x; x < C ? C : x > D ? D : x; min(max(x, C), D)",
        "s(x) < 0 ? -x : x; s(x) > 0 ? -x : x; (x ^ s(x) >> S) - (s(x) >> S); (x + (s(x) >> S)) ^ s(x) >> S",
        "x > y ? x - y : y - x; x > y ? x - y : 0; x > C ? x - C : 0; max(x, y) - y; x + y < x ? A : x + y",
        "x + min(y, ~x); b(x > y) - b(x < y); x < y ? A : b(x != y); s(x) >> S | -x >> S; max(~x, ~y)",
        "min(min(x, C), D); max(min(x, y), x); min(x + C, D); x < y ? ~x : ~y; x == 0 ? W : firstbitlow(x)",
        // Choices that amount to arithmetic.
        "s(x) < 0 ? A : 0; s(x) < 0 ? C : D; x < y ? C + 1 : C; x < y ? P : 0; x == C ? C : x; x == y ? x : y",
        "(x & P) == 0 ? y : y | 1 << L; (x & P) != 0 ? x ^ P : x; (x & P) == 0 ? C : C + P; x < y ? z + C : z",
        "x < y ? z + x : z - x; (x < y ? C : D) + K; z / (x < y ? P : K); x * b(y < z); x & -b(y < z)",
        "b(x < y) ^ 1; b(x < y) + A; b(x < C) & b(x > D); b((x & P) != 0); b(x < y) << K; x == 0 ? 0 : x * y",
        // Rotates and fields.
        "x << K | x >> W - K; x << (y & S) | x >> (-y & S); x << K | y >> W - K; x << y | x >> W - y",
        "x << K >> L; s(x << K) >> L; x >> K << L; x << K << L; s(x) >> K >> L; x >> K & M; (x & C) >> K",
        "(x + C) << K; ((x >> K) + y) << K; (x << K) + (y << K); x & ~(M << L) | (y & M) << L; C << x + K",
        "((x & M) ^ P / 2) - P / 2; (1 << x) - 1 & y; A >> x & y; (x & M) << W - K | x >> K; ~(s(~x) >> K)",
        "x >> 24 | x >> 8 & 65280 | (x & 65280) << 8 | x << 24; (x & C) << 1 | x >> 1 & C",
        // Bits.
        "x & (x - 1); x & -x; x | (x + 1); (x & z) | (y & ~z); (x ^ y) & z ^ y; (x & y) + (x | y)",
        "(x ^ y) + 2 * (x & y); (x & y) + ((x ^ y) >> 1); (x | y) - (x & y); (x & ~y) | (~x & y); ~(~x & y)",
        "(x | C) & D; (x ^ C) & D; (x & C) | (x & D); (x | C) ^ (y | D); (x + C) & M; (x ^ C) + D; (x | C) + D",
        "~x + 1; ~(x + C); C - ~x; x - (x & y); (x + M) & ~M; (x ^ H) + C; (x & C) + 1 + (y | ~C); -(x >> S)",
        "(x & y) | (y & z) | (x & z); (x ^ y) | (y ^ z ^ x); (~x | y) ^ (x | ~y); countbits(x & M); S - firstbithigh(x | 1)",
        // Division by constants.
        "x / C / D; s(x) / K / L; x * K / L; (x << K) / P; (x >> K) / C; x - x / C * C; x / C * C; s(x) / P",
        "x % C % D; x % C + x / C % D * C; (x + M) / P; x / (P << y); -(x / C); -(s(x) / C); -x / C; s(x) / -P",
        "x / H; s(x) / H; C / x; 1 / x; (x - x % C) / C; (x * C + D) % C; x / y * y; (x & M) / C; x * C + x",
        "(x + C) * D; x * C * D; x * C - x * D; -x * -y; x * (1 << y); (C - x) - D; C - (x + D); x * -P",
        // Widening and narrowing.
        "n(w(x) * w(y) >> W); n(w(x) + w(y) >> 1); n(w(s(x)) * w(s(y)) >> W); n(w(x) * C >> W + K)",
        "n(w(x) / w(y)); n(w(s(x)) >> K); n((w(x) << W | w(y)) >> K); n(min(w(x) + w(y), A)); n(w(x) << K)",
        "h(x) + h(y); h(s(x)) >> K; h(x + C); h(x >> K); h(x * y) & M; h(s(x) >> K); h(x) / C; h(s(x ^ C))",
    ])
});

fn parsed(lines: &[&str]) -> Vec<Expr> {
    let returns: String = lines.join(";").split(';').map(|it| format!("return {it};")).collect();
    let mut program =
        hlslsmith_hlsl::parse(&format!("void f() {{ {returns} }}")).expect("they parse");
    let Some(Declaration::Function(function)) = program.declarations.pop() else { unreachable!() };
    let value = |kind| if let StmtKind::Return(value) = kind { value } else { None };
    function.body.into_iter().flatten().filter_map(|stmt| value(stmt.kind)).collect()
}
