//===- Commands.h - The commands of meshc ---------------------------------===//

#ifndef MESHC_DRIVER_COMMANDS_H
#define MESHC_DRIVER_COMMANDS_H

#include "Driver/Options.h"

namespace meshc {

enum ExitStatus { Success = 0, FoundProblems = 1, BadUsage = 2 };

ExitStatus complain(raw_ostream &Err, StringRef Message,
                    ExitStatus Status = BadUsage);

ExitStatus runCheck(const Options &Given, raw_ostream &Out, raw_ostream &Err);
ExitStatus runShow(const Options &Given, raw_ostream &Out, raw_ostream &Err);
ExitStatus runEmit(const Options &Given, raw_ostream &Out, raw_ostream &Err);
ExitStatus runExplain(const Options &Given, raw_ostream &Out, raw_ostream &Err);

} // namespace meshc

#endif // MESHC_DRIVER_COMMANDS_H
