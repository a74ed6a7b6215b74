#include "analyzer/eventlog/archived_parts.h"

namespace skewscope {

void ArchivedParts::begin_part(std::string_view path, const PartName& name) {
  if (!spool_) spool_.emplace(scratch_folder_);
  const std::string_view file_name = file_name_of(path);
  current_ = &by_folder_and_run_[{std::string(path.substr(0, path.size() - file_name.size())), name.run}];
  current_->parts.push_back({name, 0, current_->names_and_offsets.size()});
  current_->names_and_offsets.emplace_back(file_name, spool_->size());
}

void ArchivedParts::append(std::string_view bytes) {
  spool_->append(bytes);
  current_->parts.back().bytes += std::ssize(bytes);
}

void ArchivedParts::note(DamageKind kind) {
  add_damage(current_->damage, {kind, 1, current_->names_and_offsets.back().first});
}

std::vector<ArchivedRun> ArchivedParts::runs() {
  std::vector<ArchivedRun> all;
  for (auto& [place, gathered] : by_folder_and_run_) {
    ArchivedRun run{.folder = place.first, .id = place.second, .parts = {}, .damage = put_in_order(gathered.parts)};
    for (const Damage& damage : gathered.damage) add_damage(run.damage, damage);
    for (const PartCandidate& part : gathered.parts) {
      const auto& entry = gathered.names_and_offsets[part.position];
      run.parts.emplace_back(entry.first,
                             [this, offset = entry.second, bytes = part.bytes] { return spool_->open(offset, bytes); });
    }
    all.push_back(std::move(run));
  }
  return all;
}

}  // namespace skewscope
