# In ROCm 5.2, find_package(hip) takes a compiler named *clang++ for clang itself, and fails unless
# it finds two files under lib/clang/*/ beside the compiler's folder. These stand in for them.
resources = fs.parent(get_option('bindir')) / 'lib/clang/gantry'
in_build_tree = build_root / 'lib/clang/gantry'
foreach folder, name : {'include': 'stddef.h', 'lib/linux': 'libclang_rt.builtins.a'}
  install_data('placeholder', rename: resources / folder / name, install_dir: get_option('prefix'))
  run_command('install', '-Dm644', files('placeholder'), in_build_tree / folder / name, check: true)
endforeach
