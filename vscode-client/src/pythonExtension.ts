// Microsoft's Python extension, which is optional.

import type { PythonExtension } from "@vscode/python-extension";
import * as vscode from "vscode";

export class PythonSelection {
  private api: PythonExtension | undefined;

  constructor(
    private readonly log: vscode.LogOutputChannel,
    private readonly onChange: () => void,
    private readonly subscriptions: vscode.ExtensionContext["subscriptions"],
  ) {}

  /** The interpreter selected for a folder. Looking for it may run it, so an untrusted workspace has none. */
  async interpreter(folder: vscode.Uri | undefined): Promise<string | undefined> {
    if (!vscode.workspace.isTrusted) {
      return undefined;
    }
    try {
      const environments = (await this.connect())?.environments;
      const environment = await environments?.resolveEnvironment(environments.getActiveEnvironmentPath(folder));
      return environment?.executable.uri?.fsPath;
    } catch (error) {
      this.log.warn(`The Python extension gave no interpreter: ${String(error)}`);
      return undefined;
    }
  }

  private async connect(): Promise<PythonExtension | undefined> {
    const api = await vscode.extensions.getExtension<PythonExtension | undefined>("ms-python.python")?.activate();
    if (api && api !== this.api) {
      this.subscriptions.push(api.environments.onDidChangeActiveEnvironmentPath(this.onChange));
      this.api = api;
    }
    return api;
  }
}
