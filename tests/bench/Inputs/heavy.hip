// Three of rocPRIM's algorithms: little to parse here, and much to instantiate and optimise.
#include <hip/hip_runtime.h>
#include <rocprim/rocprim.hpp>

hipError_t sort_scan_and_sum(void *scratch, size_t &bytes, int *in, int *out, float *values)
{
    const size_t count = 1000 * HOST_EDIT;
    if (hipError_t status = rocprim::radix_sort_keys(scratch, bytes, in, out, count))
        return status;
    if (hipError_t status = rocprim::inclusive_scan(scratch, bytes, in, out, count))
        return status;
    return rocprim::reduce(scratch, bytes, values, values + count, count);
}

int main()
{
    return 0;
}
