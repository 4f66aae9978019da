const TSCONFIG = 'tsconfig.json';

/** A problem for each of these files that imports itself by way of others, even for types alone. */
export async function findCircles(files) {
  // Nx loads this file with require(), which cannot load dependency-cruiser.
  const { cruise } = await import('dependency-cruiser');
  const { default: readTsconfig } = await import('dependency-cruiser/config-utl/extract-ts-config');
  const { output } = await cruise(
    files,
    {
      validate: true,
      ruleSet: {
        forbidden: [{ name: 'no-circle', severity: 'error', from: {}, to: { circular: true } }],
        options: { tsConfig: { fileName: TSCONFIG } },
      },
      tsPreCompilationDeps: true,
      doNotFollow: { path: 'node_modules' },
    },
    {},
    { tsConfig: readTsconfig(TSCONFIG) },
  );
  return output.modules
    .filter(({ source }) => files.includes(source))
    .flatMap(({ source, dependencies }) =>
      dependencies
        .filter(({ circular }) => circular)
        .map(({ cycle }) => [source, ...cycle.map(({ name }) => name)].join(' -> '))
        .map((circle) => ({ file: source, message: `Import circle: ${circle}` })),
    );
}
