/* Pipelines, one for each kernel, block shape and size of dynamic shared memory, built on first
 * use. */
#include "sanitizers.h"

/* The size of dynamic shared memory is rounded up to a multiple of this, so that nearby sizes share
 * one pipeline. */
#define DYNAMIC_SHARED_STEP 2048
/* SPIR-V has no empty arrays, so an array of shared memory has at least this many bytes. */
#define SMALLEST_ARRAY 16

hipError_t pipeline_create_layout(Runtime *runtime)
{
    VkDescriptorSetLayoutCreateInfo set_info = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
        .bindingCount = 1,
        .pBindings =
            &(VkDescriptorSetLayoutBinding){
                .descriptorType = VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC,
                .descriptorCount = 1,
                .stageFlags = VK_SHADER_STAGE_COMPUTE_BIT,
            },
    };
    VkDevice device = runtime->device.handle;
    REQUIRE_VULKAN(vkCreateDescriptorSetLayout(device, &set_info, NULL, &runtime->argument_layout));
    VkPipelineLayoutCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
        .setLayoutCount = 1,
        .pSetLayouts = &runtime->argument_layout,
        .pushConstantRangeCount = 1,
        .pPushConstantRanges =
            &(VkPushConstantRange){VK_SHADER_STAGE_COMPUTE_BIT, 0, HIP_PUSH_CONSTANT_BYTES},
    };
    return runtime_check_vulkan(
        vkCreatePipelineLayout(device, &info, NULL, &runtime->pipeline_layout));
}

void pipeline_destroy_layout(Runtime *runtime)
{
    vkDestroyPipelineLayout(runtime->device.handle, runtime->pipeline_layout, NULL);
    vkDestroyDescriptorSetLayout(runtime->device.handle, runtime->argument_layout, NULL);
}

static hipError_t open_shader(Runtime *runtime, const Kernel *kernel)
{
    Module *module = kernel->module;
    if (!module->shader)
        RETURN_IF_FAILED(shader_create(&runtime->device, kernel));
    if (!module->cache.handle)
        REQUIRE_SUCCESS(pipeline_cache_open, &runtime->device, &module->cache, module->code);
    return hipSuccess;
}

void pipeline_release_all(const Device *device, Module *module)
{
    GHashTableIter kernels, pipelines;
    g_hash_table_iter_init(&kernels, module->kernels);
    for (Kernel *kernel; g_hash_table_iter_next(&kernels, NULL, (void **)&kernel);) {
        g_hash_table_iter_init(&pipelines, kernel->pipelines);
        for (Pipeline *pipeline; g_hash_table_iter_next(&pipelines, NULL, (void **)&pipeline);)
            vkDestroyPipeline(device->handle, pipeline->handle, NULL);
        g_hash_table_remove_all(kernel->pipelines);
    }
    vkDestroyShaderModule(device->handle, module->shader, NULL);
    vkDestroyPipelineCache(device->handle, module->cache.handle, NULL);
    module->shader = VK_NULL_HANDLE;
    module->cache.handle = VK_NULL_HANDLE;
}

static uint32_t shuffle_bytes(const Device *device, const Kernel *kernel, dim3 block)
{
    if (!(kernel->flags & HIP_KERNEL_SHUFFLES))
        return 0;
    return MAX(warps_plan(device, kernel, block).exchange_bytes, SMALLEST_ARRAY);
}

static uint64_t fixed_bytes(const Device *device, const Kernel *kernel, dim3 block)
{
    uint64_t own = kernel->flags & HIP_KERNEL_SPILLED ? 0 : kernel->shared_bytes;
    return own + shuffle_bytes(device, kernel, block);
}

static uint64_t dynamic_bytes(const Kernel *kernel, size_t asked)
{
    bool is_used = kernel->flags & HIP_KERNEL_DYNAMIC_SHARED;
    return align_up(CLAMP(asked, is_used, UINT32_MAX), SMALLEST_ARRAY);
}

bool pipeline_fits(const Device *device, const Kernel *kernel, dim3 block, size_t dynamic_shared)
{
    return fixed_bytes(device, kernel, block) + dynamic_bytes(kernel, dynamic_shared) <=
           device->properties.limits.maxComputeSharedMemorySize;
}

static hipError_t size_dynamic_shared(const Device *device, const Kernel *kernel, dim3 block,
                                      size_t asked, uint32_t *size)
{
    uint64_t limit = device->properties.limits.maxComputeSharedMemorySize;
    uint64_t fixed = fixed_bytes(device, kernel, block), needed = dynamic_bytes(kernel, asked);
    bool is_used = kernel->flags & HIP_KERNEL_DYNAMIC_SHARED;
    /* Only a kernel with no spilled copy can fail here. */
    if (!pipeline_fits(device, kernel, block, asked))
        return runtime_explain(
            hipErrorLaunchOutOfResources,
            "kernel '%s' needs %" G_GUINT64_FORMAT " bytes of shared memory (%u static, "
            "%" G_GUINT64_FORMAT " dynamic, %u to emulate warps), and %s has %" G_GUINT64_FORMAT,
            kernel->name, fixed + needed, kernel->shared_bytes, needed,
            shuffle_bytes(device, kernel, block), device->properties.deviceName, limit);
    uint64_t rounded = align_up(needed, DYNAMIC_SHARED_STEP);
    *size = !is_used ? 0 : fixed + rounded <= limit ? rounded : needed;
    return hipSuccess;
}

/* This runs without the lock, so it reads only what never changes. */
static VkResult specialize_pipeline(const Runtime *runtime, const Kernel *kernel, dim3 block,
                                    uint32_t dynamic_shared, VkPipeline *pipeline)
{
    const Device *device = &runtime->device;
    const Module *module = kernel->module;
    WarpPlan warps = warps_plan(device, kernel, block);
    const Constant constants[] = {
        {0, warps.workgroup.x},
        {1, warps.workgroup.y},
        {2, warps.workgroup.z},
        {HIP_CONSTANT_BLOCK_X, block.x},
        {HIP_CONSTANT_BLOCK_Y, block.y},
        {HIP_CONSTANT_BLOCK_Z, block.z},
        {HIP_CONSTANT_DYNAMIC_SHARED_BYTES, MAX(dynamic_shared, SMALLEST_ARRAY)},
        {HIP_CONSTANT_SHUFFLE_BYTES, MAX(shuffle_bytes(device, kernel, block), SMALLEST_ARRAY)},
        {HIP_CONSTANT_NATIVE_WARPS, warps.is_native},
        {HIP_CONSTANT_WARP_SIZE, warps.size},
        {HIP_CONSTANT_WARPS_LOOP_ALONE, warps.loop_alone},
        {HIP_CONSTANT_WARPS_ONLY_FENCE, warps.only_fence},
        {HIP_CONSTANT_WATCH_WAITING, warps.is_watched},
        {HIP_CONSTANT_CHECK_LOOPS, device_may_cut_loops(device)},
        {HIP_CONSTANT_GUARD_IDLE_LOADS, device_is_lavapipe(device)},
    };
    PipelineSource source = {.shader = module->shader,
                             .entry_point = kernel->name,
                             .layout = runtime->pipeline_layout,
                             .cache = module->cache.handle,
                             .constants = constants,
                             .constant_count = G_N_ELEMENTS(constants),
                             .subgroup_size = warps.is_native ? warps.size : 0};
    return pipeline_create(device, &source, pipeline);
}

hipError_t pipeline_compile(Runtime *runtime, const Kernel *kernel, Pipeline *pipeline)
{
    if (pipeline->handle)
        return hipSuccess;
    if (!process_can_compile(runtime))
        return runtime_explain(hipErrorDeinitialized,
                               "kernel '%s' is first launched during exit, which has destroyed the "
                               "driver's compiler; launch it once before, or link the program "
                               "itself, not only its library, with --offload-arch=vulkan",
                               kernel->name);
    process_watch_main_thread();
    /* Other threads get the lock meanwhile, because compiling is slow, and lavapipe first waits for
     * the kernel that is running. */
    runtime_unlock(runtime);
    LoaderLock released = device_is_cpu(&runtime->device) ? loader_lock_release() : (LoaderLock){0};
    VkPipeline handle;
    host_ignore_leaks(true);
    VkResult result =
        specialize_pipeline(runtime, kernel, pipeline->block, pipeline->dynamic_shared, &handle);
    host_ignore_leaks(false);
    loader_lock_restore(&released);
    runtime_lock();
    REQUIRE_VULKAN(result);
    if (pipeline->handle)
        vkDestroyPipeline(runtime->device.handle, handle, NULL);
    else
        pipeline->handle = handle;
    return hipSuccess;
}

hipError_t pipeline_get(Runtime *runtime, Kernel *kernel, dim3 block, size_t dynamic_shared,
                        Pipeline **pipeline)
{
    uint32_t size = 0;
    RETURN_IF_FAILED(size_dynamic_shared(&runtime->device, kernel, block, dynamic_shared, &size));
    Pipeline wanted = {.key = size, .block = block, .dynamic_shared = size};
    const uint32_t sides[] = {block.x, block.y, block.z};
    for (size_t axis = 0; axis < G_N_ELEMENTS(sides); axis++)
        wanted.key = wanted.key * HIP_MAX_BLOCK_SIZE + sides[axis] - 1;
    Pipeline *found = g_hash_table_lookup(kernel->pipelines, &wanted.key);
    if (!found) {
        RETURN_IF_FAILED(open_shader(runtime, kernel));
        found = g_memdup2(&wanted, sizeof wanted);
        g_hash_table_insert(kernel->pipelines, &found->key, found);
    }
    *pipeline = found;
    return hipSuccess;
}
