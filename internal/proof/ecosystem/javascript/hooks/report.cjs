// Writes the records that tenon reads.
'use strict';
const { openSync, writeSync } = require('fs');
const { stringify } = JSON;
const limit = 8000;
let fd;

// claim makes this process the one that reports: those that it starts will not.
exports.claim = () => {
  if (fd !== undefined) return;
  fd = openSync(`${exports.folder}/${process.pid}.records`, 'a');
  delete process.env.TENON_RESULTS;
};

exports.folder = process.env.TENON_RESULTS;

// A JavaScript error begins with its message and ends with its stack, so the start is kept.
exports.write = (record) => {
  const lines = String(record.output || '').split('\n');
  const output = lines.filter((line) => !/^\s+at .*(node:|node_modules|<anonymous>\)$)/.test(line)).join('\n');
  writeSync(fd, stringify({ ...record, output: output.slice(0, limit) }) + '\n');
};

exports.describe = (error) => {
  if (!error || !error.stack) return String((error && error.message) || error);
  return error.stack.includes(error.message) ? error.stack : `${error.message}\n${error.stack}`;
};
