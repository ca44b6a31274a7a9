// Which Python may run the server. Knows nothing of VS Code, so that every platform's paths can be tested anywhere.

import * as path from "node:path";

export interface Machine {
  windows: boolean;
  home: string;
  /** The PATH variable. */
  searchPath: string;
  /** The path without symbolic links, or undefined if nothing is there. */
  realPath(file: string): string | undefined;
}

export interface Workspace {
  trusted: boolean;
  folders: string[];
  /** The `tensortrail.serverPython` setting. */
  configured: string;
  /** What the Python extension selected. */
  selected: string[];
}

const VERSIONED_NAMES = ["python3.14", "python3.13", "python3.12", "python3.11"];

/** Interpreters that exist and may be run, best first. A configured one stands alone, so that a mistake shows. */
export function candidates(machine: Machine, workspace: Workspace): string[] {
  const named = workspace.configured
    ? configured(machine, workspace)
    : [...(workspace.trusted ? workspace.selected : []), ...onSearchPath(machine, usualNames(machine))];
  const existing = [...new Set(named)].filter((file) => machine.realPath(file) !== undefined);
  return workspace.trusted ? existing : existing.filter((file) => !inWorkspace(machine, workspace, file));
}

/** A path from the settings, with `~` and `${workspaceFolder}` filled in. A relative one starts at `folder`. */
export function expand(machine: Machine, setting: string, folder: string | undefined): string {
  const paths = pathsOf(machine);
  const filled = setting
    .replace(/^~(?=$|[\\/])/, () => machine.home)
    .replaceAll("${workspaceFolder}", (variable) => folder ?? variable);
  return paths.isAbsolute(filled) ? paths.normalize(filled) : paths.join(folder ?? machine.home, filled);
}

function configured(machine: Machine, { configured: setting, folders }: Workspace): string[] {
  if (/[\\/]/.test(setting)) {
    return [expand(machine, setting, folders[0])];
  }
  return onSearchPath(machine, [machine.windows && !/\.exe$/i.test(setting) ? `${setting}.exe` : setting]);
}

function usualNames(machine: Machine): string[] {
  return machine.windows ? ["python.exe", "python3.exe", "py.exe"] : ["python3", "python", ...VERSIONED_NAMES];
}

function onSearchPath(machine: Machine, names: string[]): string[] {
  const paths = pathsOf(machine);
  return machine.searchPath
    .split(paths.delimiter)
    .map((folder) => folder.replace(/^"(.*)"$/, "$1"))
    .filter((folder) => paths.isAbsolute(folder))
    .flatMap((folder) => names.map((name) => paths.join(folder, name)));
}

function inWorkspace(machine: Machine, workspace: Workspace, file: string): boolean {
  const paths = pathsOf(machine);
  const spellings = (name: string) => [name, machine.realPath(name) ?? name];
  // A virtual environment's interpreter is a link out of the workspace, yet obeys the `pyvenv.cfg` beside it.
  const places = [...spellings(file), ...spellings(paths.dirname(file))];
  return workspace.folders.flatMap(spellings).some((folder) =>
    places.some((place) => {
      const relative = paths.relative(folder, place);
      return relative.split(paths.sep)[0] !== ".." && !paths.isAbsolute(relative);
    }),
  );
}

function pathsOf(machine: Machine): path.PlatformPath {
  return machine.windows ? path.win32 : path.posix;
}
