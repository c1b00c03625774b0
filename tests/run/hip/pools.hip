// Memory pools, and hints about managed memory.
// RUN: %hip %s -o %t
// RUN: %lavapipe %t
#include "Inputs/check.h"

static uint64_t attribute(hipMemPool_t pool, hipMemPoolAttr name)
{
    uint64_t value;
    OK(hipMemPoolGetAttribute(pool, name, &value));
    return value;
}

static void test_pools()
{
    int is_supported;
    OK(hipDeviceGetAttribute(&is_supported, hipDeviceAttributeMemoryPoolsSupported, 0));
    EXPECT(is_supported);
    hipMemPoolProps properties = {hipMemAllocationTypePinned, hipMemHandleTypeNone, {hipMemLocationTypeDevice, 0}};
    hipMemPool_t first, own, current;
    OK(hipDeviceGetDefaultMemPool(&first, 0));
    OK(hipMemPoolCreate(&own, &properties));
    uint64_t threshold = UINT64_MAX, zero = 0;
    OK(hipMemPoolSetAttribute(own, hipMemPoolAttrReleaseThreshold, &threshold));
    EXPECT(attribute(own, hipMemPoolAttrReleaseThreshold) == threshold);
    EXPECT_EQUAL(hipMemPoolSetAttribute(own, hipMemPoolAttrUsedMemCurrent, &zero), hipErrorInvalidValue);

    void *blocks[3];
    OK(hipMallocAsync(blocks, 1000, nullptr));
    OK(hipMallocFromPoolAsync(blocks + 1, 200, own, nullptr));
    OK(hipDeviceSetMemPool(0, own));
    OK(hipMallocAsync(blocks + 2, 30, nullptr));
    OK(hipFreeAsync(blocks[1], nullptr));
    OK(hipDeviceSynchronize());
    EXPECT_EQUAL(attribute(first, hipMemPoolAttrUsedMemCurrent), 1000);
    EXPECT_EQUAL(attribute(own, hipMemPoolAttrUsedMemCurrent), 30);
    EXPECT_EQUAL(attribute(own, hipMemPoolAttrUsedMemHigh), 230);
    OK(hipMemPoolSetAttribute(own, hipMemPoolAttrUsedMemHigh, &zero));
    EXPECT_EQUAL(attribute(own, hipMemPoolAttrUsedMemHigh), 0);
    OK(hipMemPoolTrimTo(own, 0));

    // Memory outlives its pool.
    OK(hipMemPoolDestroy(own));
    OK(hipMemset(blocks[2], 1, 30));
    OK(hipFree(blocks[2]));
    OK(hipDeviceGetMemPool(&current, 0));
    EXPECT(current == first);
    EXPECT_EQUAL(hipMemPoolDestroy(first), hipErrorInvalidValue);
    EXPECT_EQUAL(hipMallocFromPoolAsync(blocks, 1, own, nullptr), hipErrorInvalidValue);
}

static int range_attribute(const void *memory, hipMemRangeAttribute name)
{
    int value;
    OK(hipMemRangeGetAttribute(&value, sizeof value, name, memory, 4));
    return value;
}

static void test_advice()
{
    int *managed;
    OK(hipMallocManaged(&managed, 4));
    EXPECT_EQUAL(range_attribute(managed, hipMemRangeAttributeCoherencyMode), hipMemRangeCoherencyModeFineGrain);
    EXPECT_EQUAL(range_attribute(managed, hipMemRangeAttributePreferredLocation), hipInvalidDeviceId);
    OK(hipMemAdvise(managed, 4, hipMemAdviseSetCoarseGrain, 0));
    OK(hipMemAdvise(managed, 4, hipMemAdviseSetPreferredLocation, hipCpuDeviceId));
    OK(hipMemAdvise(managed, 4, hipMemAdviseSetAccessedBy, 0));
    OK(hipMemPrefetchAsync(managed, 4, 0, nullptr));
    EXPECT_EQUAL(range_attribute(managed, hipMemRangeAttributeCoherencyMode), hipMemRangeCoherencyModeCoarseGrain);
    EXPECT_EQUAL(range_attribute(managed, hipMemRangeAttributePreferredLocation), hipCpuDeviceId);
    EXPECT_EQUAL(range_attribute(managed, hipMemRangeAttributeAccessedBy), 0);
    EXPECT_EQUAL(range_attribute(managed, hipMemRangeAttributeLastPrefetchLocation), 0);
    EXPECT_EQUAL(range_attribute(managed, hipMemRangeAttributeReadMostly), 0);
}

int main()
{
    test_pools();
    test_advice();
}
