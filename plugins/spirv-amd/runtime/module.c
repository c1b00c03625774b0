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

typedef struct {
    Module *module;
    const char *name;
    Kernel *kernel;
    Allocation *managed; /* the device's variable holds only this memory's address */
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
    g_free(kernel->name);
    g_free(kernel);
}

static Kernel *kernel_new(Module *module, GVariant *entry)
{
    Kernel *kernel = g_new0(Kernel, 1);
    g_autoptr(GVariant) arguments = NULL;
    g_autoptr(GVariant) pointers = NULL;
    g_variant_get(entry, "{s*}", &kernel->name, &kernel->description);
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

static Module *module_new(Runtime *runtime)
{
    Module *module = g_new0(Module, 1);
    module->kernels = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, kernel_free);
    g_ptr_array_add(runtime->modules, module);
    return module;
}

static void module_free(Runtime *runtime, Module *module)
{
    /* Past the runtime's exit handler, the driver's own destructors may have run. */
    if ((module->data || module->cache) && !runtime->exiting) {
        queue_drain(runtime->queue);
        pipeline_save_cache(&runtime->device, module);
        pipeline_release_all(&runtime->device, module);
        module_drop_data(runtime, module);
    }
    GHashTableIter symbols;
    g_hash_table_iter_init(&symbols, runtime->symbols);
    for (Symbol *symbol; g_hash_table_iter_next(&symbols, NULL, (void **)&symbol);) {
        if (symbol->module != module)
            continue;
        if (symbol->managed && !runtime->exiting)
            heap_release(runtime, symbol->managed);
        g_hash_table_iter_remove(&symbols);
    }
    g_ptr_array_remove(runtime->modules, module);
    g_hash_table_unref(module->kernels);
    g_clear_pointer(&module->manifest, g_variant_unref);
    g_bytes_unref(module->code);
    g_free(module->cache_path);
    g_free(module);
}

static hipError_t module_read(Module *module, const char *image, size_t size)
{
    if (module->manifest)
        return hipSuccess;
    RETURN_IF_FAILED(image_read(module, image, size));
    g_autoptr(GVariant) kernels = g_variant_get_child_value(module->manifest, MANIFEST_KERNELS);
    for (gsize i = 0; i < g_variant_n_children(kernels); i++) {
        g_autoptr(GVariant) entry = g_variant_get_child_value(kernels, i);
        Kernel *kernel = kernel_new(module, entry);
        g_hash_table_replace(module->kernels, kernel->name, kernel);
    }
    return hipSuccess;
}

static bool find_in_manifest(const Module *module, const char *name, size_t *offset, size_t *size)
{
    g_autoptr(GVariant) variables = g_variant_get_child_value(module->manifest, MANIFEST_VARIABLES);
    return g_variant_lookup(variables, name, "(tt*)", offset, size, NULL);
}

static hipError_t point_at_managed_variables(Runtime *runtime, const Module *module)
{
    GHashTableIter symbols;
    g_hash_table_iter_init(&symbols, runtime->symbols);
    for (Symbol *symbol; g_hash_table_iter_next(&symbols, NULL, (void **)&symbol);) {
        size_t offset, size;
        if (symbol->module != module || !symbol->managed ||
            !find_in_manifest(module, symbol->name, &offset, &size))
            continue;
        uint64_t address = heap_start_address(symbol->managed);
        RETURN_IF_FAILED(
            transfer_upload(runtime, module->data->pointer + offset, &address, sizeof address));
    }
    return hipSuccess;
}

/* Returns the data as far as it is not zero. */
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

static hipError_t relocate(const Module *module, GArray *bytes)
{
    g_autoptr(GVariant) list = g_variant_get_child_value(module->manifest, MANIFEST_RELOCATIONS);
    gsize count;
    const uint64_t *offsets = g_variant_get_fixed_array(list, &count, sizeof *offsets);
    for (gsize i = 0; i < count; i++) {
        uint64_t word;
        REQUIRE(offsets[i] < bytes->len && bytes->len - offsets[i] >= sizeof word,
                hipErrorInvalidImage);
        memcpy(&word, bytes->data + offsets[i], sizeof word);
        word += heap_start_address(module->data);
        memcpy(bytes->data + offsets[i], &word, sizeof word);
    }
    return hipSuccess;
}

static hipError_t initialize_data(Runtime *runtime, const Module *module)
{
    g_autoptr(GArray) bytes = first_values(module);
    RETURN_IF_FAILED(relocate(module, bytes));
    RETURN_IF_FAILED(transfer_zero(runtime, module->data->pointer, module->data->size));
    RETURN_IF_FAILED(transfer_upload(runtime, module->data->pointer, bytes->data, bytes->len));
    return point_at_managed_variables(runtime, module);
}

hipError_t module_prepare_data(Runtime *runtime, Module *module)
{
    if (module->data)
        return hipSuccess;
    RETURN_IF_FAILED(module_read(module, module->bundle, SIZE_MAX));
    guint64 size;
    g_variant_get_child(module->manifest, MANIFEST_SIZE, "t", &size);
    RETURN_IF_FAILED(heap_allocate_internal(runtime, MAX(size, 1), MEMORY_DEVICE, &module->data));
    hipError_t code = initialize_data(runtime, module);
    if (code != hipSuccess)
        module_drop_data(runtime, module);
    return code;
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
    const Allocation *managed = symbol ? symbol->managed : heap_find(&runtime->heap, host_variable);
    if (!managed || !managed->internal || managed->kind != MEMORY_MANAGED)
        return runtime_explain(hipErrorInvalidSymbol, "%p is not a device variable", host_variable);
    *pointer = managed->pointer;
    *size = managed->size;
    return hipSuccess;
}

const char *module_kernel_name(const Runtime *runtime, uint32_t hash)
{
    for (guint i = 0; i < runtime->modules->len; i++) {
        GHashTableIter kernels;
        g_hash_table_iter_init(&kernels, ((Module *)runtime->modules->pdata[i])->kernels);
        for (char *name; g_hash_table_iter_next(&kernels, (void **)&name, NULL);)
            if (g_str_hash(name) == hash)
                return name;
    }
    return "(unknown)";
}

Module *__hipRegisterFatBinary(const FatBinaryWrapper *wrapper)
{
    g_autoptr(Runtime) runtime = runtime_lock();
    Module *module = module_new(runtime);
    module->bundle = wrapper->bundle;
    return module;
}

void __hipUnregisterFatBinary(Module *module)
{
    g_autoptr(Runtime) runtime = runtime_lock();
    if (g_ptr_array_find(runtime->modules, module, NULL))
        module_free(runtime, module);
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
    Symbol symbol = {.module = module, .name = name};
    if (g_hash_table_contains(runtime->symbols, (void *)host_pointer))
        return;
    *host_pointer = (void *)first_value;
    if (runtime_start(runtime) != hipSuccess ||
        heap_allocate_internal(runtime, size, MEMORY_MANAGED, &symbol.managed) != hipSuccess)
        return;
    *host_pointer = memcpy(symbol.managed->pointer, first_value, size);
    register_symbol(runtime, (void *)host_pointer, symbol);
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
