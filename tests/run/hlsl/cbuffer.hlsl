// Each word of these buffers holds its own index, so a value read is the offset that it was read at.
// RUN: %vulkan-script expect.py %s %t

// LAUNCH: --size=2 Vectors=0..23 Structs=0..47 Fixed=0..15 Matrices=0..47 $Globals=0..15 Out=0*24 Copies=0*8 Push=0..7 --print=Out --print=Copies
// EXPECT: Out = 2 6 7 9 12 17 1 12 23 37 38 40 4 10 9 24 37 42 12 8 3 6 7 16
// EXPECT: Copies = 16 17 18 19 20 21 22 23
cbuffer Vectors : register(b0) { int3 points[2]; int tail; int lone; int2 pair; int3 triple; int4 rows[2]; };

struct Inner { int first; int3 second; int3 list[2]; int last; };
struct Base { int x; int y; };
struct Derived : Base { int z; int2 w; };
cbuffer Structs : register(b1) { Inner inner; Inner more[2]; Derived derived; };

cbuffer Fixed : register(b2) {
  int2 late : packoffset(c2.z);
  int early : packoffset(c0);
  int3 apart : packoffset(c1);
};

struct Bone { int3x2 shape; int after; };
cbuffer Matrices : register(b3) { int2x3 wide; int3x2 tall; int3x3 square; Bone bones[2]; };

int2 next;
int3 last;
int placed : register(c2);

struct Constants { int count; int3 direction; int steps[3]; int end; };
[[vk::push_constant]] Constants Push;

struct Rows { int4 rows[2]; };
RWStructuredBuffer<int> Out : register(u4);
RWStructuredBuffer<Rows> Copies : register(u5);

[numthreads(2, 1, 1)] void main(uint thread : SV_GroupIndex) {
  Out[thread] = points[thread].z;
  if (thread == 0)
    return;
  int values[] = {tail, pair.x, triple.x, rows[0][thread],
                  inner.second.x, more[0].first, more[0].last, derived.y, derived.z, derived.w.x,
                  apart.x, late.x,
                  wide[1][2], square[0][thread], bones[0].shape[thread][1], bones[thread].shape[2][0],
                  last.x, placed,
                  Push.direction.z, Push.steps[thread + 1], Push.end, tall[0][1]};
  for (int i = 0; i < 22; i++)
    Out[2 + i] = values[i];
  Copies[0].rows = rows;
}
