// A Vitest reporter for tenon.
const report = globalThis[Symbol.for('tenon.report')];
const server = globalThis[Symbol.for('tenon.serve')];

const describe = (errors) => errors.map((error) => [report.describe(error), error.diff].filter(Boolean).join('\n')).join('\n');

function statusOf(task) {
  const state = task.result?.state;
  if (state === 'fail') return 'failed';
  if (state === 'run') return 'running';
  return state === 'pass' && !task.fails ? 'passed' : 'skipped';
}

function walk(file, suite, titles) {
  const errors = (suite.result?.errors ?? []).filter((error) => !/^No test (suite )?found in/.test(error.message));
  if (errors.length > 0) report.write({ unit: file.filepath, status: 'broken', output: describe(errors) });
  for (const task of suite.tasks) {
    if (task.tasks) {
      walk(file, task, [...titles, task.name]);
      continue;
    }
    const status = statusOf(task);
    if (server?.mayBeCutOff(status)) continue;
    report.write({
      id: task.id, group: file.id, unit: file.filepath, name: [...titles, task.name].join(' > '),
      line: task.location?.line, status, output: status === 'failed' ? describe(task.result.errors ?? []) : '',
    });
  }
}

export default class Reporter {
  onInit(vitest) {
    for (const { config } of [vitest, ...(vitest.projects ?? [])]) {
      config.includeTaskLocation = true;
      if (config.snapshotOptions) config.snapshotOptions.updateSnapshot = 'none';
    }
    server?.install(vitest, this);
  }

  // Vitest 3 and later.
  onTestModuleEnd(module) {
    walk(module.task, module.task, []);
  }

  onTestRunEnd(modules, errors) {
    this.onFinished(modules.map((module) => module.task), errors);
  }

  // Vitest 3 and earlier.
  onFinished(files = [], errors = []) {
    for (const file of files) walk(file, file, []);
    for (const error of errors) report.write({ unit: error.VITEST_TEST_PATH, status: 'broken', output: describe([error]) });
  }
}
