// A stand-in for NVRTC, which builds the same source for the host with `compile.sh`.
//
// Under FOLDER, each set of headers has a folder, in which each source is kept beside its library.

#include <nvrtc.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>
#include <string>

namespace fs = std::filesystem;

struct _nvrtcProgram {
    std::string source;
    std::map<std::string, std::string> files;
    std::string log, code;
};

static std::string digest(const std::string& text) { return std::to_string(std::hash<std::string>()(text)); }

// Other processes may be writing the same text.
static void write(const fs::path& path, const std::string& text) {
    if (fs::exists(path)) return;
    std::string draft = path.string() + "." + std::to_string(gettid());
    std::ofstream(draft) << text;
    fs::rename(draft, path);
}

extern "C" {

nvrtcResult nvrtcVersion(int* major, int* minor) { return *major = 13, *minor = 0, NVRTC_SUCCESS; }
const char* nvrtcGetErrorString(nvrtcResult) { return "the host's compiler failed"; }

nvrtcResult nvrtcCreateProgram(nvrtcProgram* program, const char* source, const char*, int count, const char* const* texts, const char* const* names) {
    *program = new _nvrtcProgram{source};
    for (int at = 0; at < count; at++) (*program)->files[names[at]] = texts[at];
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram program, int count, const char* const* options) {
    for (int at = 0; at < count; at++) program->files["options"] += options[at] + std::string("\n");
    std::string everything;
    for (auto& [name, text] : program->files) everything += name + text;
    fs::path folder = fs::path(FOLDER) / digest(everything), kernel = folder / digest(program->source);
    fs::create_directories(folder);
    for (auto& [name, text] : program->files) write(folder / name, text);
    write(kernel.string() + ".cu", program->source);

    FILE* compiler = popen(("'" SCRIPT "' '" + kernel.string() + "' 2>&1").c_str(), "r");
    for (char line[4096]; fgets(line, sizeof line, compiler);) program->log += line;
    program->code = kernel.string() + ".so";
    return pclose(compiler) == 0 ? NVRTC_SUCCESS : NVRTC_ERROR_COMPILATION;
}

nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram program, size_t* size) { return *size = program->log.size() + 1, NVRTC_SUCCESS; }
nvrtcResult nvrtcGetProgramLog(nvrtcProgram program, char* log) { return strcpy(log, program->log.c_str()), NVRTC_SUCCESS; }
nvrtcResult nvrtcGetCUBINSize(nvrtcProgram program, size_t* size) { return *size = program->code.size() + 1, NVRTC_SUCCESS; }
nvrtcResult nvrtcGetCUBIN(nvrtcProgram program, char* code) { return strcpy(code, program->code.c_str()), NVRTC_SUCCESS; }
nvrtcResult nvrtcDestroyProgram(nvrtcProgram* program) { return delete *program, *program = nullptr, NVRTC_SUCCESS; }

}
