/* What is done once for a module: open a device that suits it, and set up its data segment. */
#include "program.h"

#include "denormals.h"

size_t number_at(json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

const char *text_at(json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static gboolean load_data(Program *program, json_t *data, GError **error)
{
    size_t size = number_at(data, "size");
    if (size == 0)
        return TRUE;
    if (!(program->data = buffer_new(&program->host.device, size, error)))
        return FALSE;

    size_t index;
    json_t *item;
    json_array_foreach (json_object_get(data, "variables"), index, item) {
        gsize length;
        g_autofree guchar *initial = g_base64_decode(text_at(item, "initial"), &length);
        if (number_at(item, "offset") + MAX(length, number_at(item, "size")) > size)
            return FAIL(error, "variable '%s' is outside the data segment", text_at(item, "name"));
        memcpy(program->data->block->mapped + number_at(item, "offset"), initial, length);
    }
    json_array_foreach (json_object_get(data, "relocations"), index, item) {
        uint64_t pointer;
        size_t offset = json_integer_value(item);
        if (offset + sizeof pointer > size)
            return FAIL(error, "a relocation is outside the data segment");
        memcpy(&pointer, program->data->block->mapped + offset, sizeof pointer);
        pointer += program->data->block->address;
        memcpy(program->data->block->mapped + offset, &pointer, sizeof pointer);
    }
    return TRUE;
}

gboolean program_load(Program *program, const char *module_path, const char *reflection_path,
                      gboolean validate, GError **error)
{
    *program = (Program){0};
    json_error_t problem;
    if (!(program->reflection = json_load_file(reflection_path, 0, &problem)))
        return FAIL(error, "%s: %s", reflection_path, problem.text);
    if (number_at(program->reflection, "version") != 1)
        return FAIL(error, "%s is not what --reflect writes, in version 1", reflection_path);

    const uint32_t spirv_magic = 0x07230203;
    g_autofree uint32_t *words = NULL;
    VkShaderModuleCreateInfo module = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO};
    if (!g_file_get_contents(module_path, (char **)&words, &module.codeSize, error))
        return FALSE;
    if (module.codeSize < sizeof *words || words[0] != spirv_magic)
        return FAIL(error, "%s is not a SPIR-V module", module_path);
    if (!host_open(&program->host, program->reflection, validate, error))
        return FALSE;

    g_autoptr(GArray) code = g_array_new(FALSE, FALSE, sizeof *words);
    g_array_append_vals(code, words, module.codeSize / sizeof *words);
    denormals_keep(code, &program->host.device, program->reflection);
    module.pCode = &g_array_index(code, uint32_t, 0);
    module.codeSize = code->len * sizeof *words;
    return TRY_VULKAN(vkCreateShaderModule, program->host.device.handle, &module, NULL,
                      &program->module) &&
           load_data(program, json_object_get(program->reflection, "data"), error);
}

void program_unload(Program *program)
{
    g_clear_pointer(&program->data, buffer_free);
    if (program->module)
        vkDestroyShaderModule(program->host.device.handle, program->module, NULL);
    host_close(&program->host);
    json_decref(program->reflection);
}
