// An archive's rolled parts. They come in any order, so they wait in a spool until the archive ends.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/eventlog/bytes/spool.h"
#include "analyzer/eventlog/rolled_parts.h"

namespace skewscope {

using OpenBytes = std::function<std::unique_ptr<ByteSource>()>;

struct ArchivedRun {
  std::string folder;
  std::string id;
  std::vector<std::pair<std::string, OpenBytes>> parts;  // by file name, in reading order
  std::vector<Damage> damage;
};

class ArchivedParts {
 public:
  explicit ArchivedParts(std::filesystem::path scratch_folder) : scratch_folder_(std::move(scratch_folder)) {}

  void begin_part(std::string_view path, const PartName& name);
  // These two are about the part last begun.
  void append(std::string_view bytes);
  void note(DamageKind kind);

  // Their parts can be opened while this object lives.
  std::vector<ArchivedRun> runs();

 private:
  struct Gathered {
    std::vector<PartCandidate> parts;
    std::vector<std::pair<std::string, std::int64_t>> names_and_offsets;
    std::vector<Damage> damage;
  };

  std::filesystem::path scratch_folder_;
  std::optional<Spool> spool_;
  std::map<std::pair<std::string, std::string>, Gathered> by_folder_and_run_;
  Gathered* current_ = nullptr;
};

}  // namespace skewscope
