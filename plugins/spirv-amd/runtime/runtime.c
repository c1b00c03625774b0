/* The singleton's life, and errors. The device opens at the first call that needs it, so a program
 * that only registers its kernels never loads a driver. */
#include "runtime.h"

#include <stdio.h>
#include <stdlib.h>

static Runtime singleton;
static _Thread_local hipError_t last_error;

Runtime *runtime_lock(void)
{
    g_mutex_lock(&singleton.lock);
    if (!singleton.modules) {
        singleton.modules = g_ptr_array_new();
        singleton.symbols = g_hash_table_new_full(NULL, NULL, NULL, g_free);
        singleton.streams = g_hash_table_new_full(NULL, NULL, g_free, NULL);
        singleton.events = g_hash_table_new_full(NULL, NULL, g_rc_box_release, NULL);
        singleton.graphs = g_hash_table_new_full(NULL, NULL, g_free, (GDestroyNotify)g_array_unref);
        singleton.printed_errors = g_hash_table_new(NULL, NULL);
        heap_init(&singleton.heap);
    }
    return &singleton;
}

void runtime_unlock(Runtime *runtime)
{
    g_mutex_unlock(&runtime->lock);
}

/* Kernels still running get to finish and print. The device stays open for static destructors. */
static void finish_at_exit(void)
{
    g_autoptr(Runtime) runtime = runtime_lock();
    queue_drain(runtime->queue);
    for (guint i = 0; i < runtime->modules->len; i++)
        pipeline_save_cache(&runtime->device, runtime->modules->pdata[i]);
    runtime->exiting = true;
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the C++ ABI's hook, which glibc provides. */
int __cxa_thread_atexit_impl(void (*function)(void *), void *argument, void *library);
/* NOLINTEND(bugprone-reserved-identifier) */

static void drain_at_thread_exit(void *unused G_GNUC_UNUSED)
{
    g_autoptr(Runtime) runtime = runtime_lock();
    queue_drain(runtime->queue);
}

/* A driver that compiles on its own thread registers destructors as it goes, which exit() would run
 * before finish_at_exit and under a running kernel. A thread's own destructors come sooner. */
void runtime_drain_before_exit(void)
{
    static _Thread_local bool is_registered;
    if (!is_registered)
        __cxa_thread_atexit_impl(drain_at_thread_exit, NULL, &singleton);
    is_registered = true;
}

static hipError_t open_everything(Runtime *runtime)
{
    RETURN_IF_FAILED(device_open(&runtime->device));
    RETURN_IF_FAILED(pipeline_create_layout(runtime));
    RETURN_IF_FAILED(channel_open(runtime));
    RETURN_IF_FAILED(queue_open(runtime));
    atexit(finish_at_exit);
    return hipSuccess;
}

hipError_t runtime_start(Runtime *runtime)
{
    if (!runtime->started) {
        runtime->started = true;
        runtime->start_error = open_everything(runtime);
    }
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
                               "the Vulkan device was lost: a kernel used a bad address, or ran "
                               "for longer than the driver allows");
    default:
        return runtime_explain(hipErrorUnknown, "the Vulkan driver failed with VkResult %d",
                               result);
    }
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

hipError_t hipDeviceReset(void)
{
    RUNTIME_ENTER(runtime);
    RETURN_IF_FAILED(queue_drain(runtime->queue));
    for (guint i = 0; i < runtime->modules->len; i++)
        module_drop_data(runtime, runtime->modules->pdata[i]);
    if (runtime->kernel_heap)
        heap_release(runtime, g_steal_pointer(&runtime->kernel_heap));
    heap_release_program_memory(runtime);
    g_hash_table_remove_all(runtime->streams);
    g_hash_table_remove_all(runtime->events);
    g_hash_table_remove_all(runtime->graphs);
    HipChannel *channel = (HipChannel *)runtime->channel->pointer;
    channel->fault = HIP_FAULT_NONE;
    channel->waiting.give_up = false;
    runtime->fault = hipSuccess;
    return hipSuccess;
}
