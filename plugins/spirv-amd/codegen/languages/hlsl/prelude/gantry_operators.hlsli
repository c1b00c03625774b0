// HLSL's operators on any types, for the expressions that gantry-hlsl rewrites. A matrix is worked
// on lane by lane, and a bool is computed on as an int. This does not rely on hlsl.h.
#pragma once
#pragma clang system_header

namespace __gantry {

template <typename T> using type = T;
template <typename T> T declared();
template <typename T> struct box { T value; };
template <bool, typename T = void> struct only_if {};
template <typename T> struct only_if<true, T> { using type = T; };
template <bool first, typename A, typename B> struct either { using type = A; };
template <typename A, typename B> struct either<false, A, B> { using type = B; };
template <typename T> using unqualified = __typeof_unqual__(T);
template <typename P> using pointee = __typeof_unqual__(declared<P>()[0]);

// The lanes of a bool matrix are stored as char32_t.
template <typename T> using logical = typename either<__is_same(T, char32_t), bool, T>::type;
template <typename T> using stored = typename either<__is_same(T, bool), char32_t, T>::type;

// A dimension of 0 fits any other.
template <typename T> struct shape {
  using lane = T;
  enum { is_vector = 0, is_matrix = 0, rows = 0, columns = 0 };
};
template <typename T, int N> struct shape<vector<T, N> > {
  using lane = T;
  enum { is_vector = 1, is_matrix = 0, rows = 0, columns = N == 1 ? 0 : N };
};
template <typename T, int R, int C> struct shape<matrix<T, R, C> > {
  using lane = T;
  enum { is_vector = 0, is_matrix = 1, rows = R * C == 1 ? 0 : R, columns = R * C == 1 ? 0 : C };
};
template <typename T> using lane_of = logical<typename shape<T>::lane>;

// The shape of a result: the operands are truncated to the smallest. Vectors and matrices do not
// mix, nor do two matrices of which neither holds the other.
constexpr int smaller(int a, int b) { return a && (!b || a < b) ? a : b; }
template <typename A, typename B, typename C = A> struct common {
  enum {
    is_vector = shape<A>::is_vector | shape<B>::is_vector | shape<C>::is_vector,
    is_matrix = shape<A>::is_matrix | shape<B>::is_matrix | shape<C>::is_matrix,
    has_lanes = is_vector | is_matrix,
    rows = smaller(smaller(shape<A>::rows, shape<B>::rows), shape<C>::rows) ?: 1,
    columns = smaller(smaller(shape<A>::columns, shape<B>::columns), shape<C>::columns) ?: 1,
    fits = is_vector != is_matrix && (shape<A>::rows - shape<B>::rows) *
                                         (shape<A>::columns - shape<B>::columns) >= 0
  };
  template <typename T>
  using of = typename either<is_matrix, matrix<stored<T>, rows, columns>, vector<T, columns> >::type;
};
template <typename Common, typename T>
using lanes_of = typename only_if<Common::fits, typename Common::template of<T> >::type;

template <typename T> logical<T> value(T x) { return x; }
template <typename T, int N> vector<logical<T>, N> value(vector<T, N> x) { return x; }

template <typename T> T at(T x, int, int) { return x; }
template <typename T, int N> T at(vector<T, N> x, int, int c) { return x[N == 1 ? 0 : c]; }
template <typename T, int R, int C> T at(matrix<T, R, C> x, int r, int c) {
  return x[R * C == 1 ? 0 : r][R * C == 1 ? 0 : c];
}
template <typename T, typename Lane> void set(inout T x, int, int, Lane lane) {
  x = (logical<T>)lane;
}
template <typename T, int N, typename Lane> void set(inout vector<T, N> x, int, int c, Lane lane) {
  x[c] = (logical<T>)lane;
}
template <typename T, int R, int C, typename Lane>
void set(inout matrix<T, R, C> x, int r, int c, Lane lane) {
  x[r][c] = (logical<T>)lane;
}

// Returns a Result in which the lane at row r and column c is the expression.
#define __GANTRY_EACH_LANE(Result, ...) \
  Result result; \
  for (int r = 0; r < (shape<Result>::rows ?: 1); r++) \
    for (int c = 0; c < (shape<Result>::columns ?: 1); c++) \
      __gantry::set(result, r, c, __VA_ARGS__); \
  return result;

template <typename T> using number = typename either<__is_same(T, bool), int, T>::type;
// Two bools meet as ints. Beside any other type, a bool takes that type.
template <typename A, typename B> using number_beside = typename either<__is_same(A, B), number<A>, A>::type;
template <typename A, typename B> using number_alone = number<A>;
template <typename A, typename B> using itself = A;

#define __GANTRY_BINARY(name, op, Operand) \
  template <typename A, typename B, typename = typename only_if<!common<A, B>::has_lanes>::type> \
  constexpr auto name(A a, B b) -> decltype((Operand<A, B>)a op (Operand<B, A>)b) { \
    return (Operand<A, B>)a op (Operand<B, A>)b; \
  } \
  template <typename A, typename B, typename X = Operand<lane_of<A>, lane_of<B> >, \
            typename Y = Operand<lane_of<B>, lane_of<A> >, \
            typename Result = lanes_of<common<A, B>, decltype(declared<X>() op declared<Y>())> > \
  Result name(A a, B b) { \
    __GANTRY_EACH_LANE(Result, (X)at(a, r, c) op (Y)at(b, r, c)) \
  }

// The left side must not have more lanes than the result.
#define __GANTRY_COMPOUND(name, op, Operand) \
  __GANTRY_BINARY(name, op, Operand) \
  template <typename A, typename B, typename = typename only_if<__is_class(A)>::type> \
  void name##_assign(inout A a, B b) { a op##= b; } \
  template <typename A, typename B, typename Whole = decltype(name(declared<A>(), declared<B>())), \
            typename = typename only_if<!__is_class(A) && \
                                        (int)shape<A>::rows <= (int)shape<Whole>::rows && \
                                        (int)shape<A>::columns <= (int)shape<Whole>::columns>::type> \
  auto name##_assign(inout A a, B b) -> decltype(value(a)) { \
    return assign(a, name(a, b)); \
  }

#define __GANTRY_UNARY(name, op) \
  template <typename A, typename = typename only_if<!common<A, A>::has_lanes>::type> \
  constexpr auto name(A a) -> decltype(op(number<A>) a) { return op(number<A>) a; } \
  template <typename A, typename X = number<lane_of<A> >, \
            typename Result = lanes_of<common<A, A>, decltype(op declared<X>())> > \
  Result name(A a) { \
    __GANTRY_EACH_LANE(Result, op(X) at(a, r, c)) \
  }

#define __GANTRY_STEP(name, function) \
  template <typename A> A name(inout A a) { return function(a, (lane_of<A>)1); } \
  template <typename A> A name##_after(inout A a) { \
    A before = a; \
    name(a); \
    return before; \
  }

// Between a vector and a matrix the lanes keep their order. Otherwise they keep their places.
template <typename To, typename From> To convert(From x) {
  bool reshapes = (int)shape<To>::is_matrix != (int)shape<From>::is_matrix;
  int to = shape<To>::columns, from = shape<From>::columns ?: 1;
  __GANTRY_EACH_LANE(To, reshapes ? at(x, (r * to + c) / from, (r * to + c) % from) : at(x, r, c))
}
template <typename To, typename From>
typename only_if<common<To, From>::is_matrix && !__is_class(To) && !__is_class(From), To>::type
cast(From x) {
  return convert<unqualified<To> >(x);
}
template <typename To, typename From>
typename only_if<!common<To, From>::is_matrix || __is_class(To) || __is_class(From), To>::type
cast(From x) {
  return (To)x;
}
template <typename A, typename B, typename = typename only_if<__is_class(A)>::type>
void assign(inout A a, B b) {
  a = b;
}
template <typename A, typename B, typename = typename only_if<!__is_class(A)>::type>
auto assign(inout A a, B b) -> decltype(value(a)) {
  a = convert<A>(b);
  return value(a);
}

__GANTRY_COMPOUND(add, +, number_beside)
__GANTRY_COMPOUND(subtract, -, number_beside)
__GANTRY_COMPOUND(multiply, *, number_beside)
__GANTRY_COMPOUND(divide, /, number_beside)
__GANTRY_COMPOUND(remainder, %, number_beside)
__GANTRY_COMPOUND(shift_left, <<, number_alone)
__GANTRY_COMPOUND(shift_right, >>, number_alone)
__GANTRY_COMPOUND(bit_and, &, itself)
__GANTRY_COMPOUND(bit_or, |, itself)
__GANTRY_COMPOUND(bit_xor, ^, itself)
__GANTRY_BINARY(less, <, itself)
__GANTRY_BINARY(less_equal, <=, itself)
__GANTRY_BINARY(greater, >, itself)
__GANTRY_BINARY(greater_equal, >=, itself)
__GANTRY_BINARY(equal, ==, itself)
__GANTRY_BINARY(not_equal, !=, itself)
__GANTRY_UNARY(plus, +)
__GANTRY_UNARY(negate, -)
__GANTRY_UNARY(complement, ~)
__GANTRY_UNARY(logical_not, !)
__GANTRY_STEP(increment, add_assign)
__GANTRY_STEP(decrement, subtract_assign)

template <typename C, typename A, typename B,
          typename T = __typeof_unqual__(true ? declared<lane_of<A> >() : declared<lane_of<B> >()),
          typename Result = lanes_of<common<A, B, C>, T> >
Result choose(C condition, A a, B b) {
  __GANTRY_EACH_LANE(Result, (bool)at(condition, r, c) ? (T)at(a, r, c) : (T)at(b, r, c))
}

// Swizzles. A lane of a matrix is numbered 4 * row + column.
template <int... Lanes> int lane(unsigned index) {
  vector<int, sizeof...(Lanes)> lanes = {Lanes...};
  return lanes[index];
}
template <int... Lanes, typename M> vector<lane_of<M>, sizeof...(Lanes)> gather(M m, int row = 0) {
  return {(lane_of<M>)at(m, row + Lanes / 4, Lanes % 4)...};
}
template <int... Lanes, typename P, typename V> V scatter(P place, int row, V values) {
  for (int i = 0; i < sizeof...(Lanes); i++)
    place[0][row + lane<Lanes...>(i) / 4][lane<Lanes...>(i) % 4] = values[i];
  return values;
}

#define __GANTRY_UPDATE_LANES(op, function) \
  template <typename B> V operator op(B b) { \
    V values = gather<Lanes...>(place[0], row); \
    return scatter<Lanes...>(place, row, function(values, b)); \
  }
#define __GANTRY_STEP_LANES(op, function) \
  V operator op() { \
    V values = gather<Lanes...>(place[0], row); \
    return scatter<Lanes...>(place, row, function(values)); \
  } \
  V operator op(int) { \
    V values = gather<Lanes...>(place[0], row), before = function##_after(values); \
    scatter<Lanes...>(place, row, values); \
    return before; \
  }
template <typename P, int... Lanes> struct swizzle {
  P place;
  int row;
  using V = vector<lane_of<pointee<P> >, sizeof...(Lanes)>;
  V operator=(V values) { return scatter<Lanes...>(place, row, values); }
  __GANTRY_UPDATE_LANES(+=, add_assign)
  __GANTRY_UPDATE_LANES(-=, subtract_assign)
  __GANTRY_UPDATE_LANES(*=, multiply_assign)
  __GANTRY_UPDATE_LANES(/=, divide_assign)
  __GANTRY_UPDATE_LANES(%=, remainder_assign)
  __GANTRY_UPDATE_LANES(<<=, shift_left_assign)
  __GANTRY_UPDATE_LANES(>>=, shift_right_assign)
  __GANTRY_UPDATE_LANES(&=, bit_and_assign)
  __GANTRY_UPDATE_LANES(|=, bit_or_assign)
  __GANTRY_UPDATE_LANES(^=, bit_xor_assign)
  __GANTRY_STEP_LANES(++, increment)
  __GANTRY_STEP_LANES(--, decrement)
};
template <int... Lanes, typename P> swizzle<P, Lanes...> lanes(P place, int row) {
  swizzle<P, Lanes...> result;
  result.place = place;
  result.row = row;
  return result;
}

// Makes an item of a list depend on a template's parameter.
template <typename, typename T> constexpr T later(T x) { return x; }
template <long, typename T> constexpr T later(T x) { return x; }

// The assignment of a struct that has a base.
template <typename P> pointee<P> overwrite(P target, pointee<P> value) {
  __builtin_memcpy(target, __builtin_addressof(value), __datasizeof(pointee<P>));
  return value;
}

} // namespace __gantry
