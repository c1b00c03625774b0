completions = get_option('datadir') / 'bash-completion/completions'
install_data('gantry.bash', rename: 'gantry', install_dir: completions)
personalities = (parts['amdgpu'] ? ['gantry-hipcc'] : []) + (parts['nvptx'] ? ['gantry-nvcc'] : [])
foreach name : ['gantry-clang++'] + personalities
  install_symlink(name, pointing_to: 'gantry', install_dir: completions)
endforeach

install_subdir('../docs', strip_directory: true, install_dir: get_option('datadir') / 'doc/gantry')

subdir('man')
