// Replaces the compiler's dist/template/index.js with the whole folder in one file: loading a module costs Node more
// than running it. `core` stays outside, so that there is one copy of each error class.
import { defineConfig } from 'vite';

export default defineConfig({
  logLevel: 'warn',
  publicDir: false,
  build: {
    lib: { entry: 'src/template/index.ts', formats: ['es'], fileName: 'index' },
    outDir: 'dist/template',
    emptyOutDir: false,
    minify: false,
    target: 'es2023',
    rolldownOptions: { external: ['../core/index.js'], makeAbsoluteExternalsRelative: false },
  },
});
