extern "C" __global__ void scale(float *values, float by, int count)
{
    for (int i = 0; i < count; i++)
        values[i] = values[i] / by + 1.0f;
}
