//! The first argument of a call of `dx.op.*`.

/// Those of Shader Models 6.0 to 6.9 that a compute shader can use on buffers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::FromRepr)]
#[repr(u64)]
#[rustfmt::skip]
pub enum Opcode {
    FAbs = 6, Saturate, IsNaN, IsInf, IsFinite, IsNormal,
    Cos = 12, Sin, Tan, Acos, Asin, Atan, Hcos, Hsin, Htan, Exp, Frc, Log, Sqrt, Rsqrt,
    RoundNe = 26, RoundNi, RoundPi, RoundZ,
    Bfrev = 30, Countbits, FirstbitLo, FirstbitHi, FirstbitSHi,
    FMax = 35, FMin, IMax, IMin, UMax, UMin, IMul, UMul, UDiv, UAddc, USubb,
    FMad = 46, Fma, IMad, UMad, Msad, Ibfe, Ubfe, Bfi, Dot2, Dot3, Dot4,
    CreateHandle = 57, CBufferLoad, CBufferLoadLegacy,
    BufferLoad = 68, BufferStore, BufferUpdateCounter, CheckAccessFullyMapped, GetDimensions,
    AtomicBinOp = 78, AtomicCompareExchange, Barrier,
    DerivCoarseX = 83, DerivCoarseY, DerivFineX, DerivFineY,
    ThreadId = 93, GroupId, ThreadIdInGroup, FlattenedThreadIdInGroup,
    MakeDouble = 101, SplitDouble,
    WaveIsFirstLane = 110, WaveGetLaneIndex, WaveGetLaneCount, WaveAnyTrue, WaveAllTrue,
    WaveActiveAllEqual = 115, WaveActiveBallot, WaveReadLaneAt, WaveReadLaneFirst,
    WaveActiveOp = 119, WaveActiveBit, WavePrefixOp, QuadReadLaneAt, QuadOp,
    BitcastI16toF16 = 124, BitcastF16toI16, BitcastI32toF32, BitcastF32toI32,
    BitcastI64toF64 = 128, BitcastF64toI64, LegacyF32ToF16, LegacyF16ToF32,
    LegacyDoubleToFloat = 132, LegacyDoubleToSInt32, LegacyDoubleToUInt32,
    WaveAllBitCount = 135, WavePrefixBitCount,
    RawBufferLoad = 139, RawBufferStore,
    CreateHandleForLib = 160,
    Dot2AddHalf = 162, Dot4AddI8Packed, Dot4AddU8Packed,
    WaveMatch = 165, WaveMultiPrefixOp, WaveMultiPrefixBitCount,
    AnnotateHandle = 216, CreateHandleFromBinding,
    Unpack4x8 = 219, Pack4x8, IsHelperLane, QuadVote,
    BarrierByMemoryType = 244, BarrierByMemoryHandle,
    RawBufferVectorLoad = 303, RawBufferVectorStore,
    VectorReduceAnd = 309, VectorReduceOr, FDot,
}
