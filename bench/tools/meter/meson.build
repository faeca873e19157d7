# Alone in its folder, which becomes HDF5_PLUGIN_PATH.
bench_targets += shared_module('meter', 'meter.c', dependencies: bench_dependencies)
