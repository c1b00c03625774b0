// Semantics, groupshared memory, barriers, atomics and waves. lavapipe's waves have eight lanes.
// RUN: %vulkan-script expect.py %s %t

// LAUNCH: --groups=1,2 Ids=0*16 Waves=0*13 Totals=0,100,0,5 --print=Ids --print=Waves --print=Totals
// EXPECT: Ids = 77 66 55 44 33 22 11 0 1177 1166 1155 1144 1133 1122 1111 1100
// EXPECT: Waves = 8 28 10 7 -3 170 4 2 25 1 1 7 120
// EXPECT: Totals = 56 0 255 9
struct Entry { uint3 id; uint index; };
groupshared Entry entries[8];
static groupshared uint sum;
RWStructuredBuffer<uint> Ids, Totals;
RWStructuredBuffer<int> Waves;
[[vk::ext_builtin_input(24)]] static const uint3 groups;

void try_waves(uint lane) {
  int results[] = {WaveGetLaneCount(), WaveActiveSum((uint64_t)lane), WavePrefixSum(lane),
                   WaveActiveMax((float)lane), WaveActiveMin((int)lane - 3),
                   WaveActiveBallot(lane & 1).x, WaveActiveCountBits(lane & 1),
                   WavePrefixCountBits(lane & 1), WaveReadLaneAt(lane * lane, 5),
                   WaveActiveAnyTrue(lane == 7) && !WaveActiveAllTrue(lane < 7) && !WaveIsFirstLane(),
                   WaveReadLaneFirst(lane + 1), WaveActiveBitOr(lane), WavePrefixProduct(lane + 1.0)};
  for (int i = 0; lane == 5 && i < 13; i++)
    Waves[i] = results[i];
}

[numthreads(8, 1, 1)] void main(uint3 global : SV_DispatchThreadID, uint2 group : SV_GroupID,
                                uint2 local : SV_GroupThreadID, uint index : SV_GroupIndex) {
  Entry own = {uint3(local.x, global.y, group.y), index};
  entries[index] = own;
  if (index == 0)
    sum = 0;
  GroupMemoryBarrierWithGroupSync();
  Entry other = entries[7 - index];
  Ids[8 * group.y + index] = dot(other.id, uint3(10, 100, 1000)) + other.index;
  InterlockedAdd(sum, index);
  AllMemoryBarrierWithGroupSync();
  if (index == 0)
    InterlockedAdd(Totals[0], sum);
  InterlockedMin(Totals[1], index);
  InterlockedOr(Totals[2], 1 << index);
  InterlockedCompareStore(Totals[3], 5, 7 + groups.y);
  DeviceMemoryBarrier();
  GroupMemoryBarrier();
  try_waves(WaveGetLaneIndex());
}
