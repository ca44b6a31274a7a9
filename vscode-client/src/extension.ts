import * as vscode from "vscode";

import { Server } from "./server";

let server: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel("tensortrail", { log: true });
  const started = new Server(context, log);
  server = started;
  context.subscriptions.push(
    log,
    vscode.commands.registerCommand("tensortrail.restart", () => started.restart()),
    vscode.commands.registerCommand("tensortrail.showLog", () => {
      log.show();
    }),
    vscode.workspace.onDidGrantWorkspaceTrust(() => started.restart()),
    vscode.workspace.onDidChangeConfiguration(async (event) => {
      if (event.affectsConfiguration("tensortrail.serverPython")) {
        await started.restart();
      } else if (event.affectsConfiguration("tensortrail")) {
        await started.settingsChanged();
      }
    }),
  );
  void started.restart();
}

export async function deactivate(): Promise<void> {
  await server?.stop();
}
