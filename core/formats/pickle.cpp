#include "core/formats/pickle.h"

#include <algorithm>
#include <bit>
#include <map>

#include "core/base/text.h"

namespace calotype {
namespace {

enum class Opcode : uint8_t {
  Mark = '(',
  EmptyTuple = ')',
  Stop = '.',
  Pop = '0',
  PopMark = '1',
  Bytes4 = 'B',
  Bytes1 = 'C',
  Float = 'G',
  Int4 = 'J',
  Int1 = 'K',
  Int2 = 'M',
  None = 'N',
  PersistentId = 'Q',
  Reduce = 'R',
  OldString4 = 'T',
  OldString1 = 'U',
  Text4 = 'X',
  EmptyList = ']',
  Append = 'a',
  Build = 'b',
  Global = 'c',
  Appends = 'e',
  Get1 = 'h',
  Get4 = 'j',
  Put1 = 'q',
  Put4 = 'r',
  SetItem = 's',
  Tuple = 't',
  SetItems = 'u',
  EmptyDict = '}',
  Protocol = 0x80,
  NewObject = 0x81,
  Tuple1 = 0x85,
  Tuple2 = 0x86,
  Tuple3 = 0x87,
  True = 0x88,
  False = 0x89,
  Long1 = 0x8a,
  Long4 = 0x8b,
  Text1 = 0x8c,
  Text8 = 0x8d,
  Bytes8 = 0x8e,
  EmptySet = 0x8f,
  AddItems = 0x90,
  FrozenSet = 0x91,
  NewObjectWithKeywords = 0x92,
  StackGlobal = 0x93,
  Memoize = 0x94,
  Frame = 0x95,
  ByteArray8 = 0x96,
};

/// The format's stack machine. It never recurses, so depth costs nothing here.
class PickleMachine {
 public:
  PickleMachine(ByteReader& reader, std::deque<PickleValue>& values) : reader_(reader), values_(values) {}

  const PickleValue* run() {
    // Each instruction adds at most one entry to the stack, the marks, the memo or a container.
    for (size_t done = 0; done < 4 * kMostPickleValues; ++done) {
      const auto opcode = reader_.number<Opcode>();
      if (opcode == Opcode::Stop) return pop();
      if (!read_scalar(opcode) && !read_container(opcode) && !read_object(opcode) && !keep_books(opcode)) {
        throw InputError(cat("its pickle has the unsupported instruction ", static_cast<int>(opcode)));
      }
      if (std::max({values_.size(), memo_.size(), stack_.size()}) > kMostPickleValues) break;
    }
    throw InputError(cat("its pickle holds over ", format_count(kMostPickleValues), " values"));
  }

 private:
  using Kind = PickleValue::Kind;
  using Values = std::vector<const PickleValue*>;

  [[noreturn]] static void refuse() { throw InputError("its pickle is damaged"); }

  bool push(PickleValue value) {
    stack_.push_back(&values_.emplace_back(std::move(value)));
    return true;
  }

  size_t floor() const { return marks_.empty() ? 0 : marks_.back(); }

  PickleValue* top() const {
    if (stack_.size() <= floor()) refuse();
    return stack_.back();
  }

  const PickleValue* pop() { return pop(1)[0]; }

  Values pop(size_t count) {
    if (count > stack_.size() - floor()) refuse();
    Values popped(stack_.end() - static_cast<ptrdiff_t>(count), stack_.end());
    stack_.resize(stack_.size() - count);
    return popped;
  }

  Values pop_to_mark() {
    if (marks_.empty()) refuse();
    Values popped = pop(stack_.size() - floor());
    marks_.pop_back();
    return popped;
  }

  template <class Length>
  std::string_view counted_bytes() {
    return reader_.take(reader_.number<Length>());
  }

  /// Two's complement of any length.
  bool push_long(std::string_view digits) {
    if (digits.size() > sizeof(int64_t)) return push({.kind = Kind::Bytes, .text = digits});
    int64_t value = !digits.empty() && (digits.back() & 0x80) != 0 ? -1 : 0;
    digits.copy(reinterpret_cast<char*>(&value), digits.size());
    return push({.kind = Kind::Integer, .integer = value});
  }

  bool read_scalar(Opcode opcode) {
    // clang-format off
    switch (opcode) {
      case Opcode::None: return push({});
      case Opcode::True: return push({.kind = Kind::Boolean, .integer = 1});
      case Opcode::False: return push({.kind = Kind::Boolean, .integer = 0});
      case Opcode::Int1: return push({.kind = Kind::Integer, .integer = reader_.number<uint8_t>()});
      case Opcode::Int2: return push({.kind = Kind::Integer, .integer = reader_.number<uint16_t>()});
      case Opcode::Int4: return push({.kind = Kind::Integer, .integer = reader_.number<int32_t>()});
      case Opcode::Long1: return push_long(counted_bytes<uint8_t>());
      case Opcode::Long4: return push_long(counted_bytes<uint32_t>());
      case Opcode::Float:  // the one big-endian field
        return push({.kind = Kind::Real,
                     .real = std::bit_cast<double>(__builtin_bswap64(reader_.number<uint64_t>()))});
      case Opcode::OldString1:
      case Opcode::Text1: return push({.kind = Kind::Text, .text = counted_bytes<uint8_t>()});
      case Opcode::OldString4:
      case Opcode::Text4: return push({.kind = Kind::Text, .text = counted_bytes<uint32_t>()});
      case Opcode::Text8: return push({.kind = Kind::Text, .text = counted_bytes<uint64_t>()});
      case Opcode::Bytes1: return push({.kind = Kind::Bytes, .text = counted_bytes<uint8_t>()});
      case Opcode::Bytes4: return push({.kind = Kind::Bytes, .text = counted_bytes<uint32_t>()});
      case Opcode::ByteArray8:
      case Opcode::Bytes8: return push({.kind = Kind::Bytes, .text = counted_bytes<uint64_t>()});
      default: return false;
    }
    // clang-format on
  }

  bool extend(Kind kind, const Values& added) {
    PickleValue& target = *top();
    if (target.kind != kind && target.kind != Kind::Object) refuse();
    if (kind == Kind::Mapping && added.size() % 2 != 0) refuse();
    Values& list = kind == Kind::Mapping ? target.entries : target.items;
    list.insert(list.end(), added.begin(), added.end());
    return true;
  }

  bool read_container(Opcode opcode) {
    // clang-format off
    switch (opcode) {
      case Opcode::EmptyList:
      case Opcode::EmptySet:
      case Opcode::EmptyTuple: return push({.kind = Kind::Sequence});
      case Opcode::Tuple1: return push({.kind = Kind::Sequence, .items = pop(1)});
      case Opcode::Tuple2: return push({.kind = Kind::Sequence, .items = pop(2)});
      case Opcode::Tuple3: return push({.kind = Kind::Sequence, .items = pop(3)});
      case Opcode::FrozenSet:
      case Opcode::Tuple: return push({.kind = Kind::Sequence, .items = pop_to_mark()});
      case Opcode::Append: return extend(Kind::Sequence, pop(1));
      case Opcode::AddItems:
      case Opcode::Appends: return extend(Kind::Sequence, pop_to_mark());
      case Opcode::EmptyDict: return push({.kind = Kind::Mapping});
      case Opcode::SetItem: return extend(Kind::Mapping, pop(2));
      case Opcode::SetItems: return extend(Kind::Mapping, pop_to_mark());
      default: return false;
    }
    // clang-format on
  }

  bool read_object(Opcode opcode) {
    switch (opcode) {
      case Opcode::Global: {
        const std::string_view module = reader_.line();
        return push({.kind = Kind::Global, .text = reader_.line(), .module = module});
      }
      case Opcode::StackGlobal: {
        const Values names = pop(2);
        if (names[0]->kind != Kind::Text || names[1]->kind != Kind::Text) refuse();
        return push({.kind = Kind::Global, .text = names[1]->text, .module = names[0]->text});
      }
      case Opcode::NewObjectWithKeywords:
      case Opcode::NewObject:
      case Opcode::Reduce: {
        const Values call = pop(opcode == Opcode::NewObjectWithKeywords ? 3 : 2);
        return push({.kind = Kind::Object, .callee = call[0], .arguments = call[1]});
      }
      case Opcode::Build: {
        const PickleValue* state = pop();
        if (top()->kind != Kind::Object) refuse();
        top()->state = state;
        return true;
      }
      case Opcode::PersistentId:
        return push({.kind = Kind::Reference, .arguments = pop()});
      default:
        return false;
    }
  }

  void recall(uint64_t slot) {
    const auto found = memo_.find(slot);
    if (found == memo_.end()) refuse();
    stack_.push_back(found->second);
  }

  bool keep_books(Opcode opcode) {
    // clang-format off
    switch (opcode) {
      case Opcode::Protocol: reader_.take(1); break;
      case Opcode::Frame: reader_.take(8); break;
      case Opcode::Mark: marks_.push_back(stack_.size()); break;
      case Opcode::Pop: pop(); break;
      case Opcode::PopMark: pop_to_mark(); break;
      case Opcode::Put1: memo_[reader_.number<uint8_t>()] = top(); break;
      case Opcode::Put4: memo_[reader_.number<uint32_t>()] = top(); break;
      case Opcode::Memoize: memo_[memo_.size()] = top(); break;
      case Opcode::Get1: recall(reader_.number<uint8_t>()); break;
      case Opcode::Get4: recall(reader_.number<uint32_t>()); break;
      default: return false;
    }
    // clang-format on
    return true;
  }

  ByteReader& reader_;
  std::deque<PickleValue>& values_;
  std::vector<PickleValue*> stack_;
  std::vector<size_t> marks_;
  std::map<uint64_t, PickleValue*> memo_;
};

}  // namespace

Pickle::Pickle(ByteReader& reader) : root_(PickleMachine(reader, values_).run()) {}

}  // namespace calotype
