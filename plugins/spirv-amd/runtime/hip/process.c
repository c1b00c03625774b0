/* The runtime and the process around it: exit, fork, and a kernel that crashes a CPU driver.
 *
 * A thread starts with the name of the thread that made it. The device is opened under a name of
 * our own, by which the driver's threads can later be told from the program's. */
#include "sanitizers.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define DRIVER_THREAD_NAME "gantry-driver"

/* NOLINTBEGIN(bugprone-reserved-identifier): the C++ ABI's hooks, which glibc provides. */
RUNTIME_EXPORT int __cxa_atexit(void (*function)(void *), void *argument, void *library);
int __cxa_thread_atexit_impl(void (*function)(void *), void *argument, void *library);
/* NOLINTEND(bugprone-reserved-identifier) */

static const int crash_signals[] = {SIGSEGV, SIGBUS};
static struct sigaction earlier_actions[G_N_ELEMENTS(crash_signals)];
static const Runtime *crash_runtime;

static atomic_bool compiler_outlives_exit;
static bool destructors_may_run;
static _Thread_local bool is_exiting_thread;

bool process_is_driver_thread(void)
{
    char name[PROCESS_THREAD_NAME_SIZE] = "";
    prctl(PR_GET_NAME, name);
    return strcmp(name, DRIVER_THREAD_NAME) == 0;
}

void process_enter_driver(char own_name[PROCESS_THREAD_NAME_SIZE])
{
    prctl(PR_GET_NAME, own_name);
    prctl(PR_SET_NAME, DRIVER_THREAD_NAME);
    host_note_thread_renamed();
}

void process_leave_driver(const char own_name[PROCESS_THREAD_NAME_SIZE])
{
    prctl(PR_SET_NAME, own_name);
    host_note_thread_renamed();
}

/* dladdr reads all of a library's symbols, and LLVM has thousands of destructors. */
static bool is_compiler(void *library)
{
    static _Thread_local void *last_found;
    Dl_info owner;
    if (library != last_found && dladdr(library, &owner) &&
        (strstr(owner.dli_fname, "/libLLVM") || strstr(owner.dli_fname, "/libvulkan_lvp")))
        last_found = library;
    return library && library == last_found;
}

/* lavapipe and its LLVM are loaded after the program's globals are made, so exit() would destroy
 * their globals first, under destructors and threads that still launch kernels. They hold nothing
 * but memory, so their destructors are never registered. Calls come here if the program itself
 * is linked to this library, which then comes before the C library. */
int __cxa_atexit(void (*function)(void *), void *argument, void *library)
{
    static int (*_Atomic next)(void (*)(void *), void *, void *);
    if (process_is_driver_thread() && is_compiler(library)) {
        compiler_outlives_exit = true;
        return 0;
    }
    if (!next)
        next = dlsym(RTLD_NEXT, "__cxa_atexit") ?: dlsym(RTLD_DEFAULT, "__cxa_atexit");
    return next(function, argument, library);
}

/* Kernels still running get to finish and print. The device stays open for static destructors. */
static void finish_at_exit(void)
{
    g_autoptr(Runtime) runtime = runtime_lock();
    if (runtime->start_error != hipSuccess)
        return;
    runtime->exiting = is_exiting_thread = true;
    runtime_drain(runtime);
    /* Other threads may have launched new kernels meanwhile. From here on they may not. */
    destructors_may_run = true;
    runtime_drain(runtime);
    for (guint i = 0; i < runtime->modules->len; i++)
        pipeline_cache_save(&runtime->device, &((Module *)runtime->modules->pdata[i])->cache);
}

bool process_is_exiting_thread(void)
{
    return is_exiting_thread;
}

bool process_can_compile(const Runtime *runtime)
{
    return !destructors_may_run || compiler_outlives_exit || !device_is_cpu(&runtime->device);
}

static void finish_before_destructors(void *unused G_GNUC_UNUSED)
{
    if (crash_runtime && !compiler_outlives_exit)
        finish_at_exit();
}

/* If only a library is linked to this one, the driver's destructors are registered after all. Some
 * are registered later than finish_at_exit, and so run earlier. But the main thread's thread-local
 * destructors run before any of those, so one of them finishes the work. */
__attribute__((constructor)) void process_watch_main_thread(void)
{
    static bool is_watched;
    if ((pid_t)syscall(SYS_gettid) != getpid() || is_watched)
        return;
    is_watched = true;
    __cxa_thread_atexit_impl(finish_before_destructors, NULL, &is_watched);
}

static void lock_for_fork(void)
{
    runtime_lock();
}

static void unlock_in_parent(void)
{
    runtime_unlock(runtime_get());
}

/* The child has none of the driver's threads, and shares its connection to a GPU. */
static void unlock_in_child(void)
{
    Runtime *runtime = runtime_get();
    if (runtime->started && runtime->start_error == hipSuccess) {
        runtime->start_error = hipErrorNotInitialized;
        runtime->is_forked = true;
    }
    runtime_unlock(runtime);
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(lock_for_fork, unlock_in_parent, unlock_in_child);
}

/* A signal handler may not call printf. */
static void report_bad_address(const char *kernel, uintptr_t address)
{
    char digits[2 * sizeof address + 1] = "";
    char *first = digits + 2 * sizeof address;
    do
        *--first = "0123456789abcdef"[address % 16];
    while (address /= 16);
    const char *parts[] = {"gantry: error: kernel '", kernel, "' used the bad address 0x", first,
                           " [hipErrorIllegalAddress]\n"};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        if (write(STDERR_FILENO, parts[i], strlen(parts[i])) < 0)
            return;
}

/* As on ROCm, a bad address ends the program: the signal goes on to whoever had it before. */
static void on_crash(int number, siginfo_t *details, void *context)
{
    static atomic_flag is_reporting = ATOMIC_FLAG_INIT;
    static atomic_bool is_reported;
    const char *kernel =
        process_is_driver_thread() ? queue_running_kernel(crash_runtime->queue) : NULL;
    if (kernel && !atomic_flag_test_and_set(&is_reporting)) {
        report_bad_address(kernel, (uintptr_t)details->si_addr);
        is_reported = true;
    }
    /* Other blocks crash at the same moment, and must not end the process in mid-message. */
    while (kernel && !is_reported)
        sched_yield();
    const struct sigaction *earlier = &earlier_actions[number != crash_signals[0]];
    if (earlier->sa_handler == SIG_DFL || earlier->sa_handler == SIG_IGN) {
        sigaction(number, earlier, NULL);
        raise(number);
    } else if (earlier->sa_flags & SA_SIGINFO) {
        earlier->sa_sigaction(number, details, context);
    } else {
        earlier->sa_handler(number);
    }
}

void process_attach(const Runtime *runtime)
{
    atexit(finish_at_exit);
    if (!device_is_cpu(&runtime->device))
        return;
    crash_runtime = runtime;
    for (size_t i = 0; i < G_N_ELEMENTS(crash_signals); i++) {
        sigaction(crash_signals[i], NULL, &earlier_actions[i]);
        /* The earlier handler may count on its own mask, and on being reset as it is called. */
        struct sigaction action = earlier_actions[i];
        action.sa_sigaction = on_crash;
        action.sa_flags |= SA_SIGINFO | SA_ONSTACK;
        sigaction(crash_signals[i], &action, NULL);
    }
}
