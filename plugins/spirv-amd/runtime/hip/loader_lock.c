/* glibc's dynamic loader holds a lock while dlopen and dlclose run a library's constructors and
 * destructors. lavapipe compiles each kernel on a thread of its own, which calls dlopen and dlsym,
 * so a constructor that waits for a kernel would wait for ever. A thread that holds the lock
 * therefore lets go of it for as long as it waits.
 *
 * The lock is recursive, and constructors may call the loader themselves, so the loader's data is
 * whole at that point. glibc has no call for this; the lock is found as the mutex in the loader's
 * data that this thread owns. */
#include "runtime.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/syscall.h>
#include <unistd.h>

static char *loader_data;
static size_t loader_data_size;

/* Looking a symbol up takes the lock, so it cannot be left until there is a need. */
__attribute__((constructor)) static void find_loader_data(void)
{
    const ElfW(Sym) *symbol = NULL;
    loader_data = dlvsym(RTLD_DEFAULT, "_rtld_global", "GLIBC_PRIVATE");
    if (loader_data && dladdr1(loader_data, &(Dl_info){0}, (void **)&symbol, RTLD_DL_SYMENT))
        loader_data_size = symbol ? symbol->st_size : 0;
}

static pthread_mutex_t *find_held_lock(void)
{
    pid_t self = (pid_t)syscall(SYS_gettid);
    for (size_t offset = 0; offset + sizeof(pthread_mutex_t) <= loader_data_size;
         offset += _Alignof(pthread_mutex_t)) {
        pthread_mutex_t *lock = (pthread_mutex_t *)(loader_data + offset);
        if (lock->__data.__owner == self && lock->__data.__kind == PTHREAD_MUTEX_RECURSIVE &&
            lock->__data.__lock && lock->__data.__count)
            return lock;
    }
    return NULL;
}

bool loader_lock_is_held(void)
{
    return find_held_lock();
}

LoaderLock loader_lock_release(void)
{
    pthread_mutex_t *lock = find_held_lock();
    LoaderLock released = {lock, lock ? lock->__data.__count : 0};
    for (unsigned i = 0; i < released.depth; i++)
        pthread_mutex_unlock(lock);
    return released;
}

void loader_lock_restore(LoaderLock *released)
{
    for (; released->depth; released->depth--)
        pthread_mutex_lock(released->mutex);
}
