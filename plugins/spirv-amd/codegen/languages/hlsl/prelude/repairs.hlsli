// Included in every HLSL compile, after hlsl.h. It supplies what clang 22 lacks whichever hlsl.h is
// in use, records what clang's IR would lose, and refuses what clang would silently ignore.
#pragma once
#pragma clang system_header

// These repairs, and those of gantry-hlsl, count on what this version does wrong.
#if __clang_major__ != 22
#error Gantry knows the HLSL faults of clang 22 alone; compile HLSL with that
#endif

// Clang ignores vk::offset and #pragma pack_matrix(row_major), and the data would be misread.
#pragma clang diagnostic error "-Wunknown-attributes"
#ifdef __GANTRY_ROW_MAJOR
struct __gantry_row_major {};
#pragma GCC poison column_major
#else
#pragma GCC poison row_major
#define column_major
#endif

// Clang can neither construct nor copy a struct in its groupshared address space. The generator
// moves the variables of this section there.
#pragma clang diagnostic ignored "-Wduplicate-decl-specifier"
#define groupshared static __attribute__((section("groupshared")))

// The padding that clang makes of a packoffset cannot be told from its own, so the name carries it.
#define __GANTRY_QUOTE(text) #text
#define __GANTRY_TEXT(text) __GANTRY_QUOTE(text)
#define packoffset(place) \
  packoffset(place) __asm__("packoffset " #place " " __GANTRY_TEXT(__COUNTER__))

// HLSL has no way to write T &, and an inout parameter is a copy.
template <typename T> struct __gantry_place {
  T items[1];
  using type = decltype(items[0]);
};
#define __GANTRY_PLACE(T) typename __gantry_place<T>::type

#define __GANTRY_UPDATE(T, Name, builtin) \
  inline void Interlocked##Name(__GANTRY_PLACE(T) place, T value, out T original) { \
    original = builtin(__builtin_addressof(place), value, __ATOMIC_RELAXED); \
  } \
  inline void Interlocked##Name(__GANTRY_PLACE(T) place, T value) { \
    builtin(__builtin_addressof(place), value, __ATOMIC_RELAXED); \
  }
#define __GANTRY_EACH_UPDATE(DEFINE, T) \
  DEFINE(T, Add, __atomic_fetch_add) \
  DEFINE(T, And, __atomic_fetch_and) \
  DEFINE(T, Or, __atomic_fetch_or) \
  DEFINE(T, Xor, __atomic_fetch_xor) \
  DEFINE(T, Min, __atomic_fetch_min) \
  DEFINE(T, Max, __atomic_fetch_max) \
  DEFINE(T, Exchange, __atomic_exchange_n)
#define __GANTRY_ATOMICS(T) \
  __GANTRY_EACH_UPDATE(__GANTRY_UPDATE, T) \
  inline void InterlockedCompareExchange(__GANTRY_PLACE(T) place, T expected, T value, \
                                         out T original) { \
    __atomic_compare_exchange_n(__builtin_addressof(place), __builtin_addressof(expected), value, \
                                false, __ATOMIC_RELAXED, __ATOMIC_RELAXED); \
    original = expected; \
  } \
  inline void InterlockedCompareStore(__GANTRY_PLACE(T) place, T expected, T value) { \
    InterlockedCompareExchange(place, expected, value, expected); \
  }
__GANTRY_ATOMICS(int)
__GANTRY_ATOMICS(unsigned)
__GANTRY_ATOMICS(long)
__GANTRY_ATOMICS(unsigned long)

// The T at a byte offset from the buffer's first word. `sample` shows the generator the type.
template <typename T, typename Pointer>
__GANTRY_PLACE(T) __gantry_bytes(Pointer words, unsigned offset, __GANTRY_PLACE(T) sample);
template <typename T, typename Pointer> __GANTRY_PLACE(T) __gantry_at(Pointer words, unsigned offset) {
  T sample;
  return __gantry_bytes<T>(words, offset, sample);
}
// Not a method, since clang crashes when one member template calls another.
#define __GANTRY_AT(...) \
  __gantry_at<__VA_ARGS__>(__builtin_hlsl_resource_getpointer(__handle, 0u), offset)

// Clang's own byte-address buffers have no Load or Store. It takes any struct that starts with a
// handle for a resource, and binds it through these two functions.
#define __GANTRY_CREATE(Buffer, function, builtin) \
  static Buffer function(unsigned first, unsigned space, int count, unsigned index, \
                         decltype(__builtin_FILE()) name) { \
    Buffer buffer; \
    buffer.__handle = builtin(buffer.__handle, first, space, count, index, name); \
    return buffer; \
  }
#define __GANTRY_READABLE(Buffer, Class) \
  __hlsl_resource_t [[hlsl::resource_class(Class)]] [[hlsl::raw_buffer]] \
      [[hlsl::contained_type(unsigned)]] __handle; \
  __GANTRY_CREATE(Buffer, __createFromBinding, __builtin_hlsl_resource_handlefrombinding) \
  __GANTRY_CREATE(Buffer, __createFromImplicitBinding, \
                  __builtin_hlsl_resource_handlefromimplicitbinding) \
  template <typename T = unsigned> T Load(unsigned offset) const { return __GANTRY_AT(T); } \
  vector<unsigned, 2> Load2(unsigned offset) const { return __GANTRY_AT(vector<unsigned, 2>); } \
  vector<unsigned, 3> Load3(unsigned offset) const { return __GANTRY_AT(vector<unsigned, 3>); } \
  vector<unsigned, 4> Load4(unsigned offset) const { return __GANTRY_AT(vector<unsigned, 4>); } \
  void GetDimensions(out unsigned bytes) const { \
    __builtin_hlsl_resource_getdimensions_x(__handle, bytes); \
    bytes *= 4; \
  }

struct __gantry_ByteAddressBuffer {
  __GANTRY_READABLE(__gantry_ByteAddressBuffer, SRV)
};

// The value's type says whether a minimum or maximum is signed.
#define __GANTRY_UPDATE_AT(T, Name, builtin) \
  void Interlocked##Name(unsigned offset, T value, out T original) { \
    ::Interlocked##Name(__GANTRY_AT(T), value, original); \
  } \
  void Interlocked##Name(unsigned offset, T value) { ::Interlocked##Name(__GANTRY_AT(T), value); }

struct __gantry_RWByteAddressBuffer {
  __GANTRY_READABLE(__gantry_RWByteAddressBuffer, UAV)
  template <typename T> void Store(unsigned offset, T value) { __GANTRY_AT(T) = value; }
  void Store2(unsigned offset, vector<unsigned, 2> value) { Store(offset, value); }
  void Store3(unsigned offset, vector<unsigned, 3> value) { Store(offset, value); }
  void Store4(unsigned offset, vector<unsigned, 4> value) { Store(offset, value); }
  __GANTRY_EACH_UPDATE(__GANTRY_UPDATE_AT, int)
  __GANTRY_EACH_UPDATE(__GANTRY_UPDATE_AT, unsigned)
  void InterlockedCompareExchange(unsigned offset, unsigned expected, unsigned value,
                                  out unsigned original) {
    ::InterlockedCompareExchange(__GANTRY_AT(unsigned), expected, value, original);
  }
  void InterlockedCompareStore(unsigned offset, unsigned expected, unsigned value) {
    ::InterlockedCompareStore(__GANTRY_AT(unsigned), expected, value);
  }
};

#define ByteAddressBuffer __gantry_ByteAddressBuffer
#define RWByteAddressBuffer __gantry_RWByteAddressBuffer
