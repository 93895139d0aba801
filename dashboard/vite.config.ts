import react from '@vitejs/plugin-react';
import { defineConfig } from 'vite';

export default defineConfig({
  // Relative to the page's <base>, which is then the only thing that a path prefix changes.
  base: './',
  plugins: [react()],
  // The Content-Security-Policy refuses data: URLs.
  build: { assetsInlineLimit: 0 },
  server: { proxy: { '/api/v1': process.env.A2ASCOPE_ENDPOINT ?? 'http://127.0.0.1:4318' } },
});
