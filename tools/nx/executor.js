/* global console, process */
import { createProjectFileMapUsingProjectGraph } from '@nx/devkit';

/**
 * Makes an Nx executor that starts its tool once for all the projects that are not cached, while Nx
 * still caches each project's result. TypeScript and Kafka take too long to start for each project.
 *
 * `check` takes tasks, as `{ project, target, files }`, and gives problems, as `{ file, message }`.
 * A problem fails the task that has its file. One whose file no task has fails them all.
 */
export function executorOf(check) {
  async function run(targets, { root, projectGraph }) {
    process.chdir(root);
    const filesOf = await createProjectFileMapUsingProjectGraph(projectGraph);
    const tasks = targets.map(({ project, target }) => {
      return { project, target, files: filesOf[project].map(({ file }) => file) };
    });
    const problems = await check(tasks);
    const owned = new Set(tasks.flatMap(({ files }) => files));
    return tasks.map(({ files }) => {
      const own = problems.filter(({ file }) => files.includes(file) || !owned.has(file));
      const terminalOutput = own.map(({ message }) => `${message}\n`).join('');
      return { success: own.length === 0, terminalOutput };
    });
  }

  return {
    async batch(taskGraph, _options, _overrides, context) {
      const tasks = Object.values(taskGraph.tasks);
      const results = await run(
        tasks.map(({ target }) => target),
        context,
      );
      for (const { terminalOutput } of results) process.stdout.write(terminalOutput);
      return Object.fromEntries(tasks.map(({ id }, index) => [id, results[index]]));
    },
    async one(_options, context) {
      const target = { project: context.projectName, target: context.targetName };
      const [{ success, terminalOutput }] = await run([target], context);
      console.log(terminalOutput);
      return { success };
    },
  };
}
