//===- RulePages.h - Prints the rules' explanations -----------------------===//

#ifndef MESHC_REPORT_RULEPAGES_H
#define MESHC_REPORT_RULEPAGES_H

#include "Support/Diagnostic.h"

namespace meshc {

void printRuleList(raw_ostream &OS);
void printRulePage(Rule Id, raw_ostream &OS);
/// Every page, as docs/rules.md.
void printRuleReference(raw_ostream &OS);

} // namespace meshc

#endif // MESHC_REPORT_RULEPAGES_H
