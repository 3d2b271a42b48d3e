//===- ShowReport.h - Prints a job as meshc understood it -----------------===//

#ifndef MESHC_REPORT_SHOWREPORT_H
#define MESHC_REPORT_SHOWREPORT_H

#include "Analysis/Checker.h"

namespace meshc {

struct ShowRequest {
  bool Groups = false;
  /// Each is below the world size, if that is known.
  std::vector<int64_t> Ranks;
};

/// \p J is inferred, and \p Checked holds the result of checking it.
void printShowText(const Job &J, const Findings &Checked,
                   const ShowRequest &Request, raw_ostream &OS);
void printShowJson(const Job &J, const Findings &Checked,
                   const ShowRequest &Request, raw_ostream &OS);

} // namespace meshc

#endif // MESHC_REPORT_SHOWREPORT_H
