//===- NcclEnv.cpp - The nccl-env rule ------------------------------------===//

#include "Checks/Checks.h"
#include "Checks/NcclVariables.h"

#include "llvm/ADT/StringExtras.h"

using namespace meshc;

namespace {
struct Advice {
  StringLiteral Names;
  /// Empty for any value but a list of exclusions.
  StringLiteral Values;
  Severity Level;
  StringLiteral Effect;
  bool NeedsNodes = false;
};
} // namespace

/// A site or a vendor may have its reasons for whatever lets the job run.
static constexpr Advice Advices[] = {
    {"NCCL_SOCKET_IFNAME", "lo =lo", Severity::Error,
     "keeps the nodes from reaching each other", true},
    {"NCCL_HOSTID", "", Severity::Error, "makes all the nodes look like one",
     true},
    {"NCCL_IB_DISABLE", "1", Severity::Remark,
     "turns InfiniBand and RoCE off, so gradients go over TCP", true},
    {"NCCL_NET", "Socket socket", Severity::Remark, "sends gradients over TCP",
     true},
    {"NCCL_NET_GDR_LEVEL", "LOC 0", Severity::Remark,
     "turns GPUDirect RDMA off", true},
    {"NCCL_P2P_DISABLE", "1", Severity::Remark,
     "gives up NVLink and direct PCIe transfers"},
    {"NCCL_P2P_LEVEL", "LOC 0", Severity::Remark,
     "gives up NVLink and direct PCIe transfers"},
    {"NCCL_SHM_DISABLE", "1", Severity::Remark,
     "gives up shared memory between the ranks of a node"},
    {"NCCL_ALGO NCCL_PROTO", "", Severity::Remark,
     "overrides NCCL's choice for every size of message"},
    {"NCCL_DEBUG", "TRACE trace", Severity::Remark, "logs every call"},
    {"NCCL_CHECK_POINTERS", "1", Severity::Remark, "slows every call"},
    {"TORCH_NCCL_ASYNC_ERROR_HANDLING NCCL_ASYNC_ERROR_HANDLING", "0",
     Severity::Remark, "turns a failed collective into a hang"},
    {"NCCL_MIN_NCHANNELS NCCL_MAX_NCHANNELS NCCL_BUFFSIZE NCCL_NTHREADS", "",
     Severity::Remark, "overrides NCCL's tuning"},
};

/// Whether the job loses much by not setting \p Name to \p Setting, as it does
/// if that chooses the network. The others tune or log.
static bool isMissed(const Launch &L, StringRef Name, const Word &Setting) {
  return L.variable(Name.str()).unset() &&
         (isOneOf(Name, "NCCL_SOCKET_IFNAME NCCL_SOCKET_FAMILY NCCL_IB_HCA "
                        "NCCL_IB_GID_INDEX NCCL_NET NCCL_NET_PLUGIN") ||
          (isOneOf(Name, "NCCL_IB_DISABLE NCCL_P2P_DISABLE NCCL_SHM_DISABLE") &&
           !Setting.is("0")));
}

static bool checkName(Checker &C, StringRef Name, const Word &Setting) {
  static const SmallVector<StringRef> Known = [] {
    SmallVector<StringRef> Names = words(nccl::Integers);
    Names.append(words(nccl::Others));
    return Names;
  }();
  if (llvm::is_contained(Known, Name))
    return true;
  auto Owns = [&](StringRef Prefix) { return Name.starts_with(Prefix); };
  std::optional<StringRef> Near =
      llvm::any_of(words(nccl::ForeignPrefixes), Owns) ? std::nullopt
                                                       : nearMiss(Name, Known);
  if (Near) {
    Diagnostic &D = C.report(
        isMissed(C.job().Launch, *Near, Setting) ? Severity::Warning
                                                 : Severity::Remark,
        formatted("NCCL has no variable {}, and ignores it", Name), {Setting});
    D.Help = formatted("did you mean {}?", *Near);
  }
  return false;
}

/// Reports what recent releases refuse in a choice of algorithms or protocols,
/// such as "ring,tree", "^tree" or "ring;allreduce:tree".
// src/graph/tuning.cc: parseList
static bool checkChoices(Checker &C, StringRef Name, const Word &Setting) {
  bool AreAlgorithms = Name == "NCCL_ALGO";
  // PyTorch makes these calls before its first step, and neither has a tree.
  struct {
    StringRef Collective, Spelled, Algorithms;
    bool HasOne = true;
  } Needs[] = {{"broadcast", "a broadcast", "ring"},
               {"allgather", "an all-gather", "ring nvls pat collnetdirect"}};
  auto Refuses = [&](StringRef Given, StringRef Known) {
    if (Given.empty() || isOneOf(Given.lower(), Known.lower()))
      return false;
    C.warning(formatted("'{}' in {} is unknown to NCCL, and its recent "
                        "releases stop at it",
                        Given, Name),
              {Setting})
        .Help = "NCCL knows " + joined(words(Known), ", ");
    return true;
  };
  for (StringRef Entry : llvm::split(*Setting, ';')) {
    if (Entry.empty())
      continue;
    bool IsForAll = !Entry.contains(':');
    auto [Collective, List] = Entry.split(':');
    if (IsForAll && Entry.begin() != Setting->data()) {
      C.warning(formatted("'{}' in {} names no collective, and recent releases "
                          "of NCCL stop at it",
                          Entry, Name),
                {Setting})
          .Help = "separate the choices with commas";
      return true;
    }
    if (IsForAll)
      List = Entry;
    else if (Refuses(Collective, nccl::Collectives))
      return true;
    bool Excludes = List.consume_front("^");
    llvm::StringSet<> Named;
    for (StringRef Choice : llvm::split(List, ',')) {
      if (Refuses(Choice, AreAlgorithms ? nccl::Algorithms : nccl::Protocols))
        return true;
      Named.insert(Choice.lower());
    }
    for (auto &Need : Needs)
      if (IsForAll || Collective.equals_insensitive(Need.Collective))
        Need.HasOne = llvm::any_of(words(Need.Algorithms), [&](StringRef One) {
          return Named.contains(One) != Excludes;
        });
  }
  for (const auto &Need : Needs)
    if (AreAlgorithms && !Need.HasOne) {
      C.warning(formatted("NCCL_ALGO={} leaves {} without an algorithm, which "
                          "recent releases of NCCL refuse",
                          Setting, Need.Spelled),
                {Setting})
          .Help =
          "allow Ring too, or name the collective, as in allreduce:tree";
      return true;
    }
  return false;
}

/// Whether \p Script may run under a library that is not a recent NCCL. AMD's
/// RCCL reads the same variables, and has releases of its own. A run that must
/// be repeatable fixes the algorithm for the release that it is tied to.
static bool mayHaveOwnRelease(StringRef Script) {
  return llvm::any_of(words("rccl rocm determinis"), [&](StringRef Mark) {
    return Script.contains_insensitive(Mark);
  });
}

static void checkValue(Checker &C, StringRef Name, const Word &Setting) {
  const Count &Nodes = C.role().Cluster.Nodes;
  StringRef Text = *Setting, Rest = Text;
  int64_t Number = 0;
  bool HasDigits = !Rest.consumeInteger(0, Number);
  if (isOneOf(Name, nccl::Integers) && !Rest.trim().empty()) {
    // `false` is read as 0, which is what it means.
    if (!Text.equals_insensitive("false"))
      C.warning(formatted("{} takes a number, so NCCL reads '{}' as {}", Name,
                          Text, HasDigits ? Number : 0),
                {Setting});
    return;
  }
  if (isOneOf(Name, "NCCL_ALGO NCCL_PROTO") &&
      !mayHaveOwnRelease(C.job().Loc.File->text()) &&
      checkChoices(C, Name, Setting))
    return;
  if (Name == "NCCL_IB_TIMEOUT" && 0 < Number && Number < 20)
    C.remark(
        formatted("NCCL_IB_TIMEOUT={} gives up sooner than the default of 20",
                  Number),
        {Setting});
  auto ExcludesLoopback = [](StringRef Prefix) {
    return StringRef("lo").starts_with(Prefix);
  };
  if (Name == "NCCL_SOCKET_IFNAME" && Nodes.exceeds(1) &&
      Text.starts_with("^") &&
      llvm::none_of(llvm::split(Text.ltrim("^="), ','), ExcludesLoopback))
    C.warning("this list replaces NCCL's own exclusions, so it may pick the "
              "loopback interface",
              {Setting})
        .Help = "exclude lo too";

  for (const Advice &A : Advices)
    if (isOneOf(Name, A.Names) &&
        ((A.Values.empty() && !Text.starts_with("^")) ||
         isOneOf(Text, A.Values)) &&
        (!A.NeedsNodes || (C.needs(Nodes) && *Nodes > 1)))
      C.report(
          A.Level, formatted("{}={} {}", Name, Text, A.Effect),
          {Setting, A.NeedsNodes && Nodes.From.isAssumed() ? Nodes : Count()});
}

/// Settings of the network plugin and of libfabric, which it runs on.
static void checkFabric(Checker &C) {
  const Launch &L = C.job().Launch;
  const Count &Nodes = C.role().Cluster.Nodes;
  // HPE's shs-ccl-docs. The option may also be on sbatch's command line.
  if (const Word &Protocol = L.variable("FI_CXI_RDZV_PROTO");
      Protocol.is("alt_read") && Nodes.exceeds(1) &&
      llvm::none_of(std::array{C.job().Loc.File, Protocol.From.Loc.File},
                    [](const SourceFile *File) {
                      return File && File->text().contains("disable_rdzv_get");
                    }))
    C.remark("FI_CXI_RDZV_PROTO=alt_read needs the launcher to turn "
             "Slingshot's own rendezvous off",
             {Protocol})
        .Help = "give srun --network=disable_rdzv_get, or PALS's mpiexec "
                "--disable_rdzv_get";
  // aws-ofi-nccl's doc/efa-env-var.md
  if (const Word &ForkSafe = L.variable("RDMAV_FORK_SAFE");
      ForkSafe.is("1") && (L.variable("FI_PROVIDER").is("efa") ||
                           !L.variable("FI_EFA_USE_DEVICE_RDMA").unset()))
    C.remark("RDMAV_FORK_SAFE=1 can break EFA under a recent kernel",
             {ForkSafe})
        .Help = "remove it; the plugin makes forks safe by itself";
  if (const Word &Net = L.variable("NCCL_NET");
      Net.known() && Nodes.is(1) && !Nodes.From.isAssumed() &&
      !isOneOf(StringRef(*Net).lower(), "socket ib") && !Net->empty())
    C.remark(formatted("a job on one node needs no network, but with "
                       "NCCL_NET={} it stops if that plugin cannot start",
                       Net),
             {Net, Nodes})
        .Help = "set it only for jobs on several nodes";
}

static void checkNcclEnv(Checker &C) {
  for (const auto &[Name, Setting] : C.job().Launch.Env)
    if ((Name.starts_with("NC") || Name.starts_with("TORCH_NCCL")) &&
        checkName(C, Name, Setting) && Setting.known() && !Setting->empty())
      checkValue(C, Name, Setting);
  checkFabric(C);
}

const RuleInfo rules::NcclEnv{
    .Summary = "An NCCL variable is misspelt, malformed or harmful",
    .Explanation = R"(
NCCL ignores a name that it does not know, and reads a number up to its first
letter, so `true` is 0 and `4M` is 4.

| Level | Settings |
|---|---|
| error | On several nodes, `NCCL_SOCKET_IFNAME=lo` or one `NCCL_HOSTID` |
| warning | A word in a numeric setting; a near miss of a name that chooses the network; an exclusion list that lets loopback in; an `NCCL_ALGO` without the ring, or an unknown word in it or in `NCCL_PROTO` |
| remark | Such an `NCCL_ALGO` or `NCCL_PROTO` in a project that does not ask for PyTorch 2.7 or later, since older releases of NCCL take it |
| remark | What a site or a vendor may ask for: a fast path switched off, a forced algorithm or protocol, tuning, tracing, errors turned into hangs; a timeout below the default; a near miss of any other name; a variable that is not exported |
| remark | Slingshot's `FI_CXI_RDZV_PROTO=alt_read` without `disable_rdzv_get`; `RDMAV_FORK_SAFE=1` with EFA; a plugin that `NCCL_NET` forces on one node |
)",
    .Example = R"(
 #!/bin/bash
 #SBATCH --nodes=2 --exclusive
-export NCCL_SOCKET_IFNAME=lo
+export NCCL_SOCKET_IFNAME=ib0
 srun torchrun --nnodes=2 --nproc-per-node=8 \
   --rdzv-backend=c10d --rdzv-endpoint=head:29500 train.py
)",
    .Run = checkNcclEnv,
};
