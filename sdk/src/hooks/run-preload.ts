// What `a2ascope run` preloads into every Node process below it. Launchers never speak A2A, so they skip the SDK.
const LAUNCHER =
  /(^|[\\/])((npm|npx)(-cli\.js)?|(pnpm|yarn)(\.[cm]?js)?|corepack|tsx|tsx[\\/]dist[\\/]cli\.mjs|tsc|esbuild|nodemon|concurrently|cross-env)$/;

if (!LAUNCHER.test(process.argv[1] ?? '')) await import('../register.js');

export {};
