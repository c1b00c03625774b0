__device__ int callee(int value)
{
    int sum = 0;
    for (int i = 0; i < value; i++)
        sum += i * value;
    return sum;
}
