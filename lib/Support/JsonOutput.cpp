//===- JsonOutput.cpp - JSON that is safe to print ------------------------===//

#include "Support/JsonOutput.h"

#include "llvm/Support/Format.h"

using namespace meshc;

namespace {
/// Escapes U+007F to U+009F, which JSON has only inside strings.
class ControlEscaper : public raw_ostream {
public:
  explicit ControlEscaper(raw_ostream &Out) : Out(Out) {}
  ~ControlEscaper() override { flush(); }

private:
  static constexpr unsigned char Delete = 0x7F, Lead = 0xC2, LastControl = 0x9F;

  void write_impl(const char *Data, size_t Size) override {
    for (unsigned char Byte : StringRef(Data, Size).bytes()) {
      bool AfterLead = std::exchange(HoldsLead, Byte == Lead);
      if (Byte == Delete || (AfterLead && Byte <= LastControl))
        Out << "\\u" << llvm::format_hex_no_prefix(Byte, 4);
      else if (AfterLead)
        Out << Lead << Byte;
      else if (!HoldsLead)
        Out << Byte;
    }
  }
  uint64_t current_pos() const override { return Out.tell(); }

  raw_ostream &Out;
  bool HoldsLead = false;
};
} // namespace

llvm::json::Value meshc::toJson(StringRef Text) {
  return llvm::json::isUTF8(Text) ? Text.str() : llvm::json::fixUTF8(Text);
}

void meshc::printJson(raw_ostream &OS,
                      function_ref<void(llvm::json::OStream &)> Write) {
  ControlEscaper Escaped(OS);
  llvm::json::OStream Out(Escaped, /*IndentSize=*/2);
  Write(Out);
  Escaped << '\n';
}

std::string meshc::quoteForJson(StringRef Text) {
  std::string Quoted;
  llvm::raw_string_ostream OS(Quoted);
  ControlEscaper{OS} << toJson(Text);
  return Quoted;
}
