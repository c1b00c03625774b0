/* -fsanitize=address and -fsanitize=thread for HIP's kernels; see docs/sanitizers.md. */
#ifndef GANTRY_CODEGEN_HIP_SANITIZE_H
#define GANTRY_CODEGEN_HIP_SANITIZE_H

#include "../hip_private.h"
#include "../library/checks.h"

/* The three stages, in sanitize.c. Each does nothing to a module that asks for no sanitizer. */
/* Before anything is linked or inlined: notes which of the user's functions are to be checked. */
bool hip_choose_checks(VulkanProgram *program);
/* Before the optimiser can move or drop an access: adds the checks. */
bool hip_add_checks(VulkanProgram *program);
/* Once the kernels are laid out: gives the checks their bodies. */
bool hip_expand_checks(VulkanProgram *program);

typedef enum { SANITIZER_ADDRESS, SANITIZER_THREAD, SANITIZER_COUNT } Sanitizer;

/* One pointer through which an instruction reads or writes. A copy has two. */
typedef struct {
    LLVMValueRef instruction;
    unsigned operand;
    enum HipAccess kind;
    LLVMValueRef size; /* An integer. */
    unsigned alignment;
} CheckedAccess;

/* Where a pointer may lead. */
typedef struct {
    GPtrArray *variables; /* Allocas, globals, and structs that the kernel takes by value. */
    bool is_device;       /* It may be any address in device memory. */
    bool is_unknown;      /* It may also lead to any variable whose address has escaped. */
} PointerTargets;

/* The work on one kernel. */
typedef struct {
    VulkanProgram *program;
    LLVMValueRef kernel;
    GPtrArray *sites;         /* The module's, as GVariants. */
    GHashTable *site_numbers; /* Of the same. */
    GArray *accesses;         /* CheckedAccess */
    GHashTable *targets;      /* From a pointer to its PointerTargets. */
    GPtrArray *escaped;       /* Shared and private variables. */
    GHashTable *swapped;      /* The pointers that an exchange or a compare-and-swap takes. */
} Checker;

/* sanitize.c */
/* False for an instruction from a function with the attribute no_sanitize. */
bool is_checked(LLVMValueRef instruction, Sanitizer sanitizer);
/* Calls hip_check_NAME of the library, in a form that no stage takes for an access. */
void checker_call(Checker *checker, const char *name, LLVMValueRef *arguments, unsigned count);
/* The number of a site, as an i32. `variable` may be NULL. */
LLVMValueRef checker_site(Checker *checker, const CheckedAccess *access, LLVMValueRef variable);

/* targets.c */
/* Fills in the checker's accesses and what they may reach. */
void targets_find(Checker *checker);
/* Before inlining. The passes that go with it would drop an access at a constant offset outside a
 * local variable, so this keeps such a variable from them until targets_find(). */
void targets_pin_overrun_variables(VulkanProgram *program, LLVMValueRef function);
void targets_free(void *targets);
const PointerTargets *targets_of_pointer(Checker *checker, LLVMValueRef pointer);
/* The variables among a pointer's targets, with those that have escaped if it is unknown. */
GPtrArray *targets_list_variables(Checker *checker, LLVMValueRef pointer);
LLVMValueRef access_pointer(const CheckedAccess *access);
bool variable_is_shared(LLVMValueRef variable);
/* HIP_DYNAMIC_SIZE for dynamic shared memory. */
uint64_t variable_size(const VulkanProgram *program, LLVMValueRef variable);
/* These two build an i64. */
LLVMValueRef variable_build_size(VulkanProgram *program, LLVMValueRef variable);
LLVMValueRef variable_build_offset(VulkanProgram *program, LLVMValueRef variable,
                                   LLVMValueRef pointer);
/* Whether `size` bytes at `offset` end within `limit`. All are unsigned, and of one type. */
LLVMValueRef build_fits(LLVMBuilderRef builder, LLVMValueRef offset, LLVMValueRef size,
                        LLVMValueRef limit);

/* address.c */
void address_add_checks(Checker *checker);

/* thread.c */
void thread_add_checks(Checker *checker);

/* barriers.c: returns whether the kernel has any. */
bool barriers_add_checks(Checker *checker);

#endif
