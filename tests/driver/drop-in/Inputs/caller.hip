__device__ int callee(int);
extern "C" __global__ void caller(int *value) { *value = callee(*value); }
int main() { return 0; }
