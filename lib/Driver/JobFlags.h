//===- JobFlags.h - The options that describe a job -----------------------===//

#ifndef MESHC_DRIVER_JOBFLAGS_H
#define MESHC_DRIVER_JOBFLAGS_H

#include "Frontend/Frontend.h"

#include "llvm/Support/CommandLine.h"

namespace meshc {

/// Numbers are taken as text, since llvm::cl would read 010 as 8.
Expected<int64_t> parseNumber(StringRef Flag, StringRef Text, int64_t Min,
                              int64_t Max);

Provenance givenBy(const llvm::cl::Option &Flag);

/// Leaves \p Into unset if \p Flag is not given.
llvm::Error readCount(const llvm::cl::opt<std::string> &Flag, int64_t Max,
                      Count &Into);

/// Runs llvm::cl, and returns its first complaint instead of exiting.
llvm::Error parseCommandLine(ArrayRef<const char *> Arguments,
                             StringRef Overview);

/// Registers the options in \p Commands for as long as it lives, and those that
/// a meshc.toml can hold in \p Writers too.
class JobFlags {
public:
  JobFlags(llvm::cl::OptionCategory &Category,
           ArrayRef<llvm::cl::SubCommand *> Commands,
           ArrayRef<llvm::cl::SubCommand *> Writers = {});

  Expected<JobOptions> read(SourceManager &Sources) const;

private:
  llvm::cl::opt<std::string> Nodes, GpusPerNode, FastDomain, Gpu, GpuMemory,
      ModelName, Vocab, Sequence, Hosts, HostFile, TopologyFile, FrameworkName,
      Checkpoint, Arguments;
  llvm::cl::list<std::string> Env;
};

/// The modifier that puts an option in several commands.
struct InCommands {
  ArrayRef<llvm::cl::SubCommand *> Commands;

  void apply(llvm::cl::Option &O) const {
    for (llvm::cl::SubCommand *Command : Commands)
      O.addSubCommand(*Command);
  }
};

} // namespace meshc

#endif // MESHC_DRIVER_JOBFLAGS_H
