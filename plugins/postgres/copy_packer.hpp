#pragma once

// Packed rows are those of a binary COPY as the server sent them, so another server can take them.

#include "floodmark/batch.hpp"
#include "postgres/copy_rows.hpp"

namespace floodmark::postgres {

// A chunk of this size is still in the processor's cache when it is sent on.
inline constexpr size_t kPackedBytes = size_t{60} * 1024;

// Moves the whole rows at the start of `received` into a chunk, which may have none.
Chunk pack_rows(CopyRows& rows, Buffer& received);

// The rows of a packed chunk, end to end.
std::string_view packed_bytes(const Batch& batch);

}  // namespace floodmark::postgres
