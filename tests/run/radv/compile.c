/* Usage: compile-kernels FILE...
 *
 * Has the Vulkan driver compile every kernel in the files, and prints how many there were. It runs
 * nothing and allocates no memory, so it works on a RADV that only pretends to have a GPU.
 * A file is a module, NAME.spv, beside its reflection, NAME.json; or anything that holds HIP's
 * offload bundles, whose kernels go through the runtime's own code. */
#include "runtime.h"

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>

#define BUNDLE_MAGIC "__CLANG_OFFLOAD_BUNDLE__"
#define THREADS 256
#define DYNAMIC_SHARED_BYTES 1024
#define MOST_SETS 8

static const struct {
    const char *kind;
    VkDescriptorType type;
} descriptor_kinds[] = {
    {"uniform", VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER},
    {"uniform_buffer", VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER},
    {"storage_buffer", VK_DESCRIPTOR_TYPE_STORAGE_BUFFER},
    {"uniform_texel_buffer", VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER},
    {"storage_texel_buffer", VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER},
};

static unsigned kernel_count;

/* The driver may abort, so what it is given is named first. */
static void begin_kernel(const char *path, const char *name)
{
    fprintf(stderr, "compiling %s of %s\n", name, path);
    kernel_count++;
}

static hipError_t compile_bundles(Runtime *runtime, const char *path, const char *bytes,
                                  size_t size)
{
    const char *end = bytes + size;
    for (const char *at = bytes; (at = memmem(at, end - at, BUNDLE_MAGIC, strlen(BUNDLE_MAGIC)));
         at++) {
        Module *module = module_new(runtime);
        RETURN_IF_FAILED(module_read(module, at, end - at));
        GHashTableIter kernels;
        g_hash_table_iter_init(&kernels, module->kernels);
        for (Kernel *kernel; g_hash_table_iter_next(&kernels, NULL, (void **)&kernel);) {
            begin_kernel(path, kernel->name);
            dim3 block = {MIN(kernel->max_threads, THREADS), 1, 1};
            size_t dynamic = kernel->flags & HIP_KERNEL_DYNAMIC_SHARED ? DYNAMIC_SHARED_BYTES : 0;
            RETURN_IF_FAILED(spill_choose_kernel(&runtime->device, &kernel, block, &dynamic));
            Pipeline *pipeline;
            RETURN_IF_FAILED(pipeline_get(runtime, kernel, block, dynamic, &pipeline));
            RETURN_IF_FAILED(pipeline_compile(runtime, kernel, pipeline));
        }
    }
    return hipSuccess;
}

static uint32_t number_at(json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

static void add_binding(GArray *bindings, json_t *item, uint32_t set)
{
    const char *kind = json_string_value(json_object_get(item, "kind"));
    for (size_t i = 0; i < G_N_ELEMENTS(descriptor_kinds); i++) {
        VkDescriptorSetLayoutBinding binding = {
            number_at(item, "binding"), descriptor_kinds[i].type, MAX(number_at(item, "count"), 1),
            VK_SHADER_STAGE_COMPUTE_BIT, NULL};
        if (g_strcmp0(kind, descriptor_kinds[i].kind) == 0 && number_at(item, "set") == set &&
            !number_at(item, "element"))
            g_array_append_val(bindings, binding);
    }
}

static hipError_t create_layout(VkDevice device, json_t *entry, VkPipelineLayout *layout)
{
    VkDescriptorSetLayout sets[MOST_SETS];
    for (uint32_t set = 0; set < MOST_SETS; set++) {
        g_autoptr(GArray) bindings =
            g_array_new(FALSE, FALSE, sizeof(VkDescriptorSetLayoutBinding));
        add_binding(bindings, json_object_get(entry, "block"), set);
        size_t index;
        json_t *item;
        json_array_foreach(json_object_get(entry, "bindings"), index, item)
            add_binding(bindings, item, set);
        VkDescriptorSetLayoutCreateInfo info = {
            .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
            .bindingCount = bindings->len,
            .pBindings = (void *)bindings->data};
        REQUIRE_VULKAN(vkCreateDescriptorSetLayout(device, &info, NULL, &sets[set]));
    }
    VkPipelineLayoutCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
        .setLayoutCount = MOST_SETS,
        .pSetLayouts = sets,
        .pushConstantRangeCount = 1,
        .pPushConstantRanges =
            &(VkPushConstantRange){VK_SHADER_STAGE_COMPUTE_BIT, 0, HIP_PUSH_CONSTANT_BYTES}};
    return runtime_check_vulkan(vkCreatePipelineLayout(device, &info, NULL, layout));
}

static hipError_t compile_module(VkDevice device, const char *path, const char *code, size_t size)
{
    g_autofree char *reflection_path =
        g_strdup_printf("%.*s.json", (int)(strlen(path) - strlen(".spv")), path);
    json_t *entries = json_object_get(json_load_file(reflection_path, 0, NULL), "entry_points");
    REQUIRE_VALUE(entries);
    VkComputePipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT}};
    VkShaderModuleCreateInfo module = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                       .codeSize = size,
                                       .pCode = (const void *)code};
    REQUIRE_VULKAN(vkCreateShaderModule(device, &module, NULL, &info.stage.module));
    VkSpecializationInfo width = {1, &(VkSpecializationMapEntry){0, 0, sizeof(uint32_t)},
                                  sizeof(uint32_t), &(uint32_t){THREADS}};
    size_t index;
    json_t *entry;
    json_array_foreach(entries, index, entry)
    {
        info.stage.pName = json_string_value(json_object_get(entry, "name"));
        bool is_fixed = json_array_size(json_object_get(entry, "workgroup_size"));
        info.stage.pSpecializationInfo = is_fixed ? NULL : &width;
        begin_kernel(path, info.stage.pName);
        RETURN_IF_FAILED(create_layout(device, entry, &info.layout));
        REQUIRE_VULKAN(
            vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, NULL, &(VkPipeline){0}));
    }
    return hipSuccess;
}

static hipError_t compile_files(char **paths)
{
    g_autoptr(Runtime) runtime = runtime_lock();
    RETURN_IF_FAILED(runtime_open_device(runtime));
    RETURN_IF_FAILED(pipeline_create_layout(runtime));
    for (; *paths; paths++) {
        g_autofree char *bytes = NULL;
        gsize size;
        REQUIRE(g_file_get_contents(*paths, &bytes, &size, NULL), hipErrorFileNotFound);
        RETURN_IF_FAILED(g_str_has_suffix(*paths, ".spv")
                             ? compile_module(runtime->device.handle, *paths, bytes, size)
                             : compile_bundles(runtime, *paths, bytes, size));
    }
    printf("%s compiled %u kernels\n", runtime->device.properties.deviceName, kernel_count);
    return hipSuccess;
}

int main(int argc G_GNUC_UNUSED, char **argv)
{
    hipError_t code = compile_files(argv + 1);
    if (code != hipSuccess)
        fprintf(stderr, "compile-kernels: %s\n", hipGetErrorName(code));
    return code != hipSuccess;
}
