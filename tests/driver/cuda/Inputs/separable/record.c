/* The link puts these in place of the runtime's functions, so that a program with no GPU can show
 * which kernels and variables it registers. */
#include <stdio.h>

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap chooses these names. */
typedef void Register(void **module, const char *address, const char *name);
Register __wrap___cudaRegisterFunction, __wrap___cudaRegisterVar;

void __wrap___cudaRegisterFunction(void **module, const char *stub, const char *name)
{
    printf("kernel %s%s\n", name, module && stub ? "" : " has no module");
}

void __wrap___cudaRegisterVar(void **module, const char *shadow, const char *name)
{
    printf("variable %s%s\n", name, module && shadow ? "" : " has no module");
}
/* NOLINTEND(bugprone-reserved-identifier) */
