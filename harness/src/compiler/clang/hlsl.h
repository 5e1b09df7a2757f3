// hlslsmith's stand-in for the hlsl.h that packaged builds of clang leave out.
//
// Most functions come from the two generated files that such builds do ship. The rule for the rest:
// a call either means what HLSL says or does not compile. Left alone, clang would answer a missing
// overload by cutting the argument down to a scalar, so missing overloads are deleted.

#ifndef HLSLSMITH_STAND_IN
#define HLSLSMITH_STAND_IN

#pragma clang system_header

#define _HLSL_BUILTIN_ALIAS(builtin) __attribute__((clang_builtin_alias(builtin)))
#define _HLSL_AVAILABILITY(...)
#define _HLSL_16BIT_AVAILABILITY(...)

namespace hlsl {

// Types

typedef unsigned int uint;
typedef int int32_t;
typedef unsigned int uint32_t;
typedef long int64_t;
typedef unsigned long uint64_t;
typedef float float32_t;
typedef double float64_t;

#define _COLUMNS(T, N)                                                                             \
  typedef vector<T, N> T##N;                                                                       \
  typedef matrix<T, 1, N> T##1x##N;                                                                \
  typedef matrix<T, 2, N> T##2x##N;                                                                \
  typedef matrix<T, 3, N> T##3x##N;                                                                \
  typedef matrix<T, 4, N> T##4x##N;
#define _SHAPES(T) _COLUMNS(T, 1) _COLUMNS(T, 2) _COLUMNS(T, 3) _COLUMNS(T, 4)

_SHAPES(bool) _SHAPES(int) _SHAPES(uint) _SHAPES(half) _SHAPES(float) _SHAPES(double)
_SHAPES(int32_t) _SHAPES(uint32_t) _SHAPES(int64_t) _SHAPES(uint64_t)
_SHAPES(float32_t) _SHAPES(float64_t)

#ifdef __HLSL_ENABLE_16_BIT
typedef short int16_t;
typedef unsigned short uint16_t;
typedef half float16_t;
_SHAPES(int16_t) _SHAPES(uint16_t) _SHAPES(float16_t)
#endif

namespace __detail {

template <bool Condition, typename T> struct only_if {};
template <typename T> struct only_if<true, T> { typedef T type; };
#define _ONLY_IF(condition, ...) typename __detail::only_if<(condition), __VA_ARGS__>::type

// The length of a vector, 1 for a scalar and 0 for a matrix.
template <typename T> struct lanes { static const int value = 1; };
template <typename T, int N> struct lanes<vector<T, N> > { static const int value = N; };
template <typename T, int R, int C> struct lanes<matrix<T, R, C> > { static const int value = 0; };
#define _LANES(T) __detail::lanes<T>::value
#define _IS_NUMBER(T) __is_arithmetic(T)

} // namespace __detail

#include "hlsl_alias_intrinsics_gen.inc"

// What the generated inline functions call.
namespace __detail {

template <typename T> T length_impl(T x) { return abs(x); }
template <typename T> T reflect_impl(T i, T n) { return i - 2 * n * (i * n); }

#ifdef __spirv__
template <typename T, int N> T length_impl(vector<T, N> x) { return __builtin_spirv_length(x); }
template <typename T, int N> vector<T, N> reflect_impl(vector<T, N> i, vector<T, N> n) {
  return __builtin_spirv_reflect(i, n);
}
template <typename T, typename U> T refract_impl(T i, T n, U eta) {
  return __builtin_spirv_refract(i, n, eta);
}
template <typename T> T faceforward_impl(T n, T i, T g) {
  return __builtin_spirv_faceforward(n, i, g);
}
template <typename T> T smoothstep_impl(T a, T b, T x) {
  return __builtin_spirv_smoothstep(a, b, x);
}
template <typename T> T ddx_impl(T x) { return __builtin_spirv_ddx(x); }
template <typename T> T ddy_impl(T x) { return __builtin_spirv_ddy(x); }
template <typename T> T fwidth_impl(T x) { return __builtin_spirv_fwidth(x); }
#else
// DirectX has no operations for these, so they are written out from their definitions.
template <typename T, int N> T length_impl(vector<T, N> x) { return sqrt(dot(x, x)); }
template <typename T, int N> vector<T, N> reflect_impl(vector<T, N> i, vector<T, N> n) {
  return i - n * ((T)2 * dot(i, n));
}
template <typename T, typename U> T refract_impl(T i, T n, U eta) {
  U cosine = dot(n, i);
  U k = (U)1 - eta * eta * ((U)1 - cosine * cosine);
  if (k < (U)0)
    return (T)0;
  return i * eta - n * (eta * cosine + sqrt(k));
}
template <typename T> T faceforward_impl(T n, T i, T g) {
  if (dot(i, g) < 0)
    return n;
  return -n;
}
template <typename T> T smoothstep_impl(T a, T b, T x) {
  T t = saturate((x - a) / (b - a));
  return t * t * ((T)3 - (T)2 * t);
}
template <typename T> T ddx_impl(T x) { return ddx_coarse(x); }
template <typename T> T ddy_impl(T x) { return ddy_coarse(x); }
template <typename T> T fwidth_impl(T x) { return abs(ddx_coarse(x)) + abs(ddy_coarse(x)); }
#endif

#ifdef __DIRECTX__
template <typename T> float dot2add_impl(T a, T b, float sum) {
  return __builtin_dx_dot2add(a, b, sum);
}
#else
template <typename T> float dot2add_impl(T a, T b, float sum) { return dot(a, b) + sum; }
#endif

template <typename T> T fmod_impl(T x, T y) { return __builtin_elementwise_fmod(x, y); }
template <typename T> T fmod_vec_impl(T x, T y) { return __builtin_elementwise_fmod(x, y); }
template <typename T> vector<T, 4> lit_impl(T light, T highlight, T power) {
  T specular = light < 0 || highlight < 0 ? (T)0 : pow(highlight, power);
  return vector<T, 4>(1, max(light, (T)0), specular, 1);
}

} // namespace __detail

#include "hlsl_inline_intrinsics_gen.inc"

// Our own functions. Aliases are preferred to bodies, which could meet bugs of their own.

// One set for each length: were the length deduced, `a != b` (a vector of int) would not match.
#define _SELECT(N)                                                                                 \
  template <typename T> _HLSL_BUILTIN_ALIAS(__builtin_hlsl_select)                                 \
  vector<T, N> select(vector<bool, N>, vector<T, N>, vector<T, N>);                                \
  template <typename T> _HLSL_BUILTIN_ALIAS(__builtin_hlsl_select)                                 \
  _ONLY_IF(_IS_NUMBER(T), vector<T, N>) select(vector<bool, N>, T, vector<T, N>);                  \
  template <typename T> _HLSL_BUILTIN_ALIAS(__builtin_hlsl_select)                                 \
  _ONLY_IF(_IS_NUMBER(T), vector<T, N>) select(vector<bool, N>, vector<T, N>, T);                  \
  template <typename T> _HLSL_BUILTIN_ALIAS(__builtin_hlsl_select)                                 \
  _ONLY_IF(_IS_NUMBER(T), vector<T, N>) select(vector<bool, N>, T, T);
_SELECT(2) _SELECT(3) _SELECT(4)
template <typename T> _HLSL_BUILTIN_ALIAS(__builtin_hlsl_select) T select(bool, T, T);

template <typename T, int R, int C> _HLSL_BUILTIN_ALIAS(__builtin_hlsl_transpose)
matrix<T, C, R> transpose(matrix<T, R, C>);

template <typename T, int R, int K, int C> _HLSL_BUILTIN_ALIAS(__builtin_hlsl_mul)
matrix<T, R, C> mul(matrix<T, R, K>, matrix<T, K, C>);
template <typename T, int R, int C> _HLSL_BUILTIN_ALIAS(__builtin_hlsl_mul)
vector<T, C> mul(vector<T, R>, matrix<T, R, C>);
template <typename T, int R, int C> _HLSL_BUILTIN_ALIAS(__builtin_hlsl_mul)
vector<T, R> mul(matrix<T, R, C>, vector<T, C>);
template <typename T, int N> T mul(vector<T, N> a, vector<T, N> b) { return dot(a, b); }
template <int N> double mul(vector<double, N>, vector<double, N>) = delete;
template <typename T> _ONLY_IF(_IS_NUMBER(T), T) mul(T a, T b) { return a * b; }
template <typename T, int N> vector<T, N> mul(T a, vector<T, N> b) { return a * b; }
template <typename T, int N> vector<T, N> mul(vector<T, N> a, T b) { return a * b; }
template <typename T, int R, int C> matrix<T, R, C> mul(T a, matrix<T, R, C> b) { return a * b; }
template <typename T, int R, int C> matrix<T, R, C> mul(matrix<T, R, C> a, T b) { return a * b; }

#define _BIT_CAST(name, To)                                                                        \
  template <typename T> _ONLY_IF(_IS_NUMBER(T) && sizeof(T) == sizeof(To), To) name(T x) {         \
    return __builtin_bit_cast(To, x);                                                              \
  }                                                                                                \
  template <typename T, int N>                                                                     \
  _ONLY_IF(sizeof(T) == sizeof(To), vector<To, N>) name(vector<T, N> x) {                          \
    return __builtin_bit_cast(vector<To, N>, x);                                                   \
  }                                                                                                \
  void name(bool) = delete;                                                                        \
  template <int N> void name(vector<bool, N>) = delete;
_BIT_CAST(asint, int) _BIT_CAST(asuint, uint) _BIT_CAST(asfloat, float)
#ifdef __HLSL_ENABLE_16_BIT
_BIT_CAST(asint16, int16_t) _BIT_CAST(asuint16, uint16_t) _BIT_CAST(asfloat16, half)
#endif

#define _EACH_LENGTH(define, T) define(T, ) define(T, 2) define(T, 3) define(T, 4)

#define _SPLIT(T, N)                                                                               \
  _HLSL_BUILTIN_ALIAS(__builtin_hlsl_elementwise_splitdouble)                                      \
  void asuint(T##N, out uint##N, out uint##N);
_EACH_LENGTH(_SPLIT, double)

#ifdef __DIRECTX__
// There the builtin is DXIL's operation, which counts from the top.
#define _FIRST_BIT_HIGH(T, N)                                                                      \
  inline uint##N firstbithigh(T##N x) {                                                            \
    uint##N from_top = __builtin_hlsl_elementwise_firstbithigh(x);                                 \
    uint##N from_bottom = (uint)(8 * sizeof(T) - 1) - from_top;                                    \
    return select(from_top == ~0u, from_top, from_bottom);                                         \
  }
#else
#define _FIRST_BIT_HIGH(T, N)                                                                      \
  _HLSL_BUILTIN_ALIAS(__builtin_hlsl_elementwise_firstbithigh) uint##N firstbithigh(T##N);
#endif
_EACH_LENGTH(_FIRST_BIT_HIGH, int) _EACH_LENGTH(_FIRST_BIT_HIGH, uint)
_EACH_LENGTH(_FIRST_BIT_HIGH, int64_t) _EACH_LENGTH(_FIRST_BIT_HIGH, uint64_t)
#ifdef __HLSL_ENABLE_16_BIT
_EACH_LENGTH(_FIRST_BIT_HIGH, int16_t) _EACH_LENGTH(_FIRST_BIT_HIGH, uint16_t)
#endif

// A scalar beside a vector, for which the plain overloads would be ambiguous.
#define _VECTOR _ONLY_IF(N > 1, vector<T, N>)
#define _WITH_SCALAR(name)                                                                         \
  template <typename T, int N> _VECTOR name(vector<T, N> a, T b) {                                 \
    return name(a, (vector<T, N>)b);                                                               \
  }                                                                                                \
  template <typename T, int N> _VECTOR name(T a, vector<T, N> b) {                                 \
    return name((vector<T, N>)a, b);                                                               \
  }
_WITH_SCALAR(min) _WITH_SCALAR(max)
template <typename T, int N> _VECTOR clamp(vector<T, N> x, T low, T high) {
  return clamp(x, (vector<T, N>)low, (vector<T, N>)high);
}
template <typename T, int N> _VECTOR clamp(vector<T, N> x, vector<T, N> low, T high) {
  return clamp(x, low, (vector<T, N>)high);
}
template <typename T, int N> _VECTOR clamp(vector<T, N> x, T low, vector<T, N> high) {
  return clamp(x, (vector<T, N>)low, high);
}
template <typename T, int N> _VECTOR lerp(vector<T, N> a, vector<T, N> b, T share) {
  return lerp(a, b, (vector<T, N>)share);
}

// Deleted overloads. hlslsmith reads the names of the header's functions from the lists below.
// A guard takes a call with a matrix, or with vectors of two lengths, unless an overload fits it
// exactly.

#define _CLASH(A, B)                                                                               \
  (_LANES(A) * _LANES(B) == 0 || (_LANES(A) > 1 && _LANES(B) > 1 && _LANES(A) != _LANES(B)))
#define _GUARD1(name) template <typename A> _ONLY_IF(_LANES(A) == 0, void) name(A) = delete;
#define _GUARD2(name)                                                                              \
  template <typename A, typename B> _ONLY_IF(_CLASH(A, B), void) name(A, B) = delete;
#define _GUARD3(name)                                                                              \
  template <typename A, typename B, typename C>                                                    \
  _ONLY_IF(_CLASH(A, B) || _CLASH(A, C) || _CLASH(B, C), void) name(A, B, C) = delete;
// Templates that deduce every parameter convert nothing, and need no guard.
#define _EXACT(name)
// HLSL has the function, and clang has no builtin for it.
#define _LACKS(name)

_GUARD1(abs) _GUARD1(acos) _GUARD1(all) _GUARD1(any) _GUARD1(asin) _GUARD1(atan) _GUARD1(ceil)
_GUARD1(cos) _GUARD1(cosh) _GUARD1(countbits) _GUARD1(degrees) _GUARD1(exp) _GUARD1(exp2)
_GUARD1(f16tof32) _GUARD1(f32tof16) _GUARD1(firstbithigh) _GUARD1(firstbitlow) _GUARD1(floor)
_GUARD1(frac) _GUARD1(isinf) _GUARD1(isnan) _GUARD1(length) _GUARD1(log) _GUARD1(log10)
_GUARD1(log2) _GUARD1(normalize) _GUARD1(radians) _GUARD1(rcp) _GUARD1(reversebits) _GUARD1(round)
_GUARD1(rsqrt) _GUARD1(saturate) _GUARD1(sign) _GUARD1(sin) _GUARD1(sinh) _GUARD1(sqrt)
_GUARD1(tan) _GUARD1(tanh) _GUARD1(trunc) _GUARD1(clip) _GUARD1(ddx) _GUARD1(ddx_coarse)
_GUARD1(ddx_fine) _GUARD1(ddy) _GUARD1(ddy_coarse) _GUARD1(ddy_fine) _GUARD1(fwidth)
_GUARD1(QuadReadAcrossDiagonal) _GUARD1(QuadReadAcrossX) _GUARD1(QuadReadAcrossY)
_GUARD1(WaveActiveAllEqual) _GUARD1(WaveActiveBitAnd) _GUARD1(WaveActiveBitOr)
_GUARD1(WaveActiveBitXor) _GUARD1(WaveActiveMax) _GUARD1(WaveActiveMin) _GUARD1(WaveActiveProduct)
_GUARD1(WaveActiveSum) _GUARD1(WavePrefixProduct) _GUARD1(WavePrefixSum)

_GUARD2(and) _GUARD2(asdouble) _GUARD2(atan2) _GUARD2(distance) _GUARD2(dot) _GUARD2(fmod)
_GUARD2(ldexp) _GUARD2(max) _GUARD2(min) _GUARD2(or) _GUARD2(pow) _GUARD2(reflect) _GUARD2(step)
_GUARD2(WaveReadLaneAt) _GUARD2(cross) _GUARD2(dst)

_GUARD3(asuint) _GUARD3(clamp) _GUARD3(faceforward) _GUARD3(fma) _GUARD3(lerp) _GUARD3(mad)
_GUARD3(refract) _GUARD3(select) _GUARD3(smoothstep) _GUARD3(dot2add) _GUARD3(lit)

// Of doubles, there is only the scalar product.
template <int N> _ONLY_IF(N > 1, void) dot(vector<double, N>, vector<double, N>) = delete;

_EXACT(asfloat) _EXACT(asfloat16) _EXACT(asint) _EXACT(asint16) _EXACT(asuint16) _EXACT(mul)
_EXACT(transpose)

_LACKS(determinant) _LACKS(frexp) _LACKS(isfinite) _LACKS(isnormal) _LACKS(modf) _LACKS(msad4)
_LACKS(sincos) _LACKS(InterlockedAnd) _LACKS(InterlockedCompareExchange)
_LACKS(InterlockedCompareStore) _LACKS(InterlockedExchange) _LACKS(InterlockedMax)
_LACKS(InterlockedMin) _LACKS(InterlockedXor) _LACKS(QuadAll) _LACKS(QuadAny)
_LACKS(QuadReadLaneAt) _LACKS(WaveMatch) _LACKS(WaveReadLaneFirst)

} // namespace hlsl

#undef _BIT_CAST
#undef _CLASH
#undef _COLUMNS
#undef _EACH_LENGTH
#undef _EXACT
#undef _FIRST_BIT_HIGH
#undef _GUARD1
#undef _GUARD2
#undef _GUARD3
#undef _IS_NUMBER
#undef _LACKS
#undef _LANES
#undef _ONLY_IF
#undef _SELECT
#undef _SHAPES
#undef _SPLIT
#undef _VECTOR
#undef _WITH_SCALAR

#endif
