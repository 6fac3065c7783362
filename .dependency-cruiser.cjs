// From the top down. A module may import from its own folder and from the layers below it.
const layers = [
  ['cli/'],
  ['(index|plugin|client|worker|testing|schedules)\\.ts', 'local/'],
  ['activities/'],
  ['recovery/', 'runs/'],
  ['load/'],
  ['sources/', 'ledger/'],
  ['postgres/', 'pipeline/'],
  ['windows/'],
  ['(protocol|errors|sum|text)\\.ts'],
];
const anyOf = (paths) => `^src/(${paths.join('|')})`;

const oneWay = layers.flatMap((layer, depth) =>
  layer.flatMap((own) => {
    const barred = [
      ...layers.slice(0, depth).flat(),
      ...layer.filter((other) => other !== own),
      'workflows/',
    ];
    return {
      name: 'imports-point-down',
      severity: 'error',
      from: { path: anyOf([own]) },
      to: { path: anyOf(barred) },
    };
  }),
);

module.exports = {
  forbidden: [
    ...oneWay,
    { name: 'no-cycles', severity: 'error', from: {}, to: { circular: true } },
    {
      name: 'workflows-import-only-the-sdk-and-protocol',
      severity: 'error',
      from: { path: '^src/workflows/' },
      to: { pathNot: ['^src/workflows/', '^src/protocol\\.ts', '@temporalio/(workflow|common)/'] },
    },
    {
      name: 'temporal-stays-at-the-top',
      severity: 'error',
      from: { path: anyOf(layers.slice(3).flat()) },
      to: { path: '@temporalio/' },
    },
  ],
  options: { doNotFollow: { path: 'node_modules' }, tsPreCompilationDeps: true },
};
