#include "core/formats/tfevents.h"

#include <array>
#include <bit>

namespace calotype::tfevents {
namespace {

// The numbers of the fields in TensorBoard's event.proto and summary.proto.
enum EventField { kWallTime = 1, kStep = 2, kFileVersion = 3, kSummary = 5, kSessionLog = 7 };
enum ValueField { kTag = 1, kSimpleValue = 2, kImage = 4 };
enum ImageField { kHeight = 1, kWidth = 2, kEncodedImage = 4 };
constexpr int kSummaryValue = 1;
constexpr int kSessionStatus = 1;
constexpr int kSessionStart = 1;

enum WireType { kVarint = 0, kFixed64 = 1, kDelimited = 2, kFixed32 = 5 };

template <class Unsigned>
std::string little_endian(Unsigned value) {
  std::string bytes;
  for (size_t at = 0; at < sizeof(value); ++at) bytes += static_cast<char>(value >> (8 * at));
  return bytes;
}

std::string varint(uint64_t value) {
  std::string bytes;
  for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
  return bytes + static_cast<char>(value);
}

std::string field_key(int number, WireType type) {
  return varint(number * 8 + type);
}

std::string integer_field(int number, uint64_t value) {
  return field_key(number, kVarint) + varint(value);
}

std::string bytes_field(int number, std::string_view bytes) {
  return (field_key(number, kDelimited) + varint(bytes.size())).append(bytes);
}

/// CRC-32C, rotated and offset as the record format asks.
std::string masked_checksum(std::string_view bytes) {
  static constexpr auto kTable = [] {
    std::array<uint32_t, 256> table{};
    for (uint32_t byte = 0; byte < table.size(); ++byte) {
      table[byte] = byte;
      for (int bit = 0; bit < 8; ++bit) table[byte] = (table[byte] >> 1) ^ (table[byte] % 2 * 0x82F63B78U);
    }
    return table;
  }();
  uint32_t sum = ~0U;
  for (const char byte : bytes) sum = kTable[(sum ^ static_cast<uint8_t>(byte)) & 0xFF] ^ (sum >> 8);
  return little_endian<uint32_t>(std::rotr(~sum, 15) + 0xA282EAD8U);
}

std::string event_record(double time, int64_t step, const std::string& content) {
  const std::string event = field_key(kWallTime, kFixed64) + little_endian(std::bit_cast<uint64_t>(time)) +
                            integer_field(kStep, step) + content;
  const std::string length = little_endian<uint64_t>(event.size());
  return length + masked_checksum(length) + event + masked_checksum(event);
}

uint32_t big_endian_at(std::string_view bytes, size_t offset) {
  uint32_t value = 0;
  for (const char byte : bytes.substr(offset, sizeof(value))) value = value << 8 | static_cast<uint8_t>(byte);
  return value;
}

}  // namespace

std::string version_record(double time) {
  return event_record(time, 0, bytes_field(kFileVersion, "brain.Event:2"));
}

std::string restart_record(double time, int64_t first_step) {
  return event_record(time, first_step,
                      bytes_field(kSessionLog, integer_field(kSessionStatus, kSessionStart)));
}

void Summary::add_scalar(std::string_view tag, double value) {
  const auto bits = std::bit_cast<uint32_t>(static_cast<float>(value));
  values_ += bytes_field(kSummaryValue,
                         bytes_field(kTag, tag) + field_key(kSimpleValue, kFixed32) + little_endian(bits));
}

void Summary::add_picture(std::string_view tag, std::string_view png) {
  constexpr size_t kWidthAt = 16;
  constexpr size_t kHeightAt = 20;
  if (png.size() < kHeightAt + 4 || !png.starts_with("\x89PNG")) return;
  const std::string image = integer_field(kHeight, big_endian_at(png, kHeightAt)) +
                            integer_field(kWidth, big_endian_at(png, kWidthAt)) +
                            bytes_field(kEncodedImage, png);
  values_ += bytes_field(kSummaryValue, bytes_field(kTag, tag) + bytes_field(kImage, image));
}

std::string Summary::record(double time, int64_t step) const {
  return event_record(time, step, bytes_field(kSummary, values_));
}

}  // namespace calotype::tfevents
