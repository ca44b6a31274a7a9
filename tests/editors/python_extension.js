// Stands in for Microsoft's Python extension, with the part of its API that tells the selected interpreter.

const vscode = require("vscode");

exports.activate = () => {
  const changed = new vscode.EventEmitter();
  let path = vscode.workspace.getConfiguration().get("standIn.interpreters")[0];
  vscode.commands.registerCommand("standIn.next", () => {
    path = vscode.workspace.getConfiguration().get("standIn.interpreters")[1];
    changed.fire({ id: path, path, resource: undefined });
  });
  return {
    environments: {
      getActiveEnvironmentPath: () => ({ id: path, path }),
      resolveEnvironment: async (selected) => ({ executable: { uri: vscode.Uri.file(selected.path) } }),
      onDidChangeActiveEnvironmentPath: changed.event,
    },
  };
};
