// The language server's life: find a Python, start, pass settings on, stop.

import * as vscode from "vscode";
import { DidChangeConfigurationNotification, LanguageClient } from "vscode-languageclient/node";

import { candidates, expand } from "./interpreters";
import { type Command, serverCommand } from "./launch";
import { thisMachine } from "./machine";
import { PythonSelection } from "./pythonExtension";

export class Server {
  private client: LanguageClient | undefined;
  private lastChange = Promise.resolve();
  private readonly selection: PythonSelection;

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly log: vscode.LogOutputChannel,
  ) {
    this.selection = new PythonSelection(log, () => void this.settingsChanged(), context.subscriptions);
  }

  restart(): Promise<void> {
    return this.inTurn(async () => {
      await this.stopClient();
      await this.startClient();
    });
  }

  stop(): Promise<void> {
    return this.inTurn(() => this.stopClient());
  }

  /** A running server asks for its settings again. Without one, the change may be what it lacked. */
  settingsChanged(): Promise<void> {
    return this.inTurn(async () => {
      await (this.client?.sendNotification(DidChangeConfigurationNotification.type, { settings: null }) ??
        this.startClient());
    });
  }

  private inTurn(change: () => Promise<void>): Promise<void> {
    this.lastChange = this.lastChange.then(change).catch((error: unknown) => {
      this.log.error(String(error));
    });
    return this.lastChange;
  }

  private async stopClient(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    await client?.dispose().catch((error: unknown) => {
      this.log.warn(`The server did not stop cleanly: ${String(error)}`);
    });
  }

  private async startClient(): Promise<void> {
    const command = await this.findCommand();
    if (!command) {
      return;
    }
    this.log.info(`Starting the server on ${command.command}`);
    const client = new LanguageClient("tensortrail", "tensortrail", command, {
      documentSelector: ["file", "untitled", "vscode-notebook-cell"].map((scheme) => ({ scheme, language: "python" })),
      outputChannel: this.log,
      middleware: {
        workspace: { configuration: ({ items }) => Promise.all(items.map((item) => this.settings(item.scopeUri))) },
      },
    });
    await client.start();
    this.client = client;
  }

  private async findCommand(): Promise<Command | undefined> {
    const folders = vscode.workspace.workspaceFolders?.map((folder) => folder.uri) ?? [];
    const configured = vscode.workspace.getConfiguration("tensortrail").get<string>("serverPython", "");
    const selected = configured ? undefined : await this.selection.interpreter(folders[0]);
    const interpreters = candidates(thisMachine, {
      trusted: vscode.workspace.isTrusted,
      folders: folders.map((folder) => folder.fsPath),
      configured,
      selected: selected ? [selected] : [],
    });
    const command = await serverCommand(interpreters, this.context.extensionPath, (line) => {
      this.log.info(line);
    });
    if (!command) {
      void this.explainMissingPython(Boolean(configured));
    }
    return command;
  }

  private async explainMissingPython(configured: boolean): Promise<void> {
    const needed = `Python 3.11 to 3.14${vscode.workspace.isTrusted ? "" : " outside this untrusted workspace"}`;
    const message = configured
      ? `tensortrail needs ${needed}, and the setting tensortrail.serverPython does not name one.`
      : `tensortrail needs ${needed}, and found none. Install one, or name it in the setting tensortrail.serverPython.`;
    this.log.error(message);
    const choice = await vscode.window.showErrorMessage(message, "Open Setting", "Show Log");
    if (choice === "Open Setting") {
      await vscode.commands.executeCommand("workbench.action.openSettings", "tensortrail.serverPython");
    } else if (choice === "Show Log") {
      this.log.show();
    }
  }

  private async settings(scopeUri: string | undefined): Promise<Record<string, string | boolean | null>> {
    const folder = scopeUri ? vscode.Uri.parse(scopeUri) : undefined;
    const settings = vscode.workspace.getConfiguration("tensortrail", folder);
    const named = settings.get<string>("python", "");
    const python = named ? expand(thisMachine, named, folder?.fsPath) : await this.selection.interpreter(folder);
    return {
      python: python ?? null,
      inlayHints: settings.get("inlayHints", true),
      scanWorkspace: settings.get("scanWorkspace", true),
    };
  }
}
