#pragma once

// Each names the values that a sink's column cannot hold, before the server sees them.

#include "floodmark/batch.hpp"

namespace floodmark::sql {

// Servers round those with more than `digits` in their fraction of a second, without a word.
void refuse_finer_times(const Array& array, size_t rows, const Column& column, int digits,
                        RowProblems& problems);
void refuse_nulls(const Chunk& chunk, const Array& array, const Column& column,
                  RowProblems& problems);
void refuse_nul_bytes(const Array& array, size_t rows, const Column& column, RowProblems& problems);

}  // namespace floodmark::sql
