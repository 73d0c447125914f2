export { NotFoundPage } from './failures.js';
export { SETTINGS_TABS } from './places.js';
export { Shell } from './shell.js';
export { SignInLink } from './sign-in.js';
export { useTheme } from './theme.js';
