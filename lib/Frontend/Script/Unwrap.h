//===- Unwrap.h - Takes launchers and wrappers off a command --------------===//

#ifndef MESHC_FRONTEND_SCRIPT_UNWRAP_H
#define MESHC_FRONTEND_SCRIPT_UNWRAP_H

#include "Frontend/Script/Launched.h"
#include "Frontend/Script/Slurm.h"

namespace meshc {

/// The launchers and wrappers around the command that is being read.
struct LaunchContext {
  meshc::Step Step;
  meshc::Agent Agent;
  /// The options of `accelerate launch`, which are settings of a framework.
  ArrayRef<shell::Text> AgentOptions;
  /// For each launcher and wrapper, all the words from there on.
  std::vector<ArrayRef<shell::Text>> Layers;
};

/// Follows one command through its launchers and wrappers, to the program.
struct Unwrapper {
  using Words = ArrayRef<shell::Text>;

  shell::Evaluator &Shell;
  Allocation &Slurm;
  /// What the user's options say of the cluster.
  const Cluster &Given;
  /// The script that is being checked.
  const shell::Text &Script;
  Diagnostics &Found;
  LaunchContext &Open;
  /// The command's standard input.
  std::optional<shell::Text> Input;
  /// The programs that Record has been given so far.
  const std::vector<Launched> &Launches;
  function_ref<void(Words)> Record;
  size_t Depth = 0;

  void unwrap(Words Command);

  /// \name StarterProgram::Unwrap, for each row of the table
  /// @{
  void unwrapSbatch(Words Command);
  void unwrapSrun(Words Command);
  void unwrapMpirun(Words Command);
  void unwrapTorchrun(Words Command);
  void unwrapDeepSpeed(Words Command);
  void unwrapAccelerate(Words Command);
  void unwrapSsh(Words Command);
  void unwrapEnv(Words Command);
  void unwrapContainer(Words Command);
  void unwrapDocker(Words Command);
  void unwrapShell(Words Command);
  void unwrapWrapper(Words Command);
  /// @}

  void unwrapOther(Words Command);
  void unwrapPython(Words Command);
  void unwrapTask(Words Command, Location Step);
  void unwrapWorker(Words Command);
  void runScript(const shell::Text &Path, Words Arguments);
};

/// A program that starts another one. The table of these is the one list of
/// their names.
struct StarterProgram {
  enum Kind {
    /// Starts tasks on several nodes, as srun does.
    Step,
    /// Starts the ranks of one node, as torchrun does.
    Agent,
    /// Runs a command in a container, with the caller's variables.
    Container,
    /// Runs a command or a script as it is.
    Interpreter,
    /// Has options that meshc does not parse, or runs a command elsewhere.
    Wrapper
  };

  /// Separated by spaces.
  StringLiteral Names;
  Kind Is;
  void (Unwrapper::*Unwrap)(ArrayRef<shell::Text> Command);
  /// The word that must follow the name, if there is one.
  StringRef Verb = {};
};

bool isStarter(StringRef Program, StarterProgram::Kind Kind);
inline bool isLauncher(StringRef Program) {
  return isStarter(Program, StarterProgram::Step) ||
         isStarter(Program, StarterProgram::Agent);
}

/// Text that shows that a script launches a job, such as "accelerate launch".
ArrayRef<std::string> launchSignatures();

} // namespace meshc

#endif // MESHC_FRONTEND_SCRIPT_UNWRAP_H
