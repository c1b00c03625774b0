man1 = get_option('mandir') / 'man1'
foreach name : personalities + ['gantry-worker']
  install_man(name + '.1')
endforeach

# These pages take their options from the programs themselves.
if not meson.can_run_host_binaries()
  subdir_done()
endif
programs = {'gantry': gantry} + (parts['spirv-amd'] ? {'gantry-spirv': gantry_spirv} : {})
foreach name, program : programs
  custom_target(
    input: name + '.1.in',
    output: name + '.1',
    command: [find_program('add-options.sh'), program, '@INPUT@'],
    env: {'GANTRY_PLUGIN_PATH': build_root / 'plugins'},
    capture: true,
    install: true,
    install_dir: man1,
  )
endforeach
install_symlink('gantry-clang++.1', pointing_to: 'gantry.1', install_dir: man1)
