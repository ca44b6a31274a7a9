// The command that starts the bundled server.

import { execFile } from "node:child_process";
import * as path from "node:path";
import { promisify } from "node:util";

export interface Command {
  command: string;
  args: string[];
  options: { cwd: string };
}

const PROBE_TIMEOUT_MS = 60_000;

/** The command for the first interpreter that can run the bundle. `log` hears why the others cannot. */
export async function serverCommand(
  interpreters: string[],
  extensionFolder: string,
  log: (line: string) => void,
): Promise<Command | undefined> {
  const args = ["-I", "-S", path.join(extensionFolder, "launch.py")];
  // Not the workspace: version managers' shims choose what to run from files in the working folder.
  const options = { cwd: extensionFolder };
  for (const command of interpreters) {
    try {
      await promisify(execFile)(command, [...args, "--probe"], { ...options, timeout: PROBE_TIMEOUT_MS });
      return { command, args, options };
    } catch (error) {
      const { stderr, message } = error as Error & { stderr?: string };
      log(`Passed over ${command}: ${stderr?.trim() || message}`);
    }
  }
  return undefined;
}
