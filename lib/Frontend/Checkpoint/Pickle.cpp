//===- Pickle.cpp - A pickle as inert data --------------------------------===//

#include "Frontend/Checkpoint/Pickle.h"

#include "Support/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MathExtras.h"

using namespace meshc;
using namespace meshc::checkpoint;
using Object = Pickle::Object;

constexpr size_t MaxOpcodes = 8 << 20;
/// Megatron's arguments, the widest record that is searched, are under 1,000.
constexpr size_t MaxSearchedKeys = 4096;

const Object &Object::operator[](StringRef Path) const {
  static const Object Absent;
  auto [Key, Rest] = Path.split('.');
  const Object &Table = State ? *State : *this;
  size_t Searched = std::min(Table.Items.size(), 2 * MaxSearchedKeys);
  for (size_t I = 0; Table.Type == Record && I + 1 < Searched; I += 2)
    if (Table.Items[I]->Text == Key)
      return Rest.empty() ? *Table.Items[I + 1] : (*Table.Items[I + 1])[Rest];
  return Absent;
}

std::vector<std::pair<const Object *, const Object *>> Object::entries() const {
  std::vector<std::pair<const Object *, const Object *>> All;
  for (size_t I = 0; Type == Record && I + 1 < Items.size(); I += 2)
    All.emplace_back(Items[I], Items[I + 1]);
  return All;
}

namespace {
/// Follows the opcodes of protocols 2 to 5, as pickletools lists them.
class Unpickler {
public:
  Unpickler(StringRef Rest, std::deque<Object> &Objects)
      : Rest(Rest), Objects(Objects) {}

  /// Null if the bytes are no whole pickle.
  const Object *run();

private:
  StringRef take(uint64_t Size) {
    Failed |= Size > Rest.size();
    return std::exchange(Rest, Rest.substr(Size)).take_front(Size);
  }
  uint64_t number(uint64_t Size) {
    uint64_t Result = 0;
    for (unsigned char Byte : llvm::reverse(take(Size)))
      Result = Result << 8 | Byte;
    return Result;
  }
  void push(Object Made) {
    Stack.push_back(&Objects.emplace_back(std::move(Made)));
  }
  void pushInteger(uint64_t Size, bool IsSigned);
  Object *top() {
    Failed |= Stack.empty();
    return Stack.empty() ? &Objects.emplace_back() : Stack.back();
  }
  SmallVector<Object *, 0> pop(size_t Count);
  SmallVector<Object *, 0> popToMark();
  void extendTop(const SmallVector<Object *, 0> &More) {
    top()->Items.append(More);
  }
  void remember(uint64_t Slot);
  void recall(uint64_t Slot);
  void skipArchiveHeader();
  void step(unsigned char Opcode);

  StringRef Rest;
  std::deque<Object> &Objects;
  std::vector<Object *> Stack, Memo;
  std::vector<size_t> Marks;
  bool Failed = false;
};
} // namespace

void Unpickler::pushInteger(uint64_t Size, bool IsSigned) {
  uint64_t Bits = number(Size);
  if (Size > sizeof(Bits))
    return push({});
  push({Object::Integer, IsSigned && Size > 0
                             ? llvm::SignExtend64(Bits, 8 * Size)
                             : static_cast<int64_t>(Bits)});
}

SmallVector<Object *, 0> Unpickler::pop(size_t Count) {
  Failed |= Count > Stack.size();
  ArrayRef<Object *> Last = ArrayRef(Stack).take_back(Count);
  SmallVector<Object *, 0> Taken(Last.begin(), Last.end());
  Stack.resize(Stack.size() - Taken.size());
  return Taken;
}

SmallVector<Object *, 0> Unpickler::popToMark() {
  if (Marks.empty())
    return pop(SIZE_MAX);
  size_t Count = Stack.size() - Marks.back();
  Marks.pop_back();
  return pop(Count);
}

/// Python numbers the slots in order.
void Unpickler::remember(uint64_t Slot) {
  if (Slot == Memo.size())
    Memo.push_back(top());
  else
    Failed = true;
}

void Unpickler::recall(uint64_t Slot) {
  if (Slot < Memo.size())
    Stack.push_back(Memo[Slot]);
  else
    Failed = true;
}

void Unpickler::step(unsigned char Opcode) {
  // clang-format off
  switch (Opcode) {
  case 0x80: take(1); return;                                // PROTO
  case 0x95: take(8); return;                                // FRAME
  case '(':  return Marks.push_back(Stack.size());
  case '0':  pop(1); return;
  case '1':  popToMark(); return;
  case '2':  return Stack.push_back(top());
  case 0x94: return remember(Memo.size());
  case 'q':  return remember(number(1));
  case 'r':  return remember(number(4));
  case 'h':  return recall(number(1));
  case 'j':  return recall(number(4));

  case 'N':  return push({Object::None});
  case 0x88: return push({Object::Integer, 1});              // NEWTRUE
  case 0x89: return push({Object::Integer, 0});              // NEWFALSE
  case 'K':  return pushInteger(1, false);
  case 'M':  return pushInteger(2, false);
  case 'J':  return pushInteger(4, true);
  case 0x8a: return pushInteger(number(1), true);            // LONG1
  case 0x8b: return pushInteger(number(4), true);            // LONG4
  case 'G':  take(8); return push({});                       // BINFLOAT
  case 0x8c: case 'C': case 'U':
    return push({Object::String, 0, take(number(1))});
  case 'X': case 'B': case 'T':
    return push({Object::String, 0, take(number(4))});
  case 0x8d: case 0x8e: case 0x96:
    return push({Object::String, 0, take(number(8))});

  case ']': case ')': case 0x8f:                             // empty ones
    return push({Object::List});
  case 0x85: case 0x86: case 0x87:                           // TUPLE1 to TUPLE3
    return push({Object::List, 0, {}, pop(Opcode - 0x84)});
  case 't': case 0x91:
    return push({Object::List, 0, {}, popToMark()});
  case '}':  return push({Object::Record});
  case 'a':  return extendTop(pop(1));
  case 's':  return extendTop(pop(2));
  case 'e': case 'u': case 0x90:
    return extendTop(popToMark());

  case 'c':                                                  // GLOBAL
    Rest = Rest.split('\n').second.split('\n').second;
    return push({});
  case 0x93: pop(2); return push({});                        // STACK_GLOBAL
  case 'Q':  pop(1); return push({});                        // a tensor's storage
  case 'R': case 0x81: pop(2); return push({Object::Record});// REDUCE, NEWOBJ
  case 0x92: pop(3); return push({Object::Record});          // NEWOBJ_EX
  case 'b': {                                                // BUILD
    const Object *State = top();
    pop(1);
    if (State->Type == Object::Record && top()->Items.empty())
      top()->State = State;
    return;
  }
  default: Failed = true;
  }
  // clang-format on
}

/// torch.save puts data.pkl first in a zip archive, and does not compress it.
void Unpickler::skipArchiveHeader() {
  if (!Rest.consume_front("PK\3\4"))
    return;
  take(22);
  uint64_t NameSize = number(2), ExtraSize = number(2);
  bool IsPickle = take(NameSize).ends_with("data.pkl");
  take(ExtraSize);
  Failed |= !IsPickle;
}

const Object *Unpickler::run() {
  skipArchiveHeader();
  for (size_t Count = 0; Count < MaxOpcodes && !Failed; ++Count) {
    auto Opcode = static_cast<unsigned char>(number(1));
    if (Opcode == '.')
      return Stack.size() == 1 ? Stack[0] : nullptr;
    step(Opcode);
  }
  return nullptr;
}

Pickle::Pickle(std::unique_ptr<llvm::MemoryBuffer> Contents, uint64_t Offset)
    : Bytes(std::move(Contents)) {
  if (const Object *Read =
          Bytes
              ? Unpickler(Bytes->getBuffer().substr(Offset, MaxBytes), Objects)
                    .run()
              : nullptr)
    Root = Read;
}

std::string Pickle::whyUnread(StringRef Path) {
  return formatted("meshc cannot read {}; it takes whole pickles of up to {} "
                   "MiB and {} opcodes",
                   Path, MaxBytes >> 20, MaxOpcodes);
}
