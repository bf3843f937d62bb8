#include "plugins/shared_object.hpp"

#include <elf.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "assay/error.hpp"

namespace assay {
namespace {

template <class T>
T read_at(const std::string& file, std::uint64_t offset) {
  if (offset > file.size() || file.size() - offset < sizeof(T)) throw InputError("it is cut short");
  T value;
  std::memcpy(&value, file.data() + offset, sizeof value);
  return value;
}

std::string name_at(const std::string& file, const Elf64_Shdr& names, std::uint64_t offset) {
  read_at<char>(file, names.sh_offset + offset);
  return file.c_str() + names.sh_offset + offset;
}

// Memory crosses between a plug-in and libassay, so both must use one allocator.
bool is_allocator(std::string_view name) {
  constexpr std::array kOperators{"_Znw", "_Zna", "_Zdl", "_Zda"};
  constexpr std::array kFunctions{"malloc",   "calloc",        "realloc",       "free",
                                  "memalign", "aligned_alloc", "posix_memalign"};
  return std::ranges::count(kOperators, name.substr(0, 4)) + std::ranges::count(kFunctions, name) >
         0;
}

void bind_symbols(std::string& file, const Elf64_Shdr& table, const Elf64_Shdr& names,
                  Imports& imports) {
  for (std::uint64_t at = 0; at < table.sh_size; at += sizeof(Elf64_Sym)) {
    auto symbol = read_at<Elf64_Sym>(file, table.sh_offset + at);
    const std::string name = name_at(file, names, symbol.st_name);
    if (ELF64_ST_BIND(symbol.st_info) == STB_LOCAL || is_allocator(name)) continue;
    if (symbol.st_shndx == SHN_UNDEF) {
      imports.symbols.push_back(name);
      continue;
    }
    if (ELF64_ST_BIND(symbol.st_info) == STB_GNU_UNIQUE) {
      imports.statics.push_back(name);
      symbol.st_info = ELF64_ST_INFO(STB_WEAK, ELF64_ST_TYPE(symbol.st_info));
    }
    if (ELF64_ST_VISIBILITY(symbol.st_other) == STV_DEFAULT) symbol.st_other |= STV_PROTECTED;
    std::memcpy(file.data() + table.sh_offset + at, &symbol, sizeof symbol);
  }
}

void read_needs(const std::string& file, const Elf64_Shdr& table, const Elf64_Shdr& names,
                Imports& imports) {
  for (std::uint64_t at = 0; at < table.sh_size; at += sizeof(Elf64_Dyn)) {
    const auto entry = read_at<Elf64_Dyn>(file, table.sh_offset + at);
    if (entry.d_tag == DT_NEEDED)
      imports.libraries.push_back(name_at(file, names, entry.d_un.d_val));
    if (entry.d_tag == DT_RUNPATH || entry.d_tag == DT_RPATH)
      imports.search_path = name_at(file, names, entry.d_un.d_val);
  }
}

}  // namespace

Imports bind_to_itself(std::string& library) {
  if (!library.starts_with(ELFMAG) || read_at<Elf64_Ehdr>(library, 0).e_type != ET_DYN ||
      library[EI_CLASS] != ELFCLASS64) {
    throw InputError("it is neither a source file (.cu, .cpp, .py) nor a 64-bit shared library");
  }
  const auto header = read_at<Elf64_Ehdr>(library, 0);
  if (header.e_shnum == 0) throw InputError("it has no section headers; strip it less");
  const auto section = [&](std::uint64_t index) {
    return read_at<Elf64_Shdr>(library, header.e_shoff + index * sizeof(Elf64_Shdr));
  };
  Imports imports;
  for (std::uint64_t i = 0; i < header.e_shnum; ++i) {
    const Elf64_Shdr table = section(i);
    if (table.sh_type == SHT_DYNSYM) bind_symbols(library, table, section(table.sh_link), imports);
    if (table.sh_type == SHT_DYNAMIC) read_needs(library, table, section(table.sh_link), imports);
  }
  return imports;
}

}  // namespace assay
