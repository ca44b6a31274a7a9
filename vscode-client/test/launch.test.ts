import assert from "node:assert/strict";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";

import { serverCommand } from "../src/launch";

test("the first interpreter that passes the probe is chosen", { skip: process.platform === "win32" }, async (t) => {
  const folder = mkdtempSync(join(tmpdir(), "launch $test "));
  t.after(() => {
    rmSync(folder, { recursive: true });
  });
  const script = (name: string, body: string) => {
    writeFileSync(join(folder, name), `#!/bin/sh\n${body}\n`, { mode: 0o755 });
    return join(folder, name);
  };
  const [old, good] = [script("old", "echo too old >&2; exit 1"), script("good", 'test "$1 $2 $4" = "-I -S --probe"')];
  const log: string[] = [];

  assert.deepEqual(await serverCommand([old, good], folder, (line) => log.push(line)), {
    command: good,
    args: ["-I", "-S", join(folder, "launch.py")],
    options: { cwd: folder },
  });
  assert.deepEqual(log, [`Passed over ${old}: too old`]);
  assert.equal(await serverCommand([old, join(folder, "missing")], folder, () => undefined), undefined);
});
