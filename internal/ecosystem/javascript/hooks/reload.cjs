// Makes Node load the project's own modules again, so that no run finds what another left in them. Libraries stay loaded, and so
// does whatever was loaded before the tests.
'use strict';
const { readFileSync } = require('fs');
const Module = require('module');
const { pathToFileURL } = require('url');
const { isModuleNamespaceObject } = require('util').types;

/** Shared with reload_imports.mjs: the number of the load, and whether a module that stays has mutants. */
const shared = new Int32Array(new SharedArrayBuffer(8));
const { _compile: compile } = Module.prototype;
/** @type {Map<string, {source: string, compiled: unknown[]}>} what a compiler made of each file */
const translations = new Map();
/** @type {Set<string> | undefined} */
let kept;

/** @param {string} file */
const isOwn = (file) => !/[\\/]node_modules[\\/]|\.node$/.test(file) && !file.startsWith(__dirname);

/** @returns {string[]} */
const reloadable = () => Object.keys(require.cache).filter((file) => isOwn(file) && !kept.has(file));

/** Spares a compiler such as ts-node the work that it has done before. */
function reuseTranslations() {
  for (const [extension, load] of Object.entries(require.extensions)) {
    require.extensions[extension] = (loaded, file) => {
      const known = translations.get(file);
      return known && known.source === readFileSync(file, 'utf8') ? compile.apply(loaded, known.compiled) : load(loaded, file);
    };
  }
}

exports.isPossible = Boolean(Module.register);

/** Must be called before any of the project's code is loaded. */
exports.install = () => {
  Module.register('./reload_imports.mjs', pathToFileURL(__filename), { data: shared });
  Module.prototype._compile = function (code, file, ...rest) {
    if (!kept || !isOwn(file)) {
      if (/\.tenonMutant === \d/.test(code)) shared[1] = 1;
    } else if (require.cache[file] === this) {
      const source = readFileSync(file, 'utf8');
      if (source !== code) translations.set(file, { source, compiled: [code, file, ...rest] });
    }
    return compile.call(this, code, file, ...rest);
  };
};

/** Keeps what has been loaded so far. */
exports.keepLoaded = () => {
  kept = new Set(Object.keys(require.cache));
  reuseTranslations();
  shared[0] = 1;
};

/** Drops the modules that were loaded since keepLoaded. */
exports.forget = () => {
  const files = new Set(reloadable());
  for (const file of files) delete require.cache[file];
  for (const parent of Object.values(require.cache)) {
    if (parent && parent.children) parent.children = parent.children.filter((child) => !files.has(child.filename));
  }
  shared[0]++;
};

/** @param {string} file @returns {boolean} whether a file that has been loaded is a CommonJS module */
exports.isCommonJS = (file) => Boolean(require.cache[file]) && !isModuleNamespaceObject(require.cache[file].exports);

/**
 * Node never forgets an ES module that was given to require.
 * @param {string[]} imported the files that are imported from now on, however they were first loaded
 * @returns {boolean} whether all the code with mutants can be loaded again
 */
exports.isComplete = (imported) => shared[1] === 0 && reloadable().every((file) => exports.isCommonJS(file) || imported.includes(file));
