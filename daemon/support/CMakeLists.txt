find_package(spdlog REQUIRED)
find_library(CCTZ_LIBRARY cctz REQUIRED)

floodmark_library(floodmark_support SOURCES descriptor.cpp log.cpp time.cpp
  LINK floodmark_sdk nlohmann_json::nlohmann_json ${CCTZ_LIBRARY})
target_include_directories(floodmark_support PUBLIC ..)
# Each shared library adds to the start of every worker.
target_link_libraries(floodmark_support PRIVATE spdlog::spdlog_header_only)
target_compile_definitions(floodmark_support PRIVATE FMT_HEADER_ONLY)
