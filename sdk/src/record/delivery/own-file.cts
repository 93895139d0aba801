// CommonJS, because `import.meta` does not survive every bundler.

/** Undefined in a bundle, beside which there may be other versions of the SDK's dependencies, or none. */
const ownFile = typeof __filename === 'string' && __filename.endsWith('own-file.cjs') ? __filename : undefined;

export = { ownFile };
