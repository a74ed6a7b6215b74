// Turns what a JSON formatter makes of a log back into one event a line. Bytes are replaced, never moved.
#include "analyzer/eventlog/bytes/decoders.h"

namespace skewscope {
namespace {

class JsonReflow final : public ByteSource {
 public:
  explicit JsonReflow(std::unique_ptr<BufferedSource> input) : input_(std::move(input)) {}

  std::size_t read(std::span<char> buffer) override {
    const std::size_t count = input_->read(buffer);
    for (char& byte : buffer.first(count)) byte = in_string_ ? inside_string(byte) : outside_string(byte);
    return count;
  }

 private:
  char inside_string(char byte) {
    // No string holds a raw line break, so one ends a string that damage left open.
    if (byte == '\n') depth_ = 0;
    in_string_ = byte != '\n' && (escaped_ || byte != '"');
    escaped_ = !escaped_ && byte == '\\';
    return byte;
  }

  char outside_string(char byte) {
    switch (byte) {
      case '"':
        in_string_ = true;
        return byte;
      case '{':
        ++depth_;
        return byte;
      case '}':
        depth_ -= depth_ > 0 ? 1 : 0;
        return byte;
      case '\n':
      case '\r':
        return depth_ > 0 ? ' ' : '\n';
      case '[':
      case ']':
      case ',':
        return depth_ > 0 ? byte : '\n';
      default:
        return byte;
    }
  }

  std::unique_ptr<BufferedSource> input_;
  std::int64_t depth_ = 0;
  bool in_string_ = false;
  bool escaped_ = false;
};

}  // namespace

std::unique_ptr<ByteSource> reflow_json(std::unique_ptr<BufferedSource> input) {
  return std::make_unique<JsonReflow>(std::move(input));
}

}  // namespace skewscope
