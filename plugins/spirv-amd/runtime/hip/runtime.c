/* The runtime's one instance: its lock, its start, its reset and its errors. The device opens at
 * the first call that needs it, so a program that only registers its kernels never loads a driver.
 */
#include "sanitizers.h"

#include <stdio.h>

#define LOCK_ATTEMPTS 100
#define AWAIT_TIME (100 * G_TIME_SPAN_MILLISECOND)
#define CALLBACK_PATIENCE (2 * G_TIME_SPAN_SECOND)

static Runtime singleton;
static _Thread_local hipError_t last_error;

Runtime *runtime_get(void)
{
    return &singleton;
}

/* The thread that has the runtime's lock may be in the Vulkan driver, waiting for the dynamic
 * loader's lock. If this thread holds that one, it lets go of it; see loader_lock.c. */
static void lock_when_contended(void)
{
    for (int attempt = 0; attempt < LOCK_ATTEMPTS && loader_lock_is_held(); attempt++) {
        g_usleep(G_TIME_SPAN_MILLISECOND);
        if (g_mutex_trylock(&singleton.lock))
            return;
    }
    g_auto(LoaderLock) released = loader_lock_release();
    g_mutex_lock(&singleton.lock);
}

Runtime *runtime_lock(void)
{
    if (!g_mutex_trylock(&singleton.lock))
        lock_when_contended();
    host_note_acquire(&singleton.lock);
    if (!singleton.modules) {
        singleton.modules = g_ptr_array_new();
        singleton.symbols = g_hash_table_new_full(NULL, NULL, NULL, g_free);
        singleton.streams = g_hash_table_new_full(NULL, NULL, stream_free, NULL);
        singleton.events = g_hash_table_new_full(NULL, NULL, event_free, NULL);
        singleton.graphs = g_hash_table_new_full(NULL, NULL, graph_free, NULL);
        singleton.graph_nodes = g_hash_table_new(NULL, NULL);
        singleton.pools = g_hash_table_new_full(NULL, NULL, g_rc_box_release, NULL);
        singleton.captures = g_ptr_array_new_with_free_func(capture_end);
        singleton.printed_errors = g_hash_table_new(NULL, NULL);
        heap_init(&singleton.heap);
    }
    return &singleton;
}

void runtime_unlock(Runtime *runtime)
{
    host_note_release(&runtime->lock);
    g_mutex_unlock(&runtime->lock);
}

bool runtime_wait(Runtime *runtime, GCond *condition, gint64 deadline)
{
    host_note_release(&runtime->lock);
    bool is_signalled = g_cond_wait_until(condition, &runtime->lock, deadline);
    host_note_acquire(&runtime->lock);
    return is_signalled;
}

void runtime_await(Runtime *runtime, GCond *condition)
{
    g_auto(LoaderLock) released = loader_lock_release();
    if (!runtime_wait(runtime, condition, g_get_monotonic_time() + AWAIT_TIME))
        channel_watch(runtime);
}

bool runtime_is_idle(Runtime *runtime)
{
    return runtime->backlog.done == runtime->backlog.added && queue_is_idle(runtime->queue);
}

hipError_t runtime_finish(Runtime *runtime)
{
    backlog_wait(runtime, runtime->backlog.added);
    return queue_finish(runtime->queue);
}

void runtime_drain(Runtime *runtime)
{
    hipError_t earlier = last_error;
    backlog_wait_unless_stuck(runtime, CALLBACK_PATIENCE);
    do
        queue_finish(runtime->queue);
    while (channel_needs_printing(runtime) && !queue_is_idle(runtime->queue));
    last_error = earlier;
}

hipError_t runtime_open_device(Runtime *runtime)
{
    static const char *const names[] = {"shaderInt64", NULL};
    static const DeviceNeeds needs = {VK_API_VERSION_1_3, names, .enables_all_features = true};
    if (runtime->device.handle) {
        REQUIRE_SUCCESS(device_reopen, &runtime->device);
    } else {
        device_create_instance(&runtime->device, &needs, false);
        REQUIRE_SUCCESS(device_open, &runtime->device);
    }
    return hipSuccess;
}

static hipError_t open_everything(Runtime *runtime)
{
    char own_name[PROCESS_THREAD_NAME_SIZE];
    process_enter_driver(own_name);
    hipError_t code = runtime_open_device(runtime);
    process_leave_driver(own_name);
    RETURN_IF_FAILED(code);
    RETURN_IF_FAILED(pipeline_create_layout(runtime));
    RETURN_IF_FAILED(channel_open(runtime));
    return queue_open(runtime);
}

hipError_t runtime_start(Runtime *runtime)
{
    if (!runtime->started) {
        runtime->started = true;
        runtime->start_error = open_everything(runtime);
        if (runtime->start_error == hipSuccess)
            process_attach(runtime);
    }
    if (runtime->is_forked)
        return runtime_explain(runtime->start_error,
                               "this process was forked from one that had opened the device, and "
                               "cannot use it; fork before the first HIP call, or call exec");
    return runtime_fail(runtime->start_error);
}

hipError_t runtime_fail(hipError_t code)
{
    if (code != hipSuccess)
        last_error = code;
    return code;
}

hipError_t runtime_explain(hipError_t code, const char *format, ...)
{
    if (g_hash_table_add(singleton.printed_errors, GINT_TO_POINTER(code))) {
        va_list arguments;
        va_start(arguments, format);
        g_autofree char *reason = g_strdup_vprintf(format, arguments);
        va_end(arguments);
        fprintf(stderr, "gantry: error: %s [%s]\n", reason, hipGetErrorName(code));
    }
    return runtime_fail(code);
}

hipError_t runtime_check_vulkan(VkResult result)
{
    if (result >= VK_SUCCESS)
        return hipSuccess;
    switch (result) {
    case VK_ERROR_OUT_OF_HOST_MEMORY:
    case VK_ERROR_OUT_OF_DEVICE_MEMORY:
    case VK_ERROR_TOO_MANY_OBJECTS:
        return runtime_explain(hipErrorOutOfMemory, "the Vulkan device is out of memory");
    case VK_ERROR_DEVICE_LOST:
        return runtime_explain(hipErrorLaunchFailure,
                               "the Vulkan device was lost in or after kernel '%s': it used a bad "
                               "address, or ran for longer than the driver allows",
                               queue_running_kernel(singleton.queue) ?: "(none)");
    default:
        return runtime_explain(hipErrorUnknown, "the Vulkan driver failed with VkResult %d",
                               result);
    }
}

hipError_t runtime_report(const GError *error)
{
    if (error->domain == VULKAN_ERROR)
        return runtime_check_vulkan(error->code);
    return runtime_explain(error->code == DEVICE_ERROR_NO_DEVICE ? hipErrorNoDevice
                                                                 : hipErrorOutOfMemory,
                           "%s", error->message);
}

hipError_t hipPeekAtLastError(void)
{
    return last_error;
}

hipError_t hipGetLastError(void)
{
    hipError_t code = last_error;
    last_error = hipSuccess;
    return code;
}

hipError_t hipInit(unsigned int flags)
{
    RUNTIME_ENTER(runtime);
    REQUIRE_VALUE(flags == 0);
    return hipSuccess;
}

/* A lost device stays lost, so all that was made on it is made again on a new one. */
static hipError_t replace_device(Runtime *runtime)
{
    for (guint i = 0; i < runtime->modules->len; i++)
        module_leave_device(runtime, runtime->modules->pdata[i]);
    if (runtime->staging)
        block_free(&runtime->device, g_steal_pointer(&runtime->staging));
    heap_release(runtime, g_steal_pointer(&runtime->channel));
    heap_close(runtime);
    sanitizers_close(runtime);
    pipeline_destroy_layout(runtime);
    RETURN_IF_FAILED(open_everything(runtime));
    for (guint i = 0; i < runtime->modules->len; i++)
        RETURN_IF_FAILED(module_restore_managed(runtime, runtime->modules->pdata[i]));
    return hipSuccess;
}

hipError_t hipDeviceReset(void)
{
    RUNTIME_ENTER(runtime);
    hipError_t earlier = last_error;
    do
        runtime_finish(runtime);
    while (!backlog_has_passed(runtime, runtime->backlog.added) || !queue_is_idle(runtime->queue));
    last_error = earlier;
    bool is_broken = queue_is_broken(runtime->queue);
    if (is_broken)
        queue_close(runtime->queue);

    for (guint i = 0; i < runtime->modules->len; i++)
        module_drop_data(runtime, runtime->modules->pdata[i]);
    if (runtime->kernel_heap)
        heap_release(runtime, g_steal_pointer(&runtime->kernel_heap));
    if (runtime->spilled)
        heap_release(runtime, g_steal_pointer(&runtime->spilled));
    g_ptr_array_set_size(runtime->captures, 0);
    g_hash_table_remove_all(runtime->streams);
    g_hash_table_remove_all(runtime->events);
    g_hash_table_remove_all(runtime->graphs);
    g_hash_table_remove_all(runtime->pools);
    runtime->default_pool = runtime->chosen_pool = NULL;
    heap_release_program_memory(runtime);
    g_hash_table_remove_all(runtime->printed_errors);
    channel_reset(runtime);
    runtime->fault = hipSuccess;
    if (is_broken)
        runtime->start_error = replace_device(runtime);
    return runtime->start_error;
}
