import assert from "node:assert/strict";
import { test } from "node:test";

import { candidates, expand, type Machine, type Workspace } from "../src/interpreters";

/** A machine that holds `files`, and `links` that point elsewhere. */
function machine(searchPath: string, files: string[], links: Record<string, string> = {}): Machine {
  const windows = searchPath.includes("\\");
  return {
    windows,
    home: windows ? "C:\\Users\\me" : "/home/me",
    searchPath,
    realPath: (file) => links[file] ?? (files.includes(file) ? file : undefined),
  };
}

function workspace(changes: Partial<Workspace>): Workspace {
  return { trusted: true, folders: ["/work/app"], configured: "", selected: [], ...changes };
}

const VENV = "/work/app/.venv/bin/python";

test("the selected interpreter comes before PATH", () => {
  const linux = machine("/usr/bin", ["/usr/bin/python3", "/usr/bin/python3.12", VENV]);
  assert.deepEqual(candidates(linux, workspace({ selected: [VENV] })), [
    VENV,
    "/usr/bin/python3",
    "/usr/bin/python3.12",
  ]);
});

test("a configured interpreter stands alone, even when it is missing", () => {
  const linux = machine("/usr/bin", ["/usr/bin/python3", "/usr/bin/python3.12"]);
  assert.deepEqual(candidates(linux, workspace({ configured: "python3.12" })), ["/usr/bin/python3.12"]);
  assert.deepEqual(candidates(linux, workspace({ configured: "/opt/missing/python" })), []);
});

test("relative and empty PATH entries are never searched", () => {
  assert.deepEqual(candidates(machine(":.:bin", ["python3", "bin/python3"]), workspace({})), []);
});

test("an untrusted workspace gets neither the selected interpreter nor its own on PATH", () => {
  const linux = machine("/work/app/.venv/bin:/work/app2:/usr/bin", ["/opt/python", "/work/app2/python"], {
    [VENV]: "/usr/bin/python3.12",
  });
  assert.deepEqual(candidates(linux, workspace({ trusted: false, selected: ["/opt/python"] })), ["/work/app2/python"]);
});

test("an untrusted workspace is recognised through links", () => {
  const linux = machine("/usr/bin:/linked", [], {
    "/work/app": "/disk/app",
    "/usr/bin/python3": "/disk/app/python",
    "/linked": "/disk/app/.venv/bin",
    "/linked/python": "/opt/python",
  });
  assert.deepEqual(candidates(linux, workspace({ trusted: false })), []);
  assert.deepEqual(candidates(linux, workspace({})), ["/usr/bin/python3", "/linked/python"]);
});

test("a user's relative setting cannot reach into an untrusted workspace", () => {
  const linux = machine("", [VENV]);
  assert.deepEqual(candidates(linux, workspace({ configured: ".venv/bin/python" })), [VENV]);
  assert.deepEqual(candidates(linux, workspace({ configured: ".venv/bin/python", trusted: false })), []);
});

test("a folder whose name starts with two dots is inside the workspace", () => {
  assert.deepEqual(candidates(machine("/work/app/..bin", ["/work/app/..bin/python"]), workspace({ trusted: false })), []);
});

test("Windows searches quoted PATH entries for executables and the launcher", () => {
  const files = ["C:\\Program Files\\Python312\\python.exe", "C:\\Windows\\py.exe"];
  const windows = machine('"C:\\Program Files\\Python312";C:\\Windows;.', files);
  assert.deepEqual(candidates(windows, workspace({ folders: [] })), files);
  assert.deepEqual(candidates(windows, workspace({ folders: [], configured: "py" })), ["C:\\Windows\\py.exe"]);
});

test("Windows ignores case, and tells drives and shares apart, in an untrusted workspace", () => {
  const folders = ["C:\\Work\\App\\.venv\\Scripts", "D:\\work\\app", "\\\\nas\\code\\app\\bin", "\\\\nas\\tools\\bin"];
  const windows = machine(
    folders.join(";"),
    folders.map((folder) => `${folder}\\python.exe`),
  );
  assert.deepEqual(candidates(windows, workspace({ trusted: false, folders: ["c:\\work\\app", "\\\\nas\\code\\app"] })), [
    "D:\\work\\app\\python.exe",
    "\\\\nas\\tools\\bin\\python.exe",
  ]);
});

test("settings may start from the home folder or the workspace", () => {
  const [linux, windows] = [machine("", []), machine("C:\\", [])];
  assert.equal(expand(linux, "~/envs/a", "/work/app"), "/home/me/envs/a");
  assert.equal(expand(linux, "${workspaceFolder}/.venv", "/work/$&"), "/work/$&/.venv");
  assert.equal(expand(windows, "~\\envs\\a", undefined), "C:\\Users\\me\\envs\\a");
  assert.equal(expand(windows, ".venv/Scripts/python.exe", "c:\\my app"), "c:\\my app\\.venv\\Scripts\\python.exe");
  assert.equal(expand(windows, "D:/envs/a", "c:\\app"), "D:\\envs\\a");
});
