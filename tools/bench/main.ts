const args = process.argv.slice(2);

// The baseline is a process of its own, and must not carry the rest of the benchmark.
if (args[0] === '--be-the-baseline') {
  await (await import('./baseline.ts')).runBaseline(args.slice(1));
} else {
  // Exiting is what stops the servers and removes their folders.
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));
  process.exit(await (await import('./run.ts')).runSections(args));
}

export {};
