/* Modules and their symbols. Clang's constructors register each image, and the host addresses that
 * stand for its kernels and variables; that only fills a table. The image is read, and its
 * variables get their memory, when the program first uses one of them. */
#include "runtime.h"

enum { MANIFEST_SIZE, MANIFEST_RELOCATIONS, MANIFEST_VARIABLES, MANIFEST_KERNELS };

typedef struct {
    uint32_t magic;
    uint32_t version;
    const char *bundle;
} FatBinaryWrapper;

/* A __managed__ variable. The host's symbol and the device's both hold only the address of its
 * memory. */
typedef struct {
    const char *name;
    void **host_pointer;
    Allocation *memory;
    GBytes *value; /* holds the contents while the device is being replaced */
} ManagedVariable;

typedef struct {
    Module *module;
    const char *name;
    Kernel *kernel;
    const ManagedVariable *managed;
} Symbol;

/* NOLINTBEGIN(bugprone-reserved-identifier): clang's generated code calls these. */
RUNTIME_EXPORT Module *__hipRegisterFatBinary(const FatBinaryWrapper *wrapper);
RUNTIME_EXPORT void __hipUnregisterFatBinary(Module *module);
/* Clang passes further arguments to these three, which say nothing that the manifest does not. */
RUNTIME_EXPORT int __hipRegisterFunction(Module *module, const void *host_function,
                                         const char *name);
RUNTIME_EXPORT void __hipRegisterVar(Module *module, const void *host_variable, const char *name);
RUNTIME_EXPORT void __hipRegisterManagedVar(Module *module, void **host_pointer,
                                            const void *first_value, const char *name, size_t size);
/* NOLINTEND(bugprone-reserved-identifier) */

static void kernel_free(void *data)
{
    Kernel *kernel = data;
    g_hash_table_unref(kernel->pipelines);
    g_variant_unref(kernel->description);
    g_free(kernel);
}

static Kernel *kernel_new(Module *module, GVariant *entry)
{
    static uint32_t count;
    Kernel *kernel = g_new0(Kernel, 1);
    kernel->number = ++count;
    g_autoptr(GVariant) arguments = NULL;
    g_autoptr(GVariant) pointers = NULL;
    const char *name;
    g_variant_get(entry, "{&s*}", &name, &kernel->description);
    kernel->quark = g_quark_from_string(name);
    kernel->name = g_quark_to_string(kernel->quark);
    g_variant_get(kernel->description, "(**uuuu)", &arguments, &pointers, &kernel->argument_bytes,
                  &kernel->shared_bytes, &kernel->max_threads, &kernel->flags);
    kernel->module = module;
    kernel->arguments =
        g_variant_get_fixed_array(arguments, &kernel->argument_count, sizeof(HipArgument));
    kernel->pointer_offsets =
        g_variant_get_fixed_array(pointers, &kernel->pointer_count, sizeof(uint32_t));
    kernel->pipelines = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
    return kernel;
}

Module *module_new(Runtime *runtime)
{
    Module *module = g_new0(Module, 1);
    module->kernels = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, kernel_free);
    module->managed = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(runtime->modules, module);
    return module;
}

static bool uses_device(const Runtime *runtime, const Module *module)
{
    return runtime->start_error == hipSuccess &&
           (module->data || module->shader || module->managed->len);
}

void module_leave_device(Runtime *runtime, Module *module)
{
    pipeline_cache_save(&runtime->device, &module->cache);
    pipeline_release_all(&runtime->device, module);
    module_drop_data(runtime, module);
    for (guint i = 0; i < module->managed->len; i++) {
        ManagedVariable *variable = module->managed->pdata[i];
        /* The variables of a library that may be gone are not written again. */
        if (!module->is_unregistered)
            variable->value = g_bytes_new(variable->memory->pointer, variable->memory->size);
        if (variable->memory)
            heap_release(runtime, g_steal_pointer(&variable->memory));
    }
}

static hipError_t place_managed(Runtime *runtime, ManagedVariable *variable, const void *value,
                                size_t size)
{
    RETURN_IF_FAILED(
        heap_allocate(runtime, size, MEMORY_MANAGED, OWNER_RUNTIME, &variable->memory));
    *variable->host_pointer = memcpy(variable->memory->pointer, value, size);
    return hipSuccess;
}

hipError_t module_restore_managed(Runtime *runtime, Module *module)
{
    for (guint i = 0; !module->is_unregistered && i < module->managed->len; i++) {
        ManagedVariable *variable = module->managed->pdata[i];
        g_autoptr(GBytes) value = g_steal_pointer(&variable->value);
        RETURN_IF_FAILED(place_managed(runtime, variable, g_bytes_get_data(value, NULL),
                                       g_bytes_get_size(value)));
    }
    return hipSuccess;
}

/* No work of the module may be left in the queue or the backlog. */
static void module_free(Runtime *runtime, Module *module)
{
    module->is_unregistered = true;
    if (uses_device(runtime, module))
        module_leave_device(runtime, module);
    graph_forget_module(runtime, module);
    g_ptr_array_unref(module->managed);
    g_ptr_array_remove(runtime->modules, module);
    g_hash_table_unref(module->kernels);
    g_clear_pointer(&module->manifest, g_variant_unref);
    g_bytes_unref(module->code);
    g_free(module->cache.path);
    g_free(module);
}

hipError_t module_read(Module *module, const char *image, size_t size)
{
    if (module->manifest)
        return hipSuccess;
    RETURN_IF_FAILED(image_read(module, image, size));
    g_autoptr(GVariant) kernels = g_variant_get_child_value(module->manifest, MANIFEST_KERNELS);
    for (gsize i = 0; i < g_variant_n_children(kernels); i++) {
        g_autoptr(GVariant) entry = g_variant_get_child_value(kernels, i);
        Kernel *kernel = kernel_new(module, entry);
        g_hash_table_replace(module->kernels, (char *)kernel->name, kernel);
    }
    return hipSuccess;
}

static bool find_in_manifest(const Module *module, const char *name, size_t *offset, size_t *size)
{
    g_autoptr(GVariant) variables = g_variant_get_child_value(module->manifest, MANIFEST_VARIABLES);
    return g_variant_lookup(variables, name, "(tt*)", offset, size, NULL);
}

GVariant *module_read_variable(const Module *module, const char *name, const GVariantType *type)
{
    g_autoptr(GVariant) variables = g_variant_get_child_value(module->manifest, MANIFEST_VARIABLES);
    g_autoptr(GVariant) value = NULL;
    g_variant_lookup(variables, name, "(tt*)", NULL, NULL, &value);
    g_autoptr(GBytes) bytes = value ? g_variant_get_data_as_bytes(value) : g_bytes_new(NULL, 0);
    return g_variant_ref_sink(g_variant_new_from_bytes(type, bytes, FALSE));
}

static hipError_t point_at_managed_variables(Runtime *runtime, const Module *module,
                                             const Allocation *data)
{
    for (guint i = 0; i < module->managed->len; i++) {
        const ManagedVariable *variable = module->managed->pdata[i];
        size_t offset, size;
        uint64_t address = heap_start_address(variable->memory);
        if (find_in_manifest(module, variable->name, &offset, &size))
            RETURN_IF_FAILED(
                transfer_upload(runtime, data->pointer + offset, &address, sizeof address));
    }
    return hipSuccess;
}

/* Returns the first values of the module's variables, without those at the end that start as
 * zero. */
static GArray *first_values(const Module *module)
{
    GArray *bytes = g_array_new(FALSE, TRUE, 1);
    g_autoptr(GVariantIter) variables = NULL;
    g_variant_get_child(module->manifest, MANIFEST_VARIABLES, "a{s*}", &variables);
    guint64 offset;
    for (GVariant *value;
         g_variant_iter_loop(variables, "{s(tt*)}", NULL, &offset, NULL, &value);) {
        gsize size = g_variant_get_size(value);
        if (!size)
            continue;
        g_array_set_size(bytes, MAX(bytes->len, offset + size));
        g_variant_store(value, bytes->data + offset);
    }
    return bytes;
}

static hipError_t relocate(const Module *module, const Allocation *data, GArray *bytes)
{
    g_autoptr(GVariant) list = g_variant_get_child_value(module->manifest, MANIFEST_RELOCATIONS);
    gsize count;
    const uint64_t *offsets = g_variant_get_fixed_array(list, &count, sizeof *offsets);
    for (gsize i = 0; i < count; i++) {
        uint64_t word;
        REQUIRE(offsets[i] < bytes->len && bytes->len - offsets[i] >= sizeof word,
                hipErrorInvalidImage);
        memcpy(&word, bytes->data + offsets[i], sizeof word);
        word += heap_start_address(data);
        memcpy(bytes->data + offsets[i], &word, sizeof word);
    }
    return hipSuccess;
}

static hipError_t initialize_data(Runtime *runtime, const Module *module, const Allocation *data)
{
    g_autoptr(GArray) bytes = first_values(module);
    RETURN_IF_FAILED(relocate(module, data, bytes));
    RETURN_IF_FAILED(transfer_zero(runtime, data->pointer, data->size));
    RETURN_IF_FAILED(transfer_upload(runtime, data->pointer, bytes->data, bytes->len));
    return point_at_managed_variables(runtime, module, data);
}

hipError_t module_prepare_data(Runtime *runtime, Module *module)
{
    if (module->data)
        return hipSuccess;
    RETURN_IF_FAILED(module_read(module, module->bundle, SIZE_MAX));
    guint64 size;
    g_variant_get_child(module->manifest, MANIFEST_SIZE, "t", &size);
    Allocation *data;
    RETURN_IF_FAILED(heap_allocate(runtime, MAX(size, 1), MEMORY_DEVICE, OWNER_RUNTIME, &data));
    return heap_publish(runtime, data, initialize_data(runtime, module, data), &module->data);
}

void module_drop_data(Runtime *runtime, Module *module)
{
    if (module->data)
        heap_release(runtime, g_steal_pointer(&module->data));
}

hipError_t module_find_kernel(Runtime *runtime, const void *host_function, Kernel **kernel)
{
    Symbol *symbol = g_hash_table_lookup(runtime->symbols, host_function);
    if (symbol && !symbol->kernel) {
        RETURN_IF_FAILED(module_read(symbol->module, symbol->module->bundle, SIZE_MAX));
        symbol->kernel = g_hash_table_lookup(symbol->module->kernels, symbol->name);
    }
    if (!symbol || !symbol->kernel)
        return runtime_explain(hipErrorInvalidDeviceFunction,
                               "the program has no device code for kernel '%s'",
                               symbol ? symbol->name : "(unregistered)");
    *kernel = symbol->kernel;
    return hipSuccess;
}

static hipError_t locate_variable(Runtime *runtime, Module *module, const char *name,
                                  char **pointer, size_t *size)
{
    RETURN_IF_FAILED(module_prepare_data(runtime, module));
    size_t offset;
    if (!find_in_manifest(module, name, &offset, size))
        return runtime_explain(hipErrorInvalidSymbol, "the device code has no variable '%s'", name);
    *pointer = module->data->pointer + offset;
    return hipSuccess;
}

hipError_t module_find_variable(Runtime *runtime, const void *host_variable, char **pointer,
                                size_t *size)
{
    const Symbol *symbol = g_hash_table_lookup(runtime->symbols, host_variable);
    if (symbol && !symbol->managed)
        return locate_variable(runtime, symbol->module, symbol->name, pointer, size);
    const Allocation *managed =
        symbol ? symbol->managed->memory : heap_find(&runtime->heap, host_variable);
    if (!managed || !managed->internal || managed->kind != MEMORY_MANAGED)
        return runtime_explain(hipErrorInvalidSymbol, "%p is not a device variable", host_variable);
    *pointer = managed->pointer;
    *size = managed->size;
    return hipSuccess;
}

static Kernel *find_any_kernel(const Runtime *runtime, GHRFunc matches, const void *wanted)
{
    Kernel *kernel = NULL;
    for (guint i = 0; !kernel && i < runtime->modules->len; i++)
        kernel = g_hash_table_find(((Module *)runtime->modules->pdata[i])->kernels, matches,
                                   (void *)wanted);
    return kernel;
}

static gboolean has_handle(void *name G_GNUC_UNUSED, void *kernel, void *handle)
{
    return kernel == handle;
}

Kernel *module_as_kernel(const Runtime *runtime, const void *handle)
{
    return g_hash_table_contains(runtime->symbols, handle)
               ? NULL
               : find_any_kernel(runtime, has_handle, handle);
}

static gboolean has_number(void *name G_GNUC_UNUSED, void *kernel, void *number)
{
    return ((Kernel *)kernel)->number == GPOINTER_TO_UINT(number);
}

const Kernel *module_numbered_kernel(const Runtime *runtime, uint32_t number)
{
    return find_any_kernel(runtime, has_number, GUINT_TO_POINTER(number));
}

static gboolean has_hash(void *name, void *kernel G_GNUC_UNUSED, void *hash)
{
    return g_str_hash(name) == GPOINTER_TO_UINT(hash);
}

const char *module_kernel_name(const Runtime *runtime, uint32_t hash)
{
    const Kernel *kernel = find_any_kernel(runtime, has_hash, GUINT_TO_POINTER(hash));
    return kernel ? kernel->name : "(unknown)";
}

static gboolean is_unregistered(void *address G_GNUC_UNUSED, void *symbol,
                                void *unused G_GNUC_UNUSED)
{
    return ((Symbol *)symbol)->module->is_unregistered;
}

/* Frees the modules of unloaded libraries. A library that is being loaded may get their addresses,
 * which would then stand for two symbols. */
static void sweep_unregistered(Runtime *runtime)
{
    bool has_swept = false;
    for (guint i = runtime->modules->len; i--;) {
        Module *module = runtime->modules->pdata[i];
        if (!module->is_unregistered)
            continue;
        if (!has_swept)
            g_hash_table_foreach_remove(runtime->symbols, is_unregistered, NULL);
        has_swept = true;
        if (!uses_device(runtime, module) || runtime_is_idle(runtime))
            module_free(runtime, module);
    }
}

Module *__hipRegisterFatBinary(const FatBinaryWrapper *wrapper)
{
    g_autoptr(Runtime) runtime = runtime_lock();
    if (!runtime->exiting)
        sweep_unregistered(runtime);
    Module *module = module_new(runtime);
    module->bundle = wrapper->bundle;
    return module;
}

/* Clang's code calls this before the destructors of the same file's globals, which may still launch
 * kernels. So the module stays usable until the next library is loaded. */
void __hipUnregisterFatBinary(Module *module)
{
    g_autoptr(Runtime) runtime = runtime_lock();
    if (!g_ptr_array_find(runtime->modules, module, NULL))
        return;
    if (uses_device(runtime, module) && !runtime->exiting) {
        runtime_drain(runtime);
        pipeline_cache_save(&runtime->device, &module->cache);
    }
    module->is_unregistered = true;
}

/* Several files may register one template instance; any of their copies will do. */
static void register_symbol(Runtime *runtime, const void *host_address, Symbol symbol)
{
    if (!g_hash_table_contains(runtime->symbols, host_address))
        g_hash_table_insert(runtime->symbols, (void *)host_address,
                            g_memdup2(&symbol, sizeof symbol));
}

void __hipRegisterVar(Module *module, const void *host_variable, const char *name)
{
    g_autoptr(Runtime) runtime = runtime_lock();
    register_symbol(runtime, host_variable, (Symbol){.module = module, .name = name});
}

int __hipRegisterFunction(Module *module, const void *host_function, const char *name)
{
    __hipRegisterVar(module, host_function, name);
    return 0;
}

/* The host may read the variable before any call, so this opens the device. If that fails, the
 * host keeps the first value's own storage, and the program's first call reports the error. */
void __hipRegisterManagedVar(Module *module, void **host_pointer, const void *first_value,
                             const char *name, size_t size)
{
    g_autoptr(Runtime) runtime = runtime_lock();
    if (g_hash_table_contains(runtime->symbols, (void *)host_pointer))
        return;
    *host_pointer = (void *)first_value;
    ManagedVariable variable = {.name = name, .host_pointer = host_pointer};
    if (runtime_start(runtime) != hipSuccess ||
        place_managed(runtime, &variable, first_value, size) != hipSuccess)
        return;
    ManagedVariable *kept = g_memdup2(&variable, sizeof variable);
    g_ptr_array_add(module->managed, kept);
    register_symbol(runtime, (void *)host_pointer, (Symbol){module, name, .managed = kept});
}

hipError_t hipGetSymbolAddress(void **devPtr, const void *symbol)
{
    RUNTIME_ENTER(runtime);
    REQUIRE_VALUE(devPtr);
    return module_find_variable(runtime, symbol, (char **)devPtr, &(size_t){0});
}

hipError_t hipGetSymbolSize(size_t *size, const void *symbol)
{
    RUNTIME_ENTER(runtime);
    REQUIRE_VALUE(size);
    return module_find_variable(runtime, symbol, &(char *){NULL}, size);
}

static hipError_t load_image(hipModule_t *result, const char *image, size_t size)
{
    RUNTIME_ENTER(runtime);
    REQUIRE_VALUE(result && image);
    Module *module = module_new(runtime);
    hipError_t code = module_read(module, image, size);
    if (code != hipSuccess)
        module_free(runtime, g_steal_pointer(&module));
    *result = module;
    return code;
}

hipError_t hipModuleLoad(hipModule_t *module, const char *fname)
{
    REQUIRE_VALUE(fname);
    g_autofree char *image = NULL;
    gsize size;
    REQUIRE(g_file_get_contents(fname, &image, &size, NULL), hipErrorFileNotFound);
    return load_image(module, image, size);
}

hipError_t hipModuleLoadData(hipModule_t *module, const void *image)
{
    return load_image(module, image, SIZE_MAX);
}

static hipError_t module_check(const Runtime *runtime, const Module *module)
{
    REQUIRE(g_ptr_array_find(runtime->modules, module, NULL), hipErrorInvalidHandle);
    return hipSuccess;
}

hipError_t hipModuleUnload(hipModule_t module)
{
    RUNTIME_ENTER(runtime);
    RETURN_IF_FAILED(module_check(runtime, module));
    runtime_finish(runtime);
    RETURN_IF_FAILED(module_check(runtime, module));
    module_free(runtime, module);
    return hipSuccess;
}

hipError_t hipModuleGetFunction(hipFunction_t *function, hipModule_t module, const char *kname)
{
    RUNTIME_ENTER(runtime);
    RETURN_IF_FAILED(module_check(runtime, module));
    REQUIRE_VALUE(function && kname);
    *function = g_hash_table_lookup(module->kernels, kname);
    REQUIRE(*function, hipErrorNotFound);
    return hipSuccess;
}

hipError_t hipModuleGetGlobal(hipDeviceptr_t *dptr, size_t *bytes, hipModule_t hmod,
                              const char *name)
{
    RUNTIME_ENTER(runtime);
    RETURN_IF_FAILED(module_check(runtime, hmod));
    REQUIRE_VALUE(name);
    return locate_variable(runtime, hmod, name, dptr ? (char **)dptr : &(char *){NULL},
                           bytes ? bytes : &(size_t){0});
}
