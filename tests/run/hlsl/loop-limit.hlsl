// A driver that cuts long loops short never leaves a wrong result unnoticed, whatever the host does.
// RUN: %vulkan-script loop_limit.py %s %t
// RUN: not grep shaderInt64 %t/module.json

// The shader's own constant keeps its id.
// RUN: gantry %vulkan-target -DOWN_CONSTANT %s -o %t.spv --reflect=%t.json
// RUN: not grep loop_limit %t.json
// RUN: vulkan-launch --validate %t.spv %t.json 5 0 constant_997=3 --print=1 | grep -x '1 = 15'

#ifdef OWN_CONSTANT
[[vk::constant_id(997)]] const int Step = 1;
#else
#define Step 1
#endif
StructuredBuffer<int> Iterations;
RWStructuredBuffer<int> Counter;

[numthreads(1, 1, 1)] void main() {
  int before;
  for (int i = 0; i < Iterations[0]; i++)
    InterlockedAdd(Counter[0], Step, before);
}
