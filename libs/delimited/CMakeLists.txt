floodmark_library(floodmark_delimited
  SOURCES decoder.cpp ambiguity.cpp formulas.cpp inference.cpp layout.cpp margins.cpp reader.cpp
          rows.cpp scan_ahead.cpp scanner.cpp spelling.cpp totals.cpp writer.cpp
  LINK floodmark_sdk PkgConfig::xxhash)
target_include_directories(floodmark_delimited PUBLIC ..)
