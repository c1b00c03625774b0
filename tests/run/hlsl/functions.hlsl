// The prelude's functions, on values that the compiler cannot know. Floats are rounded to 1/100.
// RUN: %vulkan-script expect.py %s %t

// LAUNCH: In=f32:0.5,2,3,4 Floats=0*32 Integers=0*27 --print=Floats --print=Integers
// EXPECT: Floats = 48 88 165 158 141 800 50 250 100 250 16 1 0 500 60 -100 200 200 2865 100 46 1600 33 1100 1600 4000 -200 5 400 325 -50 900
// EXPECT: Integers = 2 3 2 3 -1 805306368 -1 12 10 1056964608 14336 2 1 0 1 160 -10 13 1 1 3 5 7 1 2 1 9
StructuredBuffer<float4> In;
RWStructuredBuffer<int> Floats, Integers;

[numthreads(1, 1, 1)] void main() {
  float4 v = In[0];
  float2x3 m = {1, v.y, 3, 4, 5, 6};
  float whole, best = asfloat(0x7f800000);
  if (v.w < best)
    best = v.w;
  float floats[] = {
      sin(v.x), cos(v).x, exp(v.x), log2(v.z), sqrt(v.y), pow(v.y, 3), rsqrt(v.w),
      clamp(v.z, 0, 2.5), saturate(v).w, lerp(v.yy, v.zz, v.x).y, smoothstep(0, 2, v.x),
      step(1, v.y) / 100, step(1, v.x), length(v.zw), normalize(v.zw).x, cross(v.yzw, float3(1, 1, 1)).x,
      round(v.y + v.x), max(v, 2).x, degrees(v.x), fmod(v.w, 3), atan2(1, v.y), ldexp(v.y, 3), rcp(v.z),
      mul(m, float3(v.y, 3, 1)).x, mul(v.yz, m).x + 2, mul(m, transpose(m))[0][1] + mul(v.y, 4),
      reflect(v.xy, float2(0, 1)).y, modf(v.z + 0.05, whole), best, dot(v.xy, v.xy) - 1, -frac(v.x),
      distance(v.y, 11)};
  for (int i = 0; i < 32; i++)
    Floats[i] = round(floats[i] * 100);

  int twelve = v.z * v.w;
  int integers[] = {
      countbits(twelve), firstbithigh(twelve), firstbitlow(twelve), firstbithigh(-twelve),
      firstbitlow(twelve - 12), reversebits((uint)twelve), sign(-v).y, abs(-twelve),
      clamp(twelve, -10, 10), asint(v.x), f32tof16(v.x), f16tof32(0x4000 + twelve - 12),
      any(v > 3), all(v > 1), isinf(v.x / (twelve - 12)), dot(int2(twelve, 4), int2(twelve, 4)),
      dot4add_i8packed(0xff01, twelve << 8, 2), select(v > 1, twelve + 1, 0).y,
      isnan(asfloat(0x7fc00000 + twelve)), asdouble(0, 0x40000000) == v.y,
      abs(-m)[0][2], clamp(m, 2, 5)[1][2], select(m > 1, m + m, 7)[0][0], and(m > 1, m < 3)[0][1],
      dot(v.zw > 1, true.xx), float1(v.w) % float1(v.z), round(pow(float1(v.z), 2))};
  for (int j = 0; j < 27; j++)
    Integers[j] = integers[j];
}
