// A true lane is 1, not -1. The last values come from the built-ins that clang's own hlsl.h calls.
// RUN: %vulkan-script expect.py %s %t
// RUN: FileCheck %s < %t/module.json
// RUN: gantry %vulkan-target -E %s | FileCheck %s --check-prefix=PREPROCESSED

// CHECK-NOT: shaderFloat64
// PREPROCESSED: {{^}}StructuredBuffer<float2> A, B;

// LAUNCH: A=f32:3,-2 B=f32:1,4 Out=0*28 --print=Out
// EXPECT: Out = 1 0 3 0 3 4 7 9 5 6 1 0 3 -2 -1 1 1 0 1 -1 1 0 0 0 3 -2 3 -2
StructuredBuffer<float2> A, B;
RWStructuredBuffer<int2> Out;

[numthreads(1, 1, 1)] void main() {
  float2 a = A[0], b = B[0];
  int2 whole = a;
  Out[0] = a > b;
  Out[1] = a * (a > b);
  Out[2] = a > b ? a : b;
  Out[3] = whole < 0 ? int2(8, 9) : int2(7, 8);
  Out[4] = whole ? int2(5, 6) : int2(0, 0);
  Out[5] = step(b, a);
  Out[6] = int2(WaveActiveSum(a.x), WaveReadLaneAt(a.y, 0));
  Out[7] = int2(sign(a.y), any(a.x));
  // A choice between two buffers' values must not become one between their addresses.
  float2 chosen;
  if (a.x > 0)
    chosen = B[whole.y + 2];
  else
    chosen = A[whole.x - 3];
  Out[8] = chosen == float2(1, 0);

  Out[9] = __builtin_hlsl_elementwise_sign(a);
  Out[10] = __builtin_hlsl_step(b, a);
  Out[11] = or(__builtin_hlsl_elementwise_isnan(a), __builtin_hlsl_elementwise_isinf(a));
  Out[12] = __builtin_hlsl_wave_read_lane_at(__builtin_hlsl_wave_active_sum(a), 0u);
  Out[13] = __builtin_hlsl_wave_active_min(__builtin_hlsl_wave_active_max(whole));
}
