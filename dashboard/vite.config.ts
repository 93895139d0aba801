import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { brotliCompressSync, constants, gzipSync } from 'node:zlib';
import react from '@vitejs/plugin-react';
import { defineConfig, type Plugin } from 'vite';

/** The collector sends these copies to browsers that accept them. */
const precompress: Plugin = {
  name: 'precompress',
  writeBundle({ dir = '' }, bundle) {
    for (const name of Object.keys(bundle).filter((name) => /\.(js|css)$/.test(name))) {
      const path = join(dir, name);
      const bytes = readFileSync(path);
      writeFileSync(`${path}.gz`, gzipSync(bytes));
      // Higher qualities add seconds to every build.
      writeFileSync(`${path}.br`, brotliCompressSync(bytes, { params: { [constants.BROTLI_PARAM_QUALITY]: 9 } }));
    }
  },
};

export default defineConfig({
  // Relative to the page's <base>, which is then the only thing that a path prefix changes.
  base: './',
  plugins: [react(), precompress],
  // What it shares with the collector takes the SDK from source too, so that it builds without the SDK's output.
  resolve: { alias: { '#sdk': join(import.meta.dirname, '../sdk/src') } },
  build: {
    // The Content-Security-Policy refuses data: URLs.
    assetsInlineLimit: 0,
    // One sheet, so that a page looks the same whichever was opened before it.
    cssCodeSplit: false,
    // The entry is about 640 kB, and is sent as 190 kB. Warn of growth, and not at every first start.
    chunkSizeWarningLimit: 700,
  },
  server: { proxy: { '/api/v1': process.env.A2ASCOPE_ENDPOINT ?? 'http://127.0.0.1:4318' } },
});
