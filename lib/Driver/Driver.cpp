//===- Driver.cpp - The entry point of meshc ------------------------------===//

#include "Driver/Driver.h"

#include "Driver/Commands.h"
#include "Support/Secrets.h"

#include "llvm/Support/BuryPointer.h"
#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/Process.h"

#include <csignal>
#include <cstdio>

#ifdef __GLIBC__
#include <malloc.h>
#endif

using namespace meshc;

ExitStatus meshc::complain(raw_ostream &Err, StringRef Message,
                           ExitStatus Status) {
  Err << "meshc: " << printable(redacted(Message)) << '\n';
  return Status;
}

void meshc::printNote(raw_ostream &Err, StringRef Message) {
  Err << "note: " << printable(redacted(Message)) << '\n';
}

int meshc::meshcMain(ArrayRef<const char *> Arguments, raw_ostream &Out,
                     raw_ostream &Err) {
  // The program ends with the command, and freeing every file only takes time.
  SourceManager &Sources = *new SourceManager;
  llvm::BuryPointer(&Sources);
  Expected<Options> Parsed = parseOptions(Arguments, Sources);
  if (!Parsed)
    return complain(Err, toString(Parsed.takeError()));
  return Parsed->Run(*Parsed, Sources, Out, Err);
}

/// Also runs at exit, because LLVM itself exits after `--help`.
static void failIfOutputIsLost() {
  llvm::outs().flush();
  std::error_code Failure = llvm::outs().error();
  // Whoever pipes into `head` needs no message.
  if (Failure && Failure != std::errc::broken_pipe)
    complain(llvm::errs(), "cannot write the output: " + Failure.message());
  if (Failure || llvm::errs().has_error())
    std::_Exit(BadUsage);
}

/// Allocates nothing, since there is nothing left to allocate.
[[noreturn]] static void exitOutOfMemory(void *, const char *, bool) {
  std::fputs("meshc: out of memory; raise the limit (`ulimit -v`), or check "
             "fewer files at once\n",
             stderr);
  std::_Exit(BadUsage);
}

/// LLVM gives up so when the system refuses a thread.
[[noreturn]] static void exitOnFatalError(void *, const char *Reason, bool) {
  std::fprintf(stderr,
               "meshc: cannot go on, perhaps under a limit on memory or "
               "threads (`ulimit`): %s\n",
               Reason);
  std::_Exit(BadUsage);
}

int meshc::runTool(int Argc, char **Argv, decltype(meshcMain) Main) {
#ifdef __GLIBC__
  // By default, a thread's heap grows by one system call for every few pages.
  mallopt(M_TOP_PAD, 4 << 20);
#endif
  llvm::install_bad_alloc_error_handler(exitOutOfMemory);
  llvm::install_fatal_error_handler(exitOnFatalError);
  llvm::install_out_of_memory_new_handler();
  bool WantsColor = llvm::sys::Process::GetEnv("NO_COLOR").value_or("").empty();
  for (llvm::raw_fd_ostream *OS : {&llvm::outs(), &llvm::errs()})
    OS->enable_colors(WantsColor && OS->has_colors());
  // Under `2>&1`, a note must not land in the middle of a script's line.
  llvm::errs().tie(&llvm::outs());
  std::signal(SIGPIPE, SIG_IGN);
  std::atexit(failIfOutputIsLost);
  int Status = Main(std::vector<const char *>(Argv, Argv + Argc), llvm::outs(),
                    llvm::errs());
  failIfOutputIsLost();
  // Destructors only cost time now, but the search for leaks runs with them.
  if (!LLVM_ADDRESS_SANITIZER_BUILD)
    std::_Exit(Status);
  return Status;
}
