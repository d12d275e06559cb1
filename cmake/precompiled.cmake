# The libraries' headers that nearly every module reads. Precompiled, they nearly halve the time of
# the compiler and of clang-tidy.
add_library(precompiled OBJECT EXCLUDE_FROM_ALL ${PROJECT_BINARY_DIR}/precompiled.cc)
file(CONFIGURE OUTPUT precompiled.cc CONTENT "")
# Clang refuses them unless `-pthread`, which an older glibc needs, is as in the modules.
target_link_libraries(precompiled PRIVATE
  Arrow::arrow_shared nlohmann_json::nlohmann_json Threads::Threads)
target_precompile_headers(precompiled PRIVATE
  <algorithm> <condition_variable> <expected> <filesystem> <format> <functional> <map> <mutex>
  <ranges> <set> <thread> <arrow/array.h> <arrow/buffer_builder.h> <arrow/record_batch.h>
  <arrow/type.h> <nlohmann/json.hpp>)
# The result names the paths of this checkout, so others must not find it in the cache.
set_target_properties(precompiled PROPERTIES CXX_COMPILER_LAUNCHER "")
target_compile_options(precompiled PRIVATE "SHELL:-Xclang -fno-pch-timestamp")
