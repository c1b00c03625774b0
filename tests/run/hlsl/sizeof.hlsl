// `sizeof` gives the size that a type has in a structured buffer.
// RUN: %vulkan-script expect.py %s %t

// LAUNCH: Items=0*20 Out=0*16 --print=Out
// EXPECT: Out = 12 12 16 24 36 24 12 20 20 32 12 3 20 16 12 4
struct Item {
  float3 position;
  bool visible;
  int id;
};
struct Mixed {
  float first;
  double3 second;
};
struct Fields {
  uint low : 16;
  uint high : 16;
  int3 rest;
};
StructuredBuffer<Item> Items;
RWStructuredBuffer<uint> Out;
groupshared float3 Shared;
static int count;
void put(uint value) { Out[count++] = value; }
template <typename T> uint size_of() { return sizeof(T); }

[numthreads(1, 1, 1)] void main() {
  float3 position = Items[0].position;
  int words[sizeof(int3) / 4];
  uint length, stride;
  Items.GetDimensions(length, stride);
  put(sizeof(float3));
  put(sizeof position);
  put(sizeof(vector<int, 4>));
  put(sizeof(float3[2]));
  put(sizeof(float3x3));
  put(sizeof(double3));
  put(sizeof(bool3));
  put(sizeof(Item));
  put(stride);
  put(sizeof(Mixed));
  put(size_of<uint3>());
  put(sizeof(words) / sizeof(words[0]));
  put(sizeof(Items[0]));
  put(sizeof(Fields));
  put(sizeof(Shared));
  put(sizeof(float) + Items[0].id);
}
