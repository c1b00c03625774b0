/* To add an option, find every use of it in clang's source. If only the parser, Sema and the making
 * of IR read it, or it is one of CodeGenOptions or TargetOptions, it needs no constraint. If
 * BackendUtil.cpp reads it through LangOptions, it bars resuming. Then add it to
 * tests/driver/cache/options.test, which compares the result with clang's. */
#include "clang/cc1_options.h"

#include <string.h>

#define ONLY_PARSING NOT_FOR_BACK_END
#define ONLY_GENERATING NOT_FOR_PREAMBLE
#define ONLY_MAKING_IR (NOT_FOR_PREAMBLE | NOT_FOR_BACK_END)
#define INSTRUMENTS (NEEDS_EXACT_PATHS | BARS_RESUMING | BARS_LATE_EMBEDDING | USES_FOLDER)

/* Each row has names with spaces between them. A name that ends in '*' is a prefix, and one that
 * ends in ':' takes the next word as its value. The first row that matches counts. */
static const struct {
    unsigned traits;
    const char *names;
} rows[] = {
    {ONLY_PARSING, "-D: -U: -I: -include: -iquote: -isystem: -idirafter: -internal-isystem: "
                   "-internal-externc-isystem: -cxx-isystem: -c-isystem: -D* -U* -I* "
                   "-resource-dir: -isysroot: -fdebug-prefix-map=* -fcoverage-prefix-map=*"},
    {ONLY_MAKING_IR, "-MT: -sys-header-deps -mlink-builtin-bitcode: -mlink-bitcode-file: "
                     "-fcuda-include-gpubinary: -fopenmp-host-ir-file-path: "
                     "-fdebug-compilation-dir=* -fcoverage-compilation-dir=*"},
    {ONLY_GENERATING, "-main-file-name: -dumpdir: -cuid=*"},
    {ONLY_GENERATING | RECORDS_COMMAND | USES_FOLDER, "-dwarf-debug-flags: -record-command-line:"},
    {ONLY_GENERATING | NOT_FOR_IR, "-fembed-offload-object=*"},
    {ONLY_GENERATING | NOT_FOR_IR | NEEDS_RESUMING | BARS_LATE_EMBEDDING | USES_FOLDER,
     "-fembed-bitcode=*"},

    /* The target. */
    {0, "-cc1 -triple: -aux-triple: -target-cpu: -aux-target-cpu: -tune-cpu: -target-feature: "
        "-aux-target-feature: -target-abi: -target-sdk-version=* "
        "-nostdsysteminc -nostdinc++ -nobuiltininc -mrelocation-model: -pic-level: -pic-is-pie "
        "-mcmodel=* -mlarge-data-threshold=* -mcode-object-version=* -mprefer-vector-width=* "
        "-spirv-ext=*"},
    /* Diagnostics. */
    {0, "-W* -w -pedantic -pedantic-errors -ferror-limit: -ftemplate-backtrace-limit=* "
        "-fmacro-backtrace-limit=* -fconstexpr-backtrace-limit=* -fno-caret-diagnostics "
        "-fno-diagnostics-show-option -fdiagnostics-show-template-tree -fno-elide-type "
        "-fcolor-diagnostics"},
    /* This asks for no remark at all, and makes the IR track lines. */
    {NEEDS_EXACT_PATHS, "-Rpass=^$"},
    /* The language. */
    {0, "-std=* -fgnuc-version=* -fdeprecated-macro -fexceptions -fcxx-exceptions -fno-rtti "
        "-fno-threadsafe-statics -fsized-deallocation -fno-sized-deallocation -faligned-allocation "
        "-fno-signed-char -fwrapv -fwrapv-pointer -ftemplate-depth=* -fconstexpr-steps=* "
        "-fconstexpr-depth=* -fbracket-depth: -fskip-odr-check-in-gmf -fno-implicit-modules "
        "-pthread -fcommon -fvisibility=* -fvisibility-inlines-hidden "
        "-fapply-global-visibility-to-externs -fhalf-no-semantic-interposition "
        "-fsemantic-interposition -fno-assume-sane-operator-new -source-date-epoch: "
        "-fno-use-cxa-atexit -fstrict-flex-arrays=* -ftrivial-auto-var-init=*"},
    /* Offloading. */
    {0, "-fcuda-is-device -fcuda-allow-variadic-functions -fhip-new-launch-api -fgpu-rdc "
        "-fgpu-default-stream=* -fgpu-approx-transcendentals --gpu-max-threads-per-block=* "
        "-fno-hip-fp32-correctly-rounded-divide-sqrt -fhip-kernel-arg-name "
        "-fatomic-ignore-denormal-mode -fatomic-remote-memory -fatomic-fine-grained-memory "
        "-mprintf-kind=* -fcuda-short-ptr --offload-new-driver --offload-targets=* --no-offloadlib "
        "-fopenmp-targets=* -nogpulib -munsafe-fp-atomics "
        "-foffload-uniform-block -fno-offload-uniform-block"},
    /* Optimisation and the making of code. */
    {0, "-O* -mllvm: -disable-free -clear-ast-before-backend -disable-llvm-verifier "
        "-no-emit-llvm-uselists "
        "-discard-value-names -emit-llvm-uselists -mframe-pointer=* -mconstructor-aliases "
        "-funwind-tables=* -faddrsig -vectorize-loops -vectorize-slp -funroll-loops "
        "-fno-unroll-loops -fno-inline -fno-inline-functions -finline-functions -relaxed-aliasing "
        "-ffunction-sections -fdata-sections -stack-protector: -stack-protector-buffer-size: "
        "-fstack-clash-protection -fcf-protection=* -fno-plt -fno-autolink -msave-temp-labels "
        "-no-integrated-as -mrelax-all "
        "-fno-dwarf-directory-asm -fdwarf2-cfi-asm -fno-delete-null-pointer-checks "
        "-fno-optimize-sibling-calls -no-enable-noundef-analysis -fmath-errno -fno-rounding-math "
        "-fno-fast-math -ffp-contract=on -ffp-contract=off -fdenormal-fp-math=* "
        "-fdenormal-fp-math-f32=* -complex-range=*"},

    {NEEDS_EXACT_PATHS, "-debug-info-kind=line-tables-only -debug-info-kind=line-directives-only "
                        "-ffile-reproducible"},
    {NEEDS_EXACT_PATHS | ONLY_PARSING, "-fmacro-prefix-map=*"},
    {NEEDS_EXACT_PATHS | USES_FOLDER, "-fopenmp -fopenmp-version=*"},
    /* A precompiled header loses the using-declarations that full debug information describes. */
    {BARS_PREAMBLE, "-debug-info-kind=* -debug-info-macro"},
    {0, "-debugger-tuning=* -dwarf-version=* -gkey-instructions -gno-column-info "
        "--compress-debug-sections=*"},
    {INSTRUMENTS, "-fsanitize* -fno-sanitize* -fprofile-instrument*"},
    {BARS_RESUMING,
     "-ffp-contract=fast* -menable-no-infs -menable-no-nans -ffast-math -ffinite-math-only "
     "-funsafe-math-optimizations -fapprox-func -fno-signed-zeros -mreassociate -freciprocal-math "
     "-ffreestanding -fno-builtin* -fopenmp-is-target-device -cl-* -finclude-default-header "
     "-fdeclare-opencl-builtins"},
    {BARS_STOPPING | BARS_LATE_EMBEDDING, "-flto* -ffat-lto-objects -disable-llvm-passes"},
};

typedef struct {
    unsigned traits;
    bool has_value;
    bool is_known;
} Option;

static Option look_up(const char *word)
{
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        for (const char *name = rows[i].names; *name; name += strspn(name, " ")) {
            size_t length = strcspn(name, "*: ");
            if (strncmp(word, name, length) == 0 && (name[length] == '*' || !word[length]))
                return (Option){rows[i].traits, name[length] == ':', true};
            name += strcspn(name, " ");
        }
    return (Option){BARS_ALL_SHORTCUTS, false, false};
}

unsigned cc1_constraints(Words options, const char **unknown)
{
    unsigned found = 0;
    *unknown = NULL;
    for (Words word = options; *word; word++) {
        Option option = look_up(*word);
        found |= option.traits;
        if (!option.is_known && !*unknown)
            *unknown = *word;
        word += option.has_value && word[1];
    }
    return found;
}

void cc1_add_options(GPtrArray *list, Words options, unsigned omission)
{
    for (Words word = options; *word;) {
        Option option = look_up(*word);
        for (int count = option.has_value ? 2 : 1; count > 0 && *word; count--, word++)
            if (!(option.traits & omission))
                words_add(list, *word);
    }
}

int cc1_count_back_end_words(Words options)
{
    Option option = look_up(*options);
    if (option.traits & (NOT_FOR_BACK_END | NOT_FOR_IR | BARS_RESUMING | RECORDS_COMMAND))
        return 0;
    return !option.has_value ? 1 : options[1] ? 2 : 0;
}
