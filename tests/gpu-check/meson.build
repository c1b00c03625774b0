shared_module('recorder', 'recorder.c', dependencies: cc.find_library('dl', required: false))
