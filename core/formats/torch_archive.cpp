#include "core/formats/torch_archive.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/formats/pickled_tensor.h"
#include "core/formats/zip_index.h"

namespace calotype {
namespace {

constexpr size_t kDeepestArchive = 100;
constexpr size_t kMostArchiveText = 256'000'000;
/// The first format opens with a pickle of this number.
constexpr std::string_view kLegacyMagic = "\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19";

/// Unfolds a pickle's graph into a tree, taking the tensors out. A shared value is unfolded at each use, so
/// the limits are counted here again.
class ArchiveWalker {
 public:
  explicit ArchiveWalker(PickledTensors tensors) : tensors_(std::move(tensors)) {}

  TorchArchive walk(const PickleValue& root) && {
    if (!take_tensor(root, "", "tensor")) archive_.values = unfold(root, "");
    return std::move(archive_);
  }

 private:
  using Kind = PickleValue::Kind;

  void spend(size_t text_bytes) {
    text_bytes_ += text_bytes;
    if (++visits_ > kMostPickleValues || text_bytes_ > kMostArchiveText) {
      throw InputError(cat("it unfolds to over ", format_count(kMostPickleValues), " values or ",
                           format_bytes(kMostArchiveText), " of text"));
    }
  }

  bool take_tensor(const PickleValue& value, const std::string& group, const std::string& name) {
    std::optional<StoredTensor> tensor = tensors_.find(value);
    if (!tensor) return false;
    spend(tensor->shape.size() * sizeof(int64_t));
    archive_.groups[group][name] = std::move(*tensor);
    return true;
  }

  /// Nothing, if the member is a tensor.
  std::optional<Json> unfold_member(const PickleValue& value, const std::string& group,
                                    const std::string& name) {
    spend(group.size() + name.size());
    if (take_tensor(value, group, name)) return std::nullopt;
    return unfold(value, group.empty() ? name : group + "." + name);
  }

  Json unfold_items(const PickleValue& list, const std::string& group) {
    Json items = Json::array();
    for (const PickleValue* item : list.items) {
      items.push_back(unfold_member(*item, group, std::to_string(items.size())).value_or(nullptr));
    }
    return items;
  }

  Json unfold_entries(const PickleValue& mapping, const std::string& group) {
    Json members = Json::object();
    for (size_t at = 0; at < mapping.entries.size(); at += 2) {
      const PickleValue& key = *mapping.entries[at];
      const std::string name = key.kind == Kind::Text      ? std::string(key.text)
                               : key.kind == Kind::Integer ? std::to_string(key.integer)
                                                           : "#" + std::to_string(at / 2);
      if (auto member = unfold_member(*mapping.entries[at + 1], group, name))
        members[name] = std::move(*member);
    }
    return members;
  }

  /// Python 2 gives an OrderedDict its entries as one argument, a list of pairs.
  PickleValue entries_in_arguments(const PickleValue& object) {
    PickleValue mapping;
    if (!object.callee->is_global("collections", "OrderedDict") || object.arguments->items.empty())
      return mapping;
    for (const PickleValue* pair : object.arguments->items[0]->items) {
      spend(0);
      if (pair->items.size() == 2)
        mapping.entries.insert(mapping.entries.end(), pair->items.begin(), pair->items.end());
    }
    return mapping;
  }

  Json unfold_object(const PickleValue& object, const std::string& group) {
    if (!object.entries.empty()) return unfold_entries(object, group);  // an OrderedDict or the like
    if (const PickleValue given = entries_in_arguments(object); !given.entries.empty())
      return unfold_entries(given, group);
    if (!object.items.empty()) return unfold_items(object, group);
    return object.state != nullptr ? unfold(*object.state, group) : Json();
  }

  Json unfold(const PickleValue& value, const std::string& group) {
    spend(value.text.size() + value.module.size());
    if (value.kind == Kind::Boolean) return value.integer != 0;
    if (value.kind == Kind::Integer) return value.integer;
    if (value.kind == Kind::Real) return value.real;
    if (value.kind == Kind::Text) return std::string(value.text);
    if (value.kind == Kind::Global) return cat(value.module, ".", value.text);
    if (value.kind == Kind::None || value.kind == Kind::Bytes || value.kind == Kind::Reference) return {};
    if (std::ranges::find(ancestors_, &value) != ancestors_.end()) return {};
    if (ancestors_.size() >= kDeepestArchive) {
      throw InputError(cat("it nests over ", kDeepestArchive, " levels deep"));
    }
    ancestors_.push_back(&value);
    Json result;
    if (value.kind == Kind::Sequence) result = unfold_items(value, group);
    if (value.kind == Kind::Mapping) result = unfold_entries(value, group);
    if (value.kind == Kind::Object) result = unfold_object(value, group);
    ancestors_.pop_back();
    return result;
  }

  PickledTensors tensors_;
  TorchArchive archive_;
  std::vector<const PickleValue*> ancestors_;
  size_t visits_ = 0;
  size_t text_bytes_ = 0;
};

/// Since PyTorch 1.6: a zip of one folder, with data.pkl and a member data/<key> for each storage.
TorchArchive read_zip_archive(const std::shared_ptr<const MappedFile>& file) {
  std::optional<ByteReader> description;
  std::map<std::string_view, std::string_view> storages;
  bool compressed = false;
  for (const auto& [path, member] : index_zip(file->bytes())) {
    const std::string_view name = path.substr(path.find('/') + 1);
    if (name == "constants.pkl")
      throw InputError("it is a TorchScript program. Save its state_dict() instead");
    if (name == "byteorder" && member.bytes == "big") throw InputError("its numbers are big-endian");
    if (name == "data.pkl") description.emplace(member.bytes);
    if (name.starts_with("data/")) storages[name.substr(5)] = member.bytes;
    if (name.starts_with("data")) compressed |= member.compressed;
  }
  if (!description) throw InputError("it is a zip file that torch.save did not write. Unpack it first");
  if (compressed)
    throw InputError("it was zipped again with compression. Use the file as torch.save wrote it");
  return ArchiveWalker({file, std::move(storages)}).walk(Pickle(*description).root());
}

/// Before that: pickles of a magic number, a version, the machine, the content and the storages' keys; then
/// each storage, after its number of elements.
TorchArchive read_legacy_archive(const std::shared_ptr<const MappedFile>& file) {
  ByteReader reader(file->bytes());
  for (int preamble = 0; preamble < 3; ++preamble) const Pickle skipped(reader);
  const Pickle content(reader);
  const Pickle keys(reader);

  std::map<std::string_view, std::optional<DType>> dtypes;
  for (const PickleValue& value : content.values()) {
    if (value.kind != PickleValue::Kind::Reference) continue;
    const StorageReference reference = storage_reference(value);
    dtypes[reference.key] = reference.dtype;
  }
  std::map<std::string_view, std::string_view> storages;
  for (const PickleValue* key : keys.root().items) {
    const std::optional<DType> dtype = dtypes[key->text];
    if (!dtype) throw InputError("it holds data of an unsupported dtype");
    const uint64_t count = std::min<uint64_t>(reader.number<uint64_t>(), file->bytes().size());
    storages[key->text] = reader.take(count * element_size(*dtype));
  }
  return ArchiveWalker({file, std::move(storages)}).walk(content.root());
}

}  // namespace

bool is_torch_archive(std::string_view start) {
  return start.starts_with("PK\x03\x04") || start.substr(0, 32).find(kLegacyMagic) != std::string_view::npos;
}

TorchArchive read_torch_archive(const fs::path& path) {
  const std::shared_ptr<const MappedFile> file = map_weights_file(path);
  try {
    if (!is_torch_archive(file->bytes())) throw InputError("torch.save did not write it");
    return file->bytes().starts_with("PK") ? read_zip_archive(file) : read_legacy_archive(file);
  } catch (const InputError& error) {
    const std::string_view reason = error.what();
    const bool has_remedy = reason.find(". ") != std::string_view::npos;
    throw InputError(cat(path.string(), " is not a usable PyTorch archive: ", reason,
                         has_remedy ? "." : ". Download it again, or convert it to safetensors."));
  }
}

}  // namespace calotype
