#include "analyzer/eventlog/read_log.h"

#include <fmt/core.h>

#include "analyzer/eventlog/bytes/archive.h"
#include "analyzer/eventlog/bytes/spool.h"
#include "analyzer/eventlog/bytes/unwrap.h"
#include "analyzer/eventlog/read_parts.h"
#include "analyzer/eventlog/rolled_parts.h"
#include "analyzer/model/text.h"

namespace skewscope {
namespace {

std::string_view file_name_of(std::string_view path) { return path.substr(path.find_last_of("/\\") + 1); }

std::string id_from_name(std::string_view path) {
  const std::string_view name = file_name_of(path);
  const auto part = parse_part_name(name);
  return part && part->numbered ? part->run : std::string(name.substr(0, name.find('.', 1)));
}

class CountingSource final : public ByteSource {
 public:
  CountingSource(std::unique_ptr<ByteSource> source, std::int64_t& count) : source_(std::move(source)), count_(count) {}

  std::size_t read(std::span<char> buffer) override {
    const std::size_t bytes = source_->read(buffer);
    count_ += static_cast<std::int64_t>(bytes);
    return bytes;
  }

 private:
  std::unique_ptr<ByteSource> source_;
  std::int64_t& count_;
};

// A file's form must be known before its reader exists, so damage met until then waits here.
class DamageRelay {
 public:
  OnDamage reporter() {
    return [this](DamageKind kind) { target_ ? target_(kind) : early_.push_back(kind); };
  }
  void connect(const OnDamage& target) {
    target_ = target;
    for (const DamageKind kind : std::exchange(early_, {})) target_(kind);
  }
  bool saw_damage() const { return !early_.empty(); }

 private:
  OnDamage target_;
  std::vector<DamageKind> early_;
};

struct SpooledRun {
  std::vector<PartCandidate> parts;
  std::vector<std::pair<std::string, std::int64_t>> names_and_offsets;
  std::vector<Damage> damage;
};

// Reads one input, with all that is inside it.
class InputReader {
 public:
  InputReader(const ReadOptions& options, const ReadSink& sink) : options_(options), sink_(sink), expansion_(options) {}

  void read_stream(const std::string& name, bool may_be_stray,
                   const std::function<std::unique_ptr<ByteSource>()>& open) {
    confine(name, may_be_stray, [&] {
      DamageRelay relay;
      read_file(name, std::make_unique<CountingSource>(open(), input_bytes_), options_.limits.nesting, relay);
    });
  }

  void read_rolled(const LogLocation& location) {
    PartsToRead log{.parts = {}, .fallback_id = location.rolled_run, .damage = location.damage};
    for (const LogFile& file : location.files) {
      log.parts.push_back(text_part(valid_utf8(file.path.filename().native()),
                                    [&] { return std::make_unique<FileSource>(file.path, options_.on_progress); }));
    }
    confine(location.name, false, [&] { deliver(log); });
  }

 private:
  // A failure costs only its own file or member, unless it shows the whole input to be past a limit.
  void confine(const std::string& name, bool may_be_stray, const std::function<void()>& read) {
    const int depth = depth_++;
    try {
      read();
    } catch (const Error& error) {
      if (in_sink_ || error.kind() == ErrorKind::cancelled || (depth > 0 && expansion_.exceeded())) throw;
      const bool stray = may_be_stray && error.kind() == ErrorKind::not_a_log;
      refusals_ += stray ? 0 : 1;
      sink_.on_refusal({name, error, stray});
    }
    depth_ = depth;
  }

  void deliver(const PartsToRead& log) {
    for (Application& app : read_parts(log, options_, expansion_)) {
      ++applications_;
      in_sink_ = true;
      sink_.on_application(std::move(app));
      in_sink_ = false;
    }
  }

  LogPart text_part(std::string name, std::function<std::unique_ptr<ByteSource>()> open) const {
    return {std::move(name),
            [open = std::move(open), layers = options_.limits.nesting](const OnDamage& on_damage)
                -> std::unique_ptr<ByteSource> { return unwrap(open(), layers, on_damage).bytes; }};
  }

  void read_file(const std::string& name, std::unique_ptr<ByteSource> source, int layers, DamageRelay& relay) {
    Unwrapped content = unwrap(std::move(source), layers, relay.reporter());
    if (content.is_archive) return read_archive(name, std::move(content));
    if (relay.saw_damage() && content.bytes->peek(1).empty()) {
      throw Error(ErrorKind::not_a_log, "is corrupt, or cut off before its first compressed block ends",
                  "If the application has just started, wait for Spark to flush its log");
    }
    require_log_text(*content.bytes);
    const auto open_text = [&](const OnDamage& on_damage) -> std::unique_ptr<ByteSource> {
      relay.connect(on_damage);
      return std::move(content.bytes);
    };
    deliver({.parts = {{"", open_text}}, .fallback_id = id_from_name(name), .damage = {}});
  }

  void read_archive(const std::string& name, Unwrapped content) {
    const auto archive = std::make_shared<ArchiveReader>(std::move(content.bytes), ArchiveReader::Content::members);
    const std::int64_t outcomes_before = applications_ + refusals_;
    std::optional<Spool> spool;
    std::map<std::pair<std::string, std::string>, SpooledRun> rolled;  // by folder and run

    while (const auto member = archive->next_member()) {
      if (++members_ > options_.limits.archive_members)
        throw Error(ErrorKind::over_limit,
                    fmt::format("has more than {} members, the limit", options_.limits.archive_members));
      const std::string path = valid_utf8(*member);
      const std::string_view file_name = file_name_of(path);
      const bool is_wanted = !is_litter(file_name) && !contains(path, "__MACOSX");
      if (const auto part = is_wanted ? parse_part_name(file_name) : std::nullopt) {
        if (!spool) spool.emplace(options_.scratch_folder);
        spool_part(*archive, *spool, *part, std::string(file_name),
                   rolled[{path.substr(0, path.size() - file_name.size()), part->run}]);
      } else if (is_wanted) {
        DamageRelay relay;
        const std::string label = fmt::format("{}: {}", name, path);
        confine(label, true,
                [&] { read_file(label, open_member(archive, relay.reporter()), content.layers_left, relay); });
      }
      // Skipping a member still inflates it.
      drain(
          *archive, [](DamageKind) {},
          [&](std::string_view bytes) { expansion_.add(std::ssize(bytes), std::ssize(bytes), 0); });
    }

    for (auto& [place, run] : rolled) {
      if (archive->broken()) add_damage(run.damage, {DamageKind::truncated, 1, "the archive"});
      confine(fmt::format("{}: {}", name, place.first.empty() ? place.second : place.first), false,
              [&] { deliver(in_order(run, place.second, *spool)); });
    }
    if (archive->broken())
      throw Error(ErrorKind::unreadable, "is a damaged or incomplete archive, so logs in it may be missing",
                  "Download or pack it again");
    if (applications_ + refusals_ == outcomes_before)
      throw Error(ErrorKind::not_a_log, "is an archive with no Spark event log in it");
  }

  void drain(ArchiveReader& archive, const OnDamage& on_damage, const std::function<void(std::string_view)>& take) {
    copy_buffer_.resize(std::size_t{256} << 10);
    while (const std::size_t count = archive.read_member(copy_buffer_, on_damage)) take({copy_buffer_.data(), count});
  }

  void spool_part(ArchiveReader& archive, Spool& spool, const PartName& part, const std::string& name,
                  SpooledRun& run) {
    const Limits& limits = options_.limits;
    const std::int64_t offset = spool.size();
    drain(
        archive, [&](DamageKind kind) { add_damage(run.damage, {kind, 1, name}); },
        [&](std::string_view bytes) {
          expansion_.add(0, 0, 0);
          if (spool.size() + std::ssize(bytes) >
              std::min(limits.spool_bytes, limits.spool_free_bytes + (input_bytes_ * limits.spool_expansion))) {
            throw Error(ErrorKind::over_limit, "expands beyond the limit for rolled parts in an archive",
                        "Unpack it, and pass the folder");
          }
          spool.append(bytes);
        });
    run.parts.push_back({part, spool.size() - offset, run.names_and_offsets.size()});
    run.names_and_offsets.emplace_back(name, offset);
  }

  PartsToRead in_order(SpooledRun& run, const std::string& id, const Spool& spool) const {
    PartsToRead log{.parts = {}, .fallback_id = id, .damage = put_in_order(run.parts)};
    log.damage.insert(log.damage.end(), run.damage.begin(), run.damage.end());
    for (const PartCandidate& part : run.parts) {
      const auto& [name, offset] = run.names_and_offsets[part.position];
      log.parts.push_back(text_part(name, [&spool, offset, bytes = part.bytes] { return spool.open(offset, bytes); }));
    }
    return log;
  }

  const ReadOptions& options_;
  const ReadSink& sink_;
  Expansion expansion_;
  std::vector<char> copy_buffer_;
  std::int64_t input_bytes_ = 0;
  std::int64_t members_ = 0;
  std::int64_t applications_ = 0;
  std::int64_t refusals_ = 0;
  int depth_ = 0;
  bool in_sink_ = false;
};

}  // namespace

void read_log(const LogLocation& location, const ReadOptions& options, const ReadSink& sink) {
  InputReader reader(options, sink);
  // A lone file may be an archive, whatever its name.
  if (location.files.size() > 1 || !location.damage.empty()) return reader.read_rolled(location);
  const LogFile& file = location.files.front();
  const std::string name = location.rolled_run.empty() ? location.name : valid_utf8(file.path.native());
  reader.read_stream(name, location.found_in_folder,
                     [&] { return std::make_unique<FileSource>(file.path, options.on_progress); });
}

void read_log(const std::string& name, std::unique_ptr<ByteSource> bytes, const ReadOptions& options,
              const ReadSink& sink) {
  InputReader(options, sink).read_stream(valid_utf8(name), false, [&] { return std::move(bytes); });
}

void DistinctApplications::add(Application&& app) {
  const auto [entry, is_new] = positions_.try_emplace({app.id, app.attempt_id}, applications_.size());
  if (is_new) {
    applications_.push_back(std::move(app));
  } else if (completeness_of(app) > completeness_of(applications_[entry->second])) {
    applications_[entry->second] = std::move(app);
  }
}

}  // namespace skewscope
