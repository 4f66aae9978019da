/* global process */
import { relative } from 'node:path';

/** A vitest reporter that tells the parent process how each test file fared. */
export default class TestReporter {
  onTestRunEnd(modules, unhandledErrors) {
    const files = modules.map((module) => {
      const count = (state) => [...module.children.allTests(state)].length;
      const counts = { passed: count('passed'), skipped: count('skipped') };
      const ok = ['passed', 'skipped'].includes(module.state());
      return { file: relative('.', module.moduleId), ok, ...counts };
    });
    const report = { files, unhandledErrors: unhandledErrors.length };
    return new Promise((resolve) => process.send(report, resolve));
  }
}
