executable('vulkan-launch', launcher_command_line, dependencies: launcher)
executable('check-math', 'Inputs/check-math.c', dependencies: [launcher, cc.find_library('m')])
