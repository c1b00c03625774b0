// A wave operation stays in the iteration that it is written in, though its block leaves the loop.
// RUN: %vulkan-script expect.py %s %t

// LAUNCH: 7,2,7,7 0*12 --print=1
// EXPECT: 1 = 3 1 3 3 3 1 3 3 4 4 4 4
RWStructuredBuffer<int> keys : register(u0);
RWStructuredBuffer<int> counts : register(u1);

int count_before_return(int key) {
    while (true)
        if (WaveReadLaneFirst(key) == key)
            return WaveActiveCountBits(true) + WaveActiveMax(key) - key;
}

[numthreads(4, 1, 1)]
void main(uint lane : SV_GroupIndex) {
    int key = keys[lane];
    counts[lane] = count_before_return(key);
    // This one comes after the loop's last way back, too.
    for (;;) {
        if (WaveReadLaneFirst(key) != key)
            continue;
        counts[4 + lane] = WaveActiveCountBits(true);
        break;
    }
    counts[8 + lane] = WaveActiveCountBits(true);
}
