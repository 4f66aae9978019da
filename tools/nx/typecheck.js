import { relative } from 'node:path';
import ts from 'typescript';
import { executorOf } from './executor.js';

const FORMAT = {
  getCanonicalFileName: (name) => name,
  getCurrentDirectory: ts.sys.getCurrentDirectory,
  getNewLine: () => '\n',
};

/** What `tsc -p CONFIG` would say about these files. What they import is read, but not checked. */
function diagnose(config, files) {
  const { fileNames, options, errors } = ts.getParsedCommandLineOfConfigFile(
    config,
    {},
    {
      ...ts.sys,
      onUnRecoverableConfigFileDiagnostic(error) {
        throw new Error(ts.formatDiagnostic(error, FORMAT));
      },
    },
  );
  const checked = fileNames.filter((name) => files.has(relative('.', name)));
  if (checked.length === 0) return errors;
  // Nothing imports a declaration file, yet any file may need it.
  const declarations = fileNames.filter((name) => name.endsWith('.d.ts'));
  const program = ts.createProgram([...checked, ...declarations], options);
  return [
    ...errors,
    ...program.getOptionsDiagnostics(),
    ...program.getGlobalDiagnostics(),
    ...checked
      .map((name) => program.getSourceFile(name))
      .flatMap((file) => [
        ...program.getSyntacticDiagnostics(file),
        ...program.getSemanticDiagnostics(file),
      ]),
  ];
}

export const { one, batch } = executorOf((tasks) => {
  const files = tasks.flatMap((task) => task.files);
  // A folder has a tsconfig.json of its own when its code runs elsewhere, such as in a browser.
  const configs = [
    'tsconfig.source.json',
    ...files.filter((file) => file.endsWith('/tsconfig.json')),
  ];
  return configs
    .flatMap((config) => diagnose(config, new Set(files)))
    .map((diagnostic) => ({
      file: diagnostic.file && relative('.', diagnostic.file.fileName),
      message: ts.formatDiagnostic(diagnostic, FORMAT).trimEnd(),
    }));
});
