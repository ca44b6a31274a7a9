// Builds the VSIX for one platform, with the server and its dependencies inside.
// Usage: npm run package -- [TARGET] [OUTPUT]. The PYTHON variable names a Python 3.11+ that has pip.

import { execFileSync } from "node:child_process";
import { cpSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import process from "node:process";

import { createVSIX } from "@vscode/vsce";
import { build } from "esbuild";

const PYTHON_VERSIONS = ["3.11", "3.12", "3.13", "3.14"];
const WHEEL_PLATFORMS = {
  "linux-x64": ["manylinux_2_28_x86_64", "manylinux2014_x86_64"],
  "linux-arm64": ["manylinux_2_28_aarch64", "manylinux2014_aarch64"],
  "darwin-arm64": ["macosx_12_0_arm64"],
  "win32-x64": ["win_amd64"],
};
// Scripts and a record that name the builder's folders, libcst's tests, and jedi's type stubs beyond the standard library's.
const UNUSED = new Set(["bin", "direct_url.json", "tests", "stubs", "django-stubs"]);

const target = process.argv[2] ?? `${process.platform}-${process.arch}`;
if (!Object.hasOwn(WHEEL_PLATFORMS, target)) {
  process.stderr.write(`Unknown target ${target}. Choose from: ${Object.keys(WHEEL_PLATFORMS).join(", ")}\n`);
  process.exit(2);
}
const output = resolve(process.argv[3] ?? `tensortrail-${target}.vsix`);
const python = process.env.PYTHON ?? (process.platform === "win32" ? "python" : "python3");
const scratch = mkdtempSync(join(tmpdir(), "tensortrail-vsix-"));
const stage = join(scratch, "extension");
const bundle = join(stage, "dist", "server");

/** Adds the requirements' wheels for one Python version to the bundle, and returns pip's account of them. */
function addWheels(version, requirements) {
  const [folder, report] = [join(scratch, version), join(scratch, `${version}.json`)];
  const platforms = WHEEL_PLATFORMS[target].flatMap((platform) => ["--platform", platform]);
  const options = ["--quiet", "--no-compile", "--only-binary", ":all:", "--python-version", version, ...platforms];
  execFileSync(python, ["-m", "pip", "install", ...options, "--target", folder, "--report", report, ...requirements], {
    stdio: "inherit",
  });
  cpSync(folder, bundle, { recursive: true, filter: (file) => !UNUSED.has(basename(file)) });
  return JSON.parse(readFileSync(report, "utf8")).install;
}

function addServer() {
  const [oldest, ...newer] = PYTHON_VERSIONS;
  const installed = addWheels(oldest, [resolve("..")]);
  // Native files carry their Python version in their names, so one folder serves every version.
  const native = installed
    .filter(({ download_info: { url } }) => url.endsWith(".whl") && !url.endsWith("-none-any.whl"))
    .map(({ metadata }) => `${metadata.name}==${metadata.version}`);
  for (const version of newer) {
    addWheels(version, ["--no-deps", ...native]);
  }
  return installed.find(({ requested }) => requested).metadata.version;
}

try {
  const version = addServer();
  const manifest = JSON.parse(readFileSync("package.json", "utf8"));
  if (manifest.version !== version) {
    throw new Error(`package.json has version ${manifest.version}, but the server has ${version}`);
  }
  for (const file of ["package.json", "launch.py", "README.md"]) {
    cpSync(file, join(stage, file));
  }
  await build({
    entryPoints: ["src/extension.ts"],
    outfile: join(stage, manifest.main),
    bundle: true,
    platform: "node",
    target: "node20",
    external: ["vscode"],
  });
  await createVSIX({
    cwd: stage,
    packagePath: output,
    target,
    dependencies: false,
    allowMissingRepository: true,
    skipLicense: true,
  });
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
