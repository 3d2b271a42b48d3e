//===- Table.h - Text in columns ------------------------------------------===//

#ifndef MESHC_SUPPORT_TABLE_H
#define MESHC_SUPPORT_TABLE_H

#include "Support/LLVM.h"

namespace meshc {

using Table = std::vector<std::vector<std::string>>;

/// One printable line for each row. A very long cell does not widen its column.
std::vector<std::string> alignColumns(const Table &Rows);

/// A blank line, the heading and the indented rows; or nothing without rows.
void printTable(StringRef Heading, const Table &Rows, raw_ostream &OS);

} // namespace meshc

#endif // MESHC_SUPPORT_TABLE_H
