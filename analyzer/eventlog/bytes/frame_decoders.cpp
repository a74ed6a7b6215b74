// zstd and gzip: a run of independent frames, each decoded as a stream.
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <new>
#include <utility>

#include "analyzer/eventlog/bytes/decoders.h"

namespace skewscope {
namespace {

struct Step {
  std::size_t consumed = 0;
  std::size_t produced = 0;
  bool frame_ended = false;
  bool corrupt = false;
};

class ZstdCodec {
 public:
  static constexpr std::string_view magic = zstd_magic;

  ZstdCodec() {
    if (!context_) throw std::bad_alloc();
  }

  Step step(std::string_view input, std::span<char> output) {
    ZSTD_inBuffer from{input.data(), input.size(), 0};
    ZSTD_outBuffer to{output.data(), output.size(), 0};
    // Given more than the block it asks for, zstd would lose the good blocks before a corrupt one.
    from.size = std::min(from.size, wanted_);
    const std::size_t result = ZSTD_decompressStream(context_.get(), &to, &from);
    if (ZSTD_isError(result) != 0) return {.corrupt = true};
    wanted_ = std::max(result, magic.size());
    return {.consumed = from.pos, .produced = to.pos, .frame_ended = result == 0};
  }

  void reset() {
    ZSTD_DCtx_reset(context_.get(), ZSTD_reset_session_only);
    wanted_ = magic.size();
  }

 private:
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{ZSTD_createDCtx(), &ZSTD_freeDCtx};
  std::size_t wanted_ = magic.size();
};

class GzipCodec {
 public:
  static constexpr std::string_view magic = gzip_magic;

  GzipCodec() {
    constexpr int gzip_window_bits = 16 + MAX_WBITS;
    if (inflateInit2(&stream_, gzip_window_bits) != Z_OK) throw std::bad_alloc();
  }
  GzipCodec(const GzipCodec&) = delete;
  GzipCodec& operator=(const GzipCodec&) = delete;
  ~GzipCodec() { inflateEnd(&stream_); }

  Step step(std::string_view input, std::span<char> output) {
    stream_.next_in = reinterpret_cast<const Bytef*>(input.data());
    stream_.avail_in = static_cast<uInt>(input.size());
    stream_.next_out = reinterpret_cast<Bytef*>(output.data());
    stream_.avail_out = static_cast<uInt>(output.size());
    const int result = inflate(&stream_, Z_NO_FLUSH);
    return {.consumed = input.size() - stream_.avail_in,
            .produced = output.size() - stream_.avail_out,
            .frame_ended = result == Z_STREAM_END,
            .corrupt = result != Z_OK && result != Z_STREAM_END && result != Z_BUF_ERROR};
  }

  void reset() { inflateReset(&stream_); }

 private:
  z_stream stream_{};
};

template <class Codec>
class FrameDecoder final : public ByteSource {
 public:
  FrameDecoder(std::unique_ptr<BufferedSource> input, OnDamage on_damage)
      : input_(std::move(input)), on_damage_(std::move(on_damage)) {}

  std::size_t read(std::span<char> buffer) override {
    while (corrupt_places_ <= max_corrupt_places) {
      if (std::exchange(owes_line_break_, false)) {
        buffer.front() = '\n';
        return 1;
      }
      const std::string_view bytes = input_->peek(1);
      if (bytes.empty() && !in_frame_) break;
      if (!in_frame_ && bytes.front() == '\0') {
        skip_padding();
        continue;
      }

      const Step step = codec_.step(bytes, buffer);
      input_->skip(step.consumed);
      if (step.corrupt) {
        if (step.consumed == 0 && !in_frame_) input_->skip(1);
        skip_to_next_frame();
      } else if (step.frame_ended) {
        codec_.reset();
        in_frame_ = false;
      } else {
        in_frame_ = !bytes.empty() || step.produced > 0;
        if (!in_frame_) on_damage_(DamageKind::truncated);
      }
      if (step.produced > 0) return step.produced;
    }
    return 0;
  }

 private:
  // Some tar programs fill their last block with zeros. Anywhere but at the end, zeros stand for lost frames.
  void skip_padding() {
    for (std::string_view bytes = input_->peek(1); !bytes.empty(); bytes = input_->peek(1)) {
      if (bytes.find_first_not_of('\0') != std::string_view::npos) return skip_to_next_frame();
      input_->skip(bytes.size());
    }
  }

  void skip_to_next_frame() {
    on_damage_(DamageKind::corrupt_block);
    ++corrupt_places_;
    input_->skip_to(Codec::magic);
    codec_.reset();
    in_frame_ = false;
    owes_line_break_ = true;
  }

  std::unique_ptr<BufferedSource> input_;
  OnDamage on_damage_;
  Codec codec_;
  int corrupt_places_ = 0;
  bool in_frame_ = false;
  bool owes_line_break_ = false;
};

}  // namespace

std::unique_ptr<ByteSource> decode_zstd(std::unique_ptr<BufferedSource> input, OnDamage on_damage) {
  return std::make_unique<FrameDecoder<ZstdCodec>>(std::move(input), std::move(on_damage));
}

std::unique_ptr<ByteSource> decode_gzip(std::unique_ptr<BufferedSource> input, OnDamage on_damage) {
  return std::make_unique<FrameDecoder<GzipCodec>>(std::move(input), std::move(on_damage));
}

}  // namespace skewscope
