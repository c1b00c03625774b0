// Sixteen-bit numbers pack two to a word, and row-major matrices have a row to each 16 bytes.
// RUN: %vulkan-script expect.py %s %t

// FLAG: --enable-16bit-types
// FLAG: -fmatrix-memory-layout=row-major
// FLAG: -g
// LAUNCH: Constants=i16:0..7,i32:10..17 Out=i16:0*10 --print=Out:i16
// EXPECT: Out = 0 0 0 0 0 1 2 3 0 15
cbuffer Constants { int16_t first; int16_t3 next; int2x3 rows; };
struct Result { int16_t3 narrow; int16_t2 pair; };
RWStructuredBuffer<Result> Out;

[numthreads(1, 1, 1)] void main() {
  Result result = {next, first, (int16_t)rows[1][1]};
  Out[1] = result;
}
