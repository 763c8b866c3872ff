//! Turns the declaration of a kernel into machine code, which is kept on disk for later runs.

use std::{
    env, fs,
    io::{self, Write},
    path::{Path, PathBuf},
    sync::LazyLock,
};

use arrax_base::Result;
use sha1_smol::{DIGEST_LENGTH, Sha1};

use crate::api::nvrtc;

macro_rules! headers {
    ($($name:literal)+) => { &[$(($name, include_str!(concat!("cuda/", $name)))),+] };
}

const HEADERS: &[(&str, &str)] = headers!(
    "arrax.cuh" "types.cuh" "complex.cuh" "special.cuh" "functions.cuh" "space.cuh" "map.cuh"
    "reduce.cuh" "pipeline.cuh" "scan.cuh" "index.cuh" "sort.cuh" "random.cuh" "window.cuh"
);

/// The code of a kernel called `run`. `declaration` defines its one parameter, the type `Kernel`,
/// which the compiler checks to have as many `words` as the caller will pass.
pub(crate) fn machine_code(declaration: &str, words: usize, architecture: i32) -> Result<Vec<u8>> {
    static HEADER_DIGEST: LazyLock<Sha1> = LazyLock::new(|| Sha1::from(format!("{HEADERS:?}")));
    let source = format!(
        "#include \"arrax.cuh\"\n{declaration}\n\
         static_assert(sizeof(Kernel) == 8 * {words});\n\
         extern \"C\" __global__ void __launch_bounds__(THREADS)\n\
         run(const __grid_constant__ Kernel kernel) {{ kernel.run(); }}\n"
    );
    let target = format!("--gpu-architecture=sm_{architecture}");
    // Without contraction, arithmetic rounds as NumPy's does.
    let options = [&target, "--std=c++17", "--device-as-default-execution-space", "--fmad=false"];
    let compiler = nvrtc::get()?;

    let mut key = HEADER_DIGEST.clone();
    key.update(format!("{:?} {options:?} {source}", compiler.version()?).as_bytes());
    let path = cache_folder().map(|folder| folder.join(key.digest().to_string()));
    if let Some(code) = path.as_deref().and_then(read) {
        return Ok(code);
    }
    let code = compiler.compile(&source, HEADERS, &options)?;
    // A cache that cannot be written to only costs time.
    _ = path.map(|path| write(&path, &code));
    Ok(code)
}

fn cache_folder() -> Option<PathBuf> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let caches = || variable("XDG_CACHE_HOME").or_else(|| Some(env::home_dir()?.join(".cache")));
    Some(variable("ARRAX_CACHE_DIR").or_else(|| Some(caches()?.join("arrax")))?.join("kernels"))
}

/// The driver trusts the code that it is given, so each file ends with a digest of it.
fn read(path: &Path) -> Option<Vec<u8>> {
    let mut code = fs::read(path).ok()?;
    let digest = code.split_off(code.len().checked_sub(DIGEST_LENGTH)?);
    (Sha1::from(&code).digest().bytes()[..] == digest).then_some(code)
}

fn write(path: &Path, code: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(code)?;
    file.write_all(&Sha1::from(code).digest().bytes())?;
    file.persist(path)?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use arrax_base::kernel::{Binary, Unary};

    #[test]
    fn every_scalar_function_has_a_row() {
        let rows = include_str!("cuda/functions.cuh");
        let unary = Unary::ALL.iter().map(|function| format!("ARY({function:?},"));
        let binary = Binary::ALL.iter().map(|function| format!("BINARY({function:?},"));
        assert_eq!(unary.chain(binary).find(|row| !rows.contains(row)), None);
    }
}
