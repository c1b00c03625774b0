// The part of cuda.cu that can be compiled apart from it.
__constant__ int offset;

__host__ __device__ long long mix(int index)
{
    long long sum = (index - 100) % 7 + (long long)(index / 3.f * 4096);
    for (int value = index + 1; value != 1; value = value % 2 ? 3 * value + 1 : value / 2)
        sum += value;
    return sum;
}
