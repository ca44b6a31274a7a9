// The computer that the extension runs on.

import { realpathSync } from "node:fs";
import { homedir } from "node:os";

import type { Machine } from "./interpreters";

export const thisMachine: Machine = {
  windows: process.platform === "win32",
  home: homedir(),
  searchPath: process.env.PATH ?? "",
  realPath(file) {
    try {
      return realpathSync(file);
    } catch (error) {
      // The Microsoft Store's Python is an alias that runs, but may not be followed.
      return (error as NodeJS.ErrnoException).code === "EACCES" && process.platform === "win32" ? file : undefined;
    }
  },
};
