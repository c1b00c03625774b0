/* A job comes from the network, and IR can name files, as in the assembler's .incbin. So the kernel
 * is told to let clang do nothing but compute, and use the descriptors that it already has. That
 * has to happen after clang's libraries are loaded, and therefore in a library of its own. */
#undef _FILE_OFFSET_BITS
#undef _FORTIFY_SOURCE

#include "worker/confine.h"

#include <errno.h>
#include <fcntl.h>
#include <gnu/libc-version.h>
#include <limits.h>
#include <link.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#if defined(__x86_64__)
#define OWN_ARCH AUDIT_ARCH_X86_64
#elif defined(__aarch64__)
#define OWN_ARCH AUDIT_ARCH_AARCH64
#elif defined(__powerpc64__)
#define OWN_ARCH AUDIT_ARCH_PPC64LE
#else
#define OWN_ARCH 0
#endif

#define LOAD(member) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, member))
#define DENY BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM)
#define ALLOW(call)                                                                                \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##call, 0, 1),                                         \
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)

static bool is_confined;

static bool confine(void)
{
    /* clang-format off */
    struct sock_filter filter[] = {
        LOAD(arch), BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, OWN_ARCH, 1, 0), DENY, LOAD(nr),
        ALLOW(read), ALLOW(pread64), ALLOW(write), ALLOW(writev), ALLOW(lseek), ALLOW(close),
        ALLOW(dup), ALLOW(fstat), ALLOW(newfstatat), ALLOW(statx),
#ifdef SYS_stat
        ALLOW(stat),
#endif
        ALLOW(brk), ALLOW(mmap), ALLOW(mremap), ALLOW(munmap), ALLOW(mprotect), ALLOW(madvise),
        ALLOW(rt_sigaction), ALLOW(rt_sigprocmask), ALLOW(rt_sigreturn), ALLOW(sigaltstack),
        ALLOW(futex), ALLOW(getpid), ALLOW(getcwd), ALLOW(getrandom), ALLOW(clock_gettime),
        ALLOW(exit), ALLOW(exit_group), DENY,
    };
    /* clang-format on */
    struct sock_fprog program = {sizeof filter / sizeof *filter, filter};
    return OWN_ARCH && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 &&
           prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
}

static const char *address_of(const struct dl_phdr_info *file, const ElfW(Phdr) * segment)
{
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return (const char *)(file->dlpi_addr + segment->p_vaddr);
}

/* The hash of the file that the linker has left in it, or NULL. */
static const ElfW(Nhdr) * find_build_id(const struct dl_phdr_info *file, const ElfW(Phdr) * segment)
{
    const char *at = address_of(file, segment), *end = at + segment->p_memsz;
    while (segment->p_type == PT_NOTE && at + sizeof(ElfW(Nhdr)) <= end) {
        const ElfW(Nhdr) *note = (const ElfW(Nhdr) *)at;
        if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == sizeof "GNU")
            return note;
        at += sizeof *note + ((note->n_namesz + 3) & ~3U) + ((note->n_descsz + 3) & ~3U);
    }
    return NULL;
}

/* The program itself has no name here. */
static int add_file(struct dl_phdr_info *file, size_t size, void *hash)
{
    (void)size;
    const char *name = strrchr(file->dlpi_name, '/') ?: file->dlpi_name;
    const ElfW(Phdr) *end = file->dlpi_phdr + file->dlpi_phnum;
    if (*name && !strstr(name, "libLLVM") && !strstr(name, "libclang"))
        return 0;
    for (const ElfW(Phdr) *segment = file->dlpi_phdr; segment < end; segment++) {
        const ElfW(Nhdr) *note = find_build_id(file, segment);
        if (note)
            return XXH3_64bits_update(hash, note + 1, note->n_namesz + note->n_descsz);
    }
    for (const ElfW(Phdr) *segment = file->dlpi_phdr; segment < end; segment++)
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X)
            XXH3_64bits_update(hash, address_of(file, segment), segment->p_filesz);
    return 0;
}

/* LLVM folds calls such as sin(1) with the C library's function, so that counts too. */
static void print_build(void)
{
    char program[PATH_MAX] = "";
    XXH3_state_t hash;
    XXH3_64bits_reset(&hash);
    dl_iterate_phdr(add_file, &hash);
    if (readlink("/proc/self/exe", program, sizeof program - 1) > 0)
        dprintf(STDERR_FILENO, BUILD_LEAD "%016llx/glibc-%s %s\n",
                (unsigned long long)XXH3_64bits_digest(&hash), gnu_get_libc_version(), program);
}

__attribute__((constructor)) static void start(void)
{
    const char *input = getenv(CONFINE_VARIABLE);
    if (!input) {
        print_build();
        return;
    }
    is_confined = dup2((int)strtol(input, NULL, 10), STDIN_FILENO) >= 0 && confine();
    if (!is_confined) {
        perror("gantry-worker: refused: clang cannot be confined with seccomp");
        _exit(1);
    }
}

/* The job's further files are descriptors, which clang wants to open by their paths. */
static int open_if_allowed(const char *path, int flags)
{
    if (is_confined && strncmp(path, DESCRIPTOR_FOLDER, strlen(DESCRIPTOR_FOLDER)) == 0)
        return dup((int)strtol(path + strlen(DESCRIPTOR_FOLDER), NULL, 10));
    return (int)syscall(SYS_openat, AT_FDCWD, path, flags, 0666);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
__attribute__((visibility("default"))) int open(const char *path, int flags, ...)
{
    return open_if_allowed(path, flags);
}

__attribute__((visibility("default"))) int open64(const char *path, int flags, ...)
{
    return open_if_allowed(path, flags);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
