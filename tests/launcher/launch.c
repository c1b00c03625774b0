/* The kernel ABI as a host sees it. This walks an entry point's reflection and puts each of the
 * caller's values where it says: in the argument block, a descriptor, a specialization constant
 * or the data segment. */
#include "dispatch.h"
#include "program.h"

typedef struct {
    Program *program;
    const Launch *launch;
    json_t *entry;
    Dispatch dispatch;
    GPtrArray *buffers;
    GHashTable *placed; /* Each value that found its place, to the mapped bytes to read it from. */
    size_t workgroup_memory;
    Buffer *loop_limit_flag; /* NULL unless the driver may cut loops short. */
} Binder;

static const struct {
    const char *kind;
    VkDescriptorType type;
} descriptor_kinds[] = {
    {"storage_buffer", VK_DESCRIPTOR_TYPE_STORAGE_BUFFER},
    {"uniform_buffer", VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER},
    {"storage_texel_buffer", VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER},
    {"uniform_texel_buffer", VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER},
};

static GByteArray *take_value(Binder *binder, const char *name)
{
    GByteArray *value = g_hash_table_lookup(binder->launch->values, name);
    if (value)
        g_hash_table_insert(binder->placed, value, NULL);
    return value;
}

static GByteArray *require_value(Binder *binder, json_t *item, size_t position, GError **error)
{
    g_autofree char *number = g_strdup_printf("%zu", position);
    GByteArray *value = take_value(binder, text_at(item, "name"));
    if (!value && !(value = take_value(binder, number)))
        g_set_error(error, LAUNCH_ERROR, 0, "%s needs a value for %s %zu '%s'",
                    binder->dispatch.entry, text_at(item, "kind"), position, text_at(item, "name"));
    return value;
}

static void pad(GByteArray *bytes, size_t size)
{
    while (bytes->len < size)
        g_byte_array_append(bytes, &(guint8){0}, 1);
}

static uint32_t first_word(const GByteArray *value)
{
    uint32_t word = 0;
    if (value && value->len)
        memcpy(&word, value->data, MIN(value->len, sizeof word));
    return word;
}

static void set_constant(Binder *binder, uint32_t id, uint32_t value)
{
    g_array_append_val(binder->dispatch.constants, ((Constant){id, value}));
}

static void size_workgroup_memory(Binder *binder, json_t *item, const GByteArray *size)
{
    set_constant(binder, number_at(item, "spec_id"), first_word(size));
    binder->workgroup_memory += first_word(size);
}

static Buffer *upload(Binder *binder, GByteArray *value, size_t least_size, GError **error)
{
    Buffer *buffer = buffer_new(&binder->program->host.device, MAX(value->len, least_size), error);
    if (!buffer)
        return NULL;
    g_ptr_array_add(binder->buffers, buffer);
    if (value->len)
        memcpy(buffer->block->mapped, value->data, value->len);
    if (g_hash_table_contains(binder->placed, value))
        g_hash_table_insert(binder->placed, value, buffer->block->mapped);
    return buffer;
}

static gboolean bind_descriptor(Binder *binder, json_t *item, VkDescriptorType type,
                                GByteArray *value, GError **error)
{
    Buffer *buffer = upload(binder, value, number_at(item, "size"), error);
    if (!buffer)
        return FALSE;
    Descriptor descriptor = {number_at(item, "set"),
                             number_at(item, "binding"),
                             number_at(item, "element"),
                             MAX(number_at(item, "count"), 1),
                             type,
                             buffer};
    g_array_append_val(binder->dispatch.descriptors, descriptor);
    VkBufferViewCreateInfo view = {.sType = VK_STRUCTURE_TYPE_BUFFER_VIEW_CREATE_INFO,
                                   .buffer = buffer->block->buffer,
                                   .format = number_at(item, "format"),
                                   .range = VK_WHOLE_SIZE};
    return !g_str_has_suffix(text_at(item, "kind"), "texel_buffer") ||
           TRY_VULKAN(vkCreateBufferView, buffer->device->handle, &view, NULL, &buffer->view);
}

static gboolean push(Binder *binder, json_t *item, const GByteArray *value)
{
    GByteArray *bytes = binder->dispatch.push_constants;
    g_byte_array_append(bytes, value->data, value->len);
    pad(bytes, (MAX(bytes->len, number_at(item, "size")) + 3) / 4 * 4);
    return TRUE;
}

static gboolean place_argument(Binder *binder, json_t *argument, size_t position, guint8 *slot,
                               GError **error)
{
    const char *kind = text_at(argument, "kind");
    const char *name = text_at(argument, "name");
    gboolean hidden = g_str_equal(kind, "hidden");
    if (hidden && g_str_equal(name, "data") && binder->program->data) {
        memcpy(slot, &binder->program->data->block->address, sizeof(VkDeviceAddress));
        return TRUE;
    }
    GByteArray *value =
        hidden ? take_value(binder, name) : require_value(binder, argument, position, error);
    if (!value)
        return hidden;

    if (g_str_equal(kind, "local")) {
        size_workgroup_memory(binder, argument, value);
    } else if (value->len == 0) {
        return TRUE;
    } else if (g_str_equal(kind, "pointer")) {
        Buffer *buffer = upload(binder, value, 0, error);
        if (!buffer)
            return FALSE;
        memcpy(slot, &buffer->block->address, sizeof buffer->block->address);
    } else if (value->len > number_at(argument, "size")) {
        return FAIL(error, "argument %zu '%s' takes %zu bytes, not %u", position, name,
                    number_at(argument, "size"), value->len);
    } else {
        memcpy(slot, value->data, value->len);
    }
    return TRUE;
}

static gboolean bind_arguments(Binder *binder, GError **error)
{
    json_t *block = json_object_get(binder->entry, "block");
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    pad(bytes, number_at(block, "size"));
    size_t index;
    json_t *argument;
    json_array_foreach (json_object_get(binder->entry, "arguments"), index, argument) {
        size_t offset = number_at(argument, "offset");
        if (offset + number_at(argument, "size") > bytes->len)
            return FAIL(error, "argument %zu is outside the argument block", index);
        if (!place_argument(binder, argument, index, bytes->data + offset, error))
            return FALSE;
    }
    if (g_str_equal(text_at(block, "kind"), "uniform"))
        return bind_descriptor(binder, block, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, bytes, error);
    return push(binder, block, bytes);
}

static gboolean bind_resource(Binder *binder, json_t *item, GByteArray *value, GError **error)
{
    const char *kind = text_at(item, "kind");
    for (size_t row = 0; row < G_N_ELEMENTS(descriptor_kinds); row++)
        if (g_str_equal(kind, descriptor_kinds[row].kind))
            return bind_descriptor(binder, item, descriptor_kinds[row].type, value, error);
    if (g_str_equal(kind, "push_constant"))
        return push(binder, item, value);
    return FAIL(error, "this launcher does not know bindings of kind '%s'", kind);
}

static gboolean bind_resources(Binder *binder, GError **error)
{
    size_t index;
    json_t *item;
    json_array_foreach (json_object_get(binder->entry, "bindings"), index, item) {
        GByteArray *value = require_value(binder, item, index, error);
        if (!value || !bind_resource(binder, item, value, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean bind_variables(Binder *binder, GError **error)
{
    json_t *data = json_object_get(binder->program->reflection, "data");
    size_t index;
    json_t *variable;
    json_array_foreach (json_object_get(data, "variables"), index, variable) {
        const char *name = text_at(variable, "name");
        GByteArray *value = g_hash_table_lookup(binder->launch->values, name);
        if (!value || g_hash_table_contains(binder->placed, value) || !binder->program->data)
            continue;
        size_t size = number_at(variable, "size");
        if (value->len > size)
            return FAIL(error, "variable '%s' takes %zu bytes, not %u", name, size, value->len);
        char *bytes = binder->program->data->block->mapped + number_at(variable, "offset");
        if (value->len)
            memcpy(bytes, value->data, value->len);
        pad(value, size);
        g_hash_table_insert(binder->placed, value, bytes);
    }
    return TRUE;
}

static json_t *find_constant(const Program *program, const char *name)
{
    size_t index;
    json_t *item;
    json_array_foreach (json_object_get(program->reflection, "spec_constants"), index, item)
        if (g_str_equal(text_at(item, "name"), name))
            return item;
    return NULL;
}

/* Without a word to set, a kernel whose loops the driver cuts short would end the process. See
 * "Long loops on lavapipe 22.3" in docs/vulkan.md. */
static gboolean bind_loop_limit_flag(Binder *binder, GError **error)
{
    json_t *low = find_constant(binder->program, "loop_limit_flag_low");
    json_t *high = find_constant(binder->program, "loop_limit_flag_high");
    if (!low || !high || g_hash_table_contains(binder->launch->values, text_at(low, "name")) ||
        g_hash_table_contains(binder->launch->values, text_at(high, "name")) ||
        !device_may_cut_loops(&binder->program->host.device))
        return TRUE;
    Buffer *flag = buffer_new(&binder->program->host.device, sizeof(uint32_t), error);
    if (!flag)
        return FALSE;
    g_ptr_array_add(binder->buffers, binder->loop_limit_flag = flag);
    set_constant(binder, number_at(low, "id"), flag->block->address);
    set_constant(binder, number_at(high, "id"), flag->block->address >> 32);
    return TRUE;
}

static gboolean bind_constants(Binder *binder, GError **error)
{
    const VkPhysicalDeviceLimits *limits = &binder->program->host.device.properties.limits;
    uint64_t threads = 1;
    for (uint32_t axis = 0; axis < 3; axis++) {
        json_t *fixed = json_array_get(json_object_get(binder->entry, "workgroup_size"), axis);
        uint32_t asked = binder->launch->group_size[axis];
        uint32_t size = fixed ? json_integer_value(fixed) : MAX(asked, 1);
        if (asked && asked != size)
            return FAIL(error, "%s fixes another workgroup size", binder->dispatch.entry);
        threads *= size;
        if (size > limits->maxComputeWorkGroupSize[axis] ||
            threads > limits->maxComputeWorkGroupInvocations ||
            binder->launch->groups[axis] > limits->maxComputeWorkGroupCount[axis])
            return FAIL(error, "the launch has more threads or groups than the device allows");
        /* HLSL fixes the size, and may use constants 0 to 2 for its own ends. */
        if (find_constant(binder->program, "workgroup_size_x"))
            set_constant(binder, axis, size);
    }
    json_t *item = json_object_get(binder->entry, "dynamic_workgroup_memory");
    if (item)
        size_workgroup_memory(binder, item, take_value(binder, "shared"));
    if (binder->workgroup_memory > limits->maxComputeSharedMemorySize)
        return FAIL(error, "the launch needs %zu bytes of workgroup memory; the device has %u",
                    binder->workgroup_memory, limits->maxComputeSharedMemorySize);
    size_t index;
    json_array_foreach (json_object_get(binder->program->reflection, "spec_constants"), index,
                        item) {
        GByteArray *value = g_hash_table_lookup(binder->launch->values, text_at(item, "name"));
        if (value && g_hash_table_insert(binder->placed, value, NULL))
            set_constant(binder, number_at(item, "id"), first_word(value));
    }
    return TRUE;
}

static gboolean check_all_placed(Binder *binder, GError **error)
{
    GHashTableIter values;
    const char *stray = NULL;
    void *name, *value;
    for (g_hash_table_iter_init(&values, binder->launch->values);
         g_hash_table_iter_next(&values, &name, &value);)
        if (!g_hash_table_contains(binder->placed, value) && (!stray || strcmp(name, stray) < 0))
            stray = name;
    return !stray || FAIL(error, "%s has no use for value '%s'", binder->dispatch.entry, stray);
}

static void read_back(void *key, void *mapped, void *unused G_GNUC_UNUSED)
{
    GByteArray *value = key;
    if (mapped && value->len)
        memcpy(value->data, mapped, value->len);
}

static json_t *find_entry(Program *program, const char *name)
{
    size_t index;
    json_t *entry;
    json_array_foreach (json_object_get(program->reflection, "entry_points"), index, entry)
        if (!name || g_str_equal(name, text_at(entry, "name")))
            return entry;
    return NULL;
}

gboolean program_launch(Program *program, Launch *launch, GError **error)
{
    json_t *entry = find_entry(program, launch->entry);
    if (!entry)
        return FAIL(error, "the module has no entry point '%s'",
                    launch->entry ? launch->entry : "");

    g_autoptr(GArray) constants = g_array_new(FALSE, FALSE, sizeof(Constant));
    g_autoptr(GArray) descriptors = g_array_new(FALSE, FALSE, sizeof(Descriptor));
    g_autoptr(GByteArray) push_constants = g_byte_array_new();
    g_autoptr(GPtrArray) buffers = g_ptr_array_new_with_free_func(buffer_free);
    g_autoptr(GHashTable) placed = g_hash_table_new(NULL, NULL);
    Binder binder = {
        .program = program,
        .launch = launch,
        .entry = entry,
        .dispatch = {program->module, text_at(entry, "name"), launch->groups, constants,
                     descriptors, push_constants, launch->repeats, 0},
        .buffers = buffers,
        .placed = placed,
        .workgroup_memory = number_at(entry, "workgroup_memory"),
    };
    if (!bind_arguments(&binder, error) || !bind_resources(&binder, error) ||
        !bind_variables(&binder, error) || !bind_constants(&binder, error) ||
        !bind_loop_limit_flag(&binder, error) || !check_all_placed(&binder, error) ||
        !dispatch_run(&program->host.device, &binder.dispatch, error))
        return FALSE;
    if (binder.loop_limit_flag && binder.loop_limit_flag->block->mapped[0])
        return FAIL(
            error,
            "the driver cut the loops of %s short, after 65,535 iterations; use a newer Mesa",
            binder.dispatch.entry);
    g_hash_table_foreach(placed, read_back, NULL);
    launch->seconds = binder.dispatch.seconds;
    return TRUE;
}
