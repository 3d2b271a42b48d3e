//===- RulePages.cpp - Prints the rules' explanations ---------------------===//

#include "Report/RulePages.h"

#include "Checks/Checks.h"
#include "Support/Table.h"

using namespace meshc;

void meshc::printRuleList(raw_ostream &OS) {
  Table Rows;
  for (const RuleEntry &Entry : allRules())
    Rows.push_back(
        {Entry.Area.str(), toText(Entry.Id), Entry.Info.Summary.str()});
  for (const std::string &Line : alignColumns(Rows))
    OS << Line << '\n';
}

void meshc::printRulePage(Rule Id, raw_ostream &OS) {
  const RuleInfo &Info = allRules()[static_cast<size_t>(Id)].Info;
  OS << formatted("## {}\n\n{}.\n{}\n```diff{}```\n", Id, Info.Summary,
                  Info.Explanation, Info.Example);
}

void meshc::printRuleReference(raw_ostream &OS) {
  OS << "# Rules\n\n"
        "<!-- Written by `meshc explain --all` from lib/Checks. -->\n\n"
        "`meshc explain RULE` prints any of these pages. Each example goes "
        "from a file\n"
        "that is reported to one that is not.\n\n"
        "| Area | Rule | Reports |\n|---|---|---|\n";
  for (const RuleEntry &Entry : allRules())
    OS << formatted("| {0} | [`{1}`](#{1}) | {2} |\n", Entry.Area, Entry.Id,
                    Entry.Info.Summary);
  for (const RuleEntry &Entry : allRules()) {
    OS << '\n';
    printRulePage(Entry.Id, OS);
  }
}
