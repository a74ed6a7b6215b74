// Recognises a file's form by its content, and takes off its layers of compression.
#pragma once

#include <memory>

#include "analyzer/eventlog/bytes/decoders.h"

namespace skewscope {

struct Unwrapped {
  std::unique_ptr<BufferedSource> bytes;
  bool is_archive = false;  // otherwise text, one event a line if it is a log at all
  int layers_left = 0;
};

// Throws when there are more than max_layers of archive and compression. on_packed is told of the bytes that each
// layer takes in.
Unwrapped unwrap(std::unique_ptr<ByteSource> source, int max_layers, const OnDamage& on_damage,
                 const OnRead& on_packed = {});

// Throws, naming what the text is instead, when its start shows that it is no event log.
void require_log_text(BufferedSource& text);

}  // namespace skewscope
