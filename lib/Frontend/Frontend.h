//===- Frontend.h - From a file to a job ----------------------------------===//

#ifndef MESHC_FRONTEND_FRONTEND_H
#define MESHC_FRONTEND_FRONTEND_H

#include "Frameworks/Framework.h"
#include "Frontend/Project.h"

namespace meshc {

/// What the command line says about every job.
struct JobOptions {
  meshc::Cluster Cluster;
  /// Gets the files that fit it but that no framework recognises.
  const Framework *Preferred = nullptr;
  /// The version of that framework.
  std::optional<Pin> Pinned;
};

struct Input {
  /// Checked if the file was read whole; the checks may yet make it partial.
  FileStatus Status = FileStatus::Checked;
  std::string Reason;
  /// As it is stated, before anything is inferred.
  std::optional<meshc::Job> Job;
  /// Those of the file and of its meshc.toml.
  meshc::Findings Findings;
};

class Frontend {
public:
  Frontend(SourceManager &Sources, JobOptions Options)
      : Sources(Sources), Projects(Sources), Options(std::move(Options)) {}

  /// \p IsNamed says that the user chose this file, not a folder that has it.
  Input read(const SourceFile &File, bool IsNamed);

private:
  const Framework *recognize(const Document &Doc, bool IsNamed) const;
  Input readDocument(const Document &Doc, bool IsNamed);
  Input lower(const Document &Doc, const Framework &F);

  SourceManager &Sources;
  ProjectFinder Projects;
  JobOptions Options;
};

} // namespace meshc

#endif // MESHC_FRONTEND_FRONTEND_H
