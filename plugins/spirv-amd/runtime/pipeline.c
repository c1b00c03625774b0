/* Pipelines, one for each kernel, block shape and size of dynamic shared memory, built on first
 * use. The driver's cache of each module is kept on disk, named by the code and the driver. */
#include "runtime.h"

#include <xxhash.h>

/* Rounding spares a pipeline for every size that a program asks for. */
#define DYNAMIC_SHARED_STEP 2048
#define SMALLEST_ARRAY 16

typedef struct {
    uint64_t key;
    VkPipeline handle;
} Pipeline;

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

static char *cache_path(const Device *device, GBytes *code)
{
    if (g_strcmp0(g_getenv("GANTRY_CACHE"), "0") == 0)
        return NULL;
    gsize size;
    const void *words = g_bytes_get_data(code, &size);
    XXH128_hash_t hash = XXH3_128bits_withSeed(
        words, size, XXH3_64bits(device->properties.pipelineCacheUUID, VK_UUID_SIZE));
    g_autofree char *name = g_strdup_printf("%016" G_GINT64_MODIFIER "x%016" G_GINT64_MODIFIER "x",
                                            hash.high64, hash.low64);
    const char *root = g_getenv("GANTRY_CACHE_DIR");
    if (root && *root)
        return g_build_filename(root, "pipelines", name, NULL);
    return g_build_filename(g_get_user_cache_dir(), "gantry", "pipelines", name, NULL);
}

/* Drivers trust a cache's contents, so the file ends with their hash. */
static gsize verified_size(const char *contents, gsize size)
{
    XXH64_hash_t hash;
    if (size < sizeof hash)
        return 0;
    size -= sizeof hash;
    memcpy(&hash, contents + size, sizeof hash);
    return hash == XXH3_64bits(contents, size) ? size : 0;
}

static hipError_t open_shader(const Device *device, const Kernel *kernel)
{
    Module *module = kernel->module;
    RETURN_IF_FAILED(image_check_features(kernel, device));
    if (!module->cache) {
        module->cache_path = cache_path(device, module->code);
        g_autofree char *saved = NULL;
        gsize size = 0;
        if (module->cache_path)
            g_file_get_contents(module->cache_path, &saved, &size, NULL);
        VkPipelineCacheCreateInfo info = {.sType = VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO,
                                          .initialDataSize = verified_size(saved, size),
                                          .pInitialData = saved};
        REQUIRE_VULKAN(vkCreatePipelineCache(device->handle, &info, NULL, &module->cache));
    }
    VkShaderModuleCreateInfo info = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO};
    info.pCode = g_bytes_get_data(module->code, &info.codeSize);
    return runtime_check_vulkan(vkCreateShaderModule(device->handle, &info, NULL, &module->shader));
}

/* A cache that cannot be written costs only time, so failures pass in silence. */
void pipeline_save_cache(const Device *device, Module *module)
{
    size_t size;
    if (!module->cache_changed || !module->cache_path ||
        vkGetPipelineCacheData(device->handle, module->cache, &size, NULL) != VK_SUCCESS)
        return;
    module->cache_changed = false;
    g_autofree char *contents = g_malloc(size + sizeof(XXH64_hash_t));
    if (vkGetPipelineCacheData(device->handle, module->cache, &size, contents) != VK_SUCCESS)
        return;
    XXH64_hash_t hash = XXH3_64bits(contents, size);
    memcpy(contents + size, &hash, sizeof hash);
    g_autofree char *directory = g_path_get_dirname(module->cache_path);
    g_mkdir_with_parents(directory, 0700);
    g_file_set_contents_full(module->cache_path, contents, (gssize)(size + sizeof hash),
                             G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING,
                             0600, NULL);
}

void pipeline_release_all(const Device *device, Module *module)
{
    GHashTableIter kernels, pipelines;
    g_hash_table_iter_init(&kernels, module->kernels);
    for (Kernel *kernel; g_hash_table_iter_next(&kernels, NULL, (void **)&kernel);) {
        g_hash_table_iter_init(&pipelines, kernel->pipelines);
        for (Pipeline *pipeline; g_hash_table_iter_next(&pipelines, NULL, (void **)&pipeline);)
            vkDestroyPipeline(device->handle, pipeline->handle, NULL);
    }
    vkDestroyShaderModule(device->handle, module->shader, NULL);
    vkDestroyPipelineCache(device->handle, module->cache, NULL);
}

static uint32_t shuffle_bytes(const Device *device, const Kernel *kernel, dim3 block)
{
    if (!(kernel->flags & HIP_KERNEL_SHUFFLES))
        return 0;
    return MAX(warps_plan(device, kernel, block).exchange_bytes, SMALLEST_ARRAY);
}

uint64_t pipeline_shared_bytes(const Device *device, const Kernel *kernel, dim3 block)
{
    return (uint64_t)kernel->shared_bytes + shuffle_bytes(device, kernel, block);
}

static hipError_t size_dynamic_shared(const Device *device, const Kernel *kernel, dim3 block,
                                      size_t asked, uint32_t *size)
{
    uint64_t limit = device->properties.limits.maxComputeSharedMemorySize;
    uint64_t fixed = pipeline_shared_bytes(device, kernel, block);
    bool is_used = kernel->flags & HIP_KERNEL_DYNAMIC_SHARED;
    uint64_t needed = is_used ? align_up(CLAMP(asked, 1, UINT32_MAX), SMALLEST_ARRAY) : 0;
    if (fixed + needed > limit)
        return runtime_explain(
            hipErrorLaunchOutOfResources,
            "kernel '%s' needs %" G_GUINT64_FORMAT " bytes of shared memory (%u static, "
            "%" G_GUINT64_FORMAT " dynamic, %u to emulate warps), and %s has %" G_GUINT64_FORMAT,
            kernel->name, fixed + needed, kernel->shared_bytes, needed,
            shuffle_bytes(device, kernel, block), device->properties.deviceName, limit);
    uint64_t rounded = align_up(needed, DYNAMIC_SHARED_STEP);
    *size = fixed + rounded <= limit ? rounded : needed;
    return hipSuccess;
}

static hipError_t create_pipeline(Runtime *runtime, const Kernel *kernel, dim3 block,
                                  uint32_t dynamic_shared, VkPipeline *pipeline)
{
    const Device *device = &runtime->device;
    Module *module = kernel->module;
    if (!module->shader)
        RETURN_IF_FAILED(open_shader(device, kernel));
    WarpPlan warps = warps_plan(device, kernel, block);
    const struct {
        uint32_t id;
        uint32_t value;
    } constants[] = {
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
        {HIP_CONSTANT_WATCH_WAITING, warps.is_watched},
        {HIP_CONSTANT_CHECK_LOOPS, device_may_cut_loops(device)},
        {HIP_CONSTANT_GUARD_IDLE_LOADS, device->v12.driverID == VK_DRIVER_ID_MESA_LLVMPIPE},
    };
    VkSpecializationMapEntry entries[G_N_ELEMENTS(constants)];
    for (size_t i = 0; i < G_N_ELEMENTS(constants); i++)
        entries[i] = (VkSpecializationMapEntry){
            constants[i].id, (char *)&constants[i].value - (char *)constants, sizeof(uint32_t)};
    VkPipelineShaderStageRequiredSubgroupSizeCreateInfo subgroup_size = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO,
        .requiredSubgroupSize = warps.size};
    VkComputePipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage =
            {
                .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                .pNext = warps.is_native ? &subgroup_size : NULL,
                .flags = warps.is_native
                             ? VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT
                             : 0,
                .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                .module = module->shader,
                .pName = kernel->name,
                .pSpecializationInfo = &(VkSpecializationInfo){G_N_ELEMENTS(entries), entries,
                                                               sizeof constants, constants},
            },
        .layout = runtime->pipeline_layout,
    };
    module->cache_changed = true;
    return runtime_check_vulkan(
        vkCreateComputePipelines(device->handle, module->cache, 1, &info, NULL, pipeline));
}

hipError_t pipeline_get(Runtime *runtime, Kernel *kernel, dim3 block, size_t dynamic_shared,
                        VkPipeline *pipeline)
{
    uint32_t size = 0;
    RETURN_IF_FAILED(size_dynamic_shared(&runtime->device, kernel, block, dynamic_shared, &size));
    Pipeline wanted = {.key = size};
    const uint32_t sides[] = {block.x, block.y, block.z};
    for (size_t axis = 0; axis < G_N_ELEMENTS(sides); axis++)
        wanted.key = wanted.key * HIP_MAX_BLOCK_SIZE + sides[axis] - 1;
    Pipeline *found = g_hash_table_lookup(kernel->pipelines, &wanted.key);
    if (!found) {
        RETURN_IF_FAILED(create_pipeline(runtime, kernel, block, size, &wanted.handle));
        found = g_memdup2(&wanted, sizeof wanted);
        g_hash_table_insert(kernel->pipelines, &found->key, found);
    }
    *pipeline = found->handle;
    return hipSuccess;
}
