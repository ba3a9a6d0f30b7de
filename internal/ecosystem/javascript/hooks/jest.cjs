// A Jest reporter for tenon.
'use strict';
const report = require('./report.cjs');

const statuses = { passed: 'passed', failed: 'failed' };
const exit = process.exit;
let files = 0;

module.exports = class Reporter {
  // Jest may run tests in its own process, where process.exit would hide every later file.
  onTestFileStart({ path }) {
    report.write({ unit: path, status: 'opened' });
    let open = true;
    this.close = () => { open = false; };
    process.exit = (code) => {
      if (!open || !/jest-runner[\\/]/.test(new Error().stack)) return exit(code);
      const error = new Error(`process.exit(${code}) was called during the tests`);
      report.write({ unit: path, status: 'broken', output: error.stack });
      throw error;
    };
  }

  onTestFileResult({ path: unit }, result) {
    if (this.close) this.close();
    process.exit = exit;
    const group = String(files++);
    result.testResults.forEach((test, i) => report.write({
      id: `${group}.${i}`, group, unit, name: [...test.ancestorTitles, test.title].join(' > '),
      line: test.location ? test.location.line : 0,
      status: test.failing ? 'skipped' : statuses[test.status] || 'skipped',
      output: test.failureMessages.join('\n'),
    }));
    const isEmpty = /must contain at least one test/.test(result.failureMessage);
    const broken = result.testExecError && !isEmpty;
    report.write({ unit, status: broken ? 'broken' : 'closed', output: broken ? result.failureMessage : '' });
  }

  onRunComplete() {
    process.exit = exit;
  }
};
