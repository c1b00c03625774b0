// Structured buffers have DirectX's offsets, whatever clang's are, and survive trips through locals.
// RUN: %vulkan-script expect.py %s %t
// RUN: FileCheck %s < %t/module.json

// CHECK: "name": "Records", "kind": "storage_buffer", "set": 0, "binding": 0, {{.*}}"stride": 28
// CHECK: "name": "Triples", {{.*}}"stride": 12
// CHECK: "name": "Mixed", {{.*}}"stride": 24

// LAUNCH: Records=1..7,0*14 Triples=10..18 Quads=1..4,0*4 Mixed=7,-1,f64:1.5,i32:2,-1,0,-1,f64:0,i32:0,-1 Out=0*8 --print=Records --print=Triples --print=Quads --print=Mixed:x32 --print=Out
// EXPECT: Records = 1 2 3 4 5 6 7 1 2 3 4 5 106 7 0 0 0 0 20 50 40
// EXPECT: Triples = 18 17 16 13 99 15 16 17 18
// EXPECT: Quads = 1 2 3 4 0 0 6 0
// EXPECT: Mixed = 00000007 ffffffff 00000000 3ff80000 00000002 ffffffff 00000007 ffffffff 00000000 40080000 00000001 ffffffff
// EXPECT: Out = 3 28 3 12 14 2 6 1
struct Record { int pick; int3 position; int weights[3]; };
struct Wide { int tag; double value; bool flag; };
RWStructuredBuffer<Record> Records : register(u0);
RWStructuredBuffer<uint3> Triples : register(u1);
RWStructuredBuffer<uint4> Quads : register(u2);
RWStructuredBuffer<Wide> Mixed : register(u3);
RWStructuredBuffer<uint> Out : register(u4);
static int table[3] = {20, 30, 40};

[numthreads(1, 1, 1)] void main() {
  Record copy = Records[0];
  copy.weights[copy.pick] += 100;
  Records[1] = copy;
  table[copy.pick] = 50;
  Records[2].weights = table;

  Triples[0] = Triples[2].zyx;
  Out[4] = Triples[copy.pick][copy.pick];
  Triples[1][copy.pick] = 99;
  Quads[1].z = Quads[0].y + Quads[0].w;

  Mixed[1].tag = Mixed[0].tag;
  Mixed[1].value = Mixed[0].value * 2;
  Mixed[1].flag = Mixed[0].flag;

  Records.GetDimensions(Out[0], Out[1]);
  Triples.GetDimensions(Out[2], Out[3]);
  // A choice between a buffer's address and a local's.
  Record chosen = copy.pick == 1 ? Records[0] : copy;
  Out[5] = chosen.position.x;
  Out[6] = chosen.weights[1];
  Out[7] = (copy.pick ? Quads[0] : Quads[1]).x;
}
