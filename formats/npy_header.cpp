#include "formats/npy_header.hpp"

#include <algorithm>
#include <charconv>
#include <set>
#include <string_view>

#include "assay/error.hpp"
#include "base/format.hpp"
#include "base/text.hpp"
#include "core/small_floats.hpp"

namespace assay {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";

std::string read_up_to(std::istream& stream, std::size_t count) {
  std::string bytes(count, '\0');
  stream.read(bytes.data(), std::ssize(bytes));
  bytes.resize(stream.gcount());
  return bytes;
}

std::string read_exactly(std::istream& stream, std::size_t count) {
  std::string bytes = read_up_to(stream, count);
  if (bytes.size() < count) throw InputError("it is truncated inside its header");
  return bytes;
}

void read_magic(std::istream& stream) {
  const std::string start = read_up_to(stream, kMagic.size());
  if (start == kMagic) return;
  if (start.empty()) throw InputError("it is empty");
  if (kMagic.starts_with(start)) throw InputError("it is truncated inside its header");
  if (start.starts_with("PK")) {
    throw InputError(
        "it is a zip archive, such as np.savez writes. Unzip it, or pass it to --input");
  }
  if (start.starts_with('\x80')) throw InputError("it is a pickle. Save the array with np.save");
  throw InputError("it does not begin as a .npy file does. Save the array with np.save");
}

// The few Python literals that a header holds.
class Literals {
 public:
  explicit Literals(std::string_view text) : rest_(text) {}

  bool accept(std::string_view token) {
    rest_ = trim(rest_);
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) fail(fmt::format("'{}'", token));
  }

  std::string_view text() {
    accept("u");
    const char quote = accept("\"") ? '"' : '\'';
    if (quote == '\'') expect("'");
    const std::size_t end = rest_.find(quote);
    if (end == std::string_view::npos) fail("a closing quote");
    const std::string_view inside = rest_.substr(0, end);
    rest_.remove_prefix(end + 1);
    return inside;
  }

  bool boolean() {
    if (accept("True")) return true;
    if (!accept("False")) fail("True or False");
    return false;
  }

  Shape tuple() {
    expect("(");
    Shape shape;
    while (!accept(")")) {
      if (shape.size() == kMaxNpyAxes) {
        throw InputError(fmt::format("its shape is past the limit of {} axes", kMaxNpyAxes));
      }
      shape.push_back(integer());
      if (accept(")")) break;
      expect(",");
    }
    return shape;
  }

 private:
  std::int64_t integer() {
    std::int64_t value = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    if (error == std::errc::result_out_of_range) {
      throw InputError("its shape is past the limit of 2^40 elements");
    }
    if (error != std::errc{}) fail("a size");
    rest_.remove_prefix(end - rest_.data());
    accept("L");  // Python 2
    return value;
  }

  [[noreturn]] void fail(std::string_view wanted) const {
    throw InputError(
        fmt::format("its header is damaged: expected {} at '{}'", wanted, excerpt(rest_)));
  }

  std::string_view rest_;
};

void read_element_type(Literals& literals, NpyHeader& header) {
  if (literals.accept("[")) {
    throw InputError("it holds records with named fields. Save a plain array of numbers");
  }
  const std::string_view descr = literals.text();
  std::string_view code = descr;
  header.big_endian = code.starts_with('>');
  if (code.find_first_of("<>|=") == 0) code.remove_prefix(1);
  if (code.starts_with('O')) {
    throw InputError("it holds pickled Python objects. Save a plain array of numbers");
  }
  if (code.starts_with('c')) throw InputError("it holds complex numbers");
  if (code.find_first_of("SUa") == 0) throw InputError("it holds text, not numbers");
  static constexpr std::string_view kKnown[]{"f2", "f4", "f8", "i1", "i2", "i4", "i8", "u1",
                                             "u2", "u4", "u8", "b1", "V1", "V2", "f1"};
  if (std::ranges::count(kKnown, code) == 0) {
    throw InputError(
        fmt::format("its element type '{}' is not supported. Save it as float64", excerpt(descr)));
  }
  header.kind = code[0];
  header.element_bytes = code[1] - '0';
}

NpyHeader parse_dictionary(std::string_view text) {
  Literals literals(text);
  NpyHeader header;
  std::set<std::string_view> missing{"descr", "fortran_order", "shape"};
  literals.expect("{");
  while (!literals.accept("}")) {
    const std::string_view key = literals.text();
    if (missing.erase(key) == 0) {
      throw InputError(fmt::format("its header has the unexpected key '{}'", excerpt(key)));
    }
    literals.expect(":");
    if (key == "descr") read_element_type(literals, header);
    if (key == "fortran_order") header.fortran_order = literals.boolean();
    if (key == "shape") header.shape = literals.tuple();
    if (literals.accept("}")) break;
    literals.expect(",");
  }
  if (!missing.empty()) throw InputError(fmt::format("its header lacks '{}'", *missing.begin()));
  return header;
}

}  // namespace

NpyHeader read_npy_header(std::istream& stream) {
  read_magic(stream);
  const int version = static_cast<unsigned char>(read_exactly(stream, 2)[0]);
  if (version < 1 || version > 3) {
    throw InputError(fmt::format("it is of .npy version {}, and 1 to 3 are supported", version));
  }
  std::string digits = read_exactly(stream, version == 1 ? 2 : 4);
  std::ranges::reverse(digits);
  std::int64_t length = 0;
  for (const unsigned char digit : digits) length = length * 256 + digit;
  if (length > kMaxNpyHeaderBytes) {
    throw InputError(fmt::format("its header claims {} bytes, past the limit of {}", length,
                                 kMaxNpyHeaderBytes));
  }
  return parse_dictionary(read_exactly(stream, length));
}

std::string npy_header_bytes(DType type, const Shape& shape) {
  // NumPy has no name for bfloat16, fp8 and fp4, and saves them as void.
  const int bytes = dtype_bytes(type);
  const bool is_void = type == DType::kBFloat16 || is_small_float(type);
  const std::string descr = fmt::format("{}{}{}", is_void || bytes == 1 ? '|' : '<',
                                        is_void ? 'V' : dtype_name(type)[0], bytes);
  std::string text = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': {}, }}", descr,
                                 format_shape(shape));
  constexpr std::size_t kAlignment = 64;
  const std::size_t unpadded = kMagic.size() + 4 + text.size() + 1;
  text.append((kAlignment - unpadded % kAlignment) % kAlignment, ' ') += '\n';
  const std::string version_and_length{1, 0, static_cast<char>(text.size() % 256),
                                       static_cast<char>(text.size() / 256)};
  return std::string(kMagic) + version_and_length + text;
}

}  // namespace assay
