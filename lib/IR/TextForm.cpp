//===- TextForm.cpp - The IR as YAML --------------------------------------===//

#include "IR/TextForm.h"

#include "IR/Fields.h"
#include "IR/Verifier.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/YAMLTraits.h"

using namespace meshc;
namespace yaml = llvm::yaml;

LLVM_YAML_IS_FLOW_SEQUENCE_VECTOR(meshc::Axis)
LLVM_YAML_IS_FLOW_SEQUENCE_VECTOR(meshc::Part)
LLVM_YAML_IS_FLOW_SEQUENCE_VECTOR(meshc::Operand)
LLVM_YAML_IS_FLOW_SEQUENCE_VECTOR(meshc::Location)
LLVM_YAML_IS_SEQUENCE_VECTOR(meshc::Role)

namespace {

/// A value as exact text. LLVM's own forms round a double to six digits, fold
/// line breaks, and cannot put a list of strings on one line.
struct Verbatim {
  std::string Text;
};

} // namespace

LLVM_YAML_IS_FLOW_SEQUENCE_VECTOR(Verbatim)

template <typename T> static std::string printScalar(const T &V) {
  return toText(V);
}

static std::string printScalar(const Verbatim &V) { return V.Text; }

/// "path@begin-end", in bytes.
static std::string printScalar(const Location &Loc) {
  return formatted("{}@{}-{}", Loc.File->path(), Loc.Begin, Loc.End);
}

/// The number of blocks, then each group after a semicolon.
static std::string printScalar(const Topology &T) {
  return formatted("{};{}", T.Blocks, joined(T.Groups, ";"));
}

static bool parseScalar(StringRef Text, SourceManager &, Verbatim &V) {
  V.Text = Text;
  return true;
}

static bool parseScalar(StringRef Text, SourceManager &, InternedString &V) {
  V = Text;
  return true;
}

static bool parseScalar(StringRef Text, SourceManager &Sources, Location &Loc) {
  auto [Path, Range] = Text.rsplit('@');
  Expected<const SourceFile &> File = Sources.open(Path);
  if (!File)
    llvm::consumeError(File.takeError());
  Loc.File = File ? &*File : &Sources.add(Path, "");
  return !Range.split('-').first.getAsInteger(10, Loc.Begin) &&
         !Range.split('-').second.getAsInteger(10, Loc.End);
}

static bool parseScalar(StringRef Text, SourceManager &, HostList &Hosts) {
  return !llvm::errorToBool(HostList::parse(Text).moveInto(Hosts));
}

static bool parseScalar(StringRef Text, SourceManager &Sources, Topology &T) {
  auto [Blocks, Groups] = Text.split(';');
  for (StringRef Group : llvm::split(Groups, ';'))
    if (!parseScalar(Group, Sources, T.Groups.emplace_back()))
      return false;
  return !Blocks.getAsInteger(10, T.Blocks) && T.Blocks <= T.Groups.size();
}

static bool parseScalar(StringRef Text, SourceManager &, Version &V) {
  std::optional<Version> Parsed = Version::parse(Text);
  V = Parsed.value_or(V);
  return Parsed.has_value();
}

/// The types that are mapped as a string, through printScalar and parseScalar.
template <typename T>
concept StringLike = llvm::is_one_of<T, Verbatim, InternedString, Location,
                                     HostList, Topology, Version>::value;

template <StringLike T> struct yaml::ScalarTraits<T> {
  static void output(const T &V, void *, raw_ostream &OS) {
    OS << printScalar(V);
  }
  static StringRef input(StringRef Text, void *Sources, T &V) {
    return parseScalar(Text, *static_cast<SourceManager *>(Sources), V)
               ? ""
               : "malformed value";
  }
  static QuotingType mustQuote(StringRef Text) {
    return Text.contains('\n') ? QuotingType::Double : needsQuotes(Text);
  }
};

template <SpelledEnum E> struct yaml::ScalarEnumerationTraits<E> {
  static void enumeration(IO &Io, E &Enumerator) {
    for (size_t I = 0; I < std::size(Spelling<E>::Names); ++I)
      Io.enumCase(Enumerator, Spelling<E>::Names[I].str().c_str(),
                  static_cast<E>(I));
  }
};

static void mapProvenance(yaml::IO &Io, Provenance &From, Origin Usual) {
  Io.mapOptional("origin", From.Kind, Usual);
  Io.mapOptional("name", From.Name, "");
  Io.mapOptional("reason", From.Reason, "");
  Io.mapOptional("at", From.Loc, Location());
  Io.mapOptional("is_guess", From.IsGuess, false);
  Io.mapOptional("used_at", From.Use, Location());
  if (!Io.outputting() || !From.Inputs.empty())
    Io.mapOptional("inputs", From.Inputs);
}

template <typename T> static void mapContents(yaml::IO &Io, T &Contents) {
  Io.mapRequired("value", Contents);
}

static void mapContents(yaml::IO &Io, std::string &Text) {
  Verbatim Exact{Text};
  mapContents(Io, Exact);
  Text = Exact.Text;
}

static void mapContents(yaml::IO &Io, double &Number) {
  std::string Text = toText(Number);
  mapContents(Io, Text);
  if (!llvm::to_float(Text, Number))
    Io.setError("malformed number");
}

static void mapContents(yaml::IO &Io, std::vector<std::string> &Texts) {
  std::vector<Verbatim> Exact;
  for (std::string &Text : std::exchange(Texts, {}))
    Exact.push_back({std::move(Text)});
  mapContents(Io, Exact);
  for (Verbatim &Item : Exact)
    Texts.push_back(std::move(Item.Text));
}

template <> struct yaml::MappingTraits<Operand> {
  static constexpr bool flow = true; // NOLINT(readability-identifier-naming)
  static void mapping(IO &Io, Operand &Op) {
    mapContents(Io, Op.Text);
    mapProvenance(Io, Op.From, Origin::Written);
  }
};

template <typename T> struct yaml::MappingTraits<Value<T>> {
  static constexpr bool flow = true; // NOLINT(readability-identifier-naming)
  static void mapping(IO &Io, Value<T> &V) {
    if (!Io.outputting() && llvm::is_contained(Io.keys(), "value"))
      V.Contents.emplace();
    if (V.Contents)
      mapContents(Io, *V.Contents);
    mapProvenance(Io, V.From, V.known() ? Origin::Written : Origin::Unset);
  }
};

template <typename T>
struct yaml::CustomMappingTraits<std::map<std::string, Value<T>>>
    : yaml::StdMapStringCustomMappingTraitsImpl<Value<T>> {};

static auto fieldMapper(yaml::IO &Io) {
  return [&Io](StringRef Section, StringRef Key, auto &V) {
    if (!Io.outputting() || !V.unset() || !V.From.Name.empty() ||
        !V.From.Reason.empty())
      Io.mapOptional(formatted("{}.{}", Section, Key).c_str(), V);
  };
}

static auto tableMapper(yaml::IO &Io) {
  return [&Io](const char *Section, auto &Table) {
    if (!Io.outputting() || !Table.empty())
      Io.mapOptional(Section, Table);
  };
}

template <> struct yaml::MappingTraits<Role> {
  static void mapping(IO &Io, Role &R) {
    Io.mapOptional("role", R.Name, "");
    Io.mapOptional("kind", R.Kind, RoleKind::Trains);
    Io.mapOptional("pool", R.Pool, 0U);
    Io.mapOptional("engine", R.Engine.Name, "");
    if (!R.Engine.Name.empty()) {
      Io.mapOptional("engine.version", R.Engine.Label);
      Io.mapOptional("engine.oldest", R.Engine.Oldest, Version());
      Io.mapOptional("engine.newest", R.Engine.Newest, Version());
    }
    Io.mapOptional("mesh.etp_follows_tp", R.Mesh.EtpFollowsTp, false);
    Io.mapOptional("mesh.expert_order", R.Mesh.ExpertOrder);
    Io.mapOptional("mesh.experts_recut", R.Mesh.ExpertsRecut);
    forEachField(R, fieldMapper(Io));
    forEachTable(R, tableMapper(Io));
  }
};

/// The trained role's values stand beside the job's own.
template <> struct yaml::MappingTraits<Job> {
  static void mapping(IO &Io, Job &J) {
    Io.mapRequired("framework", J.Framework.Name);
    Io.mapOptional("framework.oldest", J.Framework.Oldest, Version());
    Io.mapOptional("framework.newest", J.Framework.Newest, Version());
    Io.mapOptional("at", J.Loc, Location());
    Io.mapOptional("configs", J.Configs);
    fieldMapper(Io)("framework", "version", J.Framework.Label);
    MappingTraits<Role>::mapping(Io, J.trained());
    forEachLaunchField(J.Launch, fieldMapper(Io));
    forEachJobTable(J, tableMapper(Io));
    std::vector<Role> Others(J.Roles.begin() + 1, J.Roles.end());
    Io.mapOptional("other_roles", Others);
    J.Roles.resize(1);
    llvm::append_range(J.Roles, Others);
  }
};

void meshc::printIR(const Job &J, raw_ostream &OS) {
  // YAML I/O maps through mutable references in both directions.
  Job Copy = J;
  yaml::Output Out(OS, nullptr, /*WrapColumn=*/0);
  Out << Copy;
}

Expected<Job> meshc::parseIR(const SourceFile &File, SourceManager &Sources) {
  std::string Message;
  auto KeepFirst = [](const llvm::SMDiagnostic &Error, void *Context) {
    auto &First = *static_cast<std::string *>(Context);
    if (First.empty())
      First = formatted("line {}: {}", Error.getLineNo(), Error.getMessage());
  };

  Job J;
  yaml::Input In(File.text(), &Sources, KeepFirst, &Message);
  In >> J;
  if (In.error())
    return failure(Message);
  if (!J.Loc)
    J.Loc = {&File};
  if (llvm::Error Fault = verify(J))
    return Fault;
  return J;
}
