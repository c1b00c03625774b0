/* ABI 1.1 on 64-bit systems. A later minor version may add to these lists, and change nothing. */
#include <gantry/plugin.h>

#define AT(member, offset) _Static_assert(offsetof(STRUCT, member) == (offset), #member " moved");
#define SIZE(bytes) _Static_assert(sizeof(STRUCT) == (bytes), "it grew; raise GANTRY_ABI_MINOR");
#define IS(name, value) _Static_assert((name) == (value), #name " changed");

/* clang-format off */
IS(GANTRY_ABI_MAJOR, 1) IS(GANTRY_ABI_MINOR, 1)

IS(GANTRY_MODEL_HOST, 0) IS(GANTRY_MODEL_DIRECT, 1) IS(GANTRY_MODEL_HIP, 2) IS(GANTRY_MODEL_CUDA, 3)
IS(GANTRY_MODEL_OPENMP, 4)
IS(GANTRY_PHASE_PREPROCESS, 0) IS(GANTRY_PHASE_COMPILE, 1) IS(GANTRY_PHASE_BACKEND, 2)
IS(GANTRY_PHASE_ASSEMBLE, 3) IS(GANTRY_PHASE_LINK, 4) IS(GANTRY_PHASE_ARCHIVE, 5)
IS(GANTRY_PHASE_PACK, 6)
IS(GANTRY_TYPE_NONE, 0) IS(GANTRY_TYPE_SOURCE, 1) IS(GANTRY_TYPE_PREPROCESSED, 2)
IS(GANTRY_TYPE_BITCODE, 3) IS(GANTRY_TYPE_IR_TEXT, 4) IS(GANTRY_TYPE_ASSEMBLY, 5)
IS(GANTRY_TYPE_OBJECT, 6) IS(GANTRY_TYPE_IMAGE, 7) IS(GANTRY_TYPE_FAT_BINARY, 8)
IS(GANTRY_LTO_NONE, 0) IS(GANTRY_LTO_FULL, 1) IS(GANTRY_LTO_THIN, 2)
IS(GANTRY_FLOAT_SINGLE, 0) IS(GANTRY_FLOAT_OTHER, 1)
IS(GANTRY_DENORMALS_KEEP, 0) IS(GANTRY_DENORMALS_FLUSH, 1)
IS(GANTRY_REPORT_VERBOSE, 0) IS(GANTRY_REPORT_DOCTOR, 1)

#define STRUCT gantry_arg
AT(size, 0) AT(name, 8) AT(value, 16) AT(words, 24) SIZE(32)
#undef STRUCT

#define STRUCT gantry_file
AT(size, 0) AT(path, 8) AT(type, 16) AT(language, 24) AT(target, 32) AT(arg, 40) SIZE(48)
#undef STRUCT

#define STRUCT gantry_step
AT(size, 0) AT(last_phase, 8) AT(inputs, 16) AT(output, 24) SIZE(32)
#undef STRUCT

#define STRUCT gantry_tool
AT(size, 0) AT(name, 8) AT(build, 16) SIZE(24)
#undef STRUCT

#define STRUCT gantry_services
AT(size, 0) AT(error, 8) AT(warning, 16) AT(format, 24) AT(memory, 32) AT(add, 40)
AT(add_format, 48) AT(add_all, 56) AT(split, 64) AT(new_list, 72) AT(items, 80) AT(last_arg, 88)
AT(value, 96) AT(flag, 104) AT(drop_arg, 112) AT(program, 120) AT(plugin_file, 128) AT(probe, 136)
AT(base, 144) AT(command, 152) AT(set_environment, 160) AT(temporary, 168) AT(side_output, 176)
AT(clang, 184) AT(bundler, 192) AT(add_link_args, 200) AT(wrap_command, 208)
AT(recompile_command, 216) AT(add_compile_args, 224) AT(depfile, 232) AT(compiler_major, 240)
AT(compiler_name, 248) AT(ask_compiler, 256) AT(processors, 264) SIZE(272)
#undef STRUCT

#define STRUCT gantry_call
AT(size, 0) AT(core, 8) AT(handle, 16) AT(toolchain, 24) AT(model, 32) AT(triple, 40)
AT(host_triple, 48) AT(arch, 56) AT(processor, 64) AT(relocatable, 72) AT(only_prints, 76)
AT(lto, 80) AT(args, 88) AT(archs, 96) SIZE(104)
#undef STRUCT

#define STRUCT gantry_toolchain
AT(size, 0) AT(name, 8) AT(select_tool, 16) AT(translate_args, 24) AT(device_libs, 32)
AT(lto_mode, 40) AT(denormal_mode, 48) AT(image_phase, 56) AT(linkable_type, 64) AT(bundle_id, 72)
AT(parse_arch, 80) AT(known_archs, 88) AT(system_archs, 96) AT(check_archs, 104) AT(host_args, 112)
AT(link_args, 120) AT(wrapper_args, 128) AT(find_compiler, 136) AT(rewrite_command, 144)
AT(describe, 152) AT(rewrite_words, 160) SIZE(168)
#undef STRUCT

#define STRUCT gantry_plugin
AT(size, 0) AT(abi_major, 8) AT(abi_minor, 12) AT(toolchains, 16) SIZE(24)
#undef STRUCT
    /* clang-format on */
