//===- Diff.h - What a change does to each job ----------------------------===//

#ifndef MESHC_DIFF_DIFF_H
#define MESHC_DIFF_DIFF_H

#include "Frontend/Frontend.h"
#include "Report/DiffReport.h"

namespace meshc {

/// Compares the jobs in \p Paths, and those that use a file which is named
/// there. \p Committed lists the files of the commit that \p Before shows. A
/// renamed file is followed to anywhere in \p Root. The locations in the result
/// point into \p After.
DiffResult compareJobs(SourceManager &Before, SourceManager &After,
                       ArrayRef<std::string> Committed,
                       ArrayRef<std::string> Paths, const std::string &Root,
                       const JobOptions &Options);

} // namespace meshc

#endif // MESHC_DIFF_DIFF_H
