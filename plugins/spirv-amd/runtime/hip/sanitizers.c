/* Launching a kernel that a sanitizer checks. The first such launch sets up what they all share. */
#include "sanitizers.h"

hipError_t sanitizers_new_block(Runtime *runtime, size_t size, Block **result)
{
    REQUIRE_SUCCESS(block_new, &runtime->device, size, true, result);
    /* Memory that is not in a buffer comes from the system, which has cleared it. */
    if ((*result)->buffer)
        memset((*result)->mapped, 0, size);
    return hipSuccess;
}

static bool takes_hidden(const Kernel *kernel, uint32_t offset)
{
    for (gsize i = 0; i < kernel->argument_count; i++)
        if (kernel->arguments[i].hidden_offset == offset)
            return true;
    return false;
}

hipError_t sanitizers_prepare(Runtime *runtime, const Dispatch *dispatch,
                              HipHiddenArguments *hidden, uint32_t most[3])
{
    Sanitizers *sanitizers = &runtime->sanitizers;
    const Kernel *kernel = dispatch->kernel;
    hidden->kernel_number = kernel->number;
    hidden->dynamic_shared_bytes = dispatch->shared_bytes;
    if (takes_hidden(kernel, offsetof(HipHiddenArguments, checks))) {
        RETURN_IF_FAILED(bounds_open(runtime));
        hidden->checks = sanitizers->checks->address;
    }
    if (!takes_hidden(kernel, offsetof(HipHiddenArguments, shadows)))
        return hipSuccess;
    if (!sanitizers->shadows)
        REQUIRE_SUCCESS(block_new, &runtime->device, HIP_SHADOW_BLOCKS * sizeof(HipShadow), false,
                        &sanitizers->shadows);
    hidden->shadows = sanitizers->shadows->address;
    launch_limit_blocks(dispatch->grid, HIP_SHADOW_BLOCKS, most);
    return hipSuccess;
}

void sanitizers_close(Runtime *runtime)
{
    Sanitizers *sanitizers = &runtime->sanitizers;
    if (sanitizers->shadows)
        block_free(&runtime->device, g_steal_pointer(&sanitizers->shadows));
    if (sanitizers->checks)
        block_free(&runtime->device, g_steal_pointer(&sanitizers->checks));
    g_clear_pointer(&sanitizers->regions, g_hash_table_unref);
}
