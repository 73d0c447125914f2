import { defineConfig } from 'vite';

export default defineConfig({
  root: import.meta.dirname,
  // Under a user's own NODE_ENV, an install from git would get React's development build, with this folder's path in it.
  plugins: [
    { name: 'production', apply: 'build', config: () => void Object.assign(process.env, { NODE_ENV: 'production' }) },
  ],
  // The server puts a fresh nonce here for each request.
  html: { cspNonce: '__CSP_NONCE__' },
  build: {
    outDir: '../dist/console',
    emptyOutDir: true,
    // The content security policy takes no font from a data: URL.
    assetsInlineLimit: 0,
    cssCodeSplit: false,
    license: { fileName: 'licenses.md' },
    reportCompressedSize: false,
    // The budget that matters, for the first page, is held by a test.
    chunkSizeWarningLimit: 600,
    // Libraries mark their files 'use client', which means nothing without server rendering.
    rolldownOptions: { onLog: (level, log, print) => log.code === 'MODULE_LEVEL_DIRECTIVE' || print(level, log) },
  },
  // The server refuses other origins, so the proxy speaks as the server's own.
  server: {
    proxy: {
      '/api': { target: 'http://127.0.0.1:4983', changeOrigin: true, headers: { origin: 'http://127.0.0.1:4983' } },
    },
  },
});
