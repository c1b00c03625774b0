// What clang gets wrong and random-expressions.test does not make: templates, macros, copies of
// structs, static variables, `inout`, and threads that share a matrix.
// RUN: %vulkan-script expect.py %s %t

// LAUNCH: In=1..8 Scene=0..31 Out=0*32 Items=1..6 Shared=0*16 --print=Out --print=Items --print=Shared
// EXPECT: Out = 36 9 16 -5 2 3 12 6 2 4 2 1 0 1 4 5 11 8 13 13 21 12 4 7 3 3 5 9 2 1 2 7
// EXPECT: Items = 4 5 6 1 12 3
// EXPECT: Shared = 1 2 3 4 5 6 7 8 1 3 5 7 2 4 6 8
StructuredBuffer<int> In;
RWStructuredBuffer<int> Out;
static int count;
void put(int value) { Out[count++] = value; }

#define SQUARE(x) ((x) * (x))
template <typename T> T square(T x) { return SQUARE(x); }
template <typename T> T zero() {
  T two = 2;
  return two - (T)2;
}
template <int N> int2 pair(int second) { return int2(N, second); }
template <typename T> struct Holder {
  T value;
  int corner() { return value[1].y; }
};

void try_templates() {
  int2x3 wide = {In[0], In[1], In[2], In[3], In[4], In[5]};
  Holder<int2x2> holder = {(int2x2)wide};
  put(square(wide)[1][2]);
  put(square(In[2]));
  put(square(holder.value)[1][0]);
  put(zero<float2x2>()[1][1] + zero<int3>().z - holder.corner());
  put(pair<1>(In[1]).y);
  int lengths[true + true + true];
  put(sizeof lengths / 4);
  put(mad(holder.value, holder.value, (int2x2)wide)[1][0] - 8);
  put(mul(transpose(wide), int2(In[1], 1)).x);
}

int next() {
  static int last = In[0];
  return ++last;
}
void swap(inout int a[3], inout bool3 flags) {
  int kept = a[In[0]];
  a[In[0]] = a[0];
  a[0] = kept;
  flags[In[0]] = !flags[In[0]];
}

void try_variables() {
  static float2x2 twos = 2;
  double2x2 counts = count;
  put(next() * twos[1][0] * counts[0][1] / 16);
  next();
  put(next());
  int numbers[3] = {In[0], In[1], In[2]};
  bool3 flags = true;
  swap(numbers, flags);
  put(numbers[0]);
  put(numbers[1]);
  flags[In[0]] &= true;
  put(flags.y);
  put(flags.z && all(int2x2(1, 2, 3, 4) > 0) && !any(int2x2(1, 2, 3, 4) > In[3]));
}

struct Light { int kind; int3 colour; int2x2 turn; };
cbuffer Scene { Light lights[2]; };
int shade(Light light) { return light.colour.x + light.turn[0][1]; }

struct Base { int first; };
struct Derived : Base { int2 rest; };
struct Outer { Derived inner; };
RWStructuredBuffer<Derived> Items;
void bump(inout Derived item) { item.rest.x += 10; }

void try_structs() {
  Light light = lights[0];
  put(light.turn[0][0]);
  put(light.turn[1][0]);
  put(shade(lights[0]) + 2);
  Light both[2] = lights;
  put(both[0].turn[0][1]);
  put(both[In[0]].colour.x);
  light = lights[In[0]];
  put(light.colour.x);
  put(light.turn[1][1]);

  Derived kept = Items[0];
  Items[0] = Items[1];
  bump(kept);
  Items[1] = kept;
  Outer outer, other = {kept};
  outer = other;
  put(outer.inner.rest.x);
  kept = (Derived)In[3];
  put(kept.rest.y);
  Light blank = (Light)In[6];
  put(blank.turn[1][0]);
}

void try_side_effects() {
  int i = In[1];
  int2x2 m = int2x2(i++, 3, 4, 5);
  put(i);
  m[--i - 2].yx += int2(0, 1);
  half front = m;
  put(front);
  put((m * m)[1].x / 4 + m[0][0] - 2);
  int4 v = int4(1, 2, 3, 4);
  v.wzyx[i--] += 7;
  put(v.y);
  put(m[0].x - 1);
  put(i);
  int2 halves = int2(4, 14);
  halves *= 0.5;
  put(halves.x);
  put(halves.y);
}

RWStructuredBuffer<int4x2> Shared;
groupshared int2x4 tile;

[numthreads(8, 1, 1)] void main(uint thread : SV_GroupIndex) {
  tile[thread / 4][thread % 4] = thread + 1;
  GroupMemoryBarrierWithGroupSync();
  Shared[0][thread % 4][thread / 4] = tile[thread / 4][thread % 4];
  if (thread < 4)
    Shared[1][thread].yx = int2(2 * thread + 2, 2 * thread + 1);
  if (thread)
    return;
  try_templates();
  try_variables();
  try_structs();
  try_side_effects();
}
