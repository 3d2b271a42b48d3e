//===- TraceObjects.cpp - Follows attributes, keys and classes ------------===//

#include "Python/Tracer.h"
#include "Support/Text.h"
#include "llvm/ADT/SetVector.h"

using namespace meshc;
using namespace meshc::python;

std::vector<StringRef> Tracer::membersOf(const Expr *Object) const {
  std::vector<StringRef> Names = Bound.namesIn(Object);
  std::erase_if(Names, [](StringRef Name) { return Name.starts_with(" "); });
  return Names;
}

void Tracer::forgetMembers(const Expr *Object) {
  llvm::SmallSetVector<const Expr *, 8> Owners;
  Owners.insert(Object);
  for (size_t I = 0; I < Owners.size() && takeStep(); ++I) {
    const Expr *Owner = Owners[I];
    setOpen(Owner);
    for (StringRef Name : membersOf(Owner)) {
      const Expr *Value = member(Owner, Name);
      ++Steps;
      if (Name.starts_with("__"))
        continue;
      if (isSetting(*Value) || Value->is(Expr::Sequence))
        Bound.set(Owner, Name,
                  make(Expr::Attribute, Value->Loc, Name, {Owner}));
      // Many objects keep the program's options, but do not own them.
      else if (Value->is(Expr::Call) ||
               (Value->is(Expr::Dict) && Value->Text.empty()))
        Owners.insert(Value);
    }
  }
}

/// What \p Value, which was stored earlier, is here and now.
const Expr *Tracer::current(const Expr *Value) {
  Value = force(narrow(Value));
  while (const Expr *Later =
             Value->is(Expr::Sequence) ? Bound.get(Value, ItemsSlot) : nullptr)
    Value = narrow(Later);
  return Value;
}

/// A class is run when it is first used, since its bases may need other
/// modules.
std::vector<const Expr *> Tracer::classesOf(const Expr *Object) {
  const Expr *Class = isInstanceOfOwn(*Object) ? Object->Items[0] : Object;
  if (!Class->is(Expr::Definition) || sourceOf(Class).Type != Statement::Class)
    return {};
  if (auto [Place, IsNew] = Lineages.try_emplace(Class, 1, Class); !IsNew)
    return Place->second;

  llvm::SaveAndRestore Deeper(Nesting, Nesting + 1);
  Closure Own = Closures.lookup(Class);
  llvm::SaveAndRestore Caller(Innermost, Own.Around);
  std::vector<const Expr *> Lineage{Class};
  for (const Expr *Base : resolveAll(Own.Written->Targets)) {
    if (Base->is(Expr::Index))
      Base = Base->Items[0];
    if (Base->is(Expr::Keyword) ||
        Base->names("", "object abc.ABC typing.Generic"))
      continue;
    std::vector<const Expr *> Above = classesOf(Base);
    // A base that several share comes after all of them.
    for (const Expr *Next : Above.empty() ? std::vector{Base} : Above) {
      Steps += Lineage.size() / 32;
      std::erase(Lineage, Next);
      Lineage.push_back(Next);
    }
  }
  Lineages[Class] = Lineage;
  runOnce(Scopes.emplace_back(Scope{Class, Own.Around}), Own.Written->Body);
  return Lineage;
}

llvm::MapVector<StringRef, const Expr *> Tracer::fieldsOf(const Expr *Class) {
  llvm::MapVector<StringRef, const Expr *> Fields;
  std::vector<const Expr *> Lineage = classesOf(Class);
  for (const Expr *Next : llvm::reverse(Lineage))
    if (Next->is(Expr::Definition))
      for (const Statement &S : sourceOf(Next).Body)
        if (++Steps; S.Type == Statement::Declare)
          Fields[S.Targets[0]->Text] = S.Value;
  return Fields;
}

const Expr *Tracer::findInClasses(ArrayRef<const Expr *> Classes,
                                  StringRef Name) {
  for (const Expr *Class : Classes)
    if (const Expr *Found = Bound.get(Class, Name))
      return current(Found);
  return nullptr;
}

/// What a class's member \p Found is when it is read through \p Object.
const Expr *Tracer::bind(const Expr *Found, const Expr *Object, Location Loc) {
  if (!Found->is(Expr::Definition) ||
      sourceOf(Found).Type != Statement::Function)
    return Found;
  auto IsMarked = [&](StringRef Names) {
    return llvm::any_of(sourceOf(Found).Decorators, [&](const Expr *Decorator) {
      return isOneOf(Decorator->Text, Names);
    });
  };
  bool IsObject = isInstanceOfOwn(*Object);
  if (IsMarked("classmethod"))
    return make(Expr::Partial, Loc, "",
                {Found, IsObject ? Object->Items[0] : Object});
  if (!IsObject || IsMarked("staticmethod"))
    return Found;
  return IsMarked("property cached_property")
             ? invoke(Found, {Object}, Loc)
             : make(Expr::Partial, Loc, "", {Found, Object});
}

/// Null if the program's own code does not give \p Object that attribute.
const Expr *Tracer::findAttribute(const Expr *Object, StringRef Name,
                                  Location Loc) {
  if (Object->is(Expr::Module))
    return findInModule(Object, Name);
  std::vector<const Expr *> Classes;
  if (Object->is(Expr::Operator, "super")) {
    Classes = classesOf(Object->Items[1]);
    auto Own = llvm::find(Classes, Object->Items[0]);
    Classes.erase(Classes.begin(), Own == Classes.end() ? Own : Own + 1);
    Object = Object->Items[1];
  } else {
    Classes = classesOf(Object);
    if (const Expr *Own = Bound.get(Object, Name);
        Own && !Object->is(Expr::Definition))
      return current(distrustCounter(Name, Own));
  }
  if (Name == "__dict__")
    return Object;
  if (Name == "__class__" && isInstanceOfOwn(*Object))
    return Object->Items[0];
  if (Name == "__name__" && Object->is(Expr::Definition))
    return make(Expr::String, Loc, Object->Text);
  const Expr *Found = findInClasses(Classes, Name);
  if (!Found || (isOpen(Object) && !Found->is(Expr::Definition)))
    return nullptr;
  return bind(distrustCounter(Name, Found), Object, Loc);
}

const Expr *Tracer::attribute(const Expr *Whole, StringRef Name, Location Loc) {
  return distribute(Whole, [&](const Expr *Object) -> const Expr * {
    // Python would stop there, so that alternative is not taken.
    if (Object->is(Expr::None) && Object != Whole)
      return nullptr;
    if (const Expr *Found = findAttribute(Object, Name, Loc))
      return Found;
    if (Object->is(Expr::Global, "os") && Name == "environ")
      return Environment;
    if (Object->is(Expr::Operator, "super"))
      Object = Object->Items[1];
    const Expr *Read =
        Object->is(Expr::Global)
            ? make(Expr::Global, Loc, Object->Text + "." + Name.str())
            : make(Expr::Attribute, Loc, Name, {Object});
    const Expr *Known = Outside.resultOf(*Read);
    return Known ? Known : Read;
  });
}

std::optional<std::string> Tracer::keyOf(const Expr &Key) {
  std::optional<Scalar> V = Outside.valueOf(Key);
  if (!V || (V->object() && !V->object()->is(Expr::Global)))
    return std::nullopt;
  return toText(*V);
}

/// Missing if \p Table has no such key, and null if that is not known.
const Expr *Tracer::findKey(const Expr *Table, StringRef Key, Location Loc) {
  if (const Expr *Found = Bound.get(Table, Key))
    return current(distrustCounter(Key, Found));
  if (Table == Environment) {
    const Expr *Inherited = Outside.variable(Key, Loc);
    return Inherited && Inherited->is(Expr::None) ? Missing : Inherited;
  }
  return Table->is(Expr::Dict) && !isOpen(Table) ? Missing : nullptr;
}

const Expr *Tracer::index(const Expr *Any, const Expr *Key, Location Loc,
                          Location KeyLoc) {
  return distribute(Any, [&](const Expr *Whole) -> const Expr * {
    if (Whole->is(Expr::None) && Whole != Any)
      return nullptr;
    if (Whole->is(Expr::Sequence)) {
      Steps += Whole->Items.size() / 64;
      std::optional<Scalar> At = Outside.valueOf(*Key);
      if (double Size = double(Whole->Items.size());
          At && At->number() && *At->number() >= -Size &&
          *At->number() < Size && itemsOf(Whole))
        return current(Whole->Items[size_t(*At->number() +
                                           (*At->number() < 0 ? Size : 0))]);
    } else if (const Expr *Getter =
                   isInstanceOfOwn(*Whole)
                       ? findAttribute(Whole, "__getitem__", Loc)
                       : nullptr) {
      return invoke(Getter, {Key}, Loc);
    } else if (std::optional<std::string> Name = keyOf(*Key)) {
      if (const Expr *Found = findKey(Whole, *Name, Loc);
          Found && Found != Missing)
        return Found;
      // An enumeration gives its members by name.
      if (Whole->is(Expr::Global) && stringOf(*Key) &&
          StringRef(*Name).upper() == *Name)
        return attribute(Whole, *Name, Loc);
    } else if (std::optional<Arguments> Keys = itemsOf(Whole);
               Keys && !Keys->empty()) {
      // It is any of the entries.
      const Expr *Found = nullptr;
      for (const Expr *Each : llvm::reverse(*Keys)) {
        const Expr *Value = member(Whole, Each->Text);
        Found = Found ? pick(make(Expr::Operator, KeyLoc, "==", {Key, Each}),
                             KeyLoc, Value, Found)
                      : Value;
      }
      return current(Found);
    }
    return make(Expr::Index, Loc, "", {Whole, Key});
  });
}

/// Adds to \p Table a keyword, a `key: value`, or all of another table.
void Tracer::update(const Expr *Table, const Expr *Entry) {
  if (Entry->is(Expr::Keyword, "**"))
    Entry = Entry->Items[0];
  if (Entry->is(Expr::Keyword))
    return Bound.set(Table, Entry->Text, Entry->Items[0]);
  if (std::optional<std::string> Key =
          Entry->is(Expr::Operator, ":") && Entry->Items.size() == 2
              ? keyOf((*Entry)[0])
              : std::nullopt)
    return Bound.set(Table, *Key, Entry->Items[1]);
  if (!Entry->is(Expr::Dict) || isOpen(Entry))
    forgetMembers(Table);
  for (StringRef Name : membersOf(Entry))
    if (takeStep())
      Bound.set(Table, Name, member(Entry, Name));
}

const Expr *Tracer::makeDict(Arguments Entries, Location Loc) {
  const Expr *Table = make(Expr::Dict, Loc, "", std::move(Entries));
  for (const Expr *Entry : Table->Items)
    update(Table, Entry);
  return Table;
}

/// \p Place is an attribute or an index.
void Tracer::store(const Expr &Place, const Expr *Value) {
  std::optional<std::string> Name =
      Place.is(Expr::Attribute) ? Place.Text : keyOf(Place[1]);
  distribute(Place.Items[0], [&](const Expr *Object) {
    // A module or a class has to run first, or it would undo the store.
    if (Object->is(Expr::Module))
      scopeOf(Object);
    classesOf(Object);
    if (Object->is(Expr::Sequence))
      Bound.set(Object, ItemsSlot,
                make(Expr::Unknown, Object->Loc, "", {Object, Value}));
    else if (Name == "__dict__")
      update(Object, Value);
    else if (Name)
      Bound.set(Object, *Name, Value);
    else if (Object != Environment)
      forgetMembers(Object);
    return nullptr;
  });
  Out.Events.push_back(
      {make(Expr::Operator, Place.Loc, "=", {&Place, Value}), Within});
}
