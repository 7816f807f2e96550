#include "core/formats/safetensors.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "core/base/error.h"
#include "core/base/json.h"
#include "core/base/text.h"

namespace calotype {
namespace {

static_assert(std::endian::native == std::endian::little, "weights files are mapped as they are");

constexpr uint64_t kLargestHeader = 100'000'000;  // the format's own limit
constexpr int64_t kMostHeaderValues = 4'000'000;  // each takes up to 80 bytes once parsed
constexpr size_t kLengthBytes = sizeof(uint64_t);

[[noreturn]] void refuse_safetensors(const fs::path& path, const std::string& reason) {
  throw InputError(
      cat(path.string(), " is not a usable safetensors file: ", reason, ". Download or copy it again."));
}

bool is_list_of_sizes(const Json& list) {
  return list.is_array() &&
         std::ranges::all_of(list, [](const Json& size) { return size.is_number_unsigned(); });
}

StoredTensor read_entry(const fs::path& path, const std::string& name, const Json& entry,
                        std::string_view data) {
  const std::string tensor = cat("tensor '", printable(name), "'");
  if (!entry.is_object() || !entry.value("dtype", Json()).is_string() ||
      !is_list_of_sizes(entry.value("shape", Json())) ||
      !is_list_of_sizes(entry.value("data_offsets", Json())) || entry["data_offsets"].size() != 2) {
    refuse_safetensors(path, tensor + " lacks a dtype, a shape or offsets");
  }
  const auto dtype = dtype_from_name(entry["dtype"].get<std::string>());
  if (!dtype)
    refuse_safetensors(path, cat(tensor, " has the unsupported dtype ", to_json_text(entry["dtype"])));
  const auto shape = entry["shape"].get<Shape>();
  const auto begin = entry["data_offsets"][0].get<uint64_t>();
  const auto end = entry["data_offsets"][1].get<uint64_t>();
  if (begin > end || end > data.size())
    refuse_safetensors(path, tensor + " lies past its end, so it was cut short");
  const auto count = element_count(shape);
  const size_t size = element_size(*dtype);
  if (!count || (end - begin) % size != 0 || (end - begin) / size != static_cast<uint64_t>(*count)) {
    refuse_safetensors(path, cat(tensor, " has ", end - begin, " bytes for the shape ", format_shape(shape)));
  }
  return {.dtype = *dtype, .shape = shape, .bytes = data.substr(begin, end - begin)};
}

}  // namespace

Safetensors read_safetensors(const fs::path& path) {
  const std::shared_ptr<const MappedFile> file = map_weights_file(path);
  const std::string_view bytes = file->bytes();
  if (bytes.size() < kLengthBytes) refuse_safetensors(path, "it is too short to have a header");
  uint64_t length = 0;
  std::memcpy(&length, bytes.data(), kLengthBytes);
  if (length > kLargestHeader) refuse_safetensors(path, "its header claims over 100 MB");
  if (length > bytes.size() - kLengthBytes) refuse_safetensors(path, "it ends inside its header");
  const std::string_view text = bytes.substr(kLengthBytes, length);
  const auto starts_value = [](char letter) { return letter == ',' || letter == '[' || letter == '{'; };
  if (std::ranges::count_if(text, starts_value) > kMostHeaderValues)
    refuse_safetensors(path, cat("its header holds over ", format_count(kMostHeaderValues), " values"));
  const Json header = parse_json(text, "the header of " + path.string());
  if (!header.is_object()) refuse_safetensors(path, "its header is not a JSON object");

  Safetensors result;
  for (const auto& [name, entry] : header.items()) {
    if (name != "__metadata__") {
      StoredTensor& tensor = result.tensors[name] =
          read_entry(path, name, entry, bytes.substr(kLengthBytes + length));
      tensor.file = file;
    } else if (entry.is_object()) {
      for (const auto& [key, value] : entry.items()) {
        result.metadata[key] = value.is_string() ? value.get<std::string>() : to_json_text(value);
      }
    }
  }
  return result;
}

void write_safetensors(const fs::path& path, std::vector<PendingTensor> tensors, const TextMap& metadata) {
  // Wider elements first, so that every tensor is aligned when the file is mapped.
  std::ranges::sort(tensors, [](const PendingTensor& a, const PendingTensor& b) {
    const size_t a_size = element_size(a.dtype);
    const size_t b_size = element_size(b.dtype);
    return a_size != b_size ? a_size > b_size : a.name < b.name;
  });
  Json header = Json::object();
  if (!metadata.empty()) header["__metadata__"] = metadata;
  uint64_t end = 0;
  for (const PendingTensor& tensor : tensors) {
    const uint64_t begin = end;
    end += element_count(tensor.shape).value() * element_size(tensor.dtype);
    header[tensor.name] = {
        {"dtype", dtype_name(tensor.dtype)}, {"shape", tensor.shape}, {"data_offsets", {begin, end}}};
  }
  std::string text = to_json_text(header);
  text.append((kLengthBytes - text.size() % kLengthBytes) % kLengthBytes, ' ');
  const uint64_t length = text.size();

  File file = File::create(path);
  file.write({reinterpret_cast<const char*>(&length), kLengthBytes});
  file.write(text);
  for (const PendingTensor& tensor : tensors) tensor.write_bytes(file);
}

void write_stored(const fs::path& path, const StoredTensors& tensors) {
  std::vector<PendingTensor> pending;
  pending.reserve(tensors.size());
  for (const auto& [name, tensor] : tensors) {
    pending.push_back({name, tensor.dtype, tensor.shape, [stored = &tensor](File& file) {
                         file.write(stored->bytes);
                         stored->release();
                       }});
  }
  write_safetensors(path, std::move(pending), {{"format", "pt"}});
}

}  // namespace calotype
