#include "request.hpp"

#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>
#include <stdexcept>

#include "support/shell_words.hpp"

namespace fencepost::wrapper {
namespace {

// As for the compilers, @name is an ordinary argument if there is no such file.
words with_response_files(const words& given, int depth = 0) {
  constexpr int deepest = 32;
  words all;
  for (const std::string& each : given) {
    std::ifstream file;
    if (each.starts_with('@')) file.open(each.substr(1));
    if (!file.is_open()) {
      all.push_back(each);
      continue;
    }
    if (depth == deepest) throw std::runtime_error(each + " includes itself");
    std::ostringstream text;
    text << file.rdbuf();
    try {
      append(all, with_response_files(detail::split_shell_words(text.str()), depth + 1));
    } catch (const std::invalid_argument& error) {
      throw std::runtime_error(each + ' ' + error.what());
    }
  }
  return all;
}

bool takes_value(std::string_view option) {
  static const words options = split(
      "-o -x -I -L -l -D -U -u -e -z -T -B -A -MF -MT -MQ -MJ -include -include-pch -imacros "
      "-isystem -iquote -idirafter -iprefix -iwithprefix -iwithprefixbefore -isysroot -imultilib "
      "-cxx-isystem -ivfsoverlay -Xlinker -Xassembler -Xpreprocessor -Xclang -mllvm -target -arch "
      "-specs -wrapper -aux-info -dumpbase -dumpbase-ext -dumpdir -rpath --param --sysroot "
      "--output --config --serialize-diagnostics -resource-dir",
      ' ');
  return std::ranges::find(options, option) != options.end();
}

// Others need no removing, because ours come later.
bool undoes_our_flags(std::string_view option) {
  return is_one_of(option, {"-s",
                            "-p",
                            "-pg",
                            "--coverage",
                            "-coverage",
                            "-fprofile-arcs",
                            "-ftest-coverage",
                            "-fcoverage-mapping",
                            "-gtoggle",
                            "-static-libstdc++",
                            "-static-libgcc",
                            "-static-libtsan",
                            "-static-libsan",
                            "-shared-libsan",
                            "-ltsan",
                            "-momit-leaf-frame-pointer",
                            "-fno-asynchronous-unwind-tables",
                            "-fwhole-program",
                            "-fwhole-program-vtables",
                            "-fvirtual-function-elimination"}) ||
         starts_with_one_of(
             option, {"-flto", "-gsplit-dwarf", "-fsanitize", "-fno-sanitize", "-fprofile-generate",
                      "-fprofile-instr-generate", "-D_FORTIFY_SOURCE"});
}

// Drops what would strip the line tables or hide the hooks. A library cannot be required to define
// all that it uses, because its hooks are the program's.
class linker_filter {
 public:
  explicit linker_filter(product made) : is_program_(made == product::program) {}

  words kept(const std::string& option) {
    if (std::exchange(skips_value_, false)) return {};
    if (std::exchange(follows_z_, false)) return option == "defs" ? words{} : words{"-z", option};
    follows_z_ = option == "-z";
    const std::string_view name = std::string_view(option).substr(option.starts_with("--") ? 1 : 0);
    if (is_program_ && starts_with_one_of(name, {"-exclude-libs", "-version-script"})) {
      skips_value_ = name.find('=') == name.npos;
      return {};
    }
    const bool dropped = is_one_of(name, {"-z", "-s", "-S", "-strip-all", "-strip-debug",
                                          "-no-undefined", "-zdefs", "-gc-sections"}) ||
                         name.starts_with("-icf=") ||
                         (!is_program_ && name == "-no-allow-shlib-undefined");
    return dropped ? words{} : words{option};
  }

 private:
  bool is_program_;
  bool follows_z_ = false;
  bool skips_value_ = false;
};

void refuse_other_sanitizers(const words& arguments) {
  std::set<std::string> wanted;
  for (const std::string& each : arguments) {
    if (!starts_with_one_of(each, {"-fsanitize=", "-fno-sanitize="})) continue;
    for (const std::string& name : split(each.substr(each.find('=') + 1), ',')) {
      if (each.starts_with("-fsanitize")) {
        wanted.insert(name);
      } else if (name == "all") {
        wanted.clear();
      } else {
        wanted.erase(name);
      }
    }
  }
  wanted.erase("thread");
  if (wanted.empty()) return;
  throw std::runtime_error("-fsanitize=" + *wanted.begin() +
                           " cannot be used with Fencepost, which takes the place of a sanitizer's "
                           "runtime. Remove that flag; only -fsanitize=thread may stay");
}

product product_of(const words& arguments) {
  product made = product::program;
  for (std::size_t at = 0; at < arguments.size(); at += takes_value(arguments[at]) ? 2 : 1) {
    const std::string& each = arguments[at];
    if (is_one_of(each, {"-shared", "--shared"})) made = std::max(made, product::shared_library);
    if (is_one_of(each, {"-r", "-Wl,-r", "-Wl,--relocatable"})) {
      made = std::max(made, product::joined_object);
    }
    if (is_one_of(each, {"-c", "-S", "-fsyntax-only", "--precompile"})) {
      made = std::max(made, product::object);
    }
    if (is_one_of(each, {"-E", "-M", "-MM"})) made = product::preprocessed;
  }
  return made;
}

enum class input : std::uint8_t { source, header, assembly, for_linker };

input kind_of(const std::string& file, std::string_view language) {
  if (language.starts_with("assembler")) return input::assembly;
  if (language.ends_with("-header")) return input::header;
  if (language != "none" || file == "-") return input::source;
  const std::string suffix = std::filesystem::path(file).extension();
  if (is_one_of(suffix, {".s", ".S", ".sx"})) return input::assembly;
  if (is_one_of(suffix, {".h", ".hh", ".hp", ".hpp", ".hxx", ".h++", ".H", ".tcc"})) {
    return input::header;
  }
  return is_one_of(suffix,
                   {".c", ".i", ".cc", ".cp", ".cpp", ".cxx", ".c++", ".C", ".CPP", ".ii", ".cppm"})
             ? input::source
             : input::for_linker;
}

}  // namespace

request::request(const words& given) {
  const words all = with_response_files(given);
  refuse_other_sanitizers(all);
  makes = product_of(all);
  linker_filter linker(makes);
  const auto pass_to_linker = [&](const std::string& option) {
    for (const std::string& kept : linker.kept(option)) append(arguments, {"-Xlinker", kept});
  };
  std::string language = "none";
  bool has_only_headers = true;
  for (std::size_t at = 0; at < all.size(); ++at) {
    const std::string& each = all[at];
    const bool has_value = takes_value(each) && at + 1 < all.size();
    const std::string value =
        has_value ? all[++at] : each.substr(std::min<std::size_t>(each.size(), 2));
    if (undoes_our_flags(each)) continue;
    if (each.starts_with("-Wp,") && each.find("-D_FORTIFY_SOURCE") != each.npos) continue;
    if (each.starts_with("-Wl,") && each != "-Wl,-r") {
      for (const std::string& option : split(each.substr(4), ',')) pass_to_linker(option);
      continue;
    }
    if (has_value && is_one_of(each, {"-Xlinker", "-z"})) {
      if (each == "-z") pass_to_linker(each);
      pass_to_linker(value);
      continue;
    }
    if (is_one_of(each, {"-static", "--static", "-static-pie"}) && makes == product::program) {
      throw std::runtime_error(each +
                               " cannot be used with Fencepost, which has to stand between a "
                               "program and the shared C library. Remove that flag");
    }
    arguments.push_back(each);
    if (has_value) arguments.push_back(value);
    if (each.starts_with("-x")) language = value;
    if (each.starts_with("-o")) output = value;
    if (each.starts_with("-l")) has_input = true;
    if (each.starts_with('-') && each != "-") continue;
    const input kind = kind_of(each, language);
    has_input = true;
    has_sources = has_sources || kind == input::source || kind == input::header;
    has_only_headers = has_only_headers && kind == input::header;
    if (kind == input::for_linker) object_files.push_back(each);
  }
  // That makes a precompiled header, even without -c.
  if (has_sources && has_only_headers) makes = std::max(makes, product::object);
}

}  // namespace fencepost::wrapper
