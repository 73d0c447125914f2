export { LiveBadge } from './live-badge.js';
export { ScopeBar, ScopeSwitch } from './scope-switch.js';
export { PRODUCTION, type Scope, servedVersion, useScope } from './use-scope.js';
