// Bindings, counters, typed and byte-address buffers, and resources chosen at run time.
// RUN: %vulkan-script expect.py %s %t
// RUN: FileCheck %s < %t/module.json

// CHECK:      "name": "Out", "kind": "storage_buffer", "set": 0, "binding": 0,
// CHECK-NEXT: "name": "Bytes", "kind": "storage_buffer", "set": 0, "binding": 1,
// CHECK-NEXT: "name": "Source", "kind": "storage_buffer", "set": 0, "binding": 3,
// CHECK-NEXT: "name": "Queue", "kind": "storage_buffer", "set": 0, "binding": 4,
// CHECK-NEXT: "name": "Queue.counter", "kind": "storage_buffer", "set": 0, "binding": 5,
// CHECK-NEXT: "name": "Stack", "kind": "storage_buffer", "set": 0, "binding": 6,
// CHECK-NEXT: "name": "Stack.counter", "kind": "storage_buffer", "set": 0, "binding": 7,
// CHECK-NEXT: "name": "Colours", "kind": "storage_texel_buffer", "set": 1, "binding": 2,
// CHECK-NEXT: "name": "Pairs", "kind": "uniform_texel_buffer", "set": 1, "binding": 3,
// CHECK-NEXT: "name": "Totals", "kind": "storage_texel_buffer", "set": 1, "binding": 4,
// CHECK-NEXT: "name": "Banks[0]", "kind": "storage_buffer", "set": 2, "binding": 5,

// LAUNCH: Out=1,0*5 Bytes=0*9 Source=1..6 Queue=0*3 Queue.counter=1 Stack=7,8,9 Stack.counter=3 Colours=f32:1..8 Pairs=-1,-2,-3,-4 Totals=-5 Banks[0]=10 Banks[1]=20 Banks[2]=30 constant_0=40 --print=Out --print=Bytes --print=Queue --print=Queue.counter --print=Stack.counter --print=Colours:f32 --print=Totals --print=Banks[0] --print=Banks[1] --print=Banks[2]
// EXPECT: Out = 1 36 2 -4 30 41
// EXPECT: Bytes = 0 2 3 4 5 6 5 16 0
// EXPECT: Queue = 0 9 8
// EXPECT: Queue.counter = 3
// EXPECT: Stack.counter = 1
// EXPECT: Colours = 7 6 5 4 5 0.5 7 8
// EXPECT: Totals = -7
// EXPECT: Banks[0] = 11
// EXPECT: Banks[1] = 120
// EXPECT: Banks[2] = 30
RWStructuredBuffer<int> Out;
RWByteAddressBuffer Bytes : register(u1);
StructuredBuffer<float> Unused;
ByteAddressBuffer Source;
AppendStructuredBuffer<int> Queue;
ConsumeStructuredBuffer<int> Stack;
RWBuffer<float3> Colours : register(u2, space1);
Buffer<int2> Pairs : register(t3, space1);
RWBuffer<int> Totals : register(u4, space1);
[[vk::binding(5, 2)]] RWStructuredBuffer<uint> Banks[3] : register(u0, space7);
[[vk::constant_id(0)]] const int Setting = 7;

struct Item { uint3 position; uint id; };
void bump(RWStructuredBuffer<uint> bank) { bank[0]++; }
uint peek(ByteAddressBuffer buffer, uint offset) { return buffer.Load(offset); }

[numthreads(1, 1, 1)] void main() {
  uint one = Out[0];
  Bytes.Store(4, Source.Load<Item>(4 * one));
  Bytes.Store2(20, Source.Load2(16).yx);
  Bytes.InterlockedAdd(28, peek(Source, 20) + 10);
  uint size;
  Bytes.GetDimensions(size);
  Out[1] = size;

  Queue.Append(Stack.Consume());
  Queue.Append(Stack.Consume());

  Colours[0] = Colours[one].zyx;
  Colours[1].y = 0.5;
  Colours.GetDimensions(size);
  Out[2] = size;
  Out[3] = Pairs[one].y;
  InterlockedMin(Totals[0], -7);

  Banks[NonUniformResourceIndex(one)][0] += 100;
  RWStructuredBuffer<uint> bank = Banks[2];
  if (one)
    bank = Banks[0];
  bump(bank);
  RWStructuredBuffer<uint> some[2] = {Banks[1], Banks[2]};
  Out[4] = some[one][0];
  Out[5] = Setting + (one ? Out[0] : (int)Banks[2][0]);
}
