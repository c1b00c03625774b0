// HLSL's types and intrinsic functions, for a clang that was built without its own hlsl.h. Each
// function is one template: its arguments are brought to the type that adding them would give, so
// scalars spread over vectors and integers become floats, and the header stays quick to parse.
// Some of clang's built-ins are passed over, because they widen a lone float to a double.
#pragma once

// One of SPIR-V's OpGroupNonUniform instructions; `scan` is 0 to reduce, 2 for an exclusive scan.
template <typename Result, typename... T> Result __gantry_wave(int opcode, int scan, T... values);
void __gantry_barrier(unsigned scope, unsigned memory) __asm__("vulkan.barrier");
// Instruction 58 of GLSL.std.450 is PackHalf2x16.
unsigned __gantry_pack_halves(vector<float, 2> pair) __asm__("vulkan.glsl.58.hlsl");

namespace hlsl {

typedef unsigned uint, dword, uint32_t;
typedef int int32_t;
typedef long int64_t;
typedef unsigned long uint64_t;
typedef float float32_t, min16float;
typedef double float64_t;
typedef int min16int;
typedef uint min16uint;

// Clang cannot even copy a matrix of bools. Its lanes get a type of their own, and gantry-hlsl
// converts at each access.
template <typename T> struct __stored { using type = T; };
template <> struct __stored<bool> { using type = char32_t; };

// A matrix's IR type is a flat array. These alignments tell the generator which shape it has.
#define __MATRIX(T, Lane, rows, columns, alignment) \
  typedef matrix<Lane, rows, columns> T##rows##x##columns __attribute__((aligned(alignment)));
#define __WIDE_AND_TALL(T, Lane, few, many) \
  __MATRIX(T, Lane, few, many, 1) \
  __MATRIX(T, Lane, many, few, sizeof(T) == 2 && few * many != 3 ? 4 : 2)
#define __SHAPES_WITH(T, Lane) \
  typedef vector<T, 1> T##1; \
  typedef vector<T, 2> T##2; \
  typedef vector<T, 3> T##3; \
  typedef vector<T, 4> T##4; \
  __MATRIX(T, Lane, 1, 1, 1) __MATRIX(T, Lane, 2, 2, 4 * sizeof(T)) \
  __MATRIX(T, Lane, 3, 3, sizeof(T)) __MATRIX(T, Lane, 4, 4, sizeof(T)) \
  __WIDE_AND_TALL(T, Lane, 1, 2) __WIDE_AND_TALL(T, Lane, 1, 3) __WIDE_AND_TALL(T, Lane, 1, 4) \
  __WIDE_AND_TALL(T, Lane, 2, 3) __WIDE_AND_TALL(T, Lane, 2, 4) __WIDE_AND_TALL(T, Lane, 3, 4)
#define __SHAPES(T) __SHAPES_WITH(T, T)
__SHAPES_WITH(bool, char32_t)
__SHAPES(int) __SHAPES(uint) __SHAPES(half) __SHAPES(float) __SHAPES(double)
__SHAPES(int32_t) __SHAPES(uint32_t) __SHAPES(int64_t) __SHAPES(uint64_t)
__SHAPES(float32_t) __SHAPES(float64_t) __SHAPES(min16float) __SHAPES(min16int) __SHAPES(min16uint)
#ifdef __HLSL_ENABLE_16_BIT
typedef short int16_t;
typedef unsigned short uint16_t;
typedef half float16_t;
__SHAPES(int16_t) __SHAPES(uint16_t) __SHAPES(float16_t)
#endif

template <typename T> T __value();
template <typename T> struct __shape {
  using lane = T;
  template <typename Lane> using with = Lane;
};
template <typename T, int N> struct __shape<vector<T, N> > {
  using lane = T;
  template <typename Lane> using with = vector<Lane, N>;
};
template <typename T, int R, int C> struct __shape<matrix<T, R, C> > {
  using lane = T;
  template <typename Lane> using with = matrix<typename __stored<Lane>::type, R, C>;
};
template <typename T> using __lane = typename __shape<T>::lane;
template <typename T, typename Lane> using __with = typename __shape<T>::template with<Lane>;
template <typename T> struct __floating { using type = float; };
template <> struct __floating<half> { using type = half; };
template <> struct __floating<double> { using type = double; };
// Bools are computed on as ints, which clang forgets.
template <typename T> struct __promoted { using type = T; };
template <> struct __promoted<bool> { using type = int; };
template <typename A, typename B = A, typename C = A,
          typename Sum = decltype(__value<A>() + __value<B>() + __value<C>())>
using __common = __with<Sum, typename __promoted<__lane<Sum> >::type>;
template <typename A, typename B = A, typename C = A>
using __floats = __with<__common<A, B, C>, typename __floating<__lane<__common<A, B, C> > >::type>;
template <typename A> using __same = A;
template <typename A> using __bools = __with<A, bool>;
template <typename A> using __ints = __with<A, int>;
template <typename A> using __uints = __with<A, uint>;
#define __IS_FLOAT(T) __is_floating_point(__lane<T>)
#define __IS_UNSIGNED(T) __is_unsigned(__lane<T>)

// `Convert` names the type T that the arguments x, y and z take.
#define __UNARY(Result, name, Convert, ...) \
  template <typename A, typename T = Convert<A> > Result name(A a) { \
    T x = (T)a; \
    return __VA_ARGS__; \
  }
#define __BINARY(Result, name, Convert, ...) \
  template <typename A, typename B, typename T = Convert<A, B> > Result name(A a, B b) { \
    T x = (T)a, y = (T)b; \
    return __VA_ARGS__; \
  }
#define __TERNARY(Result, name, Convert, ...) \
  template <typename A, typename B, typename C, typename T = Convert<A, B, C> > \
  Result name(A a, B b, C c) { \
    T x = (T)a, y = (T)b, z = (T)c; \
    return __VA_ARGS__; \
  }
#define __MATH(name) __UNARY(T, name, __floats, __builtin_elementwise_##name(x))
#define __HLSL_MATH(name) __UNARY(T, name, __floats, __builtin_hlsl_elementwise_##name(x))

// Logic and bits.
__UNARY(bool, all, __same, __builtin_hlsl_all((__bools<T>)x))
__UNARY(bool, any, __same, __builtin_hlsl_any((__bools<T>)x))
template <typename T, int R, int C> bool any(matrix<T, R, C> m) {
  bool found = false;
  for (int r = 0; r < R; r++)
    found |= any(m[r]);
  return found;
}
template <typename T, int R, int C> bool all(matrix<T, R, C> m) {
  bool every = true;
  for (int r = 0; r < R; r++)
    every &= all(m[r]);
  return every;
}
template <typename A, typename B, typename T = __bools<__common<A, B> > > T and(A a, B b) {
  return __builtin_hlsl_and((T)a, (T)b);
}
template <typename A, typename B, typename T = __bools<__common<A, B> > > T or(A a, B b) {
  return __builtin_hlsl_or((T)a, (T)b);
}
template <typename A, typename B, typename T = decltype(true ? __value<A>() : __value<B>())>
__decay(T) select(bool condition, A yes, B no) {
  if (condition)
    return yes;
  return no;
}
template <typename C, int N, typename A, typename B,
          typename T = vector<__lane<__common<A, B> >, N> >
T select(vector<C, N> condition, A yes, B no) {
  return __builtin_hlsl_select((vector<bool, N>)condition, (T)yes, (T)no);
}
__UNARY(__uints<T>, countbits, __common, (__uints<T>)__builtin_elementwise_popcount(x))
__UNARY(__uints<T>, firstbithigh, __common, __builtin_hlsl_elementwise_firstbithigh(x))
__UNARY(__uints<T>, firstbitlow, __common, __builtin_hlsl_elementwise_firstbitlow(x))
__UNARY(T, reversebits, __common, __builtin_elementwise_bitreverse(x))
#define __BIT_CAST(name, Lane) \
  template <typename A, typename T = __with<A, Lane> > T name(A a) { \
    return __builtin_bit_cast(T, a); \
  }
__BIT_CAST(asfloat, float) __BIT_CAST(asint, int) __BIT_CAST(asuint, uint)
#ifdef __HLSL_ENABLE_16_BIT
__BIT_CAST(asfloat16, half) __BIT_CAST(asint16, int16_t) __BIT_CAST(asuint16, uint16_t)
#endif
template <typename A, typename B> __with<A, double> asdouble(A low, B high) {
  return __builtin_hlsl_asdouble((__uints<A>)low, (__uints<A>)high);
}
template <typename A> void asuint(A value, out __uints<A> low, out __uints<A> high) {
  __with<A, uint64_t> bits = __builtin_bit_cast(__with<A, uint64_t>, value);
  low = (__uints<A>)bits;
  high = (__uints<A>)(bits >> 32);
}
template <typename A> __with<A, float> f16tof32(A bits) {
  return __builtin_hlsl_elementwise_f16tof32((__uints<A>)bits);
}
inline uint f32tof16(float x) { return __gantry_pack_halves(float2(x, 0)); }
template <int N> vector<uint, N> f32tof16(vector<float, N> x) {
  vector<uint, N> bits = 0;
  for (int i = 0; i < N; i++)
    bits[i] = f32tof16(x[i]);
  return bits;
}
inline int dot4add_i8packed(uint x, uint y, int sum) {
  return __builtin_hlsl_dot4add_i8packed(x, y, sum);
}
inline uint dot4add_u8packed(uint x, uint y, uint sum) {
  return __builtin_hlsl_dot4add_u8packed(x, y, sum);
}

// Arithmetic.
__BINARY(T, min, __common, __builtin_elementwise_min(x, y))
__BINARY(T, max, __common, __builtin_elementwise_max(x, y))
__TERNARY(T, clamp, __common, __builtin_hlsl_elementwise_clamp(x, y, z))
__TERNARY(T, mad, __common, x * y + z)
__TERNARY(T, fma, __floats, __builtin_elementwise_fma(x, y, z))
template <bool is_unsigned> struct __magnitude {
  template <typename T> static T of(T x) { return __builtin_elementwise_abs(x); }
};
template <> struct __magnitude<true> {
  template <typename T> static T of(T x) { return x; }
};
__UNARY(T, abs, __common, __magnitude<__IS_UNSIGNED(T)>::of(x))
__UNARY(__ints<T>, sign, __common, (__ints<T>)(x > (T)0) - (__ints<T>)(x < (T)0))
__MATH(acos) __MATH(asin) __MATH(atan) __MATH(cos) __MATH(cosh) __MATH(sin) __MATH(sinh)
__MATH(tan) __MATH(tanh) __MATH(exp) __MATH(exp2) __MATH(log) __MATH(log2) __MATH(log10)
__MATH(ceil) __MATH(floor) __MATH(trunc) __MATH(sqrt)
__HLSL_MATH(degrees) __HLSL_MATH(radians) __HLSL_MATH(frac) __HLSL_MATH(rcp) __HLSL_MATH(rsqrt)
__HLSL_MATH(saturate)
__UNARY(T, round, __floats, __builtin_elementwise_roundeven(x))
__UNARY(__bools<T>, isinf, __floats, abs(x) == (__lane<T>)__builtin_inff())
__UNARY(__bools<T>, isnan, __floats, x != x)
__UNARY(__bools<T>, isfinite, __floats, !or(isinf(x), isnan(x)))
__BINARY(T, atan2, __floats, __builtin_elementwise_atan2(x, y))
__BINARY(T, pow, __floats, __builtin_elementwise_pow(x, y))
__BINARY(T, fmod, __floats, __builtin_elementwise_fmod(x, y))
__BINARY(T, ldexp, __floats, x * exp2(y))
__BINARY(T, step, __floats, (T)(y >= x))
__TERNARY(T, lerp, __floats, __builtin_hlsl_lerp(x, y, z))
__TERNARY(T, smoothstep, __floats, __builtin_spirv_smoothstep(x, y, z))
template <typename A> void sincos(A x, out __floats<A> sine, out __floats<A> cosine) {
  sine = sin(x);
  cosine = cos(x);
}
template <typename A> __floats<A> modf(A x, out __floats<A> whole) {
  whole = trunc(x);
  return x - whole;
}

// Geometry.
template <typename T> T __dot(T x, T y) { return x * y; }
template <typename T, int N> T __dot(vector<T, N> x, vector<T, N> y) {
  return __builtin_hlsl_dot(x, y);
}
template <int N> double __dot(vector<double, N> x, vector<double, N> y) {
  double sum = x[0] * y[0];
  for (int i = 1; i < N; i++)
    sum += x[i] * y[i];
  return sum;
}
template <typename T> T __length(T x) { return abs(x); }
template <typename T, int N> T __length(vector<T, N> x) { return __builtin_spirv_length(x); }
__BINARY(__lane<T>, dot, __common, __dot(x, y))
__UNARY(__lane<T>, length, __floats, __length(x))
__BINARY(__lane<T>, distance, __floats, __length(x - y))
__UNARY(T, normalize, __floats, __builtin_hlsl_normalize(x))
__BINARY(T, cross, __floats, x.yzx * y.zxy - x.zxy * y.yzx)
__BINARY(T, reflect, __floats, x - 2 * dot(y, x) * y)
__TERNARY(T, faceforward, __floats, __builtin_spirv_faceforward(x, y, z))
template <typename A, typename B, typename T = __floats<A, B> > T refract(A ray, B normal, float ratio) {
  return __builtin_spirv_refract((T)ray, (T)normal, (__lane<T>)ratio);
}

// Matrices.
template <typename T, int R, int C> matrix<T, C, R> transpose(matrix<T, R, C> m) {
  matrix<T, C, R> result;
  for (int r = 0; r < R; r++)
    for (int c = 0; c < C; c++)
      result[c][r] = m[r][c];
  return result;
}
template <typename T, int R, int C> vector<T, R> mul(matrix<T, R, C> m, vector<T, C> v) {
  vector<T, R> result = 0;
  for (int c = 0; c < C; c++)
    for (int r = 0; r < R; r++)
      result[r] += m[r][c] * v[c];
  return result;
}
template <typename T, int R, int C> vector<T, C> mul(vector<T, R> v, matrix<T, R, C> m) {
  return mul(transpose(m), v);
}
template <typename T, int R, int K, int C>
matrix<T, R, C> mul(matrix<T, R, K> a, matrix<T, K, C> b) {
  matrix<T, R, C> result;
  for (int r = 0; r < R; r++)
    for (int c = 0; c < C; c++) {
      T sum = 0;
      for (int k = 0; k < K; k++)
        sum += a[r][k] * b[k][c];
      result[r][c] = sum;
    }
  return result;
}
template <typename T, int N> T mul(vector<T, N> x, vector<T, N> y) { return dot(x, y); }
template <typename A, typename B, bool has_scalar = __is_arithmetic(A) || __is_arithmetic(B)>
struct __scaled {};
template <typename A, typename B> struct __scaled<A, B, true> { using type = __common<A, B>; };
template <typename A, typename B> typename __scaled<A, B>::type mul(A a, B b) { return a * b; }

// The functions that work lane by lane take a matrix row by row, if it is their first argument.
template <int R, typename T, int C> vector<T, C> __row(matrix<T, R, C> m, int r) { return m[r]; }
template <int R, typename T, typename = decltype(+__value<T>())> T __row(T x, int) { return x; }
#define __BY_ROWS(name, parameters, arguments, ...) \
  template <typename T, int R, int C __VA_OPT__(,) __VA_ARGS__> \
  auto name parameters -> __with<matrix<T, R, C>, __lane<decltype(name arguments(0))> > { \
    __with<matrix<T, R, C>, __lane<decltype(name arguments(0))> > result; \
    for (int r = 0; r < R; r++) \
      result[r] = name arguments(r); \
    return result; \
  }
#define __ONE_ROW(r) (__row<R>(a, r))
#define __TWO_ROWS(r) (__row<R>(a, r), __row<R>(b, r))
#define __THREE_ROWS(r) (__row<R>(a, r), __row<R>(b, r), __row<R>(c, r))
#define __ROWS_1(name) __BY_ROWS(name, (matrix<T, R, C> a), __ONE_ROW)
#define __ROWS_2(name) __BY_ROWS(name, (matrix<T, R, C> a, B b), __TWO_ROWS, typename B)
#define __ROWS_3(name) \
  __BY_ROWS(name, (matrix<T, R, C> a, B b, D c), __THREE_ROWS, typename B, typename D)
__ROWS_1(abs) __ROWS_1(acos) __ROWS_1(asfloat) __ROWS_1(asin) __ROWS_1(asint) __ROWS_1(asuint)
__ROWS_1(atan) __ROWS_1(ceil) __ROWS_1(cos) __ROWS_1(cosh) __ROWS_1(degrees) __ROWS_1(exp)
__ROWS_1(exp2) __ROWS_1(floor) __ROWS_1(frac) __ROWS_1(isfinite) __ROWS_1(isinf) __ROWS_1(isnan)
__ROWS_1(log) __ROWS_1(log10) __ROWS_1(log2) __ROWS_1(radians) __ROWS_1(rcp) __ROWS_1(round)
__ROWS_1(rsqrt) __ROWS_1(saturate) __ROWS_1(sign) __ROWS_1(sin) __ROWS_1(sinh) __ROWS_1(sqrt)
__ROWS_1(tan) __ROWS_1(tanh) __ROWS_1(trunc)
__ROWS_2(and) __ROWS_2(atan2) __ROWS_2(fmod) __ROWS_2(ldexp) __ROWS_2(max) __ROWS_2(min)
__ROWS_2(or) __ROWS_2(pow) __ROWS_2(step)
__ROWS_3(clamp) __ROWS_3(fma) __ROWS_3(lerp) __ROWS_3(mad) __ROWS_3(select) __ROWS_3(smoothstep)

// Barriers.
inline void GroupMemoryBarrier() {
  __scoped_atomic_thread_fence(__ATOMIC_ACQ_REL, __MEMORY_SCOPE_WRKGRP);
}
inline void DeviceMemoryBarrier() { __atomic_thread_fence(__ATOMIC_ACQ_REL); }
inline void AllMemoryBarrier() { DeviceMemoryBarrier(); }
inline void GroupMemoryBarrierWithGroupSync() {
  __builtin_hlsl_group_memory_barrier_with_group_sync();
}
inline void AllMemoryBarrierWithGroupSync() {
  AllMemoryBarrier();
  __gantry_barrier(2, 3);
}
inline void DeviceMemoryBarrierWithGroupSync() { AllMemoryBarrierWithGroupSync(); }
inline uint NonUniformResourceIndex(uint index) {
  return __builtin_hlsl_resource_nonuniformindex(index);
}

// Waves.
enum __opcode {
  __all_equal = 336,
  __broadcast_first = 338,
  __ballot_bit_count = 342,
  __shuffle = 345,
  __integer_add = 349,
  __float_add = 350,
  __integer_multiply = 351,
  __float_multiply = 352,
  __signed_min = 353, // The unsigned and the float forms follow each of these two.
  __signed_max = 356,
  __bitwise_and = 359,
  __bitwise_or = 360,
  __bitwise_xor = 361,
};
inline uint WaveGetLaneCount() { return __builtin_hlsl_wave_get_lane_count(); }
inline uint WaveGetLaneIndex() { return __builtin_hlsl_wave_get_lane_index(); }
inline bool WaveIsFirstLane() { return __builtin_hlsl_wave_is_first_lane(); }
inline bool WaveActiveAllTrue(bool x) { return __builtin_hlsl_wave_active_all_true(x); }
inline bool WaveActiveAnyTrue(bool x) { return __builtin_hlsl_wave_active_any_true(x); }
inline uint WaveActiveCountBits(bool x) { return __builtin_hlsl_wave_active_count_bits(x); }
inline uint4 WaveActiveBallot(bool x) { return __builtin_hlsl_wave_active_ballot(x); }
inline uint WavePrefixCountBits(bool x) {
  return __gantry_wave<uint>(__ballot_bit_count, 2, WaveActiveBallot(x));
}
template <typename T> T WaveReadLaneAt(T x, uint lane) {
  return __gantry_wave<T>(__shuffle, 0, x, lane);
}
__UNARY(T, WaveReadLaneFirst, __same, __gantry_wave<T>(__broadcast_first, 0, x))
#define __FORM(T) (__IS_FLOAT(T) ? 2 : __IS_UNSIGNED(T) ? 1 : 0)
__UNARY(T, WaveActiveSum, __common,
        __gantry_wave<T>(__IS_FLOAT(T) ? __float_add : __integer_add, 0, x))
__UNARY(T, WaveActiveMin, __common, __gantry_wave<T>((int)__signed_min + __FORM(T), 0, x))
__UNARY(T, WaveActiveMax, __common, __gantry_wave<T>((int)__signed_max + __FORM(T), 0, x))
__UNARY(T, WaveActiveProduct, __common,
        __gantry_wave<T>(__IS_FLOAT(T) ? __float_multiply : __integer_multiply, 0, x))
__UNARY(T, WavePrefixSum, __common,
        __gantry_wave<T>(__IS_FLOAT(T) ? __float_add : __integer_add, 2, x))
__UNARY(T, WavePrefixProduct, __common,
        __gantry_wave<T>(__IS_FLOAT(T) ? __float_multiply : __integer_multiply, 2, x))
__UNARY(T, WaveActiveBitAnd, __common, __gantry_wave<T>(__bitwise_and, 0, x))
__UNARY(T, WaveActiveBitOr, __common, __gantry_wave<T>(__bitwise_or, 0, x))
__UNARY(T, WaveActiveBitXor, __common, __gantry_wave<T>(__bitwise_xor, 0, x))
template <typename T> bool WaveActiveAllEqual(T x) { return __gantry_wave<bool>(__all_equal, 0, x); }
template <typename T, int N> vector<bool, N> WaveActiveAllEqual(vector<T, N> x) {
  vector<bool, N> equal = false;
  for (int i = 0; i < N; i++)
    equal[i] = WaveActiveAllEqual(x[i]);
  return equal;
}

} // namespace hlsl
