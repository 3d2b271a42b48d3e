//===- TraceBuiltins.cpp - What Python's own functions do -----------------===//

#include "Python/Tracer.h"
#include "Support/Text.h"
#include "llvm/ADT/StringExtras.h"

using namespace meshc;
using namespace meshc::python;

/// `isinstance(Object, Classes)`, or null if that is not known.
const Expr *Tracer::isInstance(const Expr *Object, const Expr *Classes) {
  if (Classes->is(Expr::Sequence)) {
    // A tuple and a list look alike here, but then both are mostly asked for.
    const Expr *Result = False;
    for (const Expr *Class : Classes->Items) {
      const Expr *Is =
          Object->is(Expr::Sequence) && Class->names("", "list tuple") ? True
          : Class->is(Expr::Sequence)                                  ? nullptr
                                      : isInstance(Object, Class);
      if (Is == True)
        return True;
      Result = Is ? Result : nullptr;
    }
    return Result;
  }
  if (isInstanceOfOwn(*Object)) {
    std::vector<const Expr *> Lineage = classesOf(Object);
    if (llvm::any_of(Lineage,
                     [&](const Expr *Own) { return Own->isSame(*Classes); }))
      return True;
    return Classes->is(Expr::Definition) ||
                   llvm::all_of(Lineage,
                                [](const Expr *Own) {
                                  return Own->is(Expr::Definition);
                                })
               ? False
               : nullptr;
  }
  if (Object->is(Expr::Call) && (*Object)[0].is(Expr::Global) &&
      Classes->is(Expr::Global) && Object->callee() == lastPart(Classes->Text))
    return True;
  if (!Object->isLiteral() && !Object->is(Expr::Sequence) &&
      !Object->is(Expr::Dict))
    return nullptr;
  StringRef Possible = Object->is(Expr::String)     ? "str"
                       : Object->is(Expr::Number)   ? "int float bool"
                       : Object->is(Expr::Sequence) ? "list tuple set"
                       : Object->is(Expr::Dict)     ? "dict"
                                                    : "";
  if (Classes->names("", Possible))
    return Possible.contains(' ') || Object->Text == "namespace" ? nullptr
                                                                 : True;
  return Classes->names("", "str int float bool list tuple set dict") ||
                 Object->is(Expr::None)
             ? False
             : nullptr;
}

const Expr *Tracer::copyOf(const Expr *Object, Location Loc, unsigned Levels) {
  if (Levels == 0 || (!Object->is(Expr::Dict) && !isInstanceOfOwn(*Object)))
    return Object;
  const Expr *Copy = make(Object->Type, Loc, Object->Text, Object->Items);
  for (StringRef Name : Bound.namesIn(Object))
    if (takeStep())
      Bound.set(Copy, Name, copyOf(Bound.get(Object, Name), Loc, Levels - 1));
  return Copy;
}

/// Whether \p Object has only the attributes that the program's code gives it.
bool Tracer::isPlain(const Expr *Object, Location Loc) {
  return isInstanceOfOwn(*Object) &&
         !findAttribute(Object, "__getattr__", Loc) &&
         llvm::all_of(classesOf(Object), [](const Expr *Own) {
           return Own->is(Expr::Definition);
         });
}

/// `getattr`, `hasattr`, `setattr` and `isinstance`.
const Expr *Tracer::callReflection(const Expr &Call) {
  Location Loc = Call.Loc;
  std::optional<std::string> Name = stringOf(Call[2]);
  if (Call.callee() == "setattr" && Call.Items.size() == 4) {
    store(*make(Expr::Index, Loc, "", {Call.Items[1], Call.Items[2]}),
          Call.Items[3]);
    return make(Expr::None, Loc);
  }
  return distribute(Call.Items[1], [&](const Expr *Object) {
    Arguments Items = Call.Items;
    Items[1] = Object;
    const Expr *Known = nullptr;
    if (Call.callee() == "isinstance") {
      Known = isInstance(Object, Call.Items[2]);
    } else if (Name) {
      const Expr *Found = findAttribute(Object, *Name, Loc);
      bool IsWhole = Object->is(Expr::None) ||
                     (!isOpen(Object) && (Object->is(Expr::Dict, "namespace") ||
                                          isPlain(Object, Loc)));
      if (Call.callee() == "hasattr")
        Known = Found || IsWhole ? truth(Found) : nullptr;
      else if (Found || Items.size() == 3)
        Known = Found ? Found : attribute(Object, *Name, Loc);
      else if (IsWhole)
        Known = Items[3];
    }
    if (Known)
      return Known;
    const Expr *Asked = make(Expr::Call, Loc, "", std::move(Items));
    Known = Outside.resultOf(*Asked);
    return Known ? Known : Asked;
  });
}

const Expr *Tracer::callTableMethod(const Expr &Call, const Expr *Table) {
  Location Loc = Call.Loc;
  StringRef Method = Call.callee();
  if (Method == "update") {
    for (const Expr *Entry : llvm::drop_begin(Call.Items))
      update(Table, Entry);
    return make(Expr::None, Loc);
  }
  if (Method == "copy")
    return copyOf(Table, Loc, 1);
  // A dataclass keeps its defaults in its class, and a dict's subclass may have
  // been given keys that were not seen.
  bool ListsKeys = isOneOf(Method, "keys values items") &&
                   (Table->is(Expr::Dict) ||
                    (isPlain(Table, Loc) && fieldsOf(Table).empty()));
  if (std::optional<Arguments> Keys =
          ListsKeys ? keysOf(Table) : std::nullopt) {
    for (const Expr *&Each : *Keys)
      if (const Expr *Value = member(Table, Each->Text); Method != "keys")
        Each = Method == "values"
                   ? Value
                   : make(Expr::Sequence, Loc, "", {Each, Value});
    return make(Expr::Sequence, Loc, "", std::move(*Keys));
  }
  // Any value of a defaultdict stands for all.
  if (const Expr *Factory = Bound.get(Table, FactorySlot);
      Factory && isOneOf(Method, "values items")) {
    const Expr *Value = invoke(Factory, {}, Loc),
               *Key = make(Expr::Element, Loc, "", {Table});
    return make(Expr::Comprehension, Loc, "",
                {Method == "values"
                     ? Value
                     : make(Expr::Sequence, Loc, "", {Key, Value}),
                 Key, Table});
  }
  if (!isOneOf(Method, "get getenv pop setdefault") || Call.Items.size() < 2)
    return nullptr;
  std::optional<std::string> Key = keyOf(Call[1]);
  const Expr *Found = Key ? findKey(Table, *Key, Loc) : nullptr;
  if (Found == Missing) {
    const Expr *Default = Call.argument(1, "default");
    Found = Default ? Default : make(Expr::None, Loc);
  }
  if (Found && isOneOf(Method, "pop setdefault"))
    Bound.set(Table, *Key, Method == "pop" ? nullptr : Found);
  else if (Method == "setdefault")
    setOpen(Table);
  return Found;
}

/// Null unless \p Call is to a part of Python whose result is known.
const Expr *Tracer::callBuiltin(const Expr &Call) {
  Location Loc = Call.Loc;
  Arguments Given(Call.Items.begin() + 1, Call.Items.end());
  const Expr *First =
      Given.empty() || Given[0]->is(Expr::Keyword) ? nullptr : Given[0];
  if (Call[0].is(Expr::Attribute)) {
    const Expr *Object = Call[0].Items[0];
    if (Object->is(Expr::Sequence) &&
        !isOneOf(Call.callee(), "index count copy")) {
      Arguments Longer = Object->Items;
      Longer.push_back(First);
      Bound.set(Object, ItemsSlot,
                First && Call.callee() == "append"
                    ? make(Expr::Sequence, Object->Loc, "", std::move(Longer))
                    : make(Expr::Unknown, Object->Loc, "", {&Call}));
    }
    if (std::optional<std::string> Text = First && Call.callee() == "split"
                                              ? stringOf(*Object)
                                              : std::nullopt;
        Text && First->is(Expr::String) && !First->Text.empty() &&
        (Given.size() == 1 || StringRef(*Text).count(First->Text) < 2)) {
      Arguments Parts;
      for (StringRef Part : llvm::split(*Text, First->Text))
        Parts.push_back(make(Expr::String, Object->Loc, Part));
      return make(Expr::Sequence, Loc, "", std::move(Parts));
    }
    if (Call.callee() == "__setattr__" && Given.size() == 2)
      return invoke(make(Expr::Global, Loc, "setattr"),
                    {Object, Given[0], Given[1]}, Loc);
    // A plain object lacks such methods, so this is a call on its `__dict__`.
    bool IsTable = Object->is(Expr::Dict) || isPlain(Object, Loc) ||
                   (isInstanceOfOwn(*Object) &&
                    classesOf(Object).back()->names("", "dict"));
    return IsTable ? callTableMethod(Call, Object) : nullptr;
  }
  if (!Call[0].is(Expr::Global))
    return nullptr;

  if (Call.calls("", "getattr hasattr setattr isinstance") && Given.size() > 1)
    return callReflection(Call);
  if (Call.calls("", "os.getenv"))
    return callTableMethod(Call, Environment);
  if (Call.calls("", "dict collections.OrderedDict easydict.EasyDict "
                     "types.SimpleNamespace argparse.Namespace box.Box "
                     "munch.Munch munch.munchify"))
    return makeDict(std::move(Given), Loc);
  if (Call.calls("", "super"))
    return Given.size() == 2 ? make(Expr::Operator, Loc, "super", Given)
                             : Innermost->Super;
  if (Call.calls("", "locals")) {
    const Expr *Table = makeDict({}, Loc);
    for (StringRef Name : membersOf(Innermost->Names))
      if (takeStep())
        Bound.set(Table, Name, member(Innermost->Names, Name));
    return Table;
  }
  if (Call.calls("", "exec globals")) {
    // Scripts use these to override their module's settings.
    const Scope *Module = Innermost;
    while (Module->Outer)
      Module = Module->Outer;
    forgetMembers(Module->Names);
  }
  if (Call.calls("dataclasses", "field")) {
    const Expr *Factory = Call.argument(ByKeyword, "default_factory");
    return Factory ? invoke(Factory, {}, Loc)
                   : Call.argument(ByKeyword, "default");
  }
  if (!First)
    return Given.empty() && Call.calls("", "list tuple")
               ? make(Expr::Sequence, Loc)
               : nullptr;

  if (Call.calls("collections", "defaultdict")) {
    const Expr *Table =
        makeDict(Arguments(Given.begin() + 1, Given.end()), Loc);
    Bound.set(Table, FactorySlot, First);
    setOpen(Table);
    return Table;
  }
  if (Call.calls("", "functools.partial"))
    return make(Expr::Partial, Loc, "", std::move(Given));
  if (Call.calls("", "vars") ||
      (Call.calls("", "typing.cast") && Given.size() == 2))
    return Given.back();
  if (Call.calls("", "next"))
    return elementOf(First, Loc);
  if (Call.calls("", "type") && isInstanceOfOwn(*First))
    return First->Items[0];
  if (Call.calls("copy", "copy deepcopy") &&
      (First->is(Expr::Dict) || isInstanceOfOwn(*First)))
    return copyOf(First, Loc, Call.callee() == "copy" ? 1 : 4);
  if (std::optional<Arguments> Items =
          Call.calls("", "len list tuple") ? itemsOf(First) : std::nullopt)
    return Call.callee() == "len"
               ? make(Expr::Number, Loc, std::to_string(Items->size()))
               : make(Expr::Sequence, Loc, "", std::move(*Items));
  if (std::optional<std::string> Text =
          Call.calls("",
                     "sys.path.append sys.path.insert importlib.import_module")
              ? stringOf(*Given.back())
              : std::nullopt) {
    if (Call.callee() == "import_module")
      return Given.size() == 1 ? force(make(Expr::Import, Loc, *Text))
                               : nullptr;
    Path.add(*Text);
  }
  return nullptr;
}
