#include "tests/eventlog/packing.h"

#include <archive.h>
#include <archive_entry.h>
#include <zstd.h>

#include <algorithm>
#include <functional>
#include <memory>
#include <stdexcept>

#include "tests/support/files.h"

namespace skewscope::test {
namespace {

std::string pack(const Members& members, const std::function<int(archive*)>& configure) {
  std::string packed;
  const std::unique_ptr<archive, int (*)(archive*)> writer(archive_write_new(), archive_write_free);
  const auto require_ok = [&](int status) {
    if (status < ARCHIVE_WARN) throw std::runtime_error(archive_error_string(writer.get()));
  };
  const auto append = [](archive*, void* text, const void* bytes, std::size_t count) {
    static_cast<std::string*>(text)->append(static_cast<const char*>(bytes), count);
    return static_cast<la_ssize_t>(count);
  };
  require_ok(configure(writer.get()));
  archive_write_set_bytes_in_last_block(writer.get(), 1);
  require_ok(archive_write_open(writer.get(), &packed, nullptr, append, nullptr));
  for (const auto& [name, bytes] : members) {
    const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(), archive_entry_free);
    archive_entry_set_pathname(entry.get(), name.c_str());
    archive_entry_set_mode(entry.get(), (name.ends_with('/') ? AE_IFDIR : AE_IFREG) | 0644U);
    archive_entry_set_size(entry.get(), std::ssize(bytes));
    require_ok(archive_write_header(writer.get(), entry.get()));
    archive_write_data(writer.get(), bytes.data(), bytes.size());
  }
  require_ok(archive_write_close(writer.get()));
  return packed;
}

}  // namespace

std::string zip_of(const Members& members, const std::string& options) {
  return pack(members, [&](archive* writer) {
    archive_write_set_format_zip(writer);
    return archive_write_set_options(writer, options.c_str());
  });
}

std::string tar_of(const Members& members) { return pack(members, archive_write_set_format_gnutar); }

std::string filtered_by(const char* filter, const std::string& bytes) {
  return pack({{"log", bytes}}, [&](archive* writer) {
    archive_write_set_format_raw(writer);
    archive_write_add_filter_by_name(writer, filter);
    return archive_write_set_options(writer, "compression-level=1");
  });
}

std::string gzip_of(const std::string& bytes) { return filtered_by("gzip", bytes); }

std::string zstd_of(const std::string& bytes) {
  std::string packed(ZSTD_compressBound(bytes.size()), '\0');
  packed.resize(ZSTD_compress(packed.data(), packed.size(), bytes.data(), bytes.size(), 1));
  return packed;
}

Members members_of(const std::filesystem::path& folder, const std::string& prefix) {
  Members members;
  for (const auto& entry : std::filesystem::directory_iterator(folder))
    members.emplace_back(prefix + entry.path().filename().string(), read_file(entry.path()));
  std::ranges::sort(members);
  return members;
}

}  // namespace skewscope::test
